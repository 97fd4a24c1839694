/** @file Hands over a link to something on the site. */

import { iconButton } from "./controls.js";
import { openDialog } from "./dialog.js";
import { h } from "./dom.js";
import { toast } from "./toast.js";

/** @param {string} hash */
export function shareButton(hash) {
  return iconButton("link", "Copy link", async () => {
    const url = new URL(`/${hash}`, location.origin).href;
    try {
      await navigator.clipboard.writeText(url);
      toast("Link copied.");
    } catch {
      // Browsers keep the clipboard from a page served over plain HTTP.
      const box = h("input", { readonly: true, value: url, "aria-label": "Link", autofocus: true });
      openDialog("Copy this link", box);
      box.select();
    }
  });
}
