/** @file Brief messages at the foot of the window, which screen readers also speak. */

import { h } from "./dom.js";

const SHOWN_MS = 8000;

export const toastRegion = h("div", { class: "toasts", role: "status" });

/**
 * @param {string} message
 * @param {HTMLElement} [action]
 */
export function toast(message, action) {
  const element = h("p", { class: "toast" }, h("span", {}, message), action);
  action?.addEventListener("click", () => setTimeout(() => element.remove()));
  toastRegion.replaceChildren(element);
  const timer = setInterval(() => {
    if (element.matches(":hover, :focus-within")) return;
    element.remove();
    clearInterval(timer);
  }, SHOWN_MS);
}
