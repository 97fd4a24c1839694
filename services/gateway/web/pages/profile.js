/** @file A person: who they are, what they wrote, and who is connected to them. */

import * as api from "../app/api.js";
import { followChanges, setBlock } from "../app/changes.js";
import { userLink } from "../app/links.js";
import { refresh } from "../app/router.js";
import { currentUser, isMe } from "../app/session.js";
import { feed } from "../parts/feed.js";
import { followButton, peopleList } from "../parts/people.js";
import { avatar } from "../ui/avatar.js";
import { button, iconButton, sorting, tabs } from "../ui/controls.js";
import { confirmed } from "../ui/dialog.js";
import { fill, h, tinted } from "../ui/dom.js";
import { shareButton } from "../ui/share.js";
import { emptyState } from "../ui/states.js";
import { linkedText } from "../ui/text.js";
import { toast } from "../ui/toast.js";

/** @import { View, Visit } from "../app/router.js" */
/** @import { Profile, Sort } from "../app/types.js" */

/**
 * @param {Visit} visit
 * @returns {Promise<View>}
 */
export async function profilePage({ params: [name = "", section], query }) {
  const user = await api.user(name);
  const base = userLink(user.name);
  const { sort, sortTabs } = sorting(base, query);
  const side = section === "followers" || section === "following" ? section : null;
  const sections = tabs("Profile", [
    { label: "Posts", href: base, current: !side },
    { label: "Followers", href: `${base}/followers`, current: side === "followers" },
    { label: "Following", href: `${base}/following`, current: side === "following" },
  ]);
  return {
    title: user.name,
    content: [
      profileCard(user),
      h("div", { class: "section-header" }, sections, !side && sortTabs),
      side ? connections(user, side) : posts(user, sort),
    ],
  };
}

/** @param {Profile} user */
function profileCard(user) {
  return h(
    "header",
    { class: "card profile" },
    tinted(h("div", { class: "banner" }), user.name),
    h("div", { class: "profile-top" }, avatar(user, "large"), actions(user)),
    h(
      "div",
      { class: "profile-name" },
      h("h1", { dir: "auto" }, user.name),
      user.follows_me && h("span", { class: "badge" }, "Follows you"),
      user.blocked_by_me && h("span", { class: "badge" }, "Blocked"),
    ),
    user.bio && h("p", { class: "text", dir: "auto" }, linkedText(user.bio)),
    counts(user),
  );
}

/** @param {Profile} user */
function counts(user) {
  const element = h("p", { class: "counts" });
  /** @type {(side: string, count: number, label: string) => HTMLElement} */
  const link = (side, count, label) =>
    h(
      "a",
      { href: `${userLink(user.name)}/${side}` },
      h("b", {}, count.toLocaleString("en")),
      label,
    );

  /** @param {Profile} profile */
  function draw({ follower_count, following_count }) {
    fill(
      element,
      link("followers", follower_count, follower_count === 1 ? " follower" : " followers"),
      link("following", following_count, " following"),
    );
  }
  draw(user);
  followChanges.watch(element, ({ name }) => {
    const affected = name === user.name || isMe(user);
    // The follow itself succeeded, so counts that cannot be renewed are not worth a message.
    if (affected && element.isConnected) api.user(user.name).then(draw, () => undefined);
  });
  return element;
}

/** @param {Profile} user */
function actions(user) {
  const { name } = user;
  /** @param {boolean} blocked */
  async function change(blocked) {
    await setBlock(name, blocked);
    toast(`${name} is ${blocked ? "blocked" : "no longer blocked"}.`);
    refresh();
  }
  async function block() {
    const text =
      "You will stop following each other, and neither of you can follow or reply to the other. Public posts stay visible.";
    if (await confirmed({ title: `Block ${name}?`, text, verb: "Block" })) await change(true);
  }

  const element = h("div", { class: "profile-actions" }, shareButton(userLink(name)));
  if (isMe(user)) element.append(h("a", { class: "button", href: "#/settings" }, "Edit profile"));
  else if (user.blocked_by_me) element.append(button("Unblock", () => change(false)));
  else {
    if (currentUser()) element.append(iconButton("block", `Block ${name}`, block));
    element.append(followButton(name, user.followed_by_me ?? false));
  }
  return element;
}

/**
 * @param {Profile} user
 * @param {Sort} sort
 */
function posts(user, sort) {
  const text = `What ${isMe(user) ? "you write" : `${user.name} writes`} will appear here.`;
  return feed(
    (cursor) => api.userPosts(user.name, sort, cursor),
    () => emptyState({ icon: "pen", title: "No posts yet", text }),
  ).element;
}

/**
 * @param {Profile} user
 * @param {"followers" | "following"} side
 */
function connections(user, side) {
  const title = side === "followers" ? "No followers yet" : "Not following anyone yet";
  const list = peopleList(
    {
      load: (cursor) => api.connections(user.name, side, cursor),
      empty: () => emptyState({ icon: "people", title, text: "Every braid starts with a strand." }),
    },
    ({ name }) => isMe(user) && side === "following" && followButton(name, true),
  );
  return h("div", { class: "card panel" }, list);
}
