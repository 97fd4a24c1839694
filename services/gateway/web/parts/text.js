/** @file Shows what a user wrote. Web addresses, @names and #tags in it become links. */

import { searchLink, userLink } from "../app/links.js";
import { h } from "../ui/dom.js";

/** @import { Child } from "../ui/dom.js" */

const LINKS = /(https?:\/\/[^\s<>"]+|(?<![\p{L}\p{N}_/&])(?:@|#(?=\p{L}))[\p{L}\p{M}\p{N}_-]+)/u;

const COPIED = /** @type {const} */ ([
  ...["p", "em", "strong", "del", "code", "pre", "blockquote", "ul", "ol", "li", "hr"],
  ...["table", "thead", "tbody", "tr", "th", "td"],
]);

const EXCERPT_LETTERS = 280;

const parser = new DOMParser();

/**
 * Copies the server's rendering of a post, element by element, so that nothing but the tags above
 * and checked links can reach the page even if the server were to let more through.
 * @param {string} html
 */
export function markdown(html) {
  // The security policy refuses a style attribute as soon as it is parsed.
  const plain = html.replace(/(<t[hd]) style="text-align: /g, '$1 align="');
  return [...parser.parseFromString(plain, "text/html").body.childNodes].flatMap(copy);
}

/**
 * The same as one line of plain text.
 * @param {string} html
 */
export function excerpt(html) {
  const text = html
    .replaceAll("<li>", "• ")
    .replace(/\n<\/blockquote>/g, "”")
    .replace(/<blockquote>\s*/g, "“");
  const { body } = parser.parseFromString(text.replace(/<[^>]*>/g, ""), "text/html");
  const letters = [...(body.textContent ?? "").trim().replace(/\s+/g, " ")];
  return letters.slice(0, EXCERPT_LETTERS).join("") + (letters.length > EXCERPT_LETTERS ? "…" : "");
}

/**
 * @param {Node} node
 * @returns {Child[]}
 */
function copy(node) {
  if (!(node instanceof Element)) {
    const text = node.textContent ?? "";
    return node.parentElement?.closest("a, code") ? [text] : linkedText(text);
  }
  const children = [...node.childNodes].flatMap(copy);
  if (node.localName === "a") return [outwardLink(node.getAttribute("href") ?? "", children)];
  // A post's headings are not the page's.
  if (/^h\d$/.test(node.localName)) return [h("p", { class: "heading" }, children)];
  const tag = COPIED.find((name) => name === node.localName);
  if (!tag) return children;
  const [align, start] = [node.getAttribute("align"), node.getAttribute("start")];
  // What can scroll sideways must be within the keyboard's reach.
  const tabindex = tag === "table" ? 0 : null;
  return [h(/** @type {"p"} */ (tag), { align, start, tabindex }, children)];
}

/** @param {string} text */
export function linkedText(text) {
  // Splitting on a capturing group puts the matches at the odd positions.
  return text.split(LINKS).flatMap((piece, index) => (index % 2 ? link(piece) : piece));
}

/** @param {string} match */
function link(match) {
  if (match.startsWith("@")) return [h("a", { href: userLink(match.slice(1)) }, match)];
  if (match.startsWith("#")) return [h("a", { href: searchLink(match.slice(1)) }, match)];

  // Closing punctuation belongs to the sentence, but a bracket opened in the address does not.
  const trailing = match.includes("(") ? ".,;:!?'" : ".,;:!?')]";
  let end = match.length;
  while (trailing.includes(match.charAt(end - 1))) end -= 1;
  return [outwardLink(match.slice(0, end), [match.slice(0, end)]), match.slice(end)];
}

/**
 * A link that a user gave. One that leaves the site opens a new tab.
 * @param {string} href
 * @param {Child[]} content
 */
export function outwardLink(href, content) {
  const url = URL.parse(href, location.origin);
  if (!url || !/^(https?|mailto):$/.test(url.protocol)) return h("span", {}, content);
  const target = url.origin !== location.origin && "_blank";
  return h("a", { href, target, rel: "nofollow noopener noreferrer ugc" }, content);
}
