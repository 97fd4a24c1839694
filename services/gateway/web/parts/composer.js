/** @file The box in which posts and replies are written. It only shows a draft, which the store holds. */

import { amend, draftOf } from "../app/drafts.js";
import { postLink } from "../app/links.js";
import { publish } from "../app/posting.js";
import { communityPages, quietly } from "../app/reads.js";
import { folded, me } from "../app/store.js";
import { button, undoable } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { fill, h, randomKey } from "../ui/dom.js";
import { checker, form, isWord, lengthCounter, setText } from "../ui/forms.js";
import { VERBATIM, whenTypingPauses } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";
import { avatar } from "./avatar.js";
import { gateLink, signedIn } from "./gate.js";

/** @import { Draft } from "../app/drafts.js" */
/** @import { NewPost, PostRow } from "../app/types.js" */
/** @import { Cell } from "../ui/cell.js" */

export const CONTENT_LIMIT = 10_000;
export const COMMUNITY_RULE =
  "A community's name is up to 64 letters, digits, _ or -, with no spaces.";
const TITLE_LIMIT = 300;

/**
 * @typedef {object} Options
 * @property {PostRow} [parent] Makes the post a reply.
 * @property {string} [community] Where the post goes. Without it, the writer may choose.
 * @property {(post?: PostRow) => void} [onClose] For a box that goes away once it is done with.
 */

/** @param {Options} options */
export function composer({ parent, community, onClose }) {
  const draft = draftOf(parent ? `reply.${parent.value.id}` : `post.${folded(community ?? "")}`);
  const content = contentBox(parent ? "Your reply" : "Your post");
  content.placeholder = parent
    ? `Reply to ${parent.value.author?.value.name ?? "this post"}…`
    : `Share something${community ? ` with ${community}` : ""}…`;
  const heading = parent ? null : headingFields();
  const picker = parent || community ? null : communityPicker();
  const boxes = Object.entries({ content, ...heading?.boxes, ...picker?.boxes });
  const notice = unsettledNotice(draft);

  const element = form({
    fields: [heading?.element, content, picker?.fault, notice],
    tools: [
      h("span", { class: "extras" }, picker?.element, heading?.toggle),
      lengthCounter(content, CONTENT_LIMIT),
      parent && onClose && discardButton(draft, onClose),
    ],
    submit: parent ? "Send reply" : "Post",
    async action() {
      const { title, url, community: chosen } = draft.value ?? {};
      /** @type {NewPost} */
      const body = {
        content: content.value,
        title: title?.trim() || undefined,
        url: url?.trim() || undefined,
        community: community ?? (bareName(chosen ?? "") || undefined),
        parent_id: parent?.value.id,
      };
      const post = await publish(draft, body);
      onClose?.(post);
    },
  });

  for (const [name, box] of boxes) {
    box.addEventListener("input", () => amend(draft, { [name]: box.value }));
  }
  draft.bind(element, (value) => {
    const fields = new Map(Object.entries(value ?? {}));
    for (const [name, box] of boxes) setText(box, String(fields.get(name) ?? ""));
    const hasHeading = Boolean(value?.title || value?.url);
    content.required = !hasHeading;
    if (hasHeading) heading?.show(true);
  });
  leaveOnEscape(element, onClose);
  return h("div", { class: "composer" }, avatar(me.value), element);
}

/**
 * A composer on a card of its own or, for a visitor, an invitation.
 * @param {Options} options
 */
export function composerCard(options) {
  if (me.value) return h("div", { class: "card", tabindex: -1 }, composer(options));
  const link = gateLink("sign-in", "Sign in to join in");
  return h("div", { class: "card invitation" }, h("p", {}, "Have something to add?"), link);
}

