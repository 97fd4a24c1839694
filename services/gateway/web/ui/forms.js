/** @file Forms that send once at a time and, on failure, say why and keep what was typed. */

import { iconButton, whileBusy } from "./controls.js";
import { h, randomKey } from "./dom.js";
import { messageOf } from "./format.js";
import { icon } from "./icons.js";

/** @import { Attributes, Child } from "./dom.js" */

/** @typedef {HTMLInputElement | HTMLTextAreaElement} Box */

const TYPING_PAUSE_MS = 200;

/**
 * @param {object} parts
 * @param {Child[]} parts.fields
 * @param {Child[]} [parts.tools] Shown beside the submit button.
 * @param {string} parts.submit The button's label.
 * @param {boolean} [parts.danger] Whether the action cannot be undone.
 * @param {() => unknown} parts.action
 */
export function form({ fields, tools, submit, danger, action }) {
  const problem = h("p", { class: "problem", role: "alert" });
  const send = h("button", { class: danger ? "button danger" : "button primary" }, submit);
  const footer = h("div", { class: "form-footer" }, tools, send);
  const element = h("form", { class: "form" }, fields, problem, footer);

  // What is typed while the answer is awaited would be neither sent nor kept.
  async function act() {
    const boxes = [...element.querySelectorAll("input"), ...element.querySelectorAll("textarea")];
    for (const box of boxes) box.readOnly = true;
    try {
      await action();
    } finally {
      for (const box of boxes) box.readOnly = false;
    }
  }
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    problem.textContent = "";
    whileBusy(send, act).catch((error) => (problem.textContent = messageOf(error)));
  });
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    element.requestSubmit();
  });
  return element;
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @param {string} [hint]
 */
export function field(label, control, hint) {
  control.id = `field-${randomKey()}`;
  const note = hint && h("small", { id: `${control.id}-hint` }, hint);
  if (note) control.setAttribute("aria-describedby", note.id);
  const shown = control.matches("[type=password]") ? withReveal(control) : control;
  return h("div", { class: "field" }, h("label", { for: control.id }, label), shown, note);
}

/** @param {HTMLElement} input */
function withReveal(input) {
  const toggle = iconButton("eye", "Show password", () => {
    const isHidden = input.matches("[type=password]");
    input.setAttribute("type", isHidden ? "text" : "password");
    toggle.ariaPressed = String(isHidden);
  });
  toggle.ariaPressed = "false";
  return h("div", { class: "revealable" }, input, toggle);
}

/** Attributes for a box that takes a name, which a phone should neither correct nor capitalise. */
export const VERBATIM = { autocapitalize: "none", autocomplete: "off", spellcheck: "false" };

export const PASSWORD_HINT = "8 to 256 characters.";

/** @param {"current-password" | "new-password"} autocomplete */
export function passwordInput(autocomplete) {
  return h("input", { ...VERBATIM, type: "password", autocomplete, required: true });
}

/**
 * Says what is wrong with a box's text as it is typed, and keeps its form from being sent.
 * Code that sets the text, or changes what is allowed, fires `change` on the box.
 * @param {Box} box
 * @param {(text: string) => string | false} faultOf
 */
export function checker(box, faultOf) {
  const element = h("small", { class: "fault", "aria-live": "polite" });
  return follow(box, element, () => {
    element.textContent = faultOf(box.value) || "";
    box.setCustomValidity(element.textContent);
    box.ariaInvalid = element.textContent ? "true" : null;
  });
}

/**
 * Counts down as a box nears its limit. `maxlength` would cut a long paste short without a word,
 * and would count an emoji twice.
 * @param {Box} box
 * @param {number} limit
 */
export function lengthCounter(box, limit) {
  const counter = h("span", { class: "counter" });
  return follow(box, counter, () => {
    const left = limit - [...box.value].length;
    const amount = Math.abs(left).toLocaleString("en");
    counter.textContent = left < 0 ? `${amount} too many` : `${amount} left`;
    counter.hidden = left > limit / 5;
    counter.classList.toggle("over", left < 0);
    box.setCustomValidity(left < 0 ? `Use at most ${limit.toLocaleString("en")} characters.` : "");
  });
}

/**
 * @param {Box} box
 * @param {HTMLElement} element
 * @param {() => void} update
 */
function follow(box, element, update) {
  for (const type of ["input", "change"]) box.addEventListener(type, update);
  update();
  return element;
}

/**
 * Leaves the caret alone if the text is already there.
 * @param {Box} box
 * @param {string} text
 */
export function setText(box, text) {
  if (box.value === text) return;
  box.value = text;
  box.dispatchEvent(new Event("change"));
}

/**
 * @param {HTMLInputElement} input
 * @param {() => void} action
 */
export function whenTypingPauses(input, action) {
  let timer = 0;
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(action, TYPING_PAUSE_MS);
  });
}

/**
 * @param {string} label
 * @param {(text: string) => void} onSubmit
 * @param {Attributes} [attributes]
 */
export function searchBox(label, onSubmit, attributes) {
  const naming = { placeholder: label, "aria-label": label };
  const input = h("input", { ...VERBATIM, type: "search", ...naming, ...attributes });
  const element = h("form", { class: "search", role: "search", "aria-label": label });
  element.append(icon("search"), input);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    onSubmit(input.value.trim());
  });
  return { element, input };
}

/**
 * The server has the last word on names, but most bad ones can be told at once.
 * @param {string} text
 * @param {number} most
 */
export function isWord(text, most) {
  return new RegExp(`^(?:[\\p{L}\\p{N}_-][\\p{M}\\u200c\\u200d]*){1,${most}}$`, "u").test(text);
}
