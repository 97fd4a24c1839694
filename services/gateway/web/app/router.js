/**
 * @file Shows the page that the address's hash names.
 *
 * The last few pages are kept whole, under a key in their history entry, so Back returns to the
 * same place in an endless list without loading it again.
 */

import { h, randomKey } from "../ui/dom.js";
import { errorState, notFound, skeleton } from "../ui/states.js";
import { Channel } from "./channel.js";
import { isNotFound } from "./http.js";

/** @import { Child } from "../ui/dom.js" */

/** @typedef {{ params: string[], query: URLSearchParams }} Visit */
/** @typedef {{ title: string, content: Child[] }} View */
/** @typedef {[RegExp, (visit: Visit) => View | Promise<View>]} Route */
/** @typedef {{ title: string, element: HTMLElement, scroll: number, focus: Element | null }} Shown */

const PAGES_KEPT = 8;

/** A page that comes sooner than this replaces the last one with no skeleton between. */
const SKELETON_DELAY_MS = 150;

/** @type {Channel<string>} Carries the path of each page as it is opened. */
export const paths = new Channel();

/** @type {Map<string, Shown>} */
const kept = new Map();
/** @type {Shown | undefined} */
let shown;
/** @type {Route[]} */
let routes = [];
/** @type {HTMLElement} */
let outlet;
let latestVisit = 0;

/**
 * @param {Route[]} table
 * @param {HTMLElement} element
 */
export function startRouter(table, element) {
  routes = table;
  outlet = element;
  history.scrollRestoration = "manual";
  addEventListener("hashchange", () => void open());
  void open();
}

/**
 * Opens an address, afresh if it is already open.
 * @param {string} hash
 */
export function navigate(hash) {
  if (hash === (location.hash || "#/")) refresh();
  else location.hash = hash;
}

/**
 * Stands in for a page that should be skipped, by Back too.
 * @param {string} hash
 * @returns {View}
 */
export function redirect(hash) {
  location.replace(hash);
  return { title: "", content: [] };
}

/** Loads the present page again. */
export function refresh() {
  forgetPages();
  void open();
}

/** Makes Back load its pages again, after a change that they cannot follow in place. */
export function forgetPages() {
  kept.clear();
}

async function open() {
  const visit = ++latestVisit;
  const focus = document.activeElement;
  if (shown) Object.assign(shown, { scroll: scrollY, focus });
  shown = undefined;

  if (!history.state?.key) history.replaceState({ key: randomKey() }, "");
  const { key } = history.state;
  const [path = "", ...search] = location.hash.slice(1).split("?");
  paths.publish(path || "/");

  let page = kept.get(key);
  if (!page) {
    const timer = setTimeout(() => {
      if (visit === latestVisit) outlet.replaceChildren(h("div", { class: "page" }, skeleton()));
    }, SKELETON_DELAY_MS);
    const { title, content } = await build(path || "/", new URLSearchParams(search.join("?")));
    clearTimeout(timer);
    if (visit !== latestVisit) return;
    page = { title, element: h("div", { class: "page" }, content), scroll: 0, focus: null };
    page.focus = page.element.querySelector("[data-focus]") ?? twinOf(focus, page.element);
  }
  keep(key, page);
  show(page, visit > 1);
}

/**
 * @param {string} path
 * @param {URLSearchParams} query
 * @returns {Promise<View>}
 */
async function build(path, query) {
  try {
    for (const [pattern, page] of routes) {
      const params = pattern.exec(path)?.slice(1).filter(Boolean).map(decodeURIComponent);
      if (params) return await page({ params, query });
    }
  } catch (error) {
    if (!isNotFound(error) && !(error instanceof URIError)) {
      return { title: "Something went wrong", content: [errorState(error, refresh, "h1")] };
    }
  }
  return { title: "Not found", content: [notFound()] };
}

/**
 * Finds the tab that was just used on the page that it led to, so the keyboard keeps its place.
 * @param {Element | null} old
 * @param {HTMLElement} page
 */
function twinOf(old, page) {
  const href = old?.closest(".tabs") && old.getAttribute("href");
  return href ? page.querySelector(`.tabs [href="${CSS.escape(href)}"]`) : null;
}

/**
 * @param {string} key
 * @param {Shown} page
 */
function keep(key, page) {
  kept.delete(key);
  kept.set(key, page);
  for (const old of [...kept.keys()].slice(0, -PAGES_KEPT)) kept.delete(old);
}

/**
 * @param {Shown} page
 * @param {boolean} moveFocus False on the first load, where Tab should start from the top.
 */
function show(page, moveFocus) {
  shown = page;
  document.title = page.title ? `${page.title} · Braid` : "Braid";
  outlet.replaceChildren(page.element);
  scrollTo(0, page.scroll);
  const target = page.focus instanceof HTMLElement && outlet.contains(page.focus) && page.focus;
  if (moveFocus) (target || outlet).focus({ preventScroll: true });
}
