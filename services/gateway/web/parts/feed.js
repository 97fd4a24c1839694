/** @file An endless list of posts. */

import { absence, written } from "../app/store.js";
import { h } from "../ui/dom.js";
import { List } from "./list.js";
import { postView } from "./post.js";

/** @import { Topic } from "../app/store.js" */
/** @import { Load, Post, PostRow } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */

/**
 * @typedef {object} Feed
 * @property {Load<PostRow>} load
 * @property {() => Child} empty
 * @property {(post: Post) => boolean} [takes] Whether the reader's new post belongs in it.
 * @property {Topic[]} [reloadOn]
 * @property {boolean} [showsMuted]
 * @property {boolean} [hasAncestors] Whether its posts come with their parents and grandparents.
 */

/** @param {Feed} feed */
export function feed({ load, empty, takes, reloadOn = [], showsMuted, hasAncestors }) {
  /** @param {PostRow} row */
  const isShown = ({ value }) =>
    !absence(value) && (showsMuted || !value.author?.value.muted_by_me);
  /** @type {List<PostRow>} */
  const list = new List({
    load,
    key: (post) => post.value.id,
    render: (post) => entry(post, hasAncestors, (reply) => !list.has(reply.value.id)),
    select: (posts) => posts.filter(isShown),
    reloadOn: ["visibility", ...reloadOn],
    admit(posts, post) {
      // A reply shows under its parent where that is listed.
      const isUnderParent = posts.some(({ value }) => value.id === post.value.parent_id);
      return takes?.(post.value) && !isUnderParent ? [post, ...posts] : posts;
    },
    empty,
    end: "You've reached the end.",
  });
  return list;
}

/**
 * A post, above the reader's new replies to it.
 * @param {PostRow} post
 * @param {boolean} [hasAncestors]
 * @param {(reply: PostRow) => boolean} [belongsBelow]
 */
export function entry(post, hasAncestors, belongsBelow = () => true) {
  const parent = hasAncestors ? post.value.parent : undefined;
  const ancestors = [parent?.value.parent, parent].flatMap((row) => row ?? []);
  const context = ancestors.map((ancestor) => postView(ancestor, { role: "context" }));
  const view = postView(post, { saysParent: !parent });
  const element = h("div", { class: "card entry" }, context, view);

  /** @type {Set<PostRow>} */
  const placed = new Set([post]);
  return written.bind(element, (all) => {
    for (const reply of all) {
      const isNew = !placed.has(reply) && belongsBelow(reply);
      if (!isNew || ![...placed].some(({ value }) => value.id === reply.value.parent_id)) continue;
      placed.add(reply);
      const below = h("div", { class: "below" }, postView(reply, { role: "reply" }));
      element.append(reply.bind(below, ({ deleted }) => deleted && below.remove()));
    }
  });
}
