/** @file Builds the page's own addresses. */

/** @param {string} name */
export const userLink = (name) => `#/u/${encodeURIComponent(name)}`;

/** @param {string} id */
export const postLink = (id) => `#/p/${encodeURIComponent(id)}`;

/** @param {string} name */
export const communityLink = (name) => `#/c/${encodeURIComponent(name)}`;

/**
 * Leads to a form that comes back to `next` afterwards.
 * @param {"sign-in" | "sign-up"} form
 * @param {string} [next]
 */
export function accountLink(form, next = location.hash.slice(1)) {
  if (next.startsWith("/sign-")) return `#/${form}${next.replace(/^[^?]*/, "")}`;
  return next.length > 1 ? `#/${form}?${new URLSearchParams({ next })}` : `#/${form}`;
}
