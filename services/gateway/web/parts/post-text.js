/** @file The parts of a post that are read: who wrote it, where and when, and what it says. */

import { failedWith } from "../app/errors.js";
import { communityLink, postLink, userLink } from "../app/links.js";
import { findPost } from "../app/reads.js";
import { absence, hasRole, posts } from "../app/store.js";
import { badge, button } from "../ui/controls.js";
import { fill, h, tinted } from "../ui/dom.js";
import { longTime, shortTime } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { avatar } from "./avatar.js";
import { excerpt, markdown, outwardLink } from "./text.js";

/** @import { Post, PostRow, UserRow } from "../app/types.js" */

/**
 * An ancestor is `context` and has no buttons; `subject` is the post that a thread page is about.
 * @typedef {"listed" | "context" | "subject" | "reply"} Role
 */

const FOLD_CHARACTERS = 700;
const FOLD_LINES = 12;

const PLACEHOLDERS = {
  deleted: ["Deleted", "This post was deleted."],
  removed: ["Removed", "A moderator removed this post."],
  hidden: ["Hidden", "This post is hidden from you."],
};

/**
 * The name and text that stand in for a post, if the reader may not see it.
 * @param {Post} post
 */
export function placeholder(post) {
  const reason = absence(post);
  const isForStaff = reason === "removed" && post.author && hasRole("moderator");
  return reason && !isForStaff ? PLACEHOLDERS[reason] : null;
}

/**
 * @param {Post} post
 * @param {Role} role
 */
export function byline(post, role) {
  const standIn = placeholder(post);
  return [
    post.author && !standIn
      ? nameLink(post.author)
      : h("span", { class: "name nobody" }, standIn?.[0] ?? "Unknown author"),
    h("a", { class: "when", href: postLink(post.id), "data-key": "o" }, timeOf(post.created_at)),
    post.edited_at && !standIn && h("span", { title: longTime(post.edited_at) }, "edited"),
    !standIn && absence(post) && badge("Removed"),
    post.locked && badge("Locked"),
    (role === "listed" || role === "subject") && post.community && communityChip(post.community),
  ];
}

/** @param {string} time */
export function timeOf(time) {
  return h("time", { datetime: time, title: longTime(time) }, shortTime(new Date(time)));
}

/**
 * Anyone can take any display name, so the unique name always stands beside it.
 * @param {UserRow} user
 */
export function nameLink(user) {
  const link = h("a", { class: "who", href: userLink(user.value.name) });
  return user.bind(link, ({ name, display_name }) => {
    const handle = display_name && h("span", { class: "handle" }, ` @${name}`);
    fill(link, h("bdi", { class: "name" }, display_name || name), handle);
  });
}

/**
 * The name beside it leads to the same place, so the keyboard skips this link.
 * @param {Post} post
 * @param {"small" | "medium"} size
 */
export function authorPicture(post, size) {
  if (!post.author || placeholder(post)) return avatar(null, size);
  const attributes = {
    href: userLink(post.author.value.name),
    tabindex: -1,
    "aria-hidden": "true",
  };
  return h("a", attributes, avatar(post.author, size));
}

/**
 * @param {Post} post
 * @param {Role} role
 */
export function postText(post, role) {
  const { id, title, url, content, content_html } = post;
  const standIn = placeholder(post);
  if (standIn) return [h("p", { class: "text gone" }, standIn[1])];
  const linked = role === "subject" ? title : h("a", { href: postLink(id) }, title);
  const heading = title && h("h2", { class: "title", dir: "auto" }, linked);
  if (role === "context") {
    return [heading, content && h("p", { class: "text", dir: "auto" }, excerpt(content_html))];
  }

  const link = url && outwardLink(url, [icon("out"), h("span", {}, shortAddress(url))]);
  if (link) link.className = "outward";
  const text = content && h("div", { class: "text markdown", dir: "auto" }, markdown(content_html));
  const isLong = content.length > FOLD_CHARACTERS || content.split("\n").length > FOLD_LINES;
  return [heading, link, text, text && isLong && role !== "subject" && foldButton(text)];
}

/**
 * The host comes from the parsed address, since `https://bank.example@evil.example` is not the bank.
 * @param {string} address
 */
function shortAddress(address) {
  const url = URL.parse(address);
  return url ? url.host.replace(/^www\./, "") + url.pathname.replace(/\/$/, "") : address;
}

/** @param {HTMLElement} text */
function foldButton(text) {
  text.classList.add("folded");
  const toggle = button(
    "Read more",
    () => (toggle.textContent = text.classList.toggle("folded") ? "Read more" : "Show less"),
    { class: "text-button" },
  );
  return toggle;
}

/** @param {string} name */
export function communityChip(name) {
  return tinted(h("a", { class: "chip", href: communityLink(name) }, h("span", {}, name)), name);
}

/** Parents are fetched only for the replies that come into view. */
const awaitingParents = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    awaitingParents.unobserve(target);
    findPost(target.getAttribute("data-parent") ?? "").then(
      (parent) => describeParent(target, parent),
      (error) => failedWith(error, 404) && target.lastChild?.replaceWith(h("span", {}, NO_PARENT)),
    );
  }
});

const NO_PARENT = "Replying to a post that is not here";

/**
 * One line that says what a reply answers. Its height is the same before and after that is known.
 * @param {string} id The parent's.
 */
export function answersLine(id) {
  const attributes = { class: "answers", href: postLink(id), "data-parent": id };
  const line = h("a", attributes, icon("answer"), h("span", {}, "Replying to a post"));
  const parent = posts.find(id);
  if (parent) describeParent(line, parent);
  else awaitingParents.observe(line);
  return line;
}

/**
 * @param {Element} line
 * @param {PostRow} parent
 */
function describeParent(line, parent) {
  parent.bind(line, (post) => {
    const who = placeholder(post)
      ? [`a ${absence(post)} post`]
      : [
          h("b", {}, post.author?.value.name ?? "someone"),
          ": ",
          post.title ?? excerpt(post.content_html),
        ];
    line.lastChild?.replaceWith(h("span", {}, "Replying to ", who));
  });
}
