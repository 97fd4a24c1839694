/** @file Buttons, tabs and headings that every page shares. */

import { h } from "./dom.js";
import { messageOf } from "./format.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @import { Sort } from "../app/types.js" */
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

/** @param {unknown} error */
export function report(error) {
  toast(messageOf(error));
}

/**
 * @param {string} label
 * @param {{ label: string, href: string, current: boolean }[]} entries
 */
export function tabs(label, entries) {
  return h(
    "nav",
    { class: "tabs", "aria-label": label },
    entries.map(({ label, href, current }) =>
      h("a", { href, "aria-current": current && "true" }, label),
    ),
  );
}

/**
 * The order that the address asks for, and the tabs that change it.
 * @param {string} base
 * @param {URLSearchParams} query
 */
export function sorting(base, query) {
  /** @type {Sort} */
  const sort = query.get("sort") === "top" ? "top" : "new";
  const sortTabs = tabs("Order", [
    { label: "Newest", href: base, current: sort === "new" },
    { label: "Top", href: `${base}?sort=top`, current: sort === "top" },
  ]);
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
