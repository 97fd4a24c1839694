/** @file The profile's form. It sends only what was changed in it, and never over a newer text. */

import { renewMe, saveProfile } from "../app/account.js";
import { failedWith } from "../app/errors.js";
import { me } from "../app/store.js";
import { avatar, canShowPicture } from "../parts/avatar.js";
import { Cell } from "../ui/cell.js";
import { h } from "../ui/dom.js";
import { checker, field, form, lengthCounter, setText } from "../ui/forms.js";
import { VERBATIM, whenTypingPauses } from "../ui/forms.js";
import { toast } from "../ui/toast.js";

/** @import { ProfileFields } from "../app/account.js" */

const NAME_LIMIT = 50;
const BIO_LIMIT = 500;
const LABELS = { display_name: "Display name", avatar_url: "Picture address", bio: "Bio" };
const FIELDS = /** @type {(keyof typeof LABELS)[]} */ (Object.keys(LABELS));

export async function profileForm() {
  let etag = await renewMe();
  const user = me.value;
  if (!user) return null;
  const boxes = {
    display_name: h("input", { dir: "auto", autocomplete: "nickname" }),
    avatar_url: h("input", { ...VERBATIM, inputmode: "url" }),
    bio: h("textarea", { rows: 3, dir: "auto" }),
  };
  /** @type {ProfileFields} What each box showed before it was typed in. */
  const bases = { display_name: "", avatar_url: "", bio: "" };
  /** @type {ProfileFields} What was last sent, perhaps with no answer. */
  let sent = {};
  const edited = () => FIELDS.filter((name) => boxes[name].value !== bases[name]);

  async function save() {
    const conflict = edited().find((name) => {
      return ![bases[name], sent[name], boxes[name].value].includes(user?.value[name] ?? "");
    });
    if (conflict) {
      const theirs = (bases[conflict] = user?.value[conflict] ?? "");
      const what = LABELS[conflict].toLowerCase();
      throw new Error(
        `Your ${what} was changed elsewhere to “${theirs}”. Save again to replace it.`,
      );
    }
    const names = edited();
    for (const name of names) setText(boxes[name], boxes[name].value.trim());
    sent = Object.fromEntries(names.map((name) => [name, boxes[name].value]));
    etag = await saveProfile(sent, etag);
    for (const name of names) bases[name] = boxes[name].value;
  }

  const preview = new Cell({ name: user.value.name, avatar_url: "" });
  const drawPreview = () =>
    preview.set({ ...preview.value, avatar_url: boxes.avatar_url.value.trim() });
  whenTypingPauses(boxes.avatar_url, drawPreview);
  // An imported address may be of any kind, and need not be mended to save the rest.
  const rule = "Use an address that starts with https://. Browsers won't show any other here.";
  const picture = field(
    LABELS.avatar_url,
    boxes.avatar_url,
    "Without one, your initials are shown.",
  );
  picture.append(
    checker(boxes.avatar_url, (text) => {
      return (
        text !== user.value.avatar_url && text.trim() !== "" && !canShowPicture(text.trim()) && rule
      );
    }),
  );

  const element = form({
    fields: [
      field(LABELS.display_name, boxes.display_name, `Shown beside @${user.value.name}.`),
      lengthCounter(boxes.display_name, NAME_LIMIT),
      h("div", { class: "picture-field" }, avatar(preview, "large"), picture),
      field(LABELS.bio, boxes.bio),
    ],
    tools: [lengthCounter(boxes.bio, BIO_LIMIT)],
    submit: "Save profile",
    async action() {
      await save().catch(async (error) => {
        if (!failedWith(error, "precondition_failed")) throw error;
        etag = await renewMe();
        await save();
      });
      toast("Profile saved.");
    },
  });

  // A box that has not been typed in follows the store.
  return user.bind(element, (state) => {
    for (const name of FIELDS.filter((name) => !edited().includes(name))) {
      setText(boxes[name], state[name] ?? "");
      bases[name] = boxes[name].value;
    }
    drawPreview();
  });
}
