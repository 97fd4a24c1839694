/** @file For admins: invitations and reset codes, service keys, webhooks and dead letters. */

import { settle } from "../app/http.js";
import { path, withQuery } from "../app/links.js";
import { createRecord, deleteButton, recordList, recordRow } from "../parts/records.js";
import { button, note, pageHeader, panel, tabs } from "../ui/controls.js";
import { showToCopy } from "../ui/dialog.js";
import { h } from "../ui/dom.js";
import { longTime } from "../ui/format.js";
import { field, form, VERBATIM } from "../ui/forms.js";
import { toast } from "../ui/toast.js";
import { deadLetterPanels, webhookPanels } from "./admin-webhooks.js";

/** @import { Screen } from "../app/router.js" */
/** @import { Child } from "../ui/dom.js" */

/** @type {Record<string, [label: string, panels: () => Child[]]>} */
const SECTIONS = {
  "": ["Codes", codePanels],
  keys: ["Keys", keyPanels],
  webhooks: ["Webhooks", webhookPanels],
  "dead-letters": ["Dead letters", deadLetterPanels],
};

/** @type {Screen} */
export function adminPage({ params: [section = ""] }) {
  const sections = tabs(
    "Admin",
    Object.entries(SECTIONS).map(([key, [label]]) => {
      return [label, key ? `/admin/${key}` : "/admin", key === section];
    }),
  );
  const panels = SECTIONS[section]?.[1]() ?? [];
  return { title: "Admin", content: [pageHeader("Admin", sections), ...panels] };
}

function codePanels() {
  const name = h("input", { ...VERBATIM, required: true });
  const reset = () => {
    const who = { name: name.value.trim() };
    return makeCode("resets", who, "Reset link", "/reset");
  };
  return [
    panel(
      "Invitations",
      note("Each lets one person join, on a site where joining is by invitation."),
      button("Make an invitation", () => makeCode("invites", {}, "Invitation", "/sign-up"), {
        class: "button primary",
      }),
    ),
    panel(
      "Password resets",
      note("Whoever has the code can take over the account, so be sure who is asking."),
      form({ fields: [field("Account's name", name)], submit: "Make a reset code", action: reset }),
    ),
  ];
}

/**
 * @param {"invites" | "resets"} kind
 * @param {Record<string, string>} body
 * @param {string} title
 * @param {string} page Where the code is used.
 */
async function makeCode(kind, body, title, page) {
  const { id, code, expires_at } = await createRecord(`/admin/${kind}`, body, "Make another.");
  const link = location.origin + withQuery(page, { ...body, code });
  const revoke = button("Revoke it", async () => {
    await settle("DELETE", path`/admin/${kind}/${id}`);
    revoke.closest("dialog")?.close();
    toast("Revoked.");
  });
  const terms = `It works once, until ${longTime(expires_at)}, and won't be shown again.`;
  showToCopy(title, link, h("p", {}, terms)).append(h("div", { class: "form-footer" }, revoke));
}

function keyPanels() {
  const name = h("input", { required: true });
  async function create() {
    const ifLost = "If the key is listed below, revoke it. Then make another.";
    const { token } = await createRecord("/admin/keys", { name: name.value.trim() }, ifLost);
    name.value = "";
    showToCopy("Service key", token, h("p", {}, "Copy it now. It won't be shown again."));
  }
  /** @param {{ id: string, name: string, created_at: string }} key */
  function row({ id, name, created_at }) {
    const effect = "The app that uses it will be refused from now on.";
    const revoke = deleteButton("Revoke", `Revoke ${name}?`, effect, path`/admin/keys/${id}`);
    return recordRow(name, [`Made ${longTime(created_at)}`], revoke);
  }
  return [
    panel(
      "New service key",
      note("A key lets an app with its own login create accounts and act as any ordinary user."),
      form({ fields: [field("What it is for", name)], submit: "Make a key", action: create }),
    ),
    panel("Service keys", recordList("/admin/keys", "There are none.", row)),
  ];
}
