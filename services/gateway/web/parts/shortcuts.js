/**
 * @file Single-key shortcuts, and the dialog that lists them.
 *
 * `j` and `k` move the focus among elements marked `data-item`. A key that acts on an item clicks
 * the control in it that has that `data-key`, so keys and buttons cannot behave differently.
 */

import { userLink } from "../app/links.js";
import { navigate, refresh } from "../app/router.js";
import { currentUser } from "../app/session.js";
import { saved } from "../app/storage.js";
import { toggleTheme } from "../app/theme.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { startPost } from "./composer.js";

/** @import { Saved } from "../app/storage.js" */

/** @type {[keys: string, meaning: string, action: () => void][]} */
const SHORTCUTS = [
  ["j", "Next post or person", () => step(1)],
  ["k", "Previous post or person", () => step(-1)],
  ["o", "Open it", () => press("o")],
  ["r", "Reply", () => press("r")],
  ["u", "Upvote", () => press("u")],
  ["d", "Downvote", () => press("d")],
  ["e", "Edit your post", () => press("e")],
  ["x", "Delete your post", () => press("x")],
  ["f", "Follow or stop following", () => press("f")],
  ["n", "New post", startPost],
  ["/", "Find people", findPeople],
  [".", "Load the page again", refresh],
  ["t", "Light or dark", toggleTheme],
  ["g h", "Go home", () => navigate("#/")],
  ["g c", "Go to communities", () => navigate("#/communities")],
  ["g p", "Go to your profile", goToProfile],
  ["g s", "Go to settings", () => navigate("#/settings")],
  ["?", "This list", showShortcuts],
];

/** @type {Saved<boolean>} Speech input can fire single keys by accident, so they can be turned off. */
const store = saved("shortcuts");
let enabled = store.read() ?? true;

export function startShortcuts() {
  let prefix = "";
  addEventListener("keydown", (event) => {
    if (!enabled || event.ctrlKey || event.metaKey || event.altKey || isTyping(event)) return;
    const key = event.key === "Enter" && event.target === focusedItem() ? "o" : event.key;
    const shortcut = SHORTCUTS.find(([keys]) => keys === prefix + key);
    prefix = key === "g" ? "g " : "";
    if (!shortcut) return;
    event.preventDefault();
    shortcut[2]();
  });
}

export function showShortcuts() {
  const rows = [...SHORTCUTS, /** @type {const} */ (["Ctrl Enter", "Send what you wrote"])];
  const toggle = h("input", { type: "checkbox", checked: enabled });
  toggle.addEventListener("change", () => store.write((enabled = toggle.checked)));
  /** @param {string} keys */
  const caps = (keys) => keys.split(" ").map((key) => h("kbd", {}, key));
  openDialog(
    "Keyboard shortcuts",
    h(
      "dl",
      { class: "shortcuts" },
      rows.map(([keys, meaning]) => h("div", {}, h("dt", {}, meaning), h("dd", {}, caps(keys)))),
    ),
    h("label", { class: "choice" }, toggle, "Use single-key shortcuts"),
  );
}

/** @param {KeyboardEvent} event */
function isTyping({ target }) {
  return target instanceof Element && target.closest("input, textarea, dialog") !== null;
}

function focusedItem() {
  return document.activeElement?.closest("[data-item]");
}

/** @param {1 | -1} direction */
function step(direction) {
  const items = [...document.querySelectorAll("main [data-item]")];
  const at = items.findIndex((item) => item === focusedItem());
  const next =
    at < 0 ? items.find((item) => item.getBoundingClientRect().top >= 0) : items[at + direction];
  if (!(next instanceof HTMLElement)) return;
  next.focus({ preventScroll: true });
  (next.matches(".listed") ? (next.parentElement ?? next) : next).scrollIntoView({
    block: "nearest",
  });
}

/** @param {string} key */
function press(key) {
  const item = focusedItem();
  const control = item?.querySelector(`[data-key="${key}"]`);
  // A reply shown inside the post has controls of its own.
  if (control instanceof HTMLElement && control.closest("[data-item]") === item) control.click();
}

function findPeople() {
  const box = document.querySelector("main [type=search]");
  if (box instanceof HTMLElement) box.focus();
  else navigate("#/people");
}

function goToProfile() {
  const user = currentUser();
  navigate(user ? userLink(user.name) : "#/sign-in");
}
