/**
 * @file Unsent text. Every box for the same subject shows the same draft, in every tab.
 *
 * A draft outlives the tab and a lapsed login, but not signing out or another person's signing in.
 */

import { forget, isSaved, saved } from "./saved.js";
import { me } from "./store.js";

/** @import { Cell } from "../ui/cell.js" */
/** @import { NewPost } from "./types.js" */

/**
 * @typedef {object} Draft
 * @property {string} [content]
 * @property {string} [title]
 * @property {string} [url]
 * @property {string} [community]
 * @property {{ key: string, body: NewPost }} [attempt] A sending that is not known to have failed.
 * @property {string[]} [bases] For an edit: the text that it began from, and those that it has sent.
 */

/** @param {string} subject */
const nameOf = (subject) => `draft.${me.value?.value.name}/${subject}`;

/** @type {(subject: string) => Cell<Draft | null>} */
export const draftOf = (subject) => saved(nameOf(subject));

/** @param {string} subject */
export const hasDraft = (subject) => me.value !== null && isSaved(nameOf(subject));

/**
 * @param {Cell<Draft | null>} draft
 * @param {Draft} fields
 */
export function amend(draft, fields) {
  const next = { ...draft.value, ...fields };
  draft.set(Object.values(next).some(Boolean) ? next : null);
}

/** @param {string} [subject] Without one, all of them. */
export function discardDrafts(subject) {
  forget((name) => (subject ? name === nameOf(subject) : name.startsWith("draft.")));
}

me.watch(window, (user) => {
  if (user) forget((name) => name.startsWith("draft.") && !name.startsWith(nameOf("")));
});
