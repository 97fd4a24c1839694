/**
 * @file The one copy of posts, users and communities. Every view reads it, kept pages included.
 *
 * A change to one thing reaches its views through its row. A change to what belongs in lists is
 * announced as a topic, and each list that depends on the topic loads again.
 */

import { Cell, Channel } from "../ui/cell.js";
import { session, sessionToken } from "./session.js";
import { now, Table } from "./table.js";

/** @import { Community, Post, PostRow, SentPost, User, UserRow } from "./types.js" */

/**
 * `visibility` is who may be seen: blocks, mutes and moderators' acts. `records` are the lists that
 * the store does not hold, such as logins and reports. For `deletions`, lists only drop rows.
 * @typedef {"follows" | "visibility" | "subscriptions" | "communities" | "notifications" | "records" | "deletions"} Topic
 */

/** @type {Table<Post>} */
export const posts = new Table();
/** @type {Table<User>} */
const users = new Table();
/** @type {Table<Community>} */
const communities = new Table();

/** @type {Channel<Topic>} */
export const topics = new Channel();

/** @type {Cell<PostRow[]>} What the reader has posted from this page, oldest first. */
export const written = new Cell(/** @type {PostRow[]} */ ([]));

/** @type {Cell<UserRow | null>} Changes when the login does, by which time the store is empty. */
export const me = new Cell(/** @type {UserRow | null} */ (null));

let token = sessionToken();
session.bind(window, (login) => {
  if (token !== sessionToken()) {
    token = sessionToken();
    for (const table of [posts, users, communities]) table.clear();
    written.value = [];
  }
  me.set(login && keepUser(login.user, now()));
});

/**
 * @param {User} user
 * @param {number} asked
 */
export function keepUser(user, asked) {
  return users.keep(user.name, user, asked);
}

/**
 * @param {SentPost} sent
 * @param {number} asked
 * @returns {PostRow}
 */
export function keepPost({ author, parent, grand_parent, ...fields }, asked) {
  /** @type {Post} */
  const post = { locked: false, ...fields, author: author && keepUser(author, asked) };
  if (parent) post.parent = keepPost({ ...parent, parent: grand_parent }, asked);
  return posts.keep(post.id, post, asked);
}

/**
 * @param {Community} community
 * @param {number} asked
 */
export function keepCommunity(community, asked) {
  return communities.keep(folded(community.name), community, asked);
}

/**
 * Names that differ only in case are one name.
 * @param {string | null} name
 */
export const folded = (name) => (name ?? "").toUpperCase().toLowerCase().normalize();

/**
 * Why a post is a placeholder, if it is one.
 * @param {Post} post
 */
export function absence({ deleted, removed, hidden, author }) {
  if (deleted) return "deleted";
  if (removed || author?.value.suspended) return "removed";
  return hidden || author?.value.blocked_by_me ? "hidden" : null;
}

/** @param {"member" | "moderator" | "admin"} role */
export function hasRole(role) {
  const mine = me.value?.value;
  return Boolean(mine && (role === "member" || mine.role === role || mine.role === "admin"));
}
