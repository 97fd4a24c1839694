/** @file Reads from the API. What they bring goes into the store, and they give its rows. */

import { request } from "./http.js";
import { path } from "./links.js";
import { recordSource } from "./source.js";
import { folded, keepCommunity, keepPost, keepUser, me, posts } from "./store.js";
import { now } from "./table.js";

/** @import { Options } from "./http.js" */
/** @import { CommunityRow, Load, Page, Paging, PostRow, User, UserRow } from "./types.js" */

/** @typedef {Options["query"]} Query */

/**
 * @template T
 * @param {string} address
 * @param {Query} query
 * @param {(body: any, asked: number, headers: Headers) => T} keep
 */
export async function read(address, query, keep) {
  const asked = now();
  const { body, headers } = await request("GET", address, { query });
  return keep(body, asked, headers);
}

/**
 * @template T
 * @param {string} address
 * @param {Query} query
 * @param {(item: any, asked: number) => T} keep
 * @returns {Load<T>}
 */
export function pagesOf(address, query, keep) {
  return (paging) =>
    read(address, { ...query, ...paging }, (/** @type {Page<any>} */ page, asked, headers) => {
      if (/^\/me\/(home|timeline)$/.test(address)) recordSource(headers.get("Server-Timing") ?? "");
      return { ...page, items: page.items.map((item) => keep(item, asked)) };
    });
}

/** @type {(address: string, query?: Query) => Load<PostRow>} */
export const postPages = (address, query) => pagesOf(address, query, keepPost);

/** @type {(address: string, query?: Query) => Load<UserRow>} */
export const userPages = (address, query) => pagesOf(address, query, keepUser);

/** @type {(address: string, query?: Query) => Load<CommunityRow>} */
export const communityPages = (address, query) => pagesOf(address, query, keepCommunity);

/** @type {(address: string, query?: Query) => Load<any>} For what the store does not hold. */
export const recordPages = (address, query) => pagesOf(address, query, (record) => record);

/**
 * The start of a list, as if it were all.
 * @template T
 * @param {number} limit
 * @param {Load<T>} load
 * @returns {Load<T>}
 */
export function first(limit, load) {
  return async () => ({ items: (await load({ limit })).items, next_cursor: null });
}

/**
 * A whole profile leaves these out when they do not apply.
 * @param {User} user
 * @param {number} asked
 */
export const keepProfile = (user, asked) =>
  keepUser({ role: null, suspended: false, ...user }, asked);

/** @param {string} name */
export const readUser = (name) => read(path`/users/${name}`, {}, keepProfile);

/** @param {string} id */
export const readPost = (id) => read(path`/posts/${id}`, {}, keepPost);

/** @type {Map<string, Promise<PostRow>>} */
const wanted = new Map();

/**
 * From the store if it is there. Many replies to one post make one request for it.
 * @param {string} id
 */
export async function findPost(id) {
  const known = posts.find(id) ?? wanted.get(id);
  if (known) return known;
  const answer = readPost(id).finally(() => wanted.delete(id));
  wanted.set(id, answer);
  return answer;
}

/** @typedef {Page<PostRow> & { ancestors: PostRow[], post: PostRow | null }} Thread */

/** @type {(id: string, sort: string, paging: Paging) => Promise<Thread>} */
export const readThread = (id, sort, paging) =>
  read(path`/posts/${id}/thread`, { sort, ...paging }, (thread, asked) => {
    /** @type {(post: any) => PostRow} */
    const keep = (post) => keepPost(post, asked);
    const { ancestors, post, items, next_cursor } = thread;
    return {
      ancestors: ancestors.map(keep),
      post: post && keep(post),
      items: items.map(keep),
      next_cursor,
    };
  });

/**
 * A community with no posts is listed only among its subscribers' own.
 * @param {string} name
 */
export async function readCommunity(name) {
  const asked = now();
  const lists = [communityPages("/communities", { q: name })];
  if (me.value) lists.push(communityPages("/me/communities"));
  for (const load of lists) {
    let cursor = null;
    do {
      /** @type {Page<CommunityRow>} */
      const page = await load({ cursor, limit: 100 });
      const found = page.items.find((row) => folded(row.value.name) === folded(name));
      if (found) return found;
      cursor = page.next_cursor;
    } while (cursor);
  }
  return keepCommunity({ name, post_count: 0, subscribed: false }, asked);
}

/**
 * For a read that only tidies up after a write, whose failure is not worth a message.
 * @param {Promise<unknown>} reading
 */
export function quietly(reading) {
  reading.catch(() => undefined);
}
