/**
 * @file Turns a draft into exactly one post, or one edit, however many answers are lost.
 *
 * A sending is saved in the draft with its idempotency key before it goes out. While its outcome is
 * unknown, the next sending first repeats it, which gives the post whether or not it had been made.
 * What was typed since is then applied to that post.
 */

import { randomKey } from "../ui/dom.js";
import { amend } from "./drafts.js";
import { failedWith, isUnsettled } from "./errors.js";
import { request } from "./http.js";
import { path } from "./links.js";
import { quietly, read, readPost } from "./reads.js";
import { keepPost, topics, written } from "./store.js";
import { now } from "./table.js";
import { deletePost } from "./writes.js";

/** @import { Cell } from "../ui/cell.js" */
/** @import { Draft } from "./drafts.js" */
/** @import { NewPost, PostRow } from "./types.js" */

/**
 * @param {Cell<Draft | null>} draft
 * @param {NewPost} body
 */
export async function publish(draft, body) {
  const post = (await finishEarlier(draft, body)) ?? (await sendAnew(draft, body));
  // What another box has typed into the draft meanwhile stays, for the next sending to apply.
  if ((draft.value?.content ?? "") === body.content) draft.set(null);
  written.set([...written.value.filter((other) => other !== post), post]);
  topics.publish("communities");
  if (body.parent_id) quietly(readPost(body.parent_id));
  return post;
}

/**
 * The post of an earlier sending, brought up to date, unless a new one is needed.
 * @param {Cell<Draft | null>} draft
 * @param {NewPost} body
 */
async function finishEarlier(draft, body) {
  const attempt = draft.value?.attempt;
  if (!attempt) return null;
  const post = await create(attempt).catch((error) => {
    if (failedWith(error, "invalid")) return null;
    throw error;
  });
  if (!post || post.value.deleted) return null;

  const { title, url, community } = attempt.body;
  if (title !== body.title || url !== body.url || community !== body.community) {
    // These cannot be edited.
    await deletePost(post);
    return null;
  }
  if (post.value.content !== body.content) await patch(post, body.content, {});
  return post;
}

/**
 * @param {Cell<Draft | null>} draft
 * @param {NewPost} body
 */
async function sendAnew(draft, body) {
  const attempt = { key: randomKey(), body };
  amend(draft, { attempt });
  return create(attempt).catch((error) => {
    if (!isUnsettled(error)) amend(draft, { attempt: undefined });
    throw error;
  });
}

/** @param {{ key: string, body: NewPost }} attempt */
async function create({ key, body }) {
  const asked = now();
  const answer = await request("POST", "/posts", { body, headers: { "Idempotency-Key": key } });
  return keepPost(answer.body, asked);
}

/**
 * Saves an edit, unless the post now has a text that the draft does not know of.
 * @param {PostRow} post
 * @param {Cell<Draft | null>} draft
 * @returns {Promise<boolean>} Whether it did.
 */
export async function saveEdit(post, draft) {
  const { content, bases = [] } = draft.value ?? {};
  if (content === undefined) return true;
  const etag = await read(path`/posts/${post.value.id}`, {}, (sent, asked, headers) => {
    keepPost(sent, asked);
    return headers.get("ETag") ?? "*";
  });
  if (post.value.content !== content) {
    if (!bases.includes(post.value.content)) return false;
    amend(draft, { bases: [...bases, content] });
    await patch(post, content, { "If-Match": etag });
  }
  draft.set(null);
  return true;
}

/**
 * @param {PostRow} post
 * @param {string} text
 * @param {Record<string, string>} headers
 */
async function patch(post, text, headers) {
  const options = { body: { content: text }, headers };
  const { body } = await request("PATCH", path`/posts/${post.value.id}`, options);
  const { content, content_html, edited_at } = body;
  post.change({ content, content_html, edited_at });
}
