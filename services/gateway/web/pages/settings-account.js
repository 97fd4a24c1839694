/** @file The reader's password, logins and data, and leaving. */

import { changePassword, deleteAccount } from "../app/account.js";
import { open, unreachable } from "../app/http.js";
import { path } from "../app/links.js";
import { me } from "../app/store.js";
import { deleteButton, recordList, recordRow } from "../parts/records.js";
import { badge, button, note, panel } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { longTime } from "../ui/format.js";
import { field, form, PASSWORD_HINT, passwordInput } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/**
 * @typedef {object} Login
 * @property {string} id
 * @property {string | null} created_at
 * @property {string} expires_at
 * @property {string} user_agent
 * @property {boolean} current
 */

const EXPORT_MS = 30 * 60_000;

/** Each browser's header also names those that it descends from, so the order matters. */
const BROWSERS = { "Edg/": "Edge", Firefox: "Firefox", Chrome: "Chrome", Safari: "Safari" };
const SYSTEMS = ["Android", "iPhone", "iPad", "Windows", "Mac", "Linux"];

export function accountPanels() {
  const name = me.value?.value.name ?? "";
  return [
    panel("Password", passwordForm(name)),
    panel("Logins", recordList("/sessions", "There are none.", loginRow, { manual: true })),
    panel(
      "Your data",
      note("A zip of your profile, posts, votes and connections."),
      button("Download my data", () => download(name)),
    ),
    panel(
      "Delete account",
      note("Removes your profile, posts, follows and votes for good."),
      button("Delete my account", () => askToDelete(name), { class: "button danger" }),
    ),
  ];
}

/**
 * This tells a password manager which login a form is about.
 * @param {string} value
 */
const hiddenName = (value) => h("input", { autocomplete: "username", value, hidden: true });

/** @param {string} name */
function passwordForm(name) {
  const current = passwordInput("current-password");
  const next = passwordInput("new-password");
  return form({
    fields: [
      hiddenName(name),
      field("Current password", current),
      field("New password", next, PASSWORD_HINT),
    ],
    submit: "Change password",
    async action() {
      await changePassword(current.value, next.value);
      current.value = next.value = "";
      toast("Password changed. Your other logins have ended.");
    },
  });
}

/** @param {Login} login */
function loginRow({ id, created_at, expires_at, user_agent, current }) {
  const browser = Object.entries(BROWSERS).find(([sign]) => user_agent.includes(sign))?.[1];
  const system = SYSTEMS.find((name) => user_agent.includes(name));
  const device = browser && system ? `${browser} on ${system}` : user_agent || "Unknown device";
  const effect = `${device} will have to sign in again.`;
  return recordRow(
    device,
    [[created_at && `Began ${longTime(created_at)}. `, `Ends ${longTime(expires_at)}.`]],
    current
      ? badge("This one")
      : deleteButton("End login", "End this login?", effect, path`/sessions/${id}`),
  );
}

/**
 * A plain link could not send the token.
 * @param {string} name
 */
async function download(name) {
  const answer = await open("GET", "/me/export", { signal: AbortSignal.timeout(EXPORT_MS) });
  const href = URL.createObjectURL(await answer.blob().catch(unreachable));
  h("a", { href, download: `braid-${name}.zip` }).click();
  setTimeout(() => URL.revokeObjectURL(href), EXPORT_MS);
}

/** @param {string} name */
function askToDelete(name) {
  const password = passwordInput("current-password");
  ask("Delete your account?", {
    fields: [
      h("p", {}, `This cannot be undone, and nobody can take the name ${name} again.`),
      hiddenName(name),
      field("Your password", password),
    ],
    submit: "Delete for good",
    danger: true,
    async action() {
      await deleteAccount({ name, password: password.value });
      toast("Your account has been deleted.");
    },
  });
}
