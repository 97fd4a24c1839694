/** @file Settings, in three sections. The reader's profile and account have files of their own. */

import { pagesOf } from "../app/reads.js";
import { keepUser } from "../app/store.js";
import { theme } from "../app/theme.js";
import { relate } from "../app/writes.js";
import { leaveSite } from "../parts/gate.js";
import { peopleList, personRow } from "../parts/people.js";
import { shortcutsSwitch } from "../parts/shortcuts.js";
import { button, note, pageHeader, panel, tabs, undoable } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { accountPanels } from "./settings-account.js";
import { profileForm } from "./settings-profile.js";

/** @import { Screen } from "../app/router.js" */
/** @import { Theme } from "../app/theme.js" */
/** @import { UserRow } from "../app/types.js" */

/** @type {[Theme, string][]} */
const THEMES = [
  ["system", "Match my device"],
  ["light", "Light"],
  ["dark", "Dark"],
];

/** @type {Screen} */
export async function settingsPage({ params: [section] }) {
  const sections = tabs("Settings", [
    ["Profile", "/settings", !section],
    ["Account", "/settings/account", section === "account"],
    ["Muted and blocked", "/settings/people", section === "people"],
  ]);
  const panels = !section
    ? [
        panel("Profile", await profileForm()),
        panel("This browser", themeChoices(), shortcutsSwitch()),
      ]
    : section === "account"
      ? accountPanels()
      : [keptAway("mutes"), keptAway("blocks")];
  return {
    title: "Settings",
    content: [
      pageHeader("Settings", button("Sign out", leaveSite)),
      h("div", { class: "section-header" }, sections),
      ...panels,
    ],
  };
}

function themeChoices() {
  const choices = THEMES.map(([value, label]) => {
    const radio = h("input", { type: "radio", name: "theme", onchange: () => theme.set(value) });
    theme.bind(radio, (chosen) => (radio.checked = (chosen ?? "system") === value));
    return h("label", { class: "choice" }, radio, label);
  });
  return h("div", { class: "choices", role: "radiogroup", "aria-label": "Theme" }, choices);
}

const KEPT_AWAY = /** @type {const} */ ({
  mutes: {
    title: "Muted people",
    field: "muted_by_me",
    verb: "Unmute",
    effect: "Their posts are left out of your lists and notifications. They are not told.",
  },
  blocks: {
    title: "Blocked people",
    field: "blocked_by_me",
    verb: "Unblock",
    effect: "You don't see each other's posts, and they can't follow or answer you.",
  },
});

/** @param {keyof typeof KEPT_AWAY} relation */
function keptAway(relation) {
  const { title, field, verb, effect } = KEPT_AWAY[relation];
  /** @param {UserRow} user */
  async function lift(user) {
    await relate(relation, user, false);
    undoable(`${verb.replace(/e?$/, "ed")} ${user.value.name}.`, () =>
      relate(relation, user, true),
    );
  }
  const list = peopleList({
    load: pagesOf(`/me/${relation}`, {}, (user, asked) =>
      keepUser({ ...user, [field]: true }, asked),
    ),
    render: (user) =>
      personRow(
        user,
        button(verb, () => lift(user)),
      ),
    select: (users) => users.filter(({ value }) => value[field]),
    empty: () => h("p", {}, "Nobody."),
    manual: true,
  });
  return panel(title, note(effect), list);
}
