/** @file Modal dialogs and menus. The browser traps focus, closes on Escape and gives focus back. */

import { button, iconButton, report } from "./controls.js";
import { h } from "./dom.js";
import { form } from "./forms.js";
import { icon } from "./icons.js";
import { toast } from "./toast.js";

/** @import { Child } from "./dom.js" */
/** @import { IconName } from "./icons.js" */

/** @typedef {[icon: IconName, label: string, action: string | (() => unknown)]} MenuItem A string is a link. */

/**
 * @param {string} title
 * @param {...Child} content
 */
export function openDialog(title, ...content) {
  const close = iconButton("close", "Close", () => dialog.close());
  /** @type {HTMLDialogElement} */
  const dialog = show(title, h("header", {}, h("h2", {}, title), close), ...content);
  /** @type {HTMLElement | null} */ (
    dialog.querySelector("textarea, input:not([hidden])")
  )?.focus();
  return dialog;
}

/**
 * @param {string} label
 * @param {...Child} content
 */
function show(label, ...content) {
  const dialog = h("dialog", { "aria-label": label, onclose: () => dialog.remove() }, content);
  document.body.append(dialog);
  dialog.showModal();
  return dialog;
}

/**
 * A form in a dialog, which closes when its action succeeds.
 * @param {string} title
 * @param {Omit<Parameters<typeof form>[0], "tools">} parts
 */
export function ask(title, parts) {
  const cancel = button("Cancel", () => dialog.close(), { autofocus: true });
  const action = async () => {
    await parts.action();
    dialog.close();
  };
  const dialog = openDialog(title, form({ ...parts, tools: [cancel], action }));
}

/**
 * Opens beside its button or, on a phone, at the foot of the window.
 * @param {HTMLElement} opener
 * @param {(MenuItem | false | null | undefined)[]} items
 */
export function openMenu(opener, items) {
  const entries = items.flatMap((item) => {
    if (!item) return [];
    const [name, label, action] = item;
    if (typeof action === "string") return h("a", { href: action }, icon(name), label);
    const onclick = () => {
      menu.close();
      Promise.resolve().then(action).catch(report);
    };
    return h("button", { type: "button", onclick }, icon(name), label);
  });
  const dismiss = button([icon("close"), "Close"], () => menu.close(), { class: "dismiss" });
  /** @type {HTMLDialogElement} */
  const menu = show(opener.ariaLabel ?? "Menu", h("div", {}, entries, dismiss));
  menu.className = "menu";
  menu.addEventListener(
    "click",
    ({ target, detail }) => target === menu && detail < 2 && menu.close(),
  );
  menu.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const at = entries.findIndex((entry) => entry === document.activeElement);
    entries.at((at + step) % entries.length)?.focus();
  });

  const { right, top, bottom } = opener.getBoundingClientRect();
  const fitsBelow = bottom + menu.offsetHeight < innerHeight;
  menu.style.setProperty("--x", `${Math.max(8, right - menu.offsetWidth)}px`);
  menu.style.setProperty("--y", `${fitsBelow ? bottom : Math.max(8, top - menu.offsetHeight)}px`);
}

/**
 * A button that opens a menu of what can be done just then.
 * @param {string} label
 * @param {() => Parameters<typeof openMenu>[1]} items
 */
export function menuButton(label, items) {
  const attributes = { "aria-haspopup": "dialog", "data-key": "m" };
  /** @type {HTMLElement} */
  const element = iconButton("more", label, () => openMenu(element, items()), attributes);
  return element;
}

/** @param {string} address */
export async function copyLink(address) {
  const url = new URL(address, location.origin).href;
  try {
    await navigator.clipboard.writeText(url);
    toast("Link copied.");
  } catch {
    // Browsers keep the clipboard from a page served over plain HTTP.
    showToCopy("Copy this link", url);
  }
}

/**
 * @param {string} title
 * @param {string} text
 * @param {...Child} explanation
 */
export function showToCopy(title, text, ...explanation) {
  const box = h("textarea", { class: "copyable", readonly: true, "aria-label": title }, text);
  const dialog = openDialog(title, ...explanation, box);
  box.select();
  return dialog;
}
