/**
 * @file Shows the page that the address names, and returns the reader to their place in it.
 *
 * The last few pages are kept, and follow the store while they are away. Each history entry's place
 * is saved apart from them, so a page that has to be built again is loaded as far as that place.
 */

import { Cell } from "../ui/cell.js";
import { h, randomKey } from "../ui/dom.js";
import { goTo, notePlace, reach } from "../ui/place.js";
import { errorState, notFound, skeleton } from "../ui/states.js";
import { failedWith } from "./errors.js";
import { saved } from "./saved.js";
import { me } from "./store.js";

/** @import { Child } from "../ui/dom.js" */
/** @import { Place } from "../ui/place.js" */

/** @typedef {{ params: string[], query: URLSearchParams }} Visit */
/** @typedef {{ title: string | Cell<string>, content: Child[] }} View */
/** @typedef {(visit: Visit) => View | Promise<View>} Screen */
/** @typedef {[RegExp, Screen]} Route */

/**
 * @typedef {object} Page
 * @property {View["title"]} title
 * @property {HTMLElement} element
 * @property {boolean} [failed]
 * @property {{ place: Place, focus: Element | null, time: number }} [left]
 */

const PAGES_KEPT = 10;
const PLACES_KEPT = 100;

/** A page that was left longer ago than this is too old for its tab to return to. */
const RESUME_MS = 15 * 60_000;

/** A page that comes sooner than this replaces the last one with no skeleton between. */
const SKELETON_DELAY_MS = 150;

/** @type {Cell<Page | null>} Null while the next one is on its way. */
export const shown = new Cell(/** @type {Page | null} */ (null));

/** @type {Cell<[entry: string, place: Place][] | null>} */
const places = saved("places", "sessionStorage");
/** @type {Map<string, Page>} By address. */
const kept = new Map();
/** @type {Route[]} */
let routes = [];
/** @type {HTMLElement} */
let outlet;
let entry = "";
let latestVisit = 0;

export const here = () => location.pathname + location.search;

/**
 * @param {Route[]} table
 * @param {HTMLElement} element
 */
export function startRouter(table, element) {
  routes = table;
  outlet = element;
  history.scrollRestoration = "manual";
  addEventListener("click", followLink);
  addEventListener("popstate", () => void open("back"));
  addEventListener("pagehide", leave);
  me.watch(window, () => {
    kept.clear();
    void open("back");
  });
  void open("back");
}

/**
 * @param {string} address
 * @param {"fresh" | "resume"} [how] `resume` returns to where that page was left, as tabs do.
 */
export function navigate(address, how = "fresh") {
  const isOpen = address === here();
  if (!isOpen) history.pushState(null, "", address);
  void open(isOpen ? "fresh" : how);
}

/** Loads the present page again, from its top. */
export const refresh = () => navigate(here());

/**
 * Stands in for a page that should be skipped, by Back too.
 * @param {string} address
 * @returns {View}
 */
export function redirect(address) {
  history.replaceState(null, "", address);
  void open("fresh");
  return { title: "", content: [] };
}

/**
 * Gives the present page another address, as a search does while it is typed.
 * @param {string} address
 */
export function readdress(address) {
  kept.delete(here());
  history.replaceState(history.state, "", address);
  if (shown.value) kept.set(here(), shown.value);
}

/** @param {MouseEvent} event */
function followLink(event) {
  const link = event.target instanceof Element && event.target.closest("a");
  if (!link || link.target || link.origin !== location.origin || !isPlainClick(event)) return;
  if (!routes.some(([pattern]) => pattern.test(link.pathname))) return;
  event.preventDefault();
  navigate(link.pathname + link.search, "resume" in link.dataset ? "resume" : "fresh");
}

/** @param {MouseEvent} event */
export function isPlainClick({ ctrlKey, metaKey, shiftKey, altKey, defaultPrevented }) {
  return !(ctrlKey || metaKey || shiftKey || altKey || defaultPrevented);
}

function leave() {
  const page = shown.value;
  if (!page || page.failed) return;
  const place = notePlace(page.element);
  page.left = { place, focus: document.activeElement, time: Date.now() };
  const others = (places.value ?? []).filter(([key]) => key !== entry);
  places.set([...others.slice(-PLACES_KEPT), [entry, place]]);
}

/** @param {"fresh" | "resume" | "back"} how */
async function open(how) {
  const visit = ++latestVisit;
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  const focus = document.activeElement;
  leave();
  shown.set(null);
  if (!history.state?.key) history.replaceState({ key: randomKey() }, "");
  entry = history.state.key;

  let page = kept.get(here());
  const isRecent = Date.now() - (page?.left?.time ?? 0) < RESUME_MS;
  if (how === "fresh" || (how === "resume" && !isRecent)) page = undefined;
  const place = how === "back" ? new Map(places.value).get(entry) : page?.left?.place;

  const timer = setTimeout(() => {
    if (visit === latestVisit) outlet.replaceChildren(h("div", { class: "page" }, skeleton()));
  }, SKELETON_DELAY_MS);
  try {
    page ??= await build();
    await reach(page.element, place);
  } catch (error) {
    const isMissing = failedWith(error, 404) || error instanceof URIError;
    const state = isMissing ? notFound() : errorState(error, () => open("back"), "h1");
    page = { ...pageOf(isMissing ? "Not found" : "Something went wrong", [state]), failed: true };
  }
  clearTimeout(timer);
  if (visit !== latestVisit) return;

  kept.delete(here());
  if (!page.failed) kept.set(here(), page);
  for (const old of [...kept.keys()].slice(0, -PAGES_KEPT)) kept.delete(old);
  outlet.replaceChildren(page.element);
  goTo(page.element, place);
  // On the first load, Tab should start from the top.
  if (visit > 1) focusOn(page, focus);
  shown.set(page);
}

async function build() {
  for (const [pattern, screen] of routes) {
    const params = pattern.exec(location.pathname)?.slice(1).filter(Boolean);
    if (!params) continue;
    const query = new URLSearchParams(location.search);
    const { title, content } = await screen({ params: params.map(decodeURIComponent), query });
    return pageOf(title, content);
  }
  return pageOf("Not found", [notFound()]);
}

/** @type {(title: View["title"], content: Child[]) => Page} */
const pageOf = (title, content) => ({ title, element: h("div", { class: "page" }, content) });

/**
 * The keyboard goes to where it was, or to the tab that it has just used, or to what asks for it.
 * @param {Page} page
 * @param {Element | null} before
 */
function focusOn({ element, left }, before) {
  const tab = before?.closest(".tabs") && CSS.escape(before.getAttribute("href") ?? "");
  const candidates = [
    left?.focus,
    tab && element.querySelector(`.tabs [href="${tab}"]`),
    element.querySelector("[data-focus]"),
  ];
  const target = candidates.find((it) => it instanceof HTMLElement && element.contains(it));
  (target instanceof HTMLElement ? target : outlet).focus({ preventScroll: true });
}
