/** @file One post, with everything that can be done to it. It follows changes made elsewhere. */

import { deletePost, postChanges, vote } from "../app/changes.js";
import { postLink } from "../app/links.js";
import { navigate } from "../app/router.js";
import { isMe } from "../app/session.js";
import { button, iconButton, report } from "../ui/controls.js";
import { confirmed } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { counted, shortNumber } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { shareButton } from "../ui/share.js";
import { toast } from "../ui/toast.js";
import { composer, editor, signedIn } from "./composer.js";
import { authorPicture, byline, postText } from "./post-text.js";

/** @import { Post } from "../app/types.js" */

/**
 * @typedef {object} Options
 * @property {"listed" | "context" | "subject" | "reply"} [role] An ancestor is `context` and has no
 *   buttons; `subject` is the post that a thread page is about.
 * @property {(reply: Post) => void} [onReplied] Places a new reply. By default it goes just below.
 * @property {() => void} [onReply] Replaces the reply box that would open under the post.
 */

/**
 * @param {Post} initial
 * @param {Options} [options]
 * @returns {HTMLElement}
 */
export function postView(initial, { role = "listed", onReplied, onReply } = {}) {
  let post = initial;
  const picture = h("div", { class: "picture" });
  const header = h("header", { class: "byline" });
  const body = h("div", { class: "body" });
  const below = h("div", { class: "below" });
  const replyBox = h("div", { class: "reply-box" });
  const actions =
    role === "context" ? null : actionBar(() => post, { reply: onReply ?? reply, edit, remove });
  const element = h(
    "article",
    { class: `post ${role}`, tabindex: -1, "data-item": role !== "context" },
    picture,
    h("div", { class: "post-main" }, header, body, actions?.element, replyBox),
    below,
  );

  function drawText() {
    element.setAttribute("aria-label", post.author ? `Post by ${post.author.name}` : "Post");
    fill(picture, authorPicture(post, role === "context" || role === "reply" ? "small" : "medium"));
    fill(header, byline(post, role === "listed" || role === "subject"));
    fill(body, postText(post, role === "listed" || role === "reply"));
  }

  function reply() {
    if (!signedIn()) return;
    const close = () => {
      fill(replyBox);
      element.focus({ preventScroll: true });
    };
    /** @param {Post} sent */
    const onPosted = (sent) => {
      close();
      if (onReplied) onReplied(sent);
      else below.append(postView(sent, { role: "reply" }));
    };
    if (!replyBox.firstChild) fill(replyBox, composer({ parent: post, onPosted, onCancel: close }));
    replyBox.querySelector("textarea")?.focus();
  }

  function edit() {
    const close = () => {
      drawText();
      element.focus({ preventScroll: true });
    };
    if (!body.querySelector("form")) fill(body, editor(post, close));
    const box = body.querySelector("textarea");
    box?.focus();
    box?.setSelectionRange(box.value.length, box.value.length);
  }

  async function remove() {
    const text = "Its text and your name are removed for good. Replies to it stay.";
    if (!(await confirmed({ title: "Delete this post?", text, verb: "Delete" }))) return;
    await deletePost(post);
    fill(replyBox);
    element.focus({ preventScroll: true });
    toast("Post deleted.");
  }

  if (role !== "subject") openOnClick(body, postLink(post.id));
  postChanges.watch(element, (change) => {
    if (change.id !== post.id) return;
    post = { ...post, ...change };
    if ("content" in change) drawText();
    actions?.update();
  });
  drawText();
  return element;
}

/**
 * The buttons are updated in place, so the one that was pressed keeps the focus.
 * @param {() => Post} current
 * @param {Record<"reply" | "edit" | "remove", () => unknown>} handlers
 */
function actionBar(current, { reply, edit, remove }) {
  const votes = [voteButton(current, 1), voteButton(current, -1)];
  const replies = h("a", { class: "action", href: postLink(current().id) });
  const whileAlive = [
    h(
      "span",
      { class: "votes" },
      votes.map(({ element }) => element),
    ),
    button([icon("reply"), "Reply"], reply, { class: "action", "data-key": "r" }),
  ];
  const tools = h(
    "span",
    { class: "tools" },
    isMe(current().author) && [
      iconButton("pen", "Edit", edit, { "data-key": "e" }),
      iconButton("trash", "Delete", remove, { "data-key": "x" }),
    ],
    shareButton(postLink(current().id)),
  );

  function update() {
    const { reply_count, deleted } = current();
    for (const { draw } of votes) draw();
    replies.textContent = counted(reply_count, "reply", "replies");
    replies.hidden = reply_count === 0;
    if (deleted) for (const part of [...whileAlive, tools]) part.remove();
  }

  const element = h("footer", { class: "actions" }, whileAlive, replies, tools);
  update();
  return { element, update };
}

/**
 * @param {() => Post} current
 * @param {1 | -1} value
 */
function voteButton(current, value) {
  const up = value === 1;
  const count = h("span");
  const element = h(
    "button",
    {
      type: "button",
      class: up ? "action up" : "action down",
      "data-key": up ? "u" : "d",
      onclick() {
        if (signedIn()) vote(current(), current().my_vote === value ? 0 : value).catch(report);
      },
    },
    icon(up ? "up" : "down"),
    count,
  );
  function draw() {
    const total = up ? current().ups : current().downs;
    count.textContent = up || total !== 0 ? shortNumber(total) : "";
    element.setAttribute("aria-label", `${up ? "Upvote" : "Downvote"} ${shortNumber(total)}`);
    element.setAttribute("aria-pressed", String(current().my_vote === value));
  }
  return { element, draw };
}

/**
 * A click on the text opens the thread, unless it was on a control or selected some words.
 * @param {HTMLElement} body
 * @param {string} link
 */
function openOnClick(body, link) {
  body.addEventListener("click", ({ target }) => {
    const onText = target instanceof Element && target.matches(".text:not(.gone)");
    if (onText && getSelection()?.isCollapsed) navigate(link);
  });
}
