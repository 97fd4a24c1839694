/** @file The directory of communities, and the reader's subscriptions. */

import { communityLink, withQuery } from "../app/links.js";
import { communityPages } from "../app/reads.js";
import { readdress } from "../app/router.js";
import { me } from "../app/store.js";
import { communityList } from "../parts/communities.js";
import { bareName, COMMUNITY_RULE } from "../parts/composer.js";
import { note, pageHeader, panel } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { isWord, searchBox, whenTypingPauses } from "../ui/forms.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen } from "../app/router.js" */

/** @type {Screen} */
export function communitiesPage({ query }) {
  const results = h("div", { class: "stack" }, directory(query.get("q") ?? ""));
  const search = searchBox("Find or start a community", update, { value: query.get("q") });
  function update() {
    if (!results.isConnected) return;
    const q = bareName(search.input.value);
    fill(results, directory(q));
    readdress(withQuery("/communities", { q }));
  }
  whenTypingPauses(search.input, update);
  return { title: "Communities", content: [pageHeader("Communities"), search.element, results] };
}

/** @param {string} q */
function directory(q) {
  const mine = () =>
    communityList({
      load: communityPages("/me/communities"),
      reloadOn: ["communities", "subscriptions"],
      empty: () => note("Subscribe to one, and its new conversations will reach your home."),
      manual: true,
    });
  return [
    !q && me.value && panel("Your communities", mine()),
    panel(q ? "Matching communities" : "All communities", matchingCommunities(q)),
    isWord(q, 64) &&
      note("Not there? ", h("a", { href: communityLink(q) }, `Go to ${q}`), " and post in it."),
  ];
}

/** @param {string} q */
export function matchingCommunities(q) {
  const text = !q || isWord(q, 64) ? "A community begins with its first post." : COMMUNITY_RULE;
  return communityList({
    load: communityPages("/communities", { q }),
    empty: () => emptyState({ icon: "hash", title: "No community found", text }),
  });
}
