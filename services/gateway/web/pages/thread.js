/** @file One post, under what led to it and above the tree of its replies. */

import * as api from "../app/api.js";
import { noteCommunities } from "../app/communities.js";
import { isNotFound } from "../app/http.js";
import { postLink } from "../app/links.js";
import { composerCard, signedIn } from "../parts/composer.js";
import { postView } from "../parts/post.js";
import { button, pageHeader, sorting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { pagedList } from "../ui/paged-list.js";
import { emptyState } from "../ui/states.js";

/** @import { View, Visit } from "../app/router.js" */
/** @import { Post, Sort } from "../app/types.js" */

/** Each ancestor costs a request, and imported parents can even form a loop. */
const MOST_ANCESTORS = 4;

/** Deeper replies would be too narrow on a phone, so they continue on a page of their own. */
const DEEPEST_BRANCH = 3;

/** A direct reply with no more replies than this shows them without being asked. */
const SMALL_BRANCH = 3;

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function threadPage({ params: [id = ""], query }) {
  const post = await api.post(id);
  noteCommunities([post]);
  const { sort, sortTabs } = sorting(postLink(post.id), query);
  const replies = replyList(post, sort, 0);
  const write = !post.deleted && composerCard({ parent: post, onPosted: replies.prepend });
  const onReply = () => signedIn() && write && write.querySelector("textarea")?.focus();

  return {
    title: post.author ? `Post by ${post.author.name}` : "Thread",
    content: [
      pageHeader("Thread"),
      h(
        "div",
        { class: "card entry thread" },
        await context(post),
        postView(post, { role: "subject", onReply }),
      ),
      write,
      h("header", { class: "section-header" }, h("h2", {}, "Replies"), sortTabs),
      replies.element,
    ],
  };
}

/**
 * The post's nearest ancestors, oldest first.
 * @param {Post} post
 */
async function context(post) {
  /** @type {HTMLElement[]} */
  const views = [];
  let id = post.parent_id;
  // A `t3_` parent is a Reddit submission, and those are never in the data.
  while (id && !id.startsWith("t3_")) {
    const parent = await api.post(id).catch((error) => {
      if (isNotFound(error)) return null;
      throw error;
    });
    if (!parent) {
      return [h("p", { class: "earlier" }, "In reply to a post that is not here"), ...views];
    }
    if (views.length === MOST_ANCESTORS) {
      return [h("a", { class: "earlier", href: postLink(id) }, "Earlier in this thread"), ...views];
    }
    views.unshift(postView(parent, { role: "context" }));
    id = parent.parent_id;
  }
  return views;
}

/**
 * @param {Post} parent
 * @param {Sort} sort
 * @param {number} depth
 * @returns {{ element: HTMLElement, prepend: (reply: Post) => void }}
 */
function replyList(parent, sort, depth) {
  return pagedList({
    load: (cursor) => api.replies(parent.id, sort, cursor),
    key: (reply) => reply.id,
    render: (reply) => branch(reply, sort, depth),
    empty: () =>
      depth === 0 &&
      emptyState({ icon: "reply", title: "No replies yet", text: "Yours could be the first." }),
    manual: depth > 0,
  });
}

/**
 * A reply, with its own replies under it.
 * @param {Post} post
 * @param {Sort} sort
 * @param {number} depth
 */
function branch(post, sort, depth) {
  const children = h("div", { class: "children", tabindex: -1 });
  /** @type {ReturnType<typeof replyList> | undefined} */
  let list;
  function unfold() {
    if (!list) fill(children, (list = replyList(post, sort, depth + 1)).element);
    return list;
  }

  if (post.reply_count > 0) {
    const label = `Show ${counted(post.reply_count, "reply", "replies")}`;
    const show = () => {
      unfold();
      children.focus({ preventScroll: true });
    };
    if (depth >= DEEPEST_BRANCH) {
      fill(children, h("a", { class: "text-button", href: postLink(post.id) }, "Continue thread"));
    } else if (depth === 0 && post.reply_count <= SMALL_BRANCH) unfold();
    else fill(children, button(label, show, { class: "text-button" }));
  }
  return h(
    "div",
    { class: depth === 0 ? "card branch" : "branch" },
    postView(post, { role: "reply", onReplied: (reply) => unfold().prepend(reply) }),
    children,
  );
}
