/** @file Suspected fraud, with its evidence. Nothing happens to anyone until a moderator acts. */

import { path, postLink, userLink, withQuery } from "../app/links.js";
import { findPost, quietly, recordPages } from "../app/reads.js";
import { recordList } from "../parts/records.js";
import { act } from "../parts/safety.js";
import { excerpt } from "../parts/text.js";
import { button, note, tabs } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted, longTime } from "../ui/format.js";

/** @import { Child } from "../ui/dom.js" */

/**
 * @typedef {object} Flag
 * @property {string} id
 * @property {string} rule
 * @property {string} subject
 * @property {{ start: string, end: string }} window
 * @property {keyof typeof STATES} state
 * @property {{ accounts: string[], posts: string[], votes: { name: string, post_id: string }[] }} evidence
 */

const STATES = { open: "Open", dismissed: "Dismissed", voided: "Voided" };

/** @type {Record<string, string>} */
const RULES = {
  vote_ring: "Accounts that vote together",
  new_account_burst: "A burst of votes from new accounts",
  post_run: "A run of near-identical posts",
  follow_run: "A run of follows",
};

/** Only this many of a flag's posts are fetched to show their text. */
const POSTS_QUOTED = 20;

/** @param {URLSearchParams} query */
export function flagList(query) {
  const state = Object.keys(STATES).find((key) => key === query.get("state")) ?? "open";
  const states = tabs(
    "State",
    Object.entries(STATES).map(([key, label]) => {
      return [label, withQuery("/moderation/flags", { state: key }), key === state];
    }),
  );
  const load = recordPages("/admin/flags", { state });
  return [
    h("div", { class: "section-header" }, states),
    recordList("", `No flag is ${state}.`, flagCard, { load }),
  ];
}

/** @param {Flag} flag */
function flagCard({ id, rule, subject, window, state, evidence: { accounts, posts, votes } }) {
  const [dismissal, voiding] = [path`/flags/${id}/dismissal`, path`/flags/${id}/void`];
  const voidVotes = () => act(voiding, true, `${counted(votes.length, "vote")} voided.`);
  const actions = {
    open: () => [
      votes.length > 0 && button("Void the votes", voidVotes, { class: "button danger" }),
      button("Dismiss", () => act(dismissal, true, "Flag dismissed.")),
    ],
    dismissed: () => [button("Reopen", () => act(dismissal, false, "Flag reopened."))],
    voided: () => [button("Restore the votes", () => act(voiding, false, "Votes restored."))],
  };
  return h(
    "article",
    { class: "card panel case", tabindex: -1, "data-item": true },
    h("h2", {}, RULES[rule] ?? rule),
    h("p", {}, "About ", rule === "new_account_burst" ? quoted(subject, 0) : person(subject)),
    note(`From ${longTime(window.start)} to ${longTime(window.end)}`),
    evidence("account", accounts, person),
    evidence("post", posts, quoted),
    evidence("vote", votes, ({ name, post_id }) => [
      person(name),
      " on ",
      quoted(post_id, posts.indexOf(post_id)),
    ]),
    h("div", { class: "buttons" }, actions[state]()),
  );
}

/**
 * There can be hundreds, so they are drawn when asked for.
 * @template T
 * @param {string} noun
 * @param {T[]} items
 * @param {(item: T, index: number) => Child | Child[]} render
 */
function evidence(noun, items, render) {
  const element = h("details", {}, h("summary", {}, counted(items.length, noun)));
  const rows = () => items.map((item, index) => h("li", {}, render(item, index)));
  const draw = () => element.append(h("ul", { class: "evidence" }, rows()));
  element.addEventListener("toggle", draw, { once: true });
  return items.length > 0 && element;
}

/** @param {string} name */
const person = (name) => h("a", { href: userLink(name) }, name);

/**
 * @param {string} id
 * @param {number} index
 */
function quoted(id, index) {
  const link = h("a", { href: postLink(id) }, id);
  const quote = async () => {
    const { title, content_html } = (await findPost(id)).value;
    link.textContent = title ?? (excerpt(content_html).slice(0, 80) || id);
  };
  if (index >= 0 && index < POSTS_QUOTED) quietly(quote());
  return link;
}