/** Starts a post over whatever is being read. On a community's page, it goes to that community. */
export function startPost() {
  if (!signedIn()) return;
  const community = document.querySelector("[data-community]")?.getAttribute("data-community");
  /** @param {PostRow} [post] */
  function onClose(post) {
    dialog.close();
    if (post)
      toast("Posted.", h("a", { class: "text-button", href: postLink(post.value.id) }, "View"));
  }
  const dialog = openDialog("New post", composer({ community: community ?? undefined, onClose }));
  dialog.querySelector("textarea")?.focus();
}

/** @param {string} label */
export function contentBox(label) {
  return h("textarea", { "aria-label": label, rows: 2, dir: "auto" });
}

/**
 * Escape gives the keys back to the shortcuts, and keeps the draft.
 * @param {HTMLElement} element
 * @param {() => void} [close]
 */
export function leaveOnEscape(element, close) {
  element.addEventListener("keydown", (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    const around = element.closest("[tabindex]");
    if (around instanceof HTMLElement) around.focus({ preventScroll: true });
    close?.();
  });
}

/**
 * @param {Cell<Draft | null>} draft
 * @param {() => void} close
 */
export function discardButton(draft, close) {
  function discard() {
    const old = draft.value;
    draft.set(null);
    close();
    if (old) undoable("Draft discarded.", () => draft.set(old));
  }
  return button("Cancel", discard, { class: "button quiet" });
}

/** @param {Cell<Draft | null>} draft */
function unsettledNotice(draft) {
  const text = "This may have been posted already. Sending it again won't post it twice. ";
  const apart = () => amend(draft, { attempt: undefined });
  const other = button("It's a different post", apart, { class: "text-button" });
  return draft.bind(h("p", { class: "notice unsettled" }, text, other), (value, element) => {
    element.hidden = !value?.attempt;
  });
}

function headingFields() {
  const title = h("input", { "aria-label": "Title", placeholder: "Title", dir: "auto" });
  const naming = { "aria-label": "Link", placeholder: "https://" };
  const url = h("input", { ...VERBATIM, inputmode: "url", ...naming });
  const rule = "A link starts with https:// or http://.";
  const fault = checker(url, (text) => !/^\s*(https?:\/\/\S+)?\s*$/i.test(text) && rule);
  const counter = lengthCounter(title, TITLE_LIMIT);
  const element = h("div", { class: "heading-fields" }, title, counter, url, fault);
  function flip() {
    show(toggle.ariaExpanded !== "true" || title.value !== "" || url.value !== "");
    title.focus();
  }
  const label = [icon("title"), h("span", { class: "unless-cramped" }, "Title or link")];
  const toggle = button(label, flip, { class: "action" });
  /** @param {boolean} isShown */
  function show(isShown) {
    element.hidden = !isShown;
    toggle.ariaExpanded = String(isShown);
  }
  show(false);
  return { element, toggle, show, boxes: { title, url } };
}

/** @param {string} text */
export const bareName = (text) => text.trim().replace(/^#/, "");

function communityPicker() {
  const choices = h("datalist", { id: `communities-${randomKey()}` });
  const naming = { placeholder: "community", "aria-label": "Community (optional)" };
  const input = h("input", { ...VERBATIM, list: choices.id, ...naming });
  async function suggest() {
    const { items } = await communityPages("/communities", { q: bareName(input.value) })({});
    fill(choices, ...items.map(({ value }) => new Option(value.name)));
    input.dispatchEvent(new Event("change"));
  }
  input.addEventListener("focus", () => quietly(suggest()));
  whenTypingPauses(input, () => quietly(suggest()));

  // An imported community, such as reddit.com, is open whatever its name.
  const fault = checker(input, (text) => {
    const name = bareName(text);
    const exists = [...choices.options].some(({ value }) => folded(value) === folded(name));
    return name !== "" && !exists && !isWord(name, 64) && COMMUNITY_RULE;
  });
  const element = h("label", { class: "picker" }, icon("hash"), input, choices);
  return { element, fault, boxes: { community: input } };
}
