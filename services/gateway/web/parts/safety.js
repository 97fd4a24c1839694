/** @file Muting, blocking and reporting, and a moderator's acts, as items for menus. */

import { request } from "../app/http.js";
import { path } from "../app/links.js";
import { me, topics } from "../app/store.js";
import { moderate, relate } from "../app/writes.js";
import { note, undoable } from "../ui/controls.js";
import { ask } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { field, lengthCounter } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { signedIn } from "./gate.js";

/** @import { PostRow, UserRow } from "../app/types.js" */
/** @import { MenuItem } from "../ui/dialog.js" */

const REASON_LIMIT = 1000;
const DAY_MS = 86_400_000;

/**
 * @param {UserRow} user
 * @returns {MenuItem[]}
 */
export function relationItems(user) {
  if (!me.value || user === me.value) return [];
  const { name, muted_by_me, blocked_by_me } = user.value;
  /** @type {(relation: "mutes" | "blocks", on: boolean) => Promise<void>} */
  const set = async (relation, on) => {
    await relate(relation, user, on);
    const state = relation === "mutes" ? "muted" : "blocked";
    undoable(`${name} is ${on ? state : `no longer ${state}`}.`, () => relate(relation, user, !on));
  };
  const effects =
    "You will stop following each other and won't see each other's posts. They can't reply to you or vote on your posts.";
  const block = () =>
    ask(`Block ${name}?`, {
      fields: [h("p", {}, effects)],
      submit: "Block",
      danger: true,
      action: () => set("blocks", true),
    });
  return [
    ["mute", `${muted_by_me ? "Unmute" : "Mute"} ${name}`, () => set("mutes", !muted_by_me)],
    blocked_by_me
      ? ["block", `Unblock ${name}`, () => set("blocks", false)]
      : ["block", `Block ${name}`, block],
  ];
}

/**
 * @param {string} what
 * @param {{ post_id: string } | { name: string }} subject
 * @returns {MenuItem}
 */
export function reportItem(what, subject) {
  function open() {
    const reason = h("textarea", { rows: 3, required: true, dir: "auto" });
    ask(`Report ${what}`, {
      fields: [
        field("What is wrong?", reason, "Only moderators see this, and who sent it."),
        lengthCounter(reason, REASON_LIMIT),
      ],
      submit: "Send report",
      async action() {
        await request("POST", "/reports", { body: { ...subject, reason: reason.value } });
        topics.publish("records");
        toast("Thank you. The moderators have your report.");
      },
    });
  }
  return ["flag", `Report ${what}`, () => signedIn() && open()];
}

/** @type {(post: PostRow) => MenuItem} */
export function removalItem({ value: { id, removed } }) {
  const address = path`/removals/${id}`;
  if (removed) return ["shield", "Restore post", () => act(address, false, "Post restored.")];
  const effect = "Only moderators will be able to read it. Replies to it stay.";
  return ["shield", "Remove post", () => askWhy("Remove post", effect, address, "Post removed.")];
}

/** @type {(post: PostRow) => MenuItem} */
export function lockItem({ value: { id, locked } }) {
  const address = path`/locks/${id}`;
  if (locked) return ["lock", "Unlock replies", () => act(address, false, "Replies unlocked.")];
  const effect = "Nobody will be able to reply to it, or to anything below it.";
  return ["lock", "Lock replies", () => askWhy("Lock replies", effect, address, "Replies locked.")];
}

/** @type {(user: UserRow) => MenuItem} */
export function suspensionItem({ value: { name, suspended } }) {
  const address = path`/suspensions/${name}`;
  if (suspended) {
    return ["shield", "Lift suspension", () => act(address, false, `${name} is back.`)];
  }
  function open() {
    const lengths = { "Until lifted": 0, "A day": 1, "A week": 7, "30 days": 30 };
    const options = Object.entries(lengths).map(([label, days]) => new Option(label, String(days)));
    const effect = `${name} will be signed out and unable to sign in, and their posts will be hidden.`;
    askWhy("Suspend account", effect, address, `${name} is suspended.`, h("select", {}, options));
  }
  return ["shield", "Suspend account", open];
}

/**
 * @param {string} verb
 * @param {string} effect
 * @param {string} address
 * @param {string} done
 * @param {HTMLSelectElement} [days]
 */
function askWhy(verb, effect, address, done, days) {
  const reason = h("textarea", { rows: 2, dir: "auto" });
  ask(verb, {
    fields: [
      note(effect, " This can be undone."),
      field("Reason", reason, "It goes in the log."),
      lengthCounter(reason, REASON_LIMIT),
      days && field("For how long", days),
    ],
    submit: verb,
    danger: true,
    action() {
      const length = Number(days?.value ?? 0) * DAY_MS;
      const until = length > 0 ? new Date(Date.now() + length).toISOString() : undefined;
      return act(address, true, done, { reason: reason.value.trim() || undefined, until });
    },
  });
}

/**
 * @param {string} address
 * @param {boolean} on
 * @param {string} done
 * @param {Parameters<typeof moderate>[2]} [grounds]
 */
export async function act(address, on, done, grounds) {
  await moderate(address, on, grounds);
  undoable(done, () => moderate(address, !on));
}
