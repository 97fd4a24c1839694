/** @file Lists of what only settings and the staff's pages show: logins, reports, keys and the like. */

import { isUnsettled } from "../app/errors.js";
import { request, settle } from "../app/http.js";
import { recordPages } from "../app/reads.js";
import { topics } from "../app/store.js";
import { button, note } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { List } from "./list.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { Listing } from "./list.js" */

/**
 * A row is drawn again when its key changes, so a record that can change needs a key that does.
 * @template {{ id: string }} T
 * @param {string} address
 * @param {string} emptyText
 * @param {(record: T) => HTMLElement} render
 * @param {Partial<Listing<T>>} [rest]
 */
export function recordList(address, emptyText, render, rest) {
  return new List({
    load: recordPages(address),
    key: ({ id }) => id,
    render,
    empty: () => note(emptyText),
    reloadOn: ["records"],
    ...rest,
  }).element;
}

/**
 * @param {Child | Child[]} title
 * @param {(Child | Child[])[]} details
 * @param {...Child} actions
 */
export function recordRow(title, details, ...actions) {
  const lines = details.map((detail) => detail && h("div", { class: "note" }, detail));
  const text = h("div", {}, h("div", { class: "name" }, title), lines);
  return h("div", { class: "record" }, text, h("div", { class: "buttons" }, actions));
}

/**
 * A button that deletes a record for good, after asking.
 * @param {string} verb
 * @param {string} question
 * @param {string} effect
 * @param {string} address
 */
export function deleteButton(verb, question, effect, address) {
  const fields = () => [h("p", {}, effect)];
  const action = () => settle("DELETE", address).finally(() => topics.publish("records"));
  return button(verb, () =>
    ask(question, { fields: fields(), submit: verb, danger: true, action }),
  );
}

/**
 * Makes a record whose secret is sent only once. If the answer is lost, so is the secret.
 * @param {string} address
 * @param {object} body
 * @param {string} ifLost What to do about that.
 */
export async function createRecord(address, body, ifLost) {
  try {
    return (await request("POST", address, { body })).body;
  } catch (error) {
    throw isUnsettled(error) ? new Error(`Braid did not answer. ${ifLost}`) : error;
  } finally {
    topics.publish("records");
  }
}
