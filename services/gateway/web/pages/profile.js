/** @file A person: who they are, what they wrote, and who is connected to them. */

import { path, userLink, withQuery } from "../app/links.js";
import { postPages, readUser, userPages } from "../app/reads.js";
import { hasRole, me } from "../app/store.js";
import { relate } from "../app/writes.js";
import { avatar } from "../parts/avatar.js";
import { feed } from "../parts/feed.js";
import { followButton, peopleList } from "../parts/people.js";
import { relationItems, reportItem, suspensionItem } from "../parts/safety.js";
import { linkedText } from "../parts/text.js";
import { badge, button, sorting, tabs } from "../ui/controls.js";
import { copyLink, menuButton } from "../ui/dialog.js";
import { fill, h, tinted } from "../ui/dom.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen } from "../app/router.js" */
/** @import { User, UserRow } from "../app/types.js" */

const BIO_LINES = 8;

/** @type {Screen} */
export async function profilePage({ params: [asked = "", side], query }) {
  const user = await readUser(asked);
  const base = userLink(user.value.name);
  const { sort, sortTabs } = sorting(query, { new: "Latest", top: "Most upvoted" }, base);
  const sections = tabs("Profile", [
    ["Posts", base, !side],
    ["Followers", `${base}/followers`, side === "followers"],
    ["Following", `${base}/following`, side === "following"],
  ]);
  return {
    title: user.value.name,
    content: [
      h(
        "header",
        { class: "card profile" },
        tinted(h("div", { class: "banner" }), user.value.name),
        h("div", { class: "profile-top" }, avatar(user, "large"), actions(user)),
        user.bind(h("div", { class: "about" }), (state, element) => fill(element, about(state))),
      ),
      h("div", { class: "section-header" }, sections, !side && sortTabs),
      side ? connections(user, side) : posts(user, sort),
    ],
  };
}

/** @param {User} user */
function about(user) {
  const { name, display_name, bio, role, follower_count = 0, following_count = 0 } = user;
  const badges = [
    role && (role === "admin" ? "Admin" : "Moderator"),
    user.suspended && "Suspended",
    user.follows_me && "Follows you",
    user.blocked_by_me && "Blocked",
    user.muted_by_me && "Muted",
  ];
  /** @type {(side: string, count: number, label: string) => HTMLElement} */
  const link = (side, count, label) =>
    h("a", { href: `${userLink(name)}/${side}` }, h("b", {}, count.toLocaleString("en")), label);
  return [
    h(
      "div",
      { class: "profile-name" },
      h("h1", { dir: "auto" }, display_name || name),
      display_name && h("span", { class: "handle" }, `@${name}`),
      badges.map((text) => text && badge(text)),
    ),
    bio && h("p", { class: "text bio", dir: "auto" }, linkedText(fewLines(bio))),
    h(
      "p",
      { class: "counts" },
      link("followers", follower_count, follower_count === 1 ? " follower" : " followers"),
      link("following", following_count, " following"),
    ),
  ];
}

/**
 * Line breaks past the first few become spaces.
 * @param {string} text
 */
function fewLines(text) {
  const lines = text.trim().split(/\s*[\n-\r\u0085\u2028\u2029]\s*/);
  return [...lines.slice(0, BIO_LINES - 1), lines.slice(BIO_LINES - 1).join(" ")].join("\n").trim();
}

/** @param {UserRow} user */
function actions(user) {
  const { name } = user.value;
  const isMine = user === me.value;
  const unblock = button("Unblock", () => relate("blocks", user, false));
  return h(
    "div",
    { class: "profile-actions" },
    menuButton("More", () => [
      ["link", "Copy link", () => copyLink(userLink(name))],
      ["search", "Search their posts", withQuery("/search", { author: name })],
      ...relationItems(user),
      !isMine && reportItem(name, { name }),
      !isMine && hasRole("moderator") && suspensionItem(user),
    ]),
    isMine && h("a", { class: "button", href: "/settings" }, "Edit profile"),
    user.bind(unblock, ({ blocked_by_me }) => (unblock.hidden = !blocked_by_me)),
    followButton(user),
  );
}

/**
 * @param {UserRow} user
 * @param {string} sort
 */
function posts(user, sort) {
  const { name } = user.value;
  const text = `What ${user === me.value ? "you write" : `${name} writes`} will appear here, if you may see it.`;
  return feed({
    load: postPages(path`/users/${name}/posts`, { sort }),
    takes: (post) => post.author === user,
    showsMuted: true,
    empty: () => emptyState({ icon: "pen", title: "No posts to show", text }),
  }).element;
}

/**
 * @param {UserRow} user
 * @param {string} side
 */
function connections(user, side) {
  const title = side === "followers" ? "No followers yet" : "Not following anyone yet";
  const list = peopleList({
    load: userPages(path`/users/${user.value.name}/${side}`),
    reloadOn: ["follows", "visibility"],
    empty: () => emptyState({ icon: "people", title, text: "They will be listed here." }),
  });
  return h("div", { class: "card panel" }, list);
}
