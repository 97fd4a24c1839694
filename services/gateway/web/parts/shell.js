/** @file What surrounds every page: the navigation and, on a wide screen, the side column. */

import { isDeleted } from "../app/account.js";
import { discardDrafts } from "../app/drafts.js";
import { unread } from "../app/live.js";
import { communityPages, first } from "../app/reads.js";
import { navigate, shown } from "../app/router.js";
import { searchLink } from "../app/links.js";
import { expiries } from "../app/session.js";
import { me } from "../app/store.js";
import { Cell } from "../ui/cell.js";
import { button, note, panel } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { searchBox } from "../ui/forms.js";
import { toast, toastRegion } from "../ui/toast.js";
import { communityList, trendList } from "./communities.js";
import { gateLink } from "./gate.js";
import { masthead } from "./navigation.js";
import { suggestionList } from "./people.js";
import { showShortcuts } from "./shortcuts.js";
import { sourcePanel } from "./source-panel.js";

const SIDE_ROWS = 4;

/** As in `layout.css`. A narrower window has no side column, and loads nothing for one. */
const wide = matchMedia("(width >= 1120px)");

/** Draws the frame, and returns the element that pages go into. */
export function mountShell() {
  const main = h("main", { tabindex: -1 });
  const header = h("header", { class: "masthead" });
  const side = h("aside", { class: "side", "aria-label": "Discover" });
  const skip = button("Skip to content", () => main.focus(), { class: "button primary skip" });
  const drawSide = () => fill(side, wide.matches && sideColumn());
  wide.addEventListener("change", drawSide);
  me.bind(header, () => {
    fill(header, skip, masthead());
    drawSide();
  });
  // The side column comes first, since Tab could never pass an endless list to reach it.
  document.body.append(h("div", { class: "shell" }, header, side, main), toastRegion);

  shown.watch(window, (page) => {
    if (page?.title instanceof Cell) page.title.watch(page, drawTitle);
    drawTitle();
  });
  unread.watch(window, drawTitle);
  expiries.watch(window, explainExpiry);
  return main;
}

function drawTitle() {
  if (!shown.value) return;
  const { title } = shown.value;
  const text = title instanceof Cell ? title.value : title;
  document.title = `${unread.value ? `(${unread.value}) ` : ""}${text ? `${text} · ` : ""}Braid`;
}

/** @param {string} name */
async function explainExpiry(name) {
  if (!(await isDeleted(name))) {
    toast("Your login has ended.", gateLink("sign-in", "Sign in again", "text-button"));
    return;
  }
  if (!me.value) discardDrafts();
  toast("Your account has been deleted.");
}

function sideColumn() {
  /** @type {(label: string, href: string) => HTMLElement} */
  const more = (label, href) => h("a", { class: "text-button", href }, label);
  const search = searchBox("Search Braid", (text) => {
    navigate(searchLink(text));
    search.element.reset();
  });
  shown.watch(search.element, () => (search.element.hidden = location.pathname === "/search"));

  const trends = panel("Trending", trendList("tags", SIDE_ROWS), more("All trends", "/trends"));
  trends.classList.add("unless-empty");
  const largest = () =>
    communityList({
      load: first(SIDE_ROWS, communityPages("/communities")),
      empty: () => note("There are none yet."),
      manual: true,
    });
  return [
    search.element,
    trends,
    me.value
      ? panel(
          "Who to follow",
          suggestionList(SIDE_ROWS),
          more("Find more people", "/search?in=people"),
        )
      : panel("Largest communities", largest(), more("All communities", "/communities")),
    sourcePanel(),
    h(
      "p",
      { class: "small-print" },
      button("Keyboard shortcuts", showShortcuts, { class: "text-button" }),
      more("API", "/docs"),
    ),
  ];
}
