/** @file Communities: the ones met so far, and the posts of one. */

import * as api from "../app/api.js";
import { knownCommunities } from "../app/communities.js";
import { communityLink } from "../app/links.js";
import { navigate } from "../app/router.js";
import { composerCard } from "../parts/composer.js";
import { feed } from "../parts/feed.js";
import { pageHeader, sorting } from "../ui/controls.js";
import { h, tinted } from "../ui/dom.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { shareButton } from "../ui/share.js";
import { emptyState } from "../ui/states.js";

/** @import { View, Visit } from "../app/router.js" */

/** @returns {View} */
export function communitiesPage() {
  const label = "Go to a community by name";
  const input = h("input", {
    ...VERBATIM,
    placeholder: label,
    "aria-label": label,
    required: true,
  });
  const go = h("button", { class: "button tonal" }, "Go");
  const jump = h("form", { class: "search" }, icon("hash"), input, go);
  jump.addEventListener("submit", (event) => {
    event.preventDefault();
    const name = input.value.trim().replace(/^#/, "");
    if (name) navigate(communityLink(name));
  });

  const names = knownCommunities().toSorted((a, b) => a.localeCompare(b));
  const known =
    names.length > 0
      ? [
          h("header", { class: "section-header" }, h("h2", {}, "From posts you've seen")),
          h("div", { class: "tiles" }, names.map(tile)),
        ]
      : [
          emptyState({
            icon: "hash",
            title: "None met yet",
            text: "Communities gather here as you read. You can also go to one, or start one, by name.",
          }),
        ];
  return { title: "Communities", content: [pageHeader("Communities"), jump, ...known] };
}

/**
 * @param {Visit} visit
 * @returns {View}
 */
export function communityPage({ params: [name = ""], query }) {
  const { sort, sortTabs } = sorting(communityLink(name), query);
  const posts = feed(
    (cursor) => api.communityPosts(name, sort, cursor),
    () =>
      emptyState({
        icon: "hash",
        title: "Nothing here yet",
        text: "A community begins with its first post.",
      }),
  );
  return {
    title: `#${name}`,
    content: [
      pageHeader([mark(name), name], shareButton(communityLink(name)), sortTabs),
      h("div", { class: "new-post" }, composerCard({ community: name, onPosted: posts.prepend })),
      posts.element,
    ],
  };
}

/** @param {string} name */
function tile(name) {
  const attributes = { class: "card tile", href: communityLink(name), title: name };
  return h("a", attributes, mark(name), h("span", {}, name));
}

/** @param {string} name */
function mark(name) {
  return tinted(h("span", { class: "mark" }, icon("hash")), name);
}
