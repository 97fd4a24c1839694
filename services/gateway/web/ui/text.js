/** @file Shows what a user wrote: plain text, in which web addresses and @names become links. */

import { userLink } from "../app/links.js";
import { h } from "./dom.js";

const LINKS = /(https?:\/\/[^\s<>"]+|(?<![\p{L}\p{N}_/])@[\p{L}\p{N}_-]{1,32})/u;

/** @param {string} text */
export function linkedText(text) {
  // Splitting on a capturing group puts the matches at the odd positions.
  return text.split(LINKS).flatMap((piece, index) => (index % 2 ? link(piece) : piece));
}

/** @param {string} match */
function link(match) {
  if (match.startsWith("@")) return [h("a", { href: userLink(match.slice(1)) }, match)];

  // Closing punctuation belongs to the sentence, but a bracket opened in the address does not.
  const trailing = match.includes("(") ? ".,;:!?'" : ".,;:!?')]";
  let end = match.length;
  while (trailing.includes(match.charAt(end - 1))) end -= 1;
  const href = match.slice(0, end);
  if (!URL.canParse(href)) return [match];
  const rel = "nofollow noopener noreferrer ugc";
  return [h("a", { href, rel, target: "_blank" }, href), match.slice(end)];
}
