/** @file Where events are sent, and those that could not be delivered or came too late to count. */

import { pause, request } from "../app/http.js";
import { path } from "../app/links.js";
import { topics } from "../app/store.js";
import { timeOf } from "../parts/post-text.js";
import { createRecord, deleteButton, recordList, recordRow } from "../parts/records.js";
import { badge, button, note, panel } from "../ui/controls.js";
import { showToCopy } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { counted } from "../ui/format.js";
import { field, form, VERBATIM } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/** @typedef {{ id: string, url: string, kinds: string[], backlog: number, last_error: string | null }} Webhook */

/**
 * @typedef {object} DeadLetter
 * @property {string} id
 * @property {string} created_at
 * @property {string | null} webhook_id
 * @property {string} reason
 * @property {number} tries
 * @property {boolean} retrying
 * @property {{ type: string }} message
 */

const KINDS = [
  ...["account.created", "account.updated", "account.deleted"],
  ...["post.created", "post.updated", "post.deleted", "vote.updated", "follow.updated"],
];

const RECHECK_MS = 1500;

export function webhookPanels() {
  const url = h("input", { ...VERBATIM, type: "url", required: true, placeholder: "https://" });
  const boxes = KINDS.map((value) => h("input", { type: "checkbox", value }));
  const choices = boxes.map((box) => h("label", { class: "choice" }, box, box.value));
  async function create() {
    const kinds = boxes.filter((box) => box.checked).map((box) => box.value);
    if (kinds.length === 0) throw new Error("Choose at least one kind of event.");
    const ifLost = "If the webhook is listed below, delete it. Then add it again.";
    const { secret } = await createRecord("/admin/webhooks", { url: url.value, kinds }, ifLost);
    url.form?.reset();
    const use = "The receiver checks signatures with it. Copy it now; it won't be shown again.";
    showToCopy("Signing secret", secret, h("p", {}, use));
  }
  const events = h(
    "fieldset",
    {},
    h("legend", {}, "Events"),
    h("div", { class: "choices grid" }, choices),
  );
  return [
    panel(
      "New webhook",
      form({ fields: [field("Address", url), events], submit: "Add webhook", action: create }),
    ),
    panel(
      "Webhooks",
      recordList("/admin/webhooks", "There are none.", webhookRow, {
        key: ({ id, backlog, last_error }) => `${id} ${backlog} ${last_error}`,
      }),
    ),
  ];
}

/** @param {Webhook} webhook */
function webhookRow({ id, url, kinds, backlog, last_error }) {
  const address = path`/admin/webhooks/${id}`;
  const effect = "Nothing more is sent to it, and its dead letters are dropped.";
  return recordRow(
    url,
    [
      kinds.join(", "),
      backlog > 0 && `${counted(backlog, "event")} behind`,
      last_error && h("span", { class: "fault" }, `Failing: ${last_error}`),
    ],
    button("Retry dead letters", () => retry(address)),
    deleteButton("Delete", "Delete this webhook?", effect, address),
  );
}

export function deadLetterPanels() {
  const about = note(
    "Deliveries that were given up, and events that came too late to count in trends.",
  );
  return [
    panel(
      "Dead letters",
      about,
      recordList("/admin/dead-letters", "There are none.", letterRow, {
        key: ({ id, retrying, tries }) => `${id} ${retrying} ${tries}`,
      }),
    ),
  ];
}

/** @param {DeadLetter} letter */
function letterRow({ id, created_at, webhook_id, reason, tries, retrying, message }) {
  const address = path`/admin/dead-letters/${id}`;
  const body = h("pre", { class: "evidence", tabindex: 0 }, JSON.stringify(message, null, 2));
  const row = recordRow(
    message.type,
    [
      [timeOf(created_at), webhook_id && ` · ${counted(tries, "try", "tries")}`, ` · ${reason}`],
      h("details", {}, h("summary", {}, "Message"), body),
    ],
    retrying ? badge("Retrying") : webhook_id && button("Retry", () => retry(address)),
    deleteButton("Delete", "Delete this dead letter?", "It can't be retried afterwards.", address),
  );
  if (retrying) void recheck(row);
  return row;
}

/** @param {string} address */
async function retry(address) {
  await request("POST", `${address}/retry`).finally(() => topics.publish("records"));
  toast("Sending again.");
}

let rechecking = 0;

/**
 * A retry ends on the server, which does not say when. However many rows wait, one of them asks.
 * @param {HTMLElement} row
 */
async function recheck(row) {
  do {
    await pause(RECHECK_MS);
    if (Date.now() - rechecking < RECHECK_MS) continue;
    rechecking = Date.now();
    topics.publish("records");
  } while (row.isConnected);
}
