/** @file Small values saved in the browser. The page still works where saving is refused. */

/**
 * @template T
 * @param {string} name
 * @param {"localStorage" | "sessionStorage"} [area]
 * @returns {{ key: string, read: () => T | null, write: (value: T | null) => void }}
 */
export function saved(name, area = "localStorage") {
  const key = `braid.${name}`;
  return {
    key,
    read() {
      try {
        return JSON.parse(window[area].getItem(key) ?? "null");
      } catch {
        return null;
      }
    },
    write(value) {
      try {
        if (value === null) window[area].removeItem(key);
        else window[area].setItem(key, JSON.stringify(value));
      } catch {
        // Storage is off or full, so the value lasts only as long as the page.
      }
    },
  };
}

/**
 * @template T
 * @typedef {ReturnType<typeof saved<T>>} Saved
 */
