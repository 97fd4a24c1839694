/** @file The way in as a page of its own, for links to it and for pages that need a login. */

import { renewMe } from "../app/account.js";
import { redirect } from "../app/router.js";
import { hasRole, me } from "../app/store.js";
import { gate, GATE_TITLES } from "../parts/gate.js";
import { Cell } from "../ui/cell.js";
import { h } from "../ui/dom.js";
import { emptyState } from "../ui/states.js";

/** @import { Screen, View } from "../app/router.js" */
/** @import { Mode } from "../parts/gate.js" */

/** @type {Screen} Signing in builds the page again, and it then makes way. */
export function gatePage({ params: [mode], query }) {
  // Someone who is signed in may still hold a reset code.
  const isDone = me.value && !(mode === "reset" && me.value === arrivedAs);
  return isDone ? redirect("/") : gateView(/** @type {Mode} */ (mode), query);
}

const arrivedAs = me.value;

/**
 * Shows a page to those who have the role. The server checks it too.
 * @param {Parameters<typeof hasRole>[0]} role
 * @param {Screen} screen
 * @returns {Screen}
 */
export function onlyFor(role, screen) {
  return async (visit) => {
    if (!me.value) return gateView("sign-in");
    if (!hasRole(role)) await renewMe();
    if (hasRole(role)) return screen(visit);
    const title = `For ${role}s only`;
    const text = "Your account doesn't have this role.";
    return { title, content: [emptyState({ icon: "shield", title, text, level: "h1" })] };
  };
}

/**
 * @param {Mode} mode
 * @param {URLSearchParams} [query]
 * @returns {View}
 */
function gateView(mode, query) {
  const title = new Cell(GATE_TITLES[mode]);
  const heading = title.bind(h("h1"), (text, element) => (element.textContent = text));
  const box = gate(mode, (text) => title.set(text), query);
  return { title, content: [h("section", { class: "card panel way-in" }, heading, box)] };
}
