/** @file An endless list of posts, each under whatever ancestors came with it. */

import { noteCommunities } from "../app/communities.js";
import { h } from "../ui/dom.js";
import { pagedList } from "../ui/paged-list.js";
import { postView } from "./post.js";

/** @import { Cursor, Page, Post } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */

/**
 * @param {(cursor: Cursor) => Promise<Page<Post>>} load
 * @param {() => Child} empty
 */
export function feed(load, empty) {
  return pagedList({
    async load(cursor) {
      const page = await load(cursor);
      noteCommunities(page.items);
      return page;
    },
    key: (post) => post.id,
    render: feedEntry,
    empty,
    end: "You've reached the end.",
  });
}

/** @param {Post} post */
export function feedEntry(post) {
  const ancestors = [post.grand_parent, post.parent].map(
    (ancestor) => ancestor && postView(ancestor, { role: "context" }),
  );
  return h("div", { class: "card entry" }, ancestors, postView(post));
}
