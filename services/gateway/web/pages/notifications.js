/** @file Replies, mentions and new followers. Showing them marks them as read. */

import { markRead } from "../app/live.js";
import { pagesOf, quietly } from "../app/reads.js";
import { absence, keepPost, keepUser } from "../app/store.js";
import { entry } from "../parts/feed.js";
import { List } from "../parts/list.js";
import { followButton, personRow } from "../parts/people.js";
import { timeOf } from "../parts/post-text.js";
import { badge, pageHeader } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen } from "../app/router.js" */
/** @import { Load, PostRow, UserRow } from "../app/types.js" */

/**
 * @typedef {object} Notification
 * @property {string} id
 * @property {keyof typeof KINDS} kind
 * @property {UserRow} actor
 * @property {PostRow} [post]
 * @property {string} created_at
 * @property {boolean} read
 */

const KINDS = /** @type {const} */ ({
  reply: ["reply", "Replied to you"],
  mention: ["bell", "Mentioned you"],
  follow: ["person", "Followed you"],
});

/** @type {Load<Notification>} */
const load = pagesOf("/me/notifications", {}, (sent, asked) => ({
  ...sent,
  actor: keepUser(sent.actor, asked),
  post: sent.post && keepPost(sent.post, asked),
}));

/** @type {Screen} */
export function notificationsPage() {
  const list = new List({
    /** @type {Load<Notification>} */
    async load(paging) {
      const page = await load(paging);
      const [newest] = page.items;
      if (newest && !newest.read && !paging.cursor) quietly(markRead(newest.id));
      return page;
    },
    key: ({ id }) => id,
    render,
    select: (all) => all.filter(({ post }) => !post || !absence(post.value)),
    reloadOn: ["notifications", "visibility"],
    empty: () =>
      emptyState({
        icon: "bell",
        title: "Nothing yet",
        text: "Replies, mentions and new followers will appear here.",
      }),
  });
  return { title: "Notifications", content: [pageHeader("Notifications"), list.element] };
}

/** @param {Notification} notification */
function render({ kind, actor, post, created_at, read }) {
  const [symbol, text] = KINDS[kind];
  const card = post
    ? entry(post)
    : h("div", { class: "card panel" }, personRow(actor, followButton(actor)));
  card.classList.toggle("fresh", !read);
  card.prepend(
    h(
      "p",
      { class: "cause" },
      icon(symbol),
      text,
      !post && timeOf(created_at),
      !read && badge("New"),
    ),
  );
  return card;
}
