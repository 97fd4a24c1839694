/** @file A list that loads its next page as the reader nears its end, and follows the store. */

import { shown } from "../app/router.js";
import { topics, written } from "../app/store.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { keepingPlace, loadersOfLists } from "../ui/place.js";
import { Rows } from "../ui/rows.js";
import { errorState, skeleton } from "../ui/states.js";

/** @import { Topic } from "../app/store.js" */
/** @import { Load, PostRow } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */

/**
 * @template T
 * @typedef {object} Listing
 * @property {Load<T>} load
 * @property {(item: T) => string} key An item whose score changes can come twice.
 * @property {(item: T) => HTMLElement} render
 * @property {() => Child} empty
 * @property {(items: T[]) => T[]} [select] Leaves out what is not to be shown just now.
 * @property {Topic[]} [reloadOn]
 * @property {(items: T[], post: PostRow) => T[]} [admit] Gives the reader's new post its place.
 * @property {string} [end] Shown under the last item.
 * @property {boolean} [manual] Waits for a click, for a list that has more content below it.
 */

/** More rows in one frame would make a slow phone stutter. */
const ROWS_A_FRAME = 1;
const FIRST_ROWS = 8;
const LARGEST_PAGE = 100;

/** @template T */
export class List {
  #listing;
  #rows;
  #foot = h("div", { class: "list-foot", tabindex: -1 });
  /** @type {T[]} */
  #items = [];
  /** @type {string | null | undefined} Undefined before the first page, and null after the last. */
  #cursor;
  /** @type {Promise<unknown>} Loads take turns. */
  #loading = Promise.resolve();
  #isBusy = false;
  #isStale = false;
  #frame = 0;
  #admittedFrom = written.value.length;
  #nearEnd = new IntersectionObserver(
    (entries) => entries.some((entry) => entry.isIntersecting) && this.#more(),
    { rootMargin: "0px 0px 1200px" },
  );

  /** @param {Listing<T>} listing */
  constructor(listing) {
    this.#listing = listing;
    this.#rows = new Rows(listing.render);
    const element = h("div", { class: "list" }, this.#rows.element, this.#foot);
    this.element = element;
    loadersOfLists.set(element, (key, index) => this.#reach(key, index));
    written.watch(element, () => this.#take(this.#items));
    topics.watch(element, (topic) => {
      this.#isStale ||= listing.reloadOn?.includes(topic) ?? false;
      this.draw();
      this.#renew();
    });
    shown.watch(element, (page) => {
      if (!page || !element.isConnected) return;
      this.#rows.measure();
      this.#renew();
    });
    void this.#more();
  }

  /** @param {string} key */
  has(key) {
    return this.#items.some((item) => this.#listing.key(item) === key);
  }

  /** Resolves when the loads that have been asked for are over. */
  async loaded() {
    await this.#loading;
    return this.#items;
  }

  /** @param {number} [most] How many new rows to make before the next frame. */
  draw(most = this.#rows.element.firstChild ? ROWS_A_FRAME : FIRST_ROWS) {
    const { key, select = (/** @type {T[]} */ all) => all } = this.#listing;
    const items = new Map(select(this.#items).map((item) => [key(item), item]));
    const draw = () => this.#rows.draw(items, most);
    const isWhole = this.#rows.isStartOf(items) ? draw() : keepingPlace(this.element, draw);
    cancelAnimationFrame(this.#frame);
    if (!isWhole) this.#frame = requestAnimationFrame(() => setTimeout(() => this.draw()));
    else if (!this.#isBusy) this.#drawFoot(items.size);
  }

  /** @param {number} count */
  #drawFoot(count) {
    const { empty, end, manual } = this.#listing;
    const state = this.#cursor !== null ? "more" : count > 0 ? "end" : "empty";
    if (this.#cursor === undefined || this.#foot.dataset.state === state) return;
    const more = () => button("Show more", () => this.#more());
    const last = () => end && h("p", { class: "list-end" }, end);
    this.#fillFoot(state, { more, empty, end: last }[state]());
    if (state === "more" && !manual) this.#nearEnd.observe(this.#foot);
  }

  /**
   * @param {string} state
   * @param {Child} content
   */
  #fillFoot(state, content) {
    this.#nearEnd.disconnect();
    if (this.#foot.contains(document.activeElement)) this.#foot.focus({ preventScroll: true });
    this.#foot.dataset.state = state;
    fill(this.#foot, content);
  }

  /**
   * Resolves to the failure, if there is one, which the list also shows.
   * @param {number} [limit]
   * @returns {Promise<unknown>}
   */
  #more(limit) {
    if (this.#isBusy) return this.#loading;
    this.#isBusy = true;
    this.#fillFoot("loading", skeleton(this.#items.length > 0 || this.#listing.manual ? 1 : 3));
    return (this.#loading = this.#loading.then(async () => {
      try {
        const cursor = this.#cursor;
        const page = cursor === null ? null : await this.#listing.load({ cursor, limit });
        this.#cursor = page?.next_cursor ?? null;
        this.#isBusy = false;
        return this.#take([...this.#items, ...(page?.items ?? [])]);
      } catch (error) {
        this.#isBusy = false;
        this.#fillFoot(
          "more",
          errorState(error, () => this.#more()),
        );
        return error;
      }
    }));
  }

  /** Loads as much again as it has, once it is on show. If that fails, what it has stays. */
  #renew() {
    if (!this.#isStale || !this.element.isConnected) return;
    this.#isStale = false;
    this.#loading = this.#loading.then(async () => {
      /** @type {T[]} */
      const items = [];
      const last = this.#items.at(-1);
      const { load, key } = this.#listing;
      const count = this.#items.length;
      // What is new may push the old last row further down, but not without bound.
      const isShort = () =>
        items.length < count ||
        (last && items.length < 5 * count && !items.some((item) => key(item) === key(last)));
      let cursor;
      try {
        do {
          const page = await load({ cursor, limit: Math.min(count + 30, LARGEST_PAGE) });
          items.push(...page.items);
          cursor = page.next_cursor;
        } while (cursor && isShort());
      } catch {
        this.#isStale = true;
        return;
      }
      this.#cursor = cursor;
      this.#take(items);
    });
  }

  /** @param {T[]} items */
  #take(items) {
    const { key, admit } = this.#listing;
    const unique = new Map(items.map((item) => [key(item), item]));
    const missing = written.value
      .slice(this.#admittedFrom)
      .filter((it) => !unique.has(it.value.id));
    this.#items = missing.reduce((all, post) => admit?.(all, post) ?? all, [...unique.values()]);
    this.draw();
  }

  /**
   * @param {string} key
   * @param {number} index Where the row was. It is given up a page after that.
   */
  async #reach(key, index) {
    const isShort = () => key && !this.has(key) && this.#items.length <= index + LARGEST_PAGE;
    while (this.#cursor === undefined || (this.#cursor !== null && isShort())) {
      const failure = await this.#more(LARGEST_PAGE);
      if (failure) throw failure;
    }
    this.draw(Infinity);
  }
}
