/** @file Writes that more than one part of the page must hear about. */

import * as api from "./api.js";
import { Channel } from "./channel.js";
import { noteCommunities } from "./communities.js";
import { forgetPages } from "./router.js";

/** @import { NewPost, Post } from "./types.js" */

/** @type {Channel<Partial<Post> & { id: string }>} Carries the fields of a post that changed. */
export const postChanges = new Channel();

/** @type {Channel<{ name: string, following: boolean }>} */
export const followChanges = new Channel();

/**
 * @param {NewPost} body
 * @param {string} key Stays the same when the same post is sent again.
 */
export async function createPost(body, key) {
  const post = await api.createPost(body, key);
  noteCommunities([post]);
  void recountReplies(post.parent_id);
  return post;
}

/**
 * @param {string} id
 * @param {string} text
 */
export async function editPost(id, text) {
  const { content, edited_at } = await api.editPost(id, text);
  postChanges.publish({ id, content, edited_at });
}

/** @param {Post} post */
export async function deletePost({ id, parent_id }) {
  await api.deletePost(id);
  postChanges.publish({ id, deleted: true, author: null, content: "" });
  void recountReplies(parent_id);
}

/** @type {Map<string, { confirmed: Post, last: Promise<unknown> }>} Votes on their way, by post. */
const ballots = new Map();

/**
 * Shows the vote at once, and takes it back if the server refuses. Votes on one post are sent in
 * turn, so that quick clicks cannot overtake each other.
 * @param {Post} post
 * @param {number} value
 */
export async function vote(post, value) {
  const ballot = ballots.get(post.id) ?? { confirmed: post, last: Promise.resolve() };
  ballots.set(post.id, ballot);
  postChanges.publish(tally(post, value));

  const sent = ballot.last.then(() => api.vote(post.id, value));
  const settled = (ballot.last = sent.catch(() => undefined));
  try {
    await sent;
    ballot.confirmed = { ...post, ...tally(post, value) };
  } finally {
    if (ballot.last === settled) {
      ballots.delete(post.id);
      postChanges.publish(tally(post, ballot.confirmed.my_vote ?? 0));
    }
  }
}

/**
 * @param {string} name
 * @param {boolean} following
 */
export async function setFollow(name, following) {
  await api.setFollow(name, following);
  forgetPages();
  followChanges.publish({ name, following });
}

/**
 * @param {string} name
 * @param {boolean} blocked
 */
export async function setBlock(name, blocked) {
  await api.setBlock(name, blocked);
  forgetPages();
  followChanges.publish({ name, following: false });
}

/**
 * The post's counts with the reader's vote changed to `value`.
 * @param {Post} post
 * @param {number} value
 */
function tally({ id, ups, downs, my_vote }, value) {
  return {
    id,
    ups: ups - Number(my_vote === 1) + Number(value === 1),
    downs: downs - Number(my_vote === -1) + Number(value === -1),
    my_vote: value,
  };
}

/** @param {string | null} id */
async function recountReplies(id) {
  // The write itself succeeded, so a count that cannot be renewed is not worth a message.
  const parent = id && (await api.post(id).catch(() => null));
  if (parent) postChanges.publish({ id: parent.id, reply_count: parent.reply_count });
}
