/** @file What more people than usual are taking part in. */

import { postPages } from "../app/reads.js";
import { trending, trendList } from "../parts/communities.js";
import { feed } from "../parts/feed.js";
import { note, pageHeader, panel } from "../ui/controls.js";
import { h } from "../ui/dom.js";

/** @import { Screen } from "../app/router.js" */

const NAMES = 6;
const POSTS = 20;

/** @type {Screen} */
export function trendsPage() {
  const list = feed({
    load: trending(POSTS, postPages("/trending/posts")),
    empty: () => note("No post is trending just now."),
  });
  return {
    title: "Trends",
    content: [
      pageHeader("Trends"),
      h(
        "div",
        { class: "pair" },
        panel("Tags", trendList("tags", NAMES)),
        panel("Communities", trendList("communities", NAMES)),
      ),
      h("div", { class: "section-header" }, h("h2", {}, "Posts")),
      list.element,
    ],
  };
}
