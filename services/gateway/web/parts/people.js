/** @file People in lists, and the buttons that change how the reader stands to one. */

import { userLink } from "../app/links.js";
import { first, userPages } from "../app/reads.js";
import { me } from "../app/store.js";
import { relate } from "../app/writes.js";
import { button, note } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { avatar } from "./avatar.js";
import { signedIn } from "./gate.js";
import { List } from "./list.js";

/** @import { User, UserRow } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Listing } from "./list.js" */

/** @param {Pick<Listing<UserRow>, "load" | "empty"> & Partial<Listing<UserRow>>} listing */
export function peopleList(listing) {
  return new List({
    key: (user) => user.value.name,
    render: (user) => personRow(user, followButton(user)),
    select: (users) => users.filter(({ value }) => !value.blocked_by_me),
    reloadOn: ["visibility"],
    ...listing,
  }).element;
}

/**
 * Someone who has just been followed stays, so that the row does not jump from under the pointer.
 * @param {number} most
 */
export function suggestionList(most) {
  /** @param {User} user */
  const reason = ({ shared }) =>
    shared ? counted(shared, "shared connection") : "Popular on Braid";
  return peopleList({
    load: first(most, userPages("/me/suggestions")),
    render: (user) => personRow(user, followButton(user), reason),
    select: (users) => users.filter(({ value }) => !value.blocked_by_me && !value.muted_by_me),
    empty: () => note("Nobody to suggest just now."),
    manual: true,
  });
}

/** @param {UserRow} user */
export function followButton(user) {
  const toggle = () => signedIn() && relate("following", user, !user.value.followed_by_me);
  return user.bind(button("", toggle, { "data-key": "f" }), (state, element) => {
    element.hidden = user === me.value || Boolean(state.blocked_by_me || state.suspended);
    element.textContent = state.followed_by_me ? "Following" : "Follow";
    element.ariaLabel = `${element.textContent} ${state.name}`;
    element.title = state.followed_by_me ? "Stop following" : "";
    element.classList.toggle("tonal", !state.followed_by_me);
  });
}

/**
 * @param {UserRow} user
 * @param {Child} action
 * @param {(user: User) => string | undefined} [describe]
 */
export function personRow(user, action, describe = ({ bio }) => bio) {
  const text = user.bind(h("span", { class: "person-text" }), (state, element) => {
    const { name, display_name } = state;
    const handle = display_name && h("span", { class: "handle" }, ` @${name}`);
    const line = h(
      "span",
      { class: "who" },
      h("bdi", { class: "name" }, display_name || name),
      handle,
    );
    fill(element, line, h("span", { class: "note", dir: "auto" }, describe(state)));
  });
  const link = h("a", { href: userLink(user.value.name), "data-key": "o" }, avatar(user), text);
  return h("div", { class: "person", tabindex: -1, "data-item": true }, link, action);
}
