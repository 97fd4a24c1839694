/** @file Writes that are harmless to repeat. Each is settled, and then told to the store. */

import { discardDrafts } from "./drafts.js";
import { settle } from "./http.js";
import { path } from "./links.js";
import { quietly, readPost, readUser } from "./reads.js";
import { me, topics } from "./store.js";

/** @import { CommunityRow, Post, PostRow, UserRow } from "./types.js" */

/** @param {boolean} on */
export const methodFor = (on) => (on ? "PUT" : "DELETE");

/** @param {PostRow} post */
export async function deletePost(post) {
  const { id, parent_id } = post.value;
  await settle("DELETE", path`/posts/${id}`);
  const text = { content: "", content_html: "", title: null, url: null };
  post.change({ deleted: true, author: null, ...text });
  discardDrafts(`edit.${id}`);
  topics.publish("deletions");
  topics.publish("communities");
  if (parent_id) quietly(readPost(parent_id));
}

/** @type {WeakMap<PostRow, { confirmed: number, last: Promise<unknown> }>} Votes on their way. */
const ballots = new WeakMap();

/**
 * Shows the vote at once, and takes it back if the server refuses. Votes on one post are sent in
 * turn, so that quick ones cannot overtake each other.
 * @param {PostRow} post
 * @param {number} value
 */
export async function vote(post, value) {
  const { id, my_vote = 0 } = post.value;
  const ballot = ballots.get(post) ?? { confirmed: my_vote, last: Promise.resolve() };
  ballots.set(post, ballot);
  post.change(tally(post.value, value), Infinity);

  const sent = ballot.last.then(() => settle("PUT", path`/posts/${id}/vote`, { value }));
  const settled = (ballot.last = sent.catch(() => undefined));
  try {
    await sent;
    ballot.confirmed = value;
  } finally {
    if (ballot.last === settled) {
      ballots.delete(post);
      post.change(tally(post.value, ballot.confirmed));
      if (ballot.confirmed !== value) quietly(readPost(id));
    }
  }
}

/**
 * The post's counts with the reader's vote changed to `value`.
 * @param {Post} post
 * @param {number} value
 */
function tally({ ups, downs, my_vote }, value) {
  return {
    ups: ups - Number(my_vote === 1) + Number(value === 1),
    downs: downs - Number(my_vote === -1) + Number(value === -1),
    my_vote: value,
  };
}

const RELATIONS = /** @type {const} */ ({
  following: { field: "followed_by_me", topic: "follows" },
  blocks: { field: "blocked_by_me", topic: "visibility" },
  mutes: { field: "muted_by_me", topic: "visibility" },
});

/**
 * @param {keyof typeof RELATIONS} relation
 * @param {UserRow} user
 * @param {boolean} on
 */
export async function relate(relation, user, on) {
  const { field, topic } = RELATIONS[relation];
  try {
    await settle(methodFor(on), path`/me/${relation}/${user.value.name}`);
    user.change({ [field]: on });
    topics.publish(topic);
  } finally {
    // Both sides' counts have changed, and a block also ends follows.
    for (const side of [user, me.value]) if (side) quietly(readUser(side.value.name));
  }
}

/**
 * @param {CommunityRow} community
 * @param {boolean} subscribed
 */
export async function subscribe(community, subscribed) {
  await settle(methodFor(subscribed), path`/me/communities/${community.value.name}`);
  community.change({ subscribed });
  topics.publish("subscriptions");
}

/**
 * A moderator's act or its undoing.
 * @param {string} address Below `/v1/admin`.
 * @param {boolean} on
 * @param {{ reason?: string, until?: string }} [grounds]
 */
export async function moderate(address, on, grounds) {
  try {
    await settle(methodFor(on), `/admin${address}`, grounds);
  } finally {
    const [, kind, subject = ""] = address.split("/").map(decodeURIComponent);
    if (kind === "suspensions") quietly(readUser(subject));
    if (kind === "removals" || kind === "locks") quietly(readPost(subject));
    topics.publish("visibility");
    topics.publish("records");
  }
}
