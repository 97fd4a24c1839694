/** @file Light, dark, or whichever the system uses. */

import { Channel } from "./channel.js";
import { saved } from "./storage.js";

/** @import { Saved } from "./storage.js" */

/** @typedef {"system" | "light" | "dark"} Theme */

/** @type {Saved<Theme>} */
const store = saved("theme");
let theme = store.read() ?? "system";

/** @type {Channel<Theme>} */
export const themes = new Channel();

export const currentTheme = () => theme;

export function applyTheme() {
  document.documentElement.dataset.theme = theme;
}

/** @param {Theme} choice */
export function setTheme(choice) {
  theme = choice;
  store.write(theme);
  applyTheme();
  themes.publish(theme);
}

export function toggleTheme() {
  const systemIsDark = matchMedia("(prefers-color-scheme: dark)").matches;
  setTheme(theme === "dark" || (theme === "system" && systemIsDark) ? "light" : "dark");
}
