/** @file A person's picture, over initials that show until it loads and if it never does. */

import { fill, h, tinted } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Cell } from "../ui/cell.js" */

/**
 * The page's security policy allows no other kind of address, and imported ones can be anything.
 * @param {string} address
 */
export const canShowPicture = (address) => /^https:\/\/\S/i.test(address);

/**
 * @template {{ name: string, avatar_url: string }} U
 * @param {Cell<U> | null} user
 * @param {"small" | "medium" | "large"} [size]
 */
export function avatar(user, size = "medium") {
  const element = h("span", { class: `avatar ${size}`, "aria-hidden": "true" });
  if (!user) {
    element.classList.add("nobody");
    element.append(icon("person"));
    return element;
  }
  /** @type {string | undefined} */
  let drawn;
  return user.bind(tinted(element, user.value.name), ({ name, avatar_url }) => {
    if (avatar_url === drawn) return;
    drawn = avatar_url;
    fill(element, initials(name), canShowPicture(avatar_url) && picture(avatar_url));
  });
}

/** @param {string} src */
function picture(src) {
  const image = h("img", { alt: "", loading: "lazy", src });
  image.addEventListener("load", () => image.classList.add("loaded"));
  image.addEventListener("error", () => image.remove());
  return image;
}

/**
 * `mara_k` and `MaraK` both give MK.
 * @param {string} name
 */
function initials(name) {
  const starts = name.match(/(?<![\p{L}\p{M}])\p{L}|(?<=\p{Ll})\p{Lu}/gu) ?? [...name].slice(0, 1);
  return starts.slice(0, 2).join("").toUpperCase();
}
