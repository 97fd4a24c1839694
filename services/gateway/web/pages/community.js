/** @file One community's conversations. */

import { communityLink, path, withQuery } from "../app/links.js";
import { postPages, quietly, readCommunity } from "../app/reads.js";
import { folded, topics } from "../app/store.js";
import { mark, size, subscribeButton } from "../parts/communities.js";
import { COMMUNITY_RULE, composerCard } from "../parts/composer.js";
import { feed } from "../parts/feed.js";
import { sorting } from "../ui/controls.js";
import { copyLink, menuButton } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { isWord } from "../ui/forms.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen } from "../app/router.js" */

/** @type {Screen} */
export async function communityPage({ params: [asked = ""], query }) {
  const labels = { hot: "Hot", new: "New", best: "Top", all: "All posts" };
  const { sort, sortTabs } = sorting(query, labels);
  const community = await readCommunity(asked);
  const { name, post_count } = community.value;
  if (post_count === 0 && !isWord(name, 64)) {
    const action = h("a", { class: "button", href: "/communities" }, "See the communities");
    const title = `There can't be a community called “${name}”`;
    const state = emptyState({ icon: "hash", title, text: COMMUNITY_RULE, action, level: "h1" });
    return { title: "Not found", content: [state] };
  }

  // A community of imported comments has posts, but none that starts a conversation.
  const link = communityLink(name);
  const toAll = h(
    "a",
    { class: "button", href: withQuery(link, { sort: "all" }) },
    "See all posts",
  );
  const list = feed({
    load: postPages(
      path`/communities/${name}/posts`,
      sort === "all" ? {} : { sort, threads: true },
    ),
    takes: (post) => folded(post.community) === folded(name) && (sort === "all" || !post.parent_id),
    empty: () =>
      emptyState({
        icon: "hash",
        title: "No conversations yet",
        text: "Yours could be the first.",
        action: sort !== "all" && community.value.post_count > 0 && toAll,
      }),
  });

  const header = h(
    "header",
    { class: "card community", "data-community": name },
    mark(name),
    h("div", {}, h("h1", { dir: "auto" }, name), size(community)),
    menuButton("More", () => [
      ["link", "Copy link", () => copyLink(link)],
      ["search", "Search this community", withQuery("/search", { community: name })],
    ]),
    subscribeButton(community),
  );
  topics.watch(header, (topic) => topic === "communities" && quietly(readCommunity(name)));
  return {
    title: name,
    content: [
      header,
      composerCard({ community: name }),
      h("div", { class: "section-header" }, sortTabs),
      list.element,
    ],
  };
}
