/** @file The front page: the conversations that start anywhere on the site. */

import { postPages } from "../app/reads.js";
import { me } from "../app/store.js";
import { feed } from "../parts/feed.js";
import { gateLink } from "../parts/gate.js";
import { pageHeader, sorting } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen } from "../app/router.js" */

/** @type {Screen} */
export function frontPage({ query }) {
  const { sort, sortTabs } = sorting(query, { hot: "Hot", new: "New", best: "Top" });
  const list = feed({
    load: postPages("/posts", { sort }),
    takes: (post) => !post.parent_id,
    empty: () =>
      emptyState({
        icon: "compass",
        title: "No conversations yet",
        text: "Every post that starts one will appear here.",
        action: h("a", { class: "button", href: "/communities" }, "See the communities"),
      }),
  });
  return {
    title: me.value ? "Explore" : "",
    content: [
      !me.value && welcome(),
      pageHeader(me.value ? "Explore" : "Front page", sortTabs),
      list.element,
    ],
  };
}

function welcome() {
  return h(
    "div",
    { class: "hero" },
    h("p", { class: "slogan" }, "Conversations, woven together."),
    h("p", {}, "Follow people and communities, and read each reply with what led up to it."),
    gateLink("sign-up", "Create an account"),
  );
}
