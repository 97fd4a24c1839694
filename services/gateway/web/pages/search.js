/** @file Finding posts by their words, and people and communities by the start of their names. */

import { withQuery } from "../app/links.js";
import { postPages, userPages } from "../app/reads.js";
import { readdress } from "../app/router.js";
import { me } from "../app/store.js";
import { bareName } from "../parts/composer.js";
import { feed } from "../parts/feed.js";
import { peopleList, suggestionList } from "../parts/people.js";
import { note, pageHeader, panel, sorting, tabs } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { searchBox, whenTypingPauses } from "../ui/forms.js";
import { emptyState } from "../ui/states.js";
import { matchingCommunities } from "./communities.js";

/** @import { Screen } from "../app/router.js" */

const KINDS = { posts: "Posts", people: "People", communities: "Communities" };
const SUGGESTIONS = 6;

/** @type {Screen} */
export function searchPage({ query }) {
  const kind = Object.keys(KINDS).find((key) => key === query.get("in")) ?? "posts";
  const within = { author: query.get("author"), community: query.get("community") };
  const results = h("div", { class: "stack" });
  // On a phone, focus would raise the keyboard over the results.
  const attributes = { value: query.get("q"), "data-focus": matchMedia("(pointer: fine)").matches };
  const search = searchBox("Search posts, people and communities", update, attributes);

  /** @type {(q: string, kind: string) => string} */
  const addressOf = (q, kind) =>
    withQuery("/search", kind === "posts" ? { q, ...within } : { q, in: kind });

  /** @param {string} q */
  function draw(q) {
    const kinds = Object.entries(KINDS);
    const kindTabs = tabs(
      "Kind",
      kinds.map(([key, label]) => [label, addressOf(q, key), key === kind]),
    );
    const labels = { relevance: "Best match", new: "Newest" };
    const { sort, sortTabs } = sorting(query, labels, addressOf(q, kind));
    fill(
      results,
      h("div", { class: "section-header" }, kindTabs, kind === "posts" && q && sortTabs),
      kind === "posts" && posts(q, sort, within),
      kind === "people" && people(q.replace(/^@/, "")),
      kind === "communities" && h("div", { class: "card panel" }, matchingCommunities(bareName(q))),
    );
  }

  function update() {
    const q = search.input.value.trim();
    if (!results.isConnected || q === (query.get("q") ?? "")) return;
    query.set("q", q);
    readdress(withQuery("/search", Object.fromEntries(query)));
    draw(q);
  }

  whenTypingPauses(search.input, update);
  draw(query.get("q") ?? "");
  return { title: "Search", content: [pageHeader("Search"), search.element, results] };
}

/**
 * @param {string} q
 * @param {string} sort
 * @param {Record<"author" | "community", string | null>} within
 */
function posts(q, sort, { author, community }) {
  const everywhere = h("a", { href: withQuery("/search", { q }) }, "Search everywhere");
  const where = [author && ` by ${author}`, community && ` in ${community}`];
  const scope = (author || community) && note("Only posts", ...where, ". ", everywhere);
  const text = "A post must have every word. Put words in double quotes to find them side by side.";
  if (!q) return [scope, emptyState({ icon: "search", title: "Search every post", text })];
  const list = feed({
    load: postPages("/search/posts", { q, sort, author, community }),
    empty: () => emptyState({ icon: "search", title: `No post matches “${q}”`, text }),
  });
  return [scope, list.element];
}

/** @param {string} q */
function people(q) {
  const text = q ? `No name starts with “${q}”.` : "Nobody has joined yet.";
  const matches = peopleList({
    load: userPages("/users", { q }),
    empty: () => emptyState({ icon: "search", title: "Nobody found", text }),
  });
  return [
    !q && me.value && panel("Suggested for you", suggestionList(SUGGESTIONS)),
    panel(q ? "Matching names" : "Everyone", matches),
  ];
}
