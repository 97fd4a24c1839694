/** @file The way around the site: a column on a desktop, and bars above and below on a phone. */

import { userLink } from "../app/links.js";
import { unread } from "../app/live.js";
import { shown } from "../app/router.js";
import { hasRole, me } from "../app/store.js";
import { toggleTheme } from "../app/theme.js";
import { button, iconButton } from "../ui/controls.js";
import { openMenu } from "../ui/dialog.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { avatar } from "./avatar.js";
import { startPost } from "./composer.js";
import { gateLink, leaveSite } from "./gate.js";
import { showShortcuts } from "./shortcuts.js";

/** @import { IconName } from "../ui/icons.js" */

/** @typedef {[icon: IconName, label: string, href: string]} Section */

/** The first few are a phone's tabs, and the rest are under More. */
const PHONE_TABS = 4;

/** @returns {Section[]} */
function sections() {
  /** @type {Section[]} */
  const common = [
    ["hash", "Communities", "/communities"],
    ["trend", "Trends", "/trends"],
  ];
  /** @type {Section} */
  const search = ["search", "Search", "/search"];
  if (!me.value) return [["home", "Front page", "/"], search, ...common];
  /** @type {(Section | false)[]} */
  const all = [
    ["home", "Home", "/"],
    ["compass", "Explore", "/explore"],
    search,
    ["bell", "Notifications", "/notifications"],
    ...common,
    ["person", "Profile", userLink(me.value.value.name)],
    ["settings", "Settings", "/settings"],
    hasRole("moderator") && ["shield", "Moderation", "/moderation"],
    hasRole("admin") && ["key", "Admin", "/admin"],
  ];
  return all.filter((section) => section !== false);
}

export function masthead() {
  const logo = h("img", { src: "/assets/logo.svg", alt: "", width: 36, height: 36 });
  const brand = h("a", { class: "brand", href: "/" }, logo, h("span", {}, "Braid"));
  const navigation = h("nav", { class: "navigation", "aria-label": "Main" });
  let count = 0;
  function draw() {
    if (count === sections().length) return;
    count = sections().length;
    fill(navigation, sections().map(sectionLink), moreButton());
  }
  // A role can be granted after the login was saved.
  me.value?.watch(navigation, draw);
  draw();
  return [brand, navigation, corner()];
}

/**
 * @param {Section} section
 * @param {number} index
 */
function sectionLink([name, label, href], index) {
  const attributes = { href, "data-resume": true, class: index >= PHONE_TABS && "beyond-tabs" };
  const link = h("a", attributes, icon(name), h("span", {}, label));
  if (name === "bell") link.append(unreadCount());
  return shown.bind(link, () => {
    link.ariaCurrent = `${location.pathname}/`.startsWith(`${href}/`) ? "page" : null;
  });
}

function unreadCount() {
  return unread.bind(h("span", { class: "unread" }), (count, element) => {
    element.hidden = count === 0;
    fill(element, count > 99 ? "99+" : String(count), h("span", { class: "unseen" }, " unread"));
  });
}

function moreButton() {
  const open = () =>
    openMenu(element, [
      ...(getComputedStyle(element).flexDirection === "column" ? sections().slice(PHONE_TABS) : []),
      ["moon", "Switch between light and dark", toggleTheme],
      ["keys", "Keyboard shortcuts", showShortcuts],
      ["store", "API", "/docs"],
      me.value && ["leave", "Sign out", leaveSite],
    ]);
  const attributes = { class: "more", "aria-haspopup": "dialog", "aria-label": "More options" };
  /** @type {HTMLElement} */
  const element = button([icon("menu"), h("span", {}, "More")], open, attributes);
  return element;
}

function corner() {
  const user = me.value;
  if (!user) {
    const join = gateLink("sign-up", "Join", "button primary wide");
    return h("div", { class: "corner" }, join, gateLink("sign-in", "Sign in", "button wide"));
  }
  const { name } = user.value;
  const self = h(
    "a",
    { class: "self", href: userLink(name) },
    avatar(user, "small"),
    h("span", {}, name),
  );
  return h(
    "div",
    { class: "corner" },
    button([icon("pen"), "New post"], startPost, { class: "button primary wide" }),
    h("div", { class: "whoami" }, self, iconButton("leave", "Sign out", leaveSite)),
  );
}
