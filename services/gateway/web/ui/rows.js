/**
 * @file The elements of a list, kept in step with its items.
 *
 * A row is made once and then left alone, so it keeps its focus and what is typed in it. The browser
 * skips the rows that are far from the window, a group at a time where it can. A frame then costs
 * little however long the list is.
 */

import { h } from "./dom.js";

const GROUP_ROWS = 20;

/** A skipped row or group keeps the height that it last had, even on a page that was put away. */
const heights = new ResizeObserver((entries) => {
  for (const { target, contentRect } of entries) {
    if (!(target instanceof HTMLElement) || !target.isConnected) heights.unobserve(target);
    else {
      target.style.containIntrinsicBlockSize = `${contentRect.height}px`;
      // Skipping has a cost to start, which a group that is still filling would pay at every row.
      const isFilling =
        target.matches(".group:last-child") && target.childElementCount < GROUP_ROWS;
      target.classList.toggle("measured", !isFilling);
    }
  }
});

/**
 * The browser watches every skipped row for its coming into view, which in a list of thousands takes
 * longer than the rest of a frame. So rows that are very far away are hidden outright.
 */
const distances = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      if (!target.isConnected) distances.unobserve(target);
      const isFar = target.isConnected && target.classList.toggle("far", !isIntersecting);
      for (const row of target.children) {
        if (isIntersecting) heights.observe(row);
        else if (row.matches(".measured")) heights.unobserve(row);
        // Inside a skipped group, a style takes effect only when it is asked for.
        if (isFar) getComputedStyle(row).getPropertyValue("content-visibility");
      }
    }
  },
  { rootMargin: "20000px 0px" },
);

/** @param {Element} group */
function observe(group) {
  heights.observe(group);
  distances.observe(group);
}

/** @template T */
export class Rows {
  element = h("div", { class: "rows", hidden: true });
  /** @type {Map<string, HTMLElement>} In the order that they have on the page. */
  #drawn = new Map();
  #render;

  /** @param {(item: T) => HTMLElement} render */
  constructor(render) {
    this.#render = render;
  }

  /**
   * Whether drawing these would only add rows at the end.
   * @param {Map<string, T>} items
   */
  isStartOf(items) {
    const keys = items.keys();
    return [...this.#drawn.keys()].every((key) => key === keys.next().value);
  }

  /**
   * @param {Map<string, T>} items By key, in order.
   * @param {number} most How many new rows to make.
   * @returns {boolean} Whether every item now has its row.
   */
  draw(items, most) {
    const old = this.#drawn;
    for (const [key, row] of old) {
      if (items.has(key)) continue;
      row.remove();
      old.delete(key);
    }
    const staying = [...old.values()];
    this.#drawn = new Map();
    /** @type {HTMLElement | undefined} */
    let previous;
    let next = 0;
    for (const [key, item] of items) {
      const row = old.get(key) ?? (most-- > 0 ? this.#make(key, item) : null);
      if (!row) continue;
      if (row === staying[next]) next += 1;
      else {
        if (old.has(key)) staying.splice(staying.indexOf(row), 1);
        this.#insert(row, previous, staying[next]);
      }
      this.#drawn.set(key, (previous = row));
    }
    this.element.hidden = items.size === 0;
    return this.#drawn.size === items.size;
  }

  /** Call when the list is back on the page. */
  measure() {
    for (const group of this.element.children) observe(group);
  }

  /**
   * @param {string} key
   * @param {T} item
   */
  #make(key, item) {
    const row = this.#render(item);
    row.dataset.row = key;
    heights.observe(row);
    return row;
  }

  /**
   * @param {HTMLElement} row
   * @param {HTMLElement | undefined} previous
   * @param {HTMLElement | undefined} next
   */
  #insert(row, previous, next) {
    const isFull = (previous?.parentElement?.childElementCount ?? Infinity) >= GROUP_ROWS;
    if (previous && (next || !isFull)) previous.after(row);
    else if (next) next.before(row);
    else observe(this.element.appendChild(h("div", { class: "group" }, row)));
    // Its group must be laid out again, even if it is out of sight.
    row.parentElement?.classList.remove("measured");
  }
}
