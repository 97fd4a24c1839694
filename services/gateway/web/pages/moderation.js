/** @file The moderator's desk, and its first section: what users have reported. */

import { path, postLink, userLink } from "../app/links.js";
import { quietly, readPost, readUser } from "../app/reads.js";
import { timeOf } from "../parts/post-text.js";
import { recordList } from "../parts/records.js";
import { act, lockItem, removalItem, suspensionItem } from "../parts/safety.js";
import { button, note, pageHeader, tabs } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { flagList } from "./moderation-flags.js";
import { logList } from "./moderation-log.js";

/** @import { Screen } from "../app/router.js" */
/** @import { Cell } from "../ui/cell.js" */
/** @import { MenuItem } from "../ui/dialog.js" */

/**
 * @typedef {object} Report
 * @property {string} id
 * @property {string} created_at
 * @property {string} reporter
 * @property {string} reason
 * @property {string | null} name
 * @property {string | null} post_id
 * @property {Record<string, string | null>} text As it was when reported.
 */

/** @type {Screen} */
export function moderationPage({ params: [section], query }) {
  const sections = tabs("Moderation", [
    ["Reports", "/moderation", !section],
    ["Fraud flags", "/moderation/flags", section === "flags"],
    ["Log", "/moderation/log", section === "log"],
  ]);
  const content = !section
    ? [recordList("/admin/reports", "No report is open.", reportCard)]
    : section === "flags"
      ? flagList(query)
      : [h("div", { class: "card panel" }, logList())];
  return { title: "Moderation", content: [pageHeader("Moderation", sections), ...content] };
}

/** @param {Report} report */
function reportCard({ id, created_at, reporter, reason, name, post_id, text }) {
  /** @type {(name: string | null) => HTMLElement | string} */
  const person = (name) => (name ? h("a", { href: userLink(name) }, name) : "someone");
  const { title, url, content, display_name, bio, avatar_url } = text;
  const reported = [title, url, content, display_name, bio, avatar_url].filter(Boolean).join("\n");
  const changed = note();
  const [onPost, onUser] = [h("span", { class: "buttons" }), h("span", { class: "buttons" })];

  if (post_id) {
    const reading = readPost(post_id).then((post) => {
      fill(
        onPost,
        !post.value.deleted && [removalItem, lockItem].map((item) => itemButton(post, item)),
      );
      post.bind(changed, (now) => {
        const state = now.deleted ? "deleted" : now.content !== content && "edited";
        fill(changed, state && `It has been ${state} since.`);
      });
    });
    reading.catch(() => fill(changed, "It can't be found now."));
  }
  if (name) quietly(readUser(name).then((user) => fill(onUser, itemButton(user, suspensionItem))));

  const subject = post_id
    ? [h("a", { href: postLink(post_id) }, "A post"), " by "]
    : ["The profile of "];
  const close = () => act(path`/reports/${id}`, false, "Report closed.");
  return h(
    "article",
    { class: "card panel case", tabindex: -1, "data-item": true },
    h("h2", {}, subject, person(name)),
    h("blockquote", { class: "text evidence", dir: "auto", tabindex: 0 }, reported || "No text."),
    changed,
    note("Reported by ", person(reporter), " · ", timeOf(created_at)),
    h("p", { class: "text", dir: "auto" }, reason),
    h(
      "div",
      { class: "buttons" },
      onPost,
      onUser,
      button("Close report", close, { class: "button tonal" }),
    ),
  );
}

/**
 * A menu's item as a button, which turns into its own undoing.
 * @template T
 * @template {Cell<T>} R
 * @param {R} row
 * @param {(row: R) => MenuItem} item
 */
function itemButton(row, item) {
  function press() {
    const [, , action] = item(row);
    return typeof action === "function" && action();
  }
  return row.bind(button("", press), (_, element) => (element.textContent = item(row)[1]));
}
