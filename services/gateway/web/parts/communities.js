/** @file Communities and trends in lists, and the button that subscribes to a community. */

import { communityLink, searchLink } from "../app/links.js";
import { first, recordPages } from "../app/reads.js";
import { failedWith } from "../app/errors.js";
import { subscribe } from "../app/writes.js";
import { button, note } from "../ui/controls.js";
import { h, tinted } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { signedIn } from "./gate.js";
import { List } from "./list.js";

/** @import { CommunityRow, Load } from "../app/types.js" */
/** @import { Child } from "../ui/dom.js" */
/** @import { Listing } from "./list.js" */

/** @param {Pick<Listing<CommunityRow>, "load" | "empty"> & Partial<Listing<CommunityRow>>} listing */
export function communityList(listing) {
  return new List({
    key: (community) => community.value.name,
    render(community) {
      const { name } = community.value;
      return row(
        communityLink(name),
        mark(name),
        name,
        size(community),
        subscribeButton(community),
      );
    },
    reloadOn: ["communities"],
    ...listing,
  }).element;
}

/** @param {CommunityRow} community */
export function size(community) {
  return community.bind(h("span", { class: "note" }), ({ post_count }, element) => {
    element.textContent = counted(post_count, "post");
  });
}

/** @param {CommunityRow} community */
export function subscribeButton(community) {
  const toggle = () => signedIn() && subscribe(community, !community.value.subscribed);
  return community.bind(
    button("", toggle, { "data-key": "f" }),
    ({ name, subscribed }, element) => {
      element.textContent = subscribed ? "Subscribed" : "Subscribe";
      element.ariaLabel = `${element.textContent} to ${name}`;
      element.title = subscribed ? "Unsubscribe" : "";
      element.classList.toggle("tonal", !subscribed);
    },
  );
}

/** @param {string} name */
export function mark(name) {
  const letter = [...name][0]?.toUpperCase();
  return tinted(h("span", { class: "mark", "aria-hidden": "true" }, letter), name);
}

/**
 * A site can have trends turned off, and then nothing is trending.
 * @template T
 * @param {number} most
 * @param {Load<T>} load
 * @returns {Load<T>}
 */
export function trending(most, load) {
  return () =>
    first(
      most,
      load,
    )({}).catch((error) => {
      if (failedWith(error, 404)) return { items: [], next_cursor: null };
      throw error;
    });
}

/**
 * @param {"tags" | "communities"} kind
 * @param {number} most
 */
export function trendList(kind, most) {
  return new List({
    /** @type {Load<{ name: string, accounts: number }>} */
    load: trending(most, recordPages(`/trending/${kind}`)),
    key: ({ name }) => name,
    render({ name, accounts }) {
      const people = h("span", { class: "note" }, counted(accounts, "person", "people"));
      if (kind === "communities") return row(communityLink(name), mark(name), name, people);
      const symbol = tinted(h("span", { class: "mark" }, icon("trend")), name);
      return row(searchLink(name), symbol, `#${name}`, people);
    },
    empty: () => note("Nothing is trending just now."),
    manual: true,
  }).element;
}

/** @type {(href: string, symbol: Child, name: string, detail: Child, action?: Child) => HTMLElement} */
function row(href, symbol, name, detail, action) {
  const text = h("span", { class: "person-text" }, h("span", { class: "name" }, name), detail);
  const link = h("a", { href, "data-key": "o" }, symbol, text);
  return h("div", { class: "person", tabindex: -1, "data-item": true }, link, action);
}
