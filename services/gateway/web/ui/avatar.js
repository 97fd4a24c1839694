/** @file A person's picture, over initials that show until it loads and if it never does. */

import { h, tinted } from "./dom.js";
import { icon } from "./icons.js";

/** @import { Author } from "../app/types.js" */

/**
 * @param {Author | null} user
 * @param {"small" | "medium" | "large"} [size]
 */
export function avatar(user, size = "medium") {
  const element = h("span", { class: `avatar ${size}`, "aria-hidden": "true" });
  if (!user) {
    element.classList.add("nobody");
    element.append(icon("person"));
    return element;
  }
  element.append(initials(user.name));
  // The page's security policy allows no other kind of address, and imported ones can be anything.
  if (/^https:\/\//i.test(user.avatar_url)) {
    const image = h("img", { alt: "", loading: "lazy", src: user.avatar_url });
    image.addEventListener("load", () => image.classList.add("loaded"));
    image.addEventListener("error", () => image.remove());
    element.append(image);
  }
  return tinted(element, user.name);
}

/**
 * `mara_k` and `MaraK` both give MK.
 * @param {string} name
 */
function initials(name) {
  const starts = name.match(/(?<![\p{L}\p{M}])\p{L}|(?<=\p{Ll})\p{Lu}/gu) ?? [...name].slice(0, 1);
  return starts.slice(0, 2).join("").toUpperCase();
}
