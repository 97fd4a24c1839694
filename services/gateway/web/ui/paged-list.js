/** @file A list that loads its next page as the reader nears its end. */

import { button } from "./controls.js";
import { fill, h } from "./dom.js";
import { errorState, skeleton } from "./states.js";

/** @import { Cursor, Page } from "../app/types.js" */
/** @import { Child } from "./dom.js" */

/**
 * @template T
 * @typedef {object} Listing
 * @property {(cursor: Cursor) => Promise<Page<T>>} load
 * @property {(item: T) => string} key Under `top`, a post whose votes change can come twice.
 * @property {(item: T) => HTMLElement} render
 * @property {() => Child} empty
 * @property {string} [end] Shown under the last item.
 * @property {boolean} [manual] Waits for a click, for a list that has more content below it.
 */

/**
 * @template T
 * @param {Listing<T>} listing
 * @returns {{ element: HTMLElement, prepend: (item: T) => void }}
 */
export function pagedList({ load, key, render, empty, end, manual = false }) {
  const items = h("div", { class: "items" });
  const foot = h("div", { class: "list-foot", tabindex: -1 });
  /** @type {Set<string>} */
  const seen = new Set();
  /** @type {Cursor} */
  let cursor = null;
  let finished = false;

  const nearEnd = new IntersectionObserver(
    (entries) => {
      if (entries.some((entry) => entry.isIntersecting)) void loadMore();
    },
    { rootMargin: "0px 0px 900px" },
  );

  /** @param {T} item */
  function renderOnce(item) {
    if (seen.has(key(item))) return [];
    seen.add(key(item));
    return [render(item)];
  }

  async function loadMore() {
    nearEnd.disconnect();
    if (foot.contains(document.activeElement)) foot.focus({ preventScroll: true });
    fill(foot, skeleton(seen.size > 0 || manual ? 1 : 3));
    try {
      const page = await load(cursor);
      const added = page.items.flatMap(renderOnce);
      items.append(...added);
      if (document.activeElement === foot) focusWithin(added[0]);
      cursor = page.next_cursor;
      finished = cursor === null;
      showFoot();
    } catch (error) {
      fill(foot, errorState(error, loadMore));
    }
  }

  function showFoot() {
    if (finished) {
      fill(foot, seen.size === 0 ? empty() : end && h("p", { class: "list-end" }, end));
      return;
    }
    fill(foot, button("Show more", loadMore));
    if (!manual) nearEnd.observe(foot);
  }

  void loadMore();
  return {
    element: h("div", { class: "list" }, items, foot),
    prepend(item) {
      items.prepend(...renderOnce(item));
      if (finished) showFoot();
    },
  };
}

/** @param {HTMLElement | undefined} item */
function focusWithin(item) {
  const target = item?.matches("[data-item]") ? item : item?.querySelector("[data-item]");
  if (target instanceof HTMLElement) target.focus();
}
