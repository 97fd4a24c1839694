/** @file Small values saved in the browser and shared by its tabs. */

import { Cell } from "../ui/cell.js";

const PREFIX = "braid.";

/** @type {Map<string, Cell<any>>} */
const cells = new Map();

/**
 * The same name always gives the same cell. Where saving is refused, it lasts as long as the page.
 * @template T
 * @param {string} name
 * @param {"localStorage" | "sessionStorage"} [area] The second is for this tab alone.
 * @returns {Cell<T | null>}
 */
export function saved(name, area = "localStorage") {
  const key = PREFIX + name;
  const known = cells.get(key);
  if (known) return known;
  const cell = new Cell(tolerantly(() => JSON.parse(window[area].getItem(key) ?? "null")));
  cell.watch(cell, (value) => {
    if (isFromOtherTab) return;
    const write = () => window[area].setItem(key, JSON.stringify(value));
    tolerantly(value === null ? () => window[area].removeItem(key) : write);
  });
  cells.set(key, cell);
  return cell;
}

/** @param {string} name */
export function isSaved(name) {
  const key = PREFIX + name;
  return Boolean(cells.get(key)?.value ?? tolerantly(() => localStorage.getItem(key)));
}

/** @param {(name: string) => boolean} isUnwanted */
export function forget(isUnwanted) {
  const keys = [...cells.keys(), ...(tolerantly(() => Object.keys(localStorage)) ?? [])];
  const names = keys.filter((key) => key.startsWith(PREFIX)).map((key) => key.slice(PREFIX.length));
  for (const name of names.filter(isUnwanted)) saved(name).set(null);
}

/**
 * Storage can be off, full or damaged.
 * @template T
 * @param {() => T} use
 */
function tolerantly(use) {
  try {
    return use();
  } catch {
    return null;
  }
}

/** Writing such a value back could undo that tab's next one. */
let isFromOtherTab = false;

addEventListener("storage", ({ key, newValue }) => {
  isFromOtherTab = true;
  cells.get(key ?? "")?.set(tolerantly(() => JSON.parse(newValue ?? "null")));
  isFromOtherTab = false;
});
