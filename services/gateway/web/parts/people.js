/** @file People in lists, and the button that follows one. */

import * as api from "../app/api.js";
import { followChanges, setFollow } from "../app/changes.js";
import { userLink } from "../app/links.js";
import { avatar } from "../ui/avatar.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { pagedList } from "../ui/paged-list.js";
import { signedIn } from "./composer.js";

/** @import { Suggestion, User } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Listing } from "../ui/paged-list.js" */

/**
 * @param {Pick<Listing<User>, "load" | "empty" | "manual">} listing
 * @param {(user: User) => Child} [action]
 */
export function peopleList(listing, action) {
  return pagedList({
    ...listing,
    key: (user) => user.name,
    render: (user) => personRow(user, user.bio, action?.(user)),
  }).element;
}

/** @param {number} most */
export function suggestionList(most) {
  return pagedList({
    load: async () => ({
      items: (await api.suggestions()).items.slice(0, most),
      next_cursor: null,
    }),
    key: (user) => user.name,
    render: (user) => personRow(user, reason(user), followButton(user.name, false)),
    empty: () => h("p", { class: "note" }, "Nobody to suggest just now."),
    manual: true,
  }).element;
}

/**
 * @param {string} name
 * @param {boolean} following
 */
export function followButton(name, following) {
  const element = button("", () => signedIn() && setFollow(name, !following), { "data-key": "f" });
  function draw() {
    element.textContent = following ? "Following" : "Follow";
    element.setAttribute("aria-label", `${element.textContent} ${name}`);
    element.title = following ? "Stop following" : "";
    element.classList.toggle("tonal", !following);
  }
  followChanges.watch(element, (change) => {
    if (change.name !== name) return;
    following = change.following;
    draw();
  });
  draw();
  return element;
}

/**
 * @param {User} user
 * @param {string} note
 * @param {Child} action
 */
function personRow(user, note, action) {
  return h(
    "div",
    { class: "person", tabindex: -1, "data-item": true },
    h(
      "a",
      { href: userLink(user.name), "data-key": "o" },
      avatar(user),
      h(
        "span",
        { class: "person-text" },
        h("span", { class: "name" }, user.name),
        note && h("span", { class: "note" }, note),
      ),
    ),
    action,
  );
}

/** @param {Suggestion} suggestion */
function reason({ shared }) {
  return shared > 0 ? counted(shared, "shared connection") : "Popular on Braid";
}
