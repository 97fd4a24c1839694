/**
 * @file Single-key shortcuts, and the dialog that lists them.
 *
 * `j` and `k` move the focus among elements marked `data-item`. A key that acts on an item clicks
 * the control in it that has that `data-key`, so keys and buttons cannot behave differently.
 */

import { userLink } from "../app/links.js";
import { navigate, refresh } from "../app/router.js";
import { saved } from "../app/saved.js";
import { me } from "../app/store.js";
import { toggleTheme } from "../app/theme.js";
import { openDialog } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { isInView } from "../ui/place.js";
import { startPost } from "./composer.js";
import { signedIn } from "./gate.js";

/** @import { Cell } from "../ui/cell.js" */

/** @type {[keys: string, meaning: string, action: () => void][]} */
const SHORTCUTS = [
  ["j", "Next post or person", () => step(1)],
  ["k", "Previous post or person", () => step(-1)],
  ["o", "Open it", () => press("o")],
  ["r", "Reply", () => press("r")],
  ["u", "Upvote", () => press("u")],
  ["d", "Downvote", () => press("d")],
  ["c", "Collapse or expand", () => press("c")],
  ["e", "Edit your post", () => press("e")],
  ["x", "Delete your post", () => press("x")],
  ["m", "More to do with it", () => press("m")],
  ["f", "Follow or subscribe", () => press("f")],
  ["n", "New post", startPost],
  ["/", "Search", search],
  [".", "Load the page again", refresh],
  ["t", "Light or dark", toggleTheme],
  ["g h", "Go home", () => navigate("/", "resume")],
  ["g e", "Go to the front page", () => navigate("/explore", "resume")],
  ["g n", "Go to notifications", () => navigate("/notifications")],
  ["g c", "Go to communities", () => navigate("/communities")],
  ["g p", "Go to your profile", () => signedIn() && navigate(userLink(me.value?.value.name ?? ""))],
  ["g s", "Go to settings", () => navigate("/settings")],
  ["?", "This list", showShortcuts],
];

const PREFIX_MS = 1500;

/** @type {Cell<boolean | null>} Speech input can fire single keys by accident. */
const enabled = saved("shortcuts");

export function startShortcuts() {
  let prefixEnds = 0;
  addEventListener("keydown", (event) => {
    const isModified = event.ctrlKey || event.metaKey || event.altKey;
    if (enabled.value === false || isModified || isTyping(event)) return;
    const key = event.key === "Enter" && event.target === focusedItem() ? "o" : event.key;
    const keys = performance.now() < prefixEnds ? `g ${key}` : key;
    prefixEnds = key === "g" ? performance.now() + PREFIX_MS : 0;
    const shortcut = SHORTCUTS.find(([known]) => known === keys);
    if (!shortcut) return;
    event.preventDefault();
    shortcut[2]();
  });
}

export function showShortcuts() {
  const others = [
    ["Ctrl Enter", "Send what you wrote"],
    ["Esc", "Leave a box, keeping its text"],
  ];
  /** @param {string} keys */
  const caps = (keys) => keys.split(" ").map((key) => h("kbd", {}, key));
  const rows = [...SHORTCUTS, ...others].map(([keys = "", meaning]) =>
    h("div", {}, h("dt", {}, meaning), h("dd", {}, caps(keys))),
  );
  openDialog("Keyboard shortcuts", shortcutsSwitch(), h("dl", { class: "shortcuts" }, rows));
}

export function shortcutsSwitch() {
  const toggle = h("input", { type: "checkbox", onchange: () => enabled.set(toggle.checked) });
  enabled.bind(toggle, (value) => (toggle.checked = value !== false));
  return h("label", { class: "choice" }, toggle, "Use single-key shortcuts");
}

/** @param {KeyboardEvent} event */
function isTyping({ target }) {
  return target instanceof Element && target.closest("input, textarea, select, dialog") !== null;
}

/** One that has been scrolled out of sight no longer counts. */
function focusedItem() {
  const item = document.activeElement?.closest("[data-item]");
  return item && isInView(item) ? item : null;
}

/** @param {1 | -1} direction */
function step(direction) {
  const items = [...document.querySelectorAll("main [data-item]")];
  const focused = focusedItem();
  const at = items.findIndex((item) => item === focused);
  // Asking where an item is would have its group laid out, however far away that is.
  const groups = new Set([...document.querySelectorAll("main .group")].filter(isInView));
  /** @param {Element} item */
  const isSeen = (item) => {
    const group = item.closest(".group");
    return (!group || groups.has(group)) && isInView(item);
  };
  const next = at < 0 ? (items.find(isSeen) ?? items[0]) : items[at + direction];
  if (!(next instanceof HTMLElement)) return;
  next.focus({ preventScroll: true });
  (next.closest(".entry:not(.thread)") ?? next).scrollIntoView({ block: "nearest" });
}

/** @param {string} key */
function press(key) {
  const control = focusedItem()?.querySelector(`[data-key="${key}"]`);
  if (control instanceof HTMLElement && !control.closest("[hidden]")) control.click();
}

function search() {
  const box = document.querySelector("main [type=search]");
  if (box instanceof HTMLElement) box.focus();
  else navigate("/search");
}
