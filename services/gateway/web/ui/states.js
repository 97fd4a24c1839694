/** @file What stands in for content that is loading, absent or out of reach. */

import { button } from "./controls.js";
import { h } from "./dom.js";
import { messageOf } from "./format.js";
import { icon } from "./icons.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** @param {number} [rows] */
export function skeleton(rows = 3) {
  const row = () => h("div", { class: "skeleton-row" }, h("i"), h("i"), h("i"), h("i"));
  return h(
    "div",
    { class: "skeleton", role: "status", "aria-label": "Loading" },
    Array.from({ length: rows }, row),
  );
}

/**
 * @param {{ icon: IconName, title: string, text: string, action?: Child, level?: "h1" | "h2" }} parts
 */
export function emptyState({ icon: name, title, text, action, level = "h2" }) {
  return h(
    "div",
    { class: "state" },
    h("span", { class: "state-icon" }, icon(name)),
    h(level, {}, title),
    h("p", {}, text),
    action,
  );
}

/**
 * @param {unknown} error
 * @param {() => unknown} retry
 * @param {"h1" | "h2"} [level]
 */
export function errorState(error, retry, level = "h2") {
  const state = emptyState({
    icon: "warning",
    title: "That didn't load",
    text: messageOf(error),
    action: button("Try again", retry),
    level,
  });
  state.classList.add("failed");
  state.setAttribute("role", "alert");
  return state;
}

export function notFound() {
  return emptyState({
    icon: "search",
    title: "Nothing here",
    text: "There is nothing at this address. It may have been deleted, or the link may be wrong.",
    action: h("a", { class: "button", href: "/" }, "Go home"),
    level: "h1",
  });
}
