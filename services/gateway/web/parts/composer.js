/** @file The boxes in which posts are written and edited. */

import { createPost, editPost } from "../app/changes.js";
import { knownCommunities } from "../app/communities.js";
import { accountLink, postLink } from "../app/links.js";
import { navigate } from "../app/router.js";
import { currentUser } from "../app/session.js";
import { saved } from "../app/storage.js";
import { avatar } from "../ui/avatar.js";
import { button } from "../ui/controls.js";
import { openDialog } from "../ui/dialog.js";
import { h, randomKey } from "../ui/dom.js";
import { form, lengthCounter, VERBATIM } from "../ui/forms.js";
import { icon } from "../ui/icons.js";
import { toast } from "../ui/toast.js";

/** @import { Saved } from "../app/storage.js" */
/** @import { NewPost, Post } from "../app/types.js" */

const CONTENT_LIMIT = 10_000;

/**
 * @typedef {object} Options
 * @property {Post} [parent] Makes the post a reply.
 * @property {string} [community] Where the post goes. Without it, the writer may choose.
 * @property {(post: Post) => void} onPosted
 * @property {() => void} [onCancel]
 */

/**
 * Unsent text outlives a change of page, a reload and a lapsed login.
 * @param {Options} options
 */
export function composer({ parent, community, onPosted, onCancel }) {
  const draft = draftOf(parent ? `reply.${parent.id}` : `post.${community ?? ""}`);
  const { text = "", place = "", key: savedKey = randomKey() } = draft.read() ?? {};
  let key = savedKey;

  const prompt = parent
    ? `Reply to ${parent.author?.name ?? "this post"}`
    : `Share something${community ? ` with ${community}` : ""}`;
  const box = contentBox(parent ? "Your reply" : "Your post", text);
  box.placeholder = `${prompt}…`;
  const picker = parent || community ? null : communityPicker(place);

  const element = form({
    fields: [box],
    tools: [picker?.element, lengthCounter(box, CONTENT_LIMIT), onCancel && cancel(box, onCancel)],
    submit: parent ? "Send reply" : "Post",
    async action() {
      /** @type {NewPost} */
      const body = { content: box.value };
      const target = community ?? picker?.input.value.trim().replace(/^#/, "");
      if (parent) body.parent_id = parent.id;
      else if (target) body.community = target;

      box.readOnly = true;
      const post = await createPost(body, key).finally(() => (box.readOnly = false));
      box.value = "";
      box.dispatchEvent(new Event("input", { bubbles: true }));
      onPosted(post);
    },
  });
  // The key changes only with the text, so sending again after a lost answer cannot post twice.
  element.addEventListener("input", () => {
    key = randomKey();
    draft.write(box.value ? { text: box.value, place: picker?.input.value ?? "", key } : null);
  });
  return h("div", { class: "composer" }, avatar(currentUser()), element);
}

/**
 * A composer on a card of its own or, for a visitor, an invitation.
 * @param {Options} options
 */
export function composerCard(options) {
  if (currentUser()) return h("div", { class: "card" }, composer(options));
  return h(
    "div",
    { class: "card invitation" },
    h("p", {}, "Have something to add?"),
    h("a", { class: "button", href: accountLink("sign-in") }, "Sign in to join in"),
  );
}

/** Starts a post from anywhere on the site. */
export function startPost() {
  if (!signedIn()) return;
  const onPage = document.querySelector("main .new-post textarea");
  if (onPage instanceof HTMLElement) {
    onPage.focus();
    return;
  }
  /** @param {Post} post */
  const onPosted = (post) => {
    dialog.close();
    navigate(postLink(post.id));
  };
  const dialog = openDialog("New post", composer({ onPosted }));
  dialog.querySelector("textarea")?.focus();
}

/**
 * @param {Post} post
 * @param {() => void} onClose
 */
export function editor(post, onClose) {
  const draft = draftOf(`edit.${post.id}`);
  const box = contentBox("Edit your post", draft.read()?.text ?? post.content);
  box.addEventListener("input", () => draft.write({ text: box.value }));
  const close = () => {
    draft.write(null);
    onClose();
  };
  return form({
    fields: [box],
    tools: [lengthCounter(box, CONTENT_LIMIT), cancel(box, close, onClose)],
    submit: "Save",
    async action() {
      if (box.value !== post.content) await editPost(post.id, box.value);
      close();
    },
  });
}

/** Sends a visitor to sign in, and then back here. */
export function signedIn() {
  if (currentUser()) return true;
  toast("Sign in to do that.");
  navigate(accountLink("sign-in"));
  return false;
}

/**
 * @param {string} subject
 * @returns {Saved<{ text: string, place?: string, key?: string }>}
 */
function draftOf(subject) {
  return saved(`draft.${currentUser()?.name}.${subject}`, "sessionStorage");
}

/**
 * @param {string} label
 * @param {string} text
 */
function contentBox(label, text) {
  return h("textarea", { "aria-label": label, required: true, rows: 2, dir: "auto" }, text);
}

/**
 * @param {HTMLTextAreaElement} box
 * @param {() => void} onClick
 * @param {() => void} [onEscape] A stray key should not throw text away.
 */
function cancel(box, onClick, onEscape = onClick) {
  box.addEventListener("keydown", (event) => {
    if (event.key === "Escape" && !event.isComposing) onEscape();
  });
  return button("Cancel", onClick, { class: "button quiet" });
}

/** @param {string} value */
function communityPicker(value) {
  const choices = h("datalist", { id: `communities-${randomKey()}` });
  const input = h("input", {
    ...VERBATIM,
    value,
    list: choices.id,
    placeholder: "community",
    "aria-label": "Community (optional)",
    onfocus: () => choices.replaceChildren(...knownCommunities().map((name) => new Option(name))),
  });
  return { input, element: h("label", { class: "picker" }, icon("hash"), input, choices) };
}
