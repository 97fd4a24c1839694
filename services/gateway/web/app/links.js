/** @file Builds addresses, the page's and the API's. */

/**
 * A template whose every value becomes one segment, whatever it holds.
 * @param {TemplateStringsArray} fixed
 * @param {...string} values
 */
export const path = (fixed, ...values) => String.raw(fixed, ...values.map(encodeURIComponent));

/** @param {string} name */
export const userLink = (name) => path`/users/${name}`;

/** @param {string} id */
export const postLink = (id) => path`/posts/${id}`;

/** @param {string} name */
export const communityLink = (name) => path`/communities/${name}`;

/**
 * @param {string} base
 * @param {Record<string, string | null | undefined>} query Empty values are left out.
 */
export function withQuery(base, query) {
  const pairs = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return pairs.length > 0 ? `${base}?${new URLSearchParams(pairs)}` : base;
}

/** @param {string} q */
export const searchLink = (q) => withQuery("/search", { q });
