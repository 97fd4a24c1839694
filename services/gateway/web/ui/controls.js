/** @file Buttons, tabs and headings that every page shares. */

import { h } from "./dom.js";
import { messageOf } from "./format.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @import { Attributes, Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/**
 * A button that ignores clicks while its action runs, and reports the action's failure.
 * @param {Child | Child[]} label
 * @param {() => unknown} action
 * @param {Attributes} [attributes]
 */
export function button(label, action, attributes = {}) {
  const element = h("button", { type: "button", class: "button", ...attributes }, label);
  element.addEventListener("click", () => whileBusy(element, action).catch(report));
  return element;
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes} [attributes]
 */
export function iconButton(name, label, action, attributes = {}) {
  const naming = { "aria-label": label, title: label };
  return button(icon(name), action, { class: "action", ...naming, ...attributes });
}

/**
 * Runs one action at a time. Truly disabling the control would drop the keyboard's focus.
 * @param {HTMLElement} control
 * @param {() => unknown} action
 */
export async function whileBusy(control, action) {
  if (control.hasAttribute("aria-busy")) return;
  control.setAttribute("aria-busy", "true");
  try {
    await action();
  } finally {
    control.removeAttribute("aria-busy");
  }
}

/** The second half of a double click would undo the first, or press whatever has taken its place. */
export function ignoreSecondClicks() {
  /** @param {MouseEvent} event */
  function ignore(event) {
    const isControl = event.target instanceof Element && event.target.closest("a, button, .body");
    if (event.detail < 2 || !isControl) return;
    event.preventDefault();
    event.stopPropagation();
  }
  addEventListener("click", ignore, { capture: true });
}

/** @param {unknown} error */
export function report(error) {
  toast(messageOf(error));
}

/**
 * Tells what was done, and offers to take it back.
 * @param {string} message
 * @param {() => unknown} undo
 */
export function undoable(message, undo) {
  const takeBack = async () => {
    await undo();
    toast("Undone.");
  };
  toast(message, button("Undo", takeBack, { class: "text-button" }));
}

/**
 * @param {string} label
 * @param {[label: string, href: string, isCurrent: boolean][]} entries
 */
export function tabs(label, entries) {
  return h(
    "nav",
    { class: "tabs", "aria-label": label },
    entries.map(([label, href, isCurrent]) =>
      h("a", { href, "aria-current": isCurrent && "true" }, label),
    ),
  );
}

/**
 * The order that the address asks for, and the tabs that change it.
 * @param {URLSearchParams} query
 * @param {Record<string, string>} labels By `sort`. The first is the default.
 * @param {string} [base]
 */
export function sorting(query, labels, base = location.pathname) {
  const [usual = "", ...others] = Object.keys(labels);
  const sort = others.find((other) => other === query.get("sort")) ?? usual;
  const sortTabs = tabs(
    "Order",
    Object.entries(labels).map(([key, label]) => {
      const href = key === usual ? base : `${base}${base.includes("?") ? "&" : "?"}sort=${key}`;
      return [label, href, key === sort];
    }),
  );
  return { sort, sortTabs };
}

/**
 * @param {Child | Child[]} title
 * @param {...Child} tools
 */
export function pageHeader(title, ...tools) {
  return h("header", { class: "page-header" }, h("h1", {}, title), tools);
}

/**
 * @param {string} title
 * @param {...Child} content
 */
export function panel(title, ...content) {
  return h("section", { class: "card panel" }, h("h2", {}, title), content);
}

/** @param {...Child} text */
export const note = (...text) => h("p", { class: "note" }, text);

/** @param {string} text */
export const badge = (text) => h("span", { class: "badge" }, text);
