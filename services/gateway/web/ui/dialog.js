/** @file Modal dialogs. The browser's own element traps focus, closes on Escape and gives focus back. */

import { button, iconButton } from "./controls.js";
import { h } from "./dom.js";

/** @import { Child } from "./dom.js" */

/**
 * @param {string} title
 * @param {...Child} content
 */
export function openDialog(title, ...content) {
  /** @type {() => void} */
  const close = () => dialog.close();
  const dialog = h(
    "dialog",
    { "aria-label": title },
    h("header", {}, h("h2", {}, title), iconButton("close", "Close", close)),
    content,
  );
  addEventListener("hashchange", close);
  dialog.addEventListener("close", () => {
    removeEventListener("hashchange", close);
    dialog.remove();
  });
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * Asks before something that cannot be undone. Focus starts on the safe answer.
 * @param {{ title: string, text: string, verb: string }} question
 * @returns {Promise<boolean>}
 */
export function confirmed({ title, text, verb }) {
  const dialog = openDialog(
    title,
    h("p", {}, text),
    h(
      "div",
      { class: "form-footer" },
      button("Cancel", () => dialog.close(), { autofocus: true }),
      button(verb, () => dialog.close("yes"), { class: "button danger" }),
    ),
  );
  return new Promise((resolve) => {
    dialog.addEventListener("close", () => resolve(dialog.returnValue === "yes"));
  });
}
