/** @file Numbers, times and failures as people read them. */

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const DAY = new Intl.DateTimeFormat(undefined, { day: "numeric", month: "short" });
const DAY_AND_YEAR = new Intl.DateTimeFormat(undefined, { dateStyle: "medium" });
const LONG = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

/** @param {number} value */
export const shortNumber = (value) => compact.format(value);

/**
 * @param {number} count
 * @param {string} one
 * @param {string} [many]
 */
export function counted(count, one, many = `${one}s`) {
  return `${count.toLocaleString("en")} ${count === 1 ? one : many}`;
}

/**
 * An age for the last week, and a date before that.
 * @param {Date} date
 */
export function shortTime(date) {
  const now = new Date();
  const minutes = Math.floor((now.getTime() - date.getTime()) / 60_000);
  if (minutes >= -5 && minutes < 7 * 24 * 60) {
    if (minutes < 1) return "just now";
    if (minutes < 60) return `${minutes}m`;
    return minutes < 24 * 60 ? `${Math.floor(minutes / 60)}h` : `${Math.floor(minutes / 1440)}d`;
  }
  return (date.getFullYear() === now.getFullYear() ? DAY : DAY_AND_YEAR).format(date);
}

/** @param {string} time */
export const longTime = (time) => LONG.format(new Date(time));

/** @param {unknown} error */
export const messageOf = (error) => (error instanceof Error ? error.message : String(error));
