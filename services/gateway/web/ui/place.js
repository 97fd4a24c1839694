/**
 * @file The reader's place in a page: a row of its list, and how far down the window that row is.
 * Unlike a scroll offset, this stays true when rows come and go above it.
 */

/** @typedef {{ y: number, row?: { key: string, index: number, top: number } }} Place */

/** @type {WeakMap<Element, (key: string, index: number) => Promise<void>>} */
export const loadersOfLists = new WeakMap();

/**
 * A page's endless list is its last.
 * @param {Element} scope
 */
const listIn = (scope) => [scope, ...scope.querySelectorAll(".list")].at(-1) ?? scope;

/**
 * @param {Element} scope A page or a list.
 * @returns {Place}
 */
export function notePlace(scope) {
  const list = listIn(scope);
  const focused = document.activeElement?.closest("[data-row]");
  const group = [...list.querySelectorAll(".group")].find(isInView);
  const candidates = [
    ...(focused && list.contains(focused) ? [focused] : []),
    ...(group?.children ?? []),
  ];
  const row = scrollY > 0 && candidates.find(isInView);
  if (!(row instanceof HTMLElement)) return { y: scrollY };
  const index = [...list.querySelectorAll("[data-row]")].indexOf(row);
  const { top } = row.getBoundingClientRect();
  return { y: scrollY, row: { key: row.dataset.row ?? "", index, top } };
}

/**
 * Has a page's list load and draw as far as a place.
 * @param {Element} page
 * @param {Place | undefined} place
 */
export async function reach(page, place) {
  if (!place?.y) return;
  await loadersOfLists.get(listIn(page))?.(place.row?.key ?? "", place.row?.index ?? 0);
}

/**
 * @param {Element} scope
 * @param {Place} [place]
 */
export function goTo(scope, { y, row } = { y: 0 }) {
  const element = row && listIn(scope).querySelector(`[data-row="${CSS.escape(row.key)}"]`);
  if (element) scrollBy(0, element.getBoundingClientRect().top - row.top);
  else scrollTo(0, y);
}

/**
 * Changes a list without moving what is being read. While its start is in view, that stays still.
 * @template T
 * @param {Element} list
 * @param {() => T} change
 */
export function keepingPlace(list, change) {
  const place = list.getBoundingClientRect().top < 0 && notePlace(list);
  const result = change();
  if (place) goTo(list, place);
  return result;
}

/** @param {Element} element */
export function isInView(element) {
  const { top, bottom } = element.getBoundingClientRect();
  return bottom > 0 && top < innerHeight;
}
