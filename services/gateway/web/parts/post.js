/** @file One post, as its row in the store has it. */

import { hasDraft } from "../app/drafts.js";
import { postLink } from "../app/links.js";
import { navigate } from "../app/router.js";
import { absence } from "../app/store.js";
import { fill, h } from "../ui/dom.js";
import { composer } from "./composer.js";
import { editor } from "./editor.js";
import { signedIn } from "./gate.js";
import { actionBar } from "./post-actions.js";
import { answersLine, authorPicture, byline, postText } from "./post-text.js";

/** @import { PostRow } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Role } from "./post-text.js" */

/**
 * @typedef {object} Options
 * @property {Role} [role]
 * @property {boolean} [saysParent] Whether a reply needs a line about what it answers.
 * @property {Child} [lead] A control that goes before the name.
 * @property {() => void} [onReply] Replaces the reply box that would open under the post.
 */

/**
 * @param {PostRow} post
 * @param {Options} [options]
 */
export function postView(post, { role = "listed", saysParent, lead, onReply } = {}) {
  const { id, parent_id, author } = post.value;
  const picture = h("div", { class: "picture" });
  const header = h("header", { class: "byline" });
  const body = h("div", { class: "body" });
  const editBox = h("div", { class: "edit-box" });
  const replyBox = h("div", { class: "reply-box" });
  const element = h(
    "article",
    { class: `post ${role}`, tabindex: -1, "data-item": role !== "context" },
    picture,
    h("div", { class: "post-head" }, header, lead),
    h(
      "div",
      { class: "post-main" },
      saysParent && parent_id && answersLine(parent_id),
      body,
      editBox,
      role !== "context" && actionBar(post, { reply: onReply ?? reply, edit }),
      replyBox,
    ),
  );

  // Votes and counts leave the text alone, and with it a selection or an unfolded post.
  let drawn = "";
  function draw() {
    const { content, locked, author } = post.value;
    const state = [absence(post.value), locked, author?.value.name, content].join();
    if (state === drawn) return;
    drawn = state;
    element.ariaLabel = author && !absence(post.value) ? `Post by ${author.value.name}` : "Post";
    const size = role === "context" || role === "reply" ? "small" : "medium";
    fill(picture, authorPicture(post.value, size));
    fill(header, byline(post.value, role));
    fill(body, postText(post.value, role));
    if (!post.value.deleted) return;
    body.classList.remove("editing");
    for (const box of [editBox, replyBox]) fill(box);
  }
  post.bind(element, draw);
  author?.watch(element, draw);

  /** @param {HTMLElement} box */
  const closer = (box) => () => {
    const hadFocus = box.contains(document.activeElement);
    fill(box);
    if (hadFocus) element.focus({ preventScroll: true });
  };
  const openReply = () => fill(replyBox, composer({ parent: post, onClose: closer(replyBox) }));

  function reply() {
    if (!signedIn()) return;
    if (!replyBox.firstChild) openReply();
    startTyping(replyBox);
  }

  function edit() {
    const close = () => {
      body.classList.remove("editing");
      closer(editBox)();
    };
    body.classList.add("editing");
    if (!editBox.firstChild) fill(editBox, editor(post, close));
    startTyping(editBox);
  }

  if (role !== "context" && !onReply && hasDraft(`reply.${id}`)) openReply();
  if (role !== "subject") openOnClick(body, postLink(id));
  return element;
}

/** @param {HTMLElement} around */
export function startTyping(around) {
  const box = around.querySelector("textarea");
  box?.focus();
  box?.setSelectionRange(box.value.length, box.value.length);
  around.scrollIntoView({ block: "nearest" });
}

/**
 * A click on the text opens the thread, unless it was on a control or selected some words.
 * @param {HTMLElement} body
 * @param {string} link
 */
function openOnClick(body, link) {
  body.addEventListener("click", ({ target }) => {
    const onText = target instanceof Element && !target.closest("a, button, .gone");
    if (onText && getSelection()?.isCollapsed) navigate(link);
  });
}
