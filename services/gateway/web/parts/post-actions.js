/** @file What can be done to a post. The buttons change in place, so a pressed one keeps the focus. */

import { postLink } from "../app/links.js";
import { absence, hasRole, me } from "../app/store.js";
import { deletePost, vote } from "../app/writes.js";
import { button, iconButton, report } from "../ui/controls.js";
import { ask, copyLink, menuButton } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted, shortNumber } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { signedIn } from "./gate.js";
import { placeholder } from "./post-text.js";
import { lockItem, relationItems, removalItem, reportItem, suspensionItem } from "./safety.js";

/** @import { PostRow } from "../app/types.js" */
/** @import { MenuItem } from "../ui/dialog.js" */

/**
 * @param {PostRow} post
 * @param {Record<"reply" | "edit", () => unknown>} handlers
 */
export function actionBar(post, { reply, edit }) {
  const link = postLink(post.value.id);
  const isMine = me.value !== null && post.value.author === me.value;
  const [up, down] = [voteButton(post, 1), voteButton(post, -1)];
  const score = h("span", { class: "score" });
  const votes = h("span", { class: "votes" }, up, score, down);
  const answer = button([icon("reply"), "Reply"], reply, {
    class: "action answer",
    "data-key": "r",
  });
  const replies = h("a", { class: "action replies", href: link });
  const own = h(
    "span",
    { class: "own" },
    isMine && iconButton("pen", "Edit", edit, { "data-key": "e" }),
    isMine && iconButton("trash", "Delete", () => askToDelete(post), { "data-key": "x" }),
  );

  /** @returns {(MenuItem | false | null)[]} */
  function menu() {
    const { id, author, deleted } = post.value;
    const isAbsent = absence(post.value) !== null;
    const staffItems = hasRole("moderator") && !deleted ? [removalItem(post), lockItem(post)] : [];
    return [
      ["link", "Copy link", () => copyLink(link)],
      isMine && !isAbsent && ["pen", "Edit", edit],
      isMine && !deleted && ["trash", "Delete", () => askToDelete(post)],
      ...(author ? relationItems(author) : []),
      !isMine && !isAbsent && reportItem("this post", { post_id: id }),
      ...staffItems,
      hasRole("moderator") && author && !isMine && suspensionItem(author),
    ];
  }

  const element = h(
    "footer",
    { class: "actions" },
    votes,
    answer,
    replies,
    own,
    menuButton("More", menu),
  );
  function draw() {
    const { ups, downs, my_vote, reply_count, locked } = post.value;
    score.textContent = shortNumber(ups - downs);
    score.title = `${counted(ups, "upvote")}, ${counted(downs, "downvote")}`;
    up.ariaPressed = String(my_vote === 1);
    down.ariaPressed = String(my_vote === -1);
    replies.textContent = counted(reply_count, "reply", "replies");
    replies.hidden = reply_count === 0;
    element.hidden = placeholder(post.value) !== null;
    votes.hidden = own.hidden = absence(post.value) !== null;
    answer.hidden = votes.hidden || Boolean(locked);
  }
  post.value.author?.watch(element, draw);
  return post.bind(element, draw);
}

/**
 * @param {PostRow} post
 * @param {1 | -1} value
 */
function voteButton(post, value) {
  const [name, label] = value === 1 ? ["up", "Upvote"] : ["down", "Downvote"];
  function onclick() {
    if (signedIn()) vote(post, post.value.my_vote === value ? 0 : value).catch(report);
  }
  const naming = { "aria-label": label, title: label, "data-key": name.charAt(0) };
  const arrow = icon(value === 1 ? "up" : "down");
  return h("button", { type: "button", class: `action ${name}`, ...naming, onclick }, arrow);
}

/** @param {PostRow} post */
function askToDelete(post) {
  ask("Delete this post?", {
    fields: [h("p", {}, "Its text and your name are removed for good. Replies to it stay.")],
    submit: "Delete",
    danger: true,
    async action() {
      await deletePost(post);
      toast("Post deleted.");
    },
  });
}
