/** @file Home: the reader's own posts, and those of their people and communities. */

import { arrivals } from "../app/live.js";
import { postPages, quietly } from "../app/reads.js";
import { refresh } from "../app/router.js";
import { absence, me, topics } from "../app/store.js";
import { composerCard } from "../parts/composer.js";
import { feed } from "../parts/feed.js";
import { suggestionList } from "../parts/people.js";
import { button, note, pageHeader, panel, sorting } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { icon } from "../ui/icons.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen } from "../app/router.js" */
/** @import { PostRow } from "../app/types.js" */
/** @import { List } from "../parts/list.js" */

const STARTER_SUGGESTIONS = 5;
const homePages = postPages("/me/home");

/** @type {Screen} */
export function homePage({ query }) {
  const { sort, sortTabs } = sorting(query, { new: "Latest", top: "Most upvoted" });
  const list = feed({
    load: sort === "new" ? homePages : postPages("/me/timeline", { sort }),
    takes: () => true,
    hasAncestors: true,
    reloadOn: ["follows", "subscriptions"],
    empty: () =>
      emptyState({
        icon: "home",
        title: "Your home is waiting",
        text: "Posts by the people you follow, and from your communities, will appear here.",
        action: h("a", { class: "button", href: "/explore" }, "Explore the front page"),
      }),
  });
  return {
    title: "Home",
    content: [
      pageHeader("Home", sortTabs),
      composerCard({}),
      me.value?.value.following_count === 0 && gettingStarted(),
      h("div", {}, sort === "new" && newPostsPill(list), list.element),
    ],
  };
}

function gettingStarted() {
  return panel(
    "Good people to start with",
    note("Follow a few, or ", h("a", { href: "/communities" }, "subscribe to a community"), "."),
    suggestionList(STARTER_SUGGESTIONS),
  );
}

/**
 * New posts wait behind a button that floats over the list, so nothing moves until it is pressed.
 * @param {List<PostRow>} list
 */
function newPostsPill(list) {
  /** @type {Set<PostRow>} */
  const waiting = new Set();
  const pill = button("", refresh, { class: "button primary", hidden: true });
  const element = h("div", { class: "pill", role: "status" }, pill);

  async function draw() {
    await list.loaded();
    for (const post of waiting) {
      const { id, author } = post.value;
      const isUnwanted = absence(post.value) || author === me.value || author?.value.muted_by_me;
      if (isUnwanted || list.has(id)) waiting.delete(post);
    }
    pill.hidden = waiting.size === 0;
    fill(pill, icon("up"), counted(waiting.size, "new post"));
  }

  async function findMissed() {
    await list.loaded();
    for (const post of (await homePages({})).items) {
      if (list.has(post.value.id)) break;
      waiting.add(post);
    }
    await draw();
  }

  arrivals.watch(element, (post) => {
    if (post) waiting.add(post);
    quietly(post ? draw() : findMissed());
  });
  topics.watch(element, () => quietly(draw()));
  return element;
}
