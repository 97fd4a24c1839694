/** @file Home: what the people you follow have written. */

import * as api from "../app/api.js";
import { refresh } from "../app/router.js";
import { composerCard } from "../parts/composer.js";
import { feed, feedEntry } from "../parts/feed.js";
import { suggestionList } from "../parts/people.js";
import { sourcePanel } from "../parts/source-panel.js";
import { button, iconButton, pageHeader, panel, sorting } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { emptyState } from "../ui/states.js";

/** @import { View, Visit } from "../app/router.js" */

const STARTER_SUGGESTIONS = 8;

/**
 * @param {Visit} visit
 * @returns {View}
 */
export function timelinePage({ query }) {
  const { sort, sortTabs } = sorting("#/", query);

  // A timeline never holds the reader's own posts, so those just written are shown above it.
  const written = h("div", { class: "items" });
  const justPosted = h(
    "section",
    { class: "just-posted", hidden: true, "aria-label": "Just posted" },
    h("p", { class: "note" }, "Posted to your profile and your followers' timelines"),
    written,
  );
  const write = composerCard({
    onPosted(post) {
      written.prepend(feedEntry(post));
      justPosted.hidden = false;
    },
  });

  return {
    title: "Home",
    content: [
      pageHeader("Home", iconButton("refresh", "Load again", refresh), sortTabs),
      h("div", { class: "new-post" }, write),
      h("div", { class: "without-side" }, sourcePanel(false)),
      justPosted,
      feed((cursor) => api.timeline(sort, cursor), gettingStarted).element,
    ],
  };
}

function gettingStarted() {
  return h(
    "div",
    { class: "stack getting-started" },
    emptyState({
      icon: "people",
      title: "Your timeline starts with people",
      text: "Follow a few, and what they write will be woven in here.",
    }),
    panel(
      "Good people to start with",
      suggestionList(STARTER_SUGGESTIONS),
      button("Show my timeline", refresh, { class: "button primary" }),
    ),
  );
}
