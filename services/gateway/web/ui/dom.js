/** @file Builds elements. Strings only ever become text or attribute values, never markup. */

/** @typedef {Node | string | false | null | undefined} Child */

/**
 * A function becomes a listener (`onclick`), `true` an empty attribute, and `false` or null nothing.
 * @typedef {Record<string, string | number | boolean | null | undefined | EventListener>} Attributes
 */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {...(Child | Child[])} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value === true) element.setAttribute(name, "");
    else if (value !== false && value !== null && value !== undefined) {
      element.setAttribute(name, String(value));
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {...(Child | Child[])} children
 */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat().flatMap((child) => child || []));
}

/**
 * Gives an element a colour that depends on the name alone, as `--hue`.
 * @template {HTMLElement} E
 * @param {E} element
 * @param {string} name
 */
export function tinted(element, name) {
  let hue = 0;
  for (const letter of name) hue = (hue * 131 + (letter.codePointAt(0) ?? 0) * 47) % 359;
  element.style.setProperty("--hue", String(hue));
  return element;
}

/** Unlike `crypto.randomUUID`, this also works on a page served over plain HTTP. */
export function randomKey() {
  const words = crypto.getRandomValues(new Uint32Array(4));
  return Array.from(words, (word) => word.toString(16).padStart(8, "0")).join("");
}
