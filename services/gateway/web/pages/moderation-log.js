/** @file Who did what to whom, when and why. The latest act on each thing can be undone from here. */

import { postLink, userLink } from "../app/links.js";
import { timeOf } from "../parts/post-text.js";
import { recordList, recordRow } from "../parts/records.js";
import { act } from "../parts/safety.js";
import { button } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { longTime } from "../ui/format.js";

/**
 * @typedef {object} Entry
 * @property {string} id
 * @property {string} created_at
 * @property {string | null} actor
 * @property {string} action
 * @property {string} subject
 * @property {string | null} name
 * @property {string} reason
 * @property {string | null} until
 * @property {boolean} [isLatest]
 */

/**
 * What each act that can be undone is called, where it is made, and whether it turns that on.
 * @type {Record<string, [words: string, address: string, on: boolean]>}
 */
const ACTS = {
  remove_post: ["removed", "/removals/*", true],
  restore_post: ["restored", "/removals/*", false],
  lock: ["locked", "/locks/*", true],
  unlock: ["unlocked", "/locks/*", false],
  suspend: ["suspended", "/suspensions/*", true],
  unsuspend: ["lifted the suspension of", "/suspensions/*", false],
  close_report: ["closed a report", "/reports/*", false],
  reopen_report: ["reopened a report", "/reports/*", true],
  dismiss_flag: ["dismissed a flag", "/flags/*/dismissal", true],
  reopen_flag: ["reopened a flag", "/flags/*/dismissal", false],
  void_votes: ["voided a flag's votes", "/flags/*/void", true],
  restore_votes: ["restored a flag's votes", "/flags/*/void", false],
};

/** @type {Record<string, string>} Any other act is shown by its own name. */
const OTHER_ACTS = {
  grant_moderator: "made a moderator of",
  grant_admin: "made an admin of",
  revoke_role: "took the role from",
  create_key: "made a service key",
  revoke_key: "revoked a service key",
  create_invite: "made an invitation",
  revoke_invite: "revoked an invitation",
  create_reset: "made a reset code for",
  revoke_reset: "revoked a reset code",
  set_password: "set the password of",
  delete_account: "deleted the account",
  delete_post: "deleted a post",
  create_webhook: "added a webhook",
  delete_webhook: "deleted a webhook",
  retry_dead_letter: "retried a dead letter",
  delete_dead_letter: "deleted a dead letter",
};

/** @param {Entry} entry */
const addressOf = ({ action, subject }) =>
  ACTS[action]?.[1].replace("*", encodeURIComponent(subject));

export function logList() {
  return recordList("/admin/log", "Nobody has done anything yet.", logRow, {
    key: ({ id, isLatest }) => `${id} ${isLatest}`,
    select(entries) {
      const latest = new Map(entries.toReversed().map((entry) => [addressOf(entry), entry]));
      return entries.map((entry) => ({
        ...entry,
        isLatest: latest.get(addressOf(entry)) === entry,
      }));
    },
  });
}

/** @param {Entry} entry */
function logRow(entry) {
  const { created_at, actor, action, subject, name, reason, until, isLatest } = entry;
  const [words = OTHER_ACTS[action] ?? action.replaceAll("_", " "), , on] = ACTS[action] ?? [];
  const address = addressOf(entry);
  /** @param {string} name */
  const person = (name) => h("a", { href: userLink(name) }, name);
  const isOnPost = address && /^\/(removals|locks)/.test(address);
  const link = isOnPost ? [h("a", { href: postLink(subject) }, "a post"), name && " by "] : [];
  const about = /^(close|reopen)_report$/.test(action) && name && "about ";
  return recordRow(
    [actor ? person(actor) : "The server", ` ${words} `, ...link, about, name && person(name)],
    [[timeOf(created_at), until && ` · until ${longTime(until)}`, reason && ` · ${reason}`]],
    isLatest && address && button("Undo", () => act(address, !on, "Undone.")),
  );
}
