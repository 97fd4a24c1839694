/** @file What surrounds every page: the navigation and, on a wide screen, the side column. */

import { communityLists, knownCommunities } from "../app/communities.js";
import { accountLink, userLink } from "../app/links.js";
import { navigate, paths } from "../app/router.js";
import { currentUser, onSessionChange, ownProfile } from "../app/session.js";
import { toggleTheme } from "../app/theme.js";
import { avatar } from "../ui/avatar.js";
import { button, iconButton, panel } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { toast, toastRegion } from "../ui/toast.js";
import { signOut } from "./account.js";
import { startPost } from "./composer.js";
import { suggestionList } from "./people.js";
import { communityChip } from "./post-text.js";
import { showShortcuts } from "./shortcuts.js";
import { sourcePanel } from "./source-panel.js";

/** @import { IconName } from "../ui/icons.js" */

const SIDE_SUGGESTIONS = 4;
const SIDE_COMMUNITIES = 8;
const PITCH =
  "Profiles, threads and communities are open to all. Join to follow people, write and vote; it takes only a name and a password.";

/** Draws the frame, and returns the element that pages go into. */
export function mountShell() {
  const main = h("main", { tabindex: -1 });
  const masthead = h("header", { class: "masthead" });
  const side = h("aside", { class: "side", "aria-label": "Discover" });
  const skip = button("Skip to content", () => main.focus(), { class: "button primary skip" });

  function draw() {
    fill(masthead, skip, brand(), navigation(), accountCorner());
    fill(side, sideColumn());
  }
  draw();
  onSessionChange((reason) => {
    draw();
    if (reason === "expired") toast("Your login has ended. Sign in again to carry on.");
  });
  document.body.append(h("div", { class: "shell" }, masthead, main, side), toastRegion);
  return main;
}

function brand() {
  const logo = h("img", { src: "/assets/logo.svg", alt: "", width: 36, height: 36 });
  return h("a", { class: "brand", href: "#/" }, logo, h("span", {}, "Braid"));
}

function navigation() {
  const user = currentUser();
  return h(
    "nav",
    { class: "navigation", "aria-label": "Main" },
    navLink("home", "Home", "#/"),
    navLink("people", "People", "#/people"),
    navLink("hash", "Communities", "#/communities", "#/c"),
    user && navLink("person", "Profile", userLink(user.name)),
    user && navLink("settings", "Settings", "#/settings"),
  );
}

/**
 * @param {IconName} name
 * @param {string} label
 * @param {string} href
 * @param {string} [section] The addresses below this one also count as here.
 */
function navLink(name, label, href, section = href) {
  const link = h("a", { href }, icon(name), h("span", {}, label));
  link.addEventListener("click", (event) => {
    if (href === (location.hash || "#/") && !event.ctrlKey && !event.metaKey) {
      event.preventDefault();
      navigate(href);
    }
  });
  paths.watch(link, (path) => {
    const here = `#${path}` === href || `#${path}`.startsWith(`${section}/`);
    link.ariaCurrent = here ? "page" : null;
  });
  return link;
}

function accountCorner() {
  const user = currentUser();
  const theme = iconButton("moon", "Switch between light and dark", toggleTheme);
  if (!user) {
    const join = h("a", { class: "button primary wide" }, "Join");
    const enter = h("a", { class: "button wide" }, "Sign in");
    paths.watch(join, () => {
      join.href = accountLink("sign-up");
      enter.href = accountLink("sign-in");
    });
    return h("div", { class: "corner" }, join, enter, h("div", { class: "whoami" }, theme));
  }

  const self = h("a", { class: "self", href: userLink(user.name), title: user.name });
  const drawSelf = () => fill(self, avatar(currentUser(), "small"), h("span", {}, user.name));
  drawSelf();
  ownProfile.watch(self, drawSelf);
  return h(
    "div",
    { class: "corner" },
    button([icon("pen"), "New post"], startPost, { class: "button primary wide" }),
    h("div", { class: "whoami" }, self, theme, iconButton("leave", "Sign out", signOut)),
  );
}

function sideColumn() {
  const signedIn = currentUser() !== null;
  const more = h("a", { class: "text-button", href: "#/people" }, "Find more people");
  const suggested = signedIn && panel("Who to follow", suggestionList(SIDE_SUGGESTIONS), more);
  const search = searchForm();
  // The people page has both of these itself.
  paths.watch(search, (path) => {
    for (const part of [search, suggested]) if (part) part.hidden = path === "/people";
  });
  return [
    search,
    signedIn ? sourcePanel(true) : panel("New to Braid?", h("p", { class: "note" }, PITCH)),
    suggested,
    communityPanel(),
    h(
      "p",
      { class: "small-print" },
      button("Keyboard shortcuts", showShortcuts, { class: "text-button" }),
      h("a", { class: "text-button", href: "/docs" }, "API"),
    ),
  ];
}

function searchForm() {
  const label = "Find people";
  const input = h("input", {
    ...VERBATIM,
    type: "search",
    placeholder: label,
    "aria-label": label,
  });
  const element = h("form", { class: "search", role: "search" }, icon("search"), input);
  element.addEventListener("submit", (event) => {
    event.preventDefault();
    navigate(`#/people?${new URLSearchParams({ q: input.value.trim() })}`);
    element.reset();
  });
  return element;
}

function communityPanel() {
  const chips = h("div", { class: "chips" });
  const element = panel("Communities", chips);
  /** @param {string[]} names */
  function draw(names) {
    element.hidden = names.length === 0;
    fill(chips, names.slice(0, SIDE_COMMUNITIES).map(communityChip));
  }
  draw(knownCommunities());
  communityLists.watch(element, draw);
  return element;
}
