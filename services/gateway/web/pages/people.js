/** @file Finding people: by the start of a name, or by suggestion. */

import * as api from "../app/api.js";
import { currentUser } from "../app/session.js";
import { peopleList, suggestionList } from "../parts/people.js";
import { pageHeader, panel } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { emptyState } from "../ui/states.js";

/** @import { View, Visit } from "../app/router.js" */

const TYPING_PAUSE_MS = 200;
const SUGGESTIONS = 6;

/**
 * @param {Visit} visit
 * @returns {View}
 */
export function peoplePage({ query }) {
  const input = h("input", {
    ...VERBATIM,
    type: "search",
    value: query.get("q"),
    placeholder: "Type the start of a name",
    "aria-label": "Search people",
    // On a phone, focus would raise the keyboard over the suggestions.
    "data-focus": matchMedia("(pointer: fine)").matches,
  });
  const search = h("form", { class: "search", role: "search" }, icon("search"), input);
  const results = h("div", { class: "stack" });
  const typed = () => input.value.trim().replace(/^@/, "");
  let timer = 0;

  function update() {
    clearTimeout(timer);
    const q = typed();
    fill(results, resultsFor(q));
    const hash = q ? `#/people?${new URLSearchParams({ q })}` : "#/people";
    if (/^#\/people(\?|$)/.test(location.hash)) history.replaceState(history.state, "", hash);
  }
  input.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, TYPING_PAUSE_MS);
  });
  search.addEventListener("submit", (event) => {
    event.preventDefault();
    update();
  });

  fill(results, resultsFor(typed()));
  return { title: "People", content: [pageHeader("People"), search, results] };
}

/** @param {string} q */
function resultsFor(q) {
  const text = q ? `No name starts with “${q}”.` : "Nobody has joined yet.";
  const matches = peopleList({
    load: (cursor) => api.searchUsers(q, cursor),
    empty: () => emptyState({ icon: "search", title: "Nobody found", text }),
  });
  return [
    !q && currentUser() && panel("Suggested for you", suggestionList(SUGGESTIONS)),
    panel(q ? "Matching names" : "Everyone", matches),
  ];
}
