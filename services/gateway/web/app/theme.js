/** @file Light, dark, or whichever the system uses. */

import { saved } from "./saved.js";

/** @import { Cell } from "../ui/cell.js" */

/** @typedef {"system" | "light" | "dark"} Theme */

/** @type {Cell<Theme | null>} */
export const theme = saved("theme");
theme.bind(document.documentElement, (choice, root) => (root.dataset.theme = choice ?? "system"));

export function toggleTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  theme.set(theme.value === "dark" || (theme.value !== "light" && systemIsDark) ? "light" : "dark");
}
