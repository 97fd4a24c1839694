/** @file Brief messages at the foot of the window, which screen readers also speak. */

import { h } from "./dom.js";

const SHOWN_MS = 5000;

export const toastRegion = h("div", { class: "toasts", role: "status" });

/** @param {string} message */
export function toast(message) {
  const element = h("p", { class: "toast" }, message);
  toastRegion.replaceChildren(element);
  setTimeout(() => element.remove(), SHOWN_MS);
}
