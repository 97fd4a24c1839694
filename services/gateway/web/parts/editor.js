/** @file The box in which a post is edited. It never saves over a text that its writer has not seen. */

import { amend, draftOf } from "../app/drafts.js";
import { saveEdit } from "../app/posting.js";
import { button } from "../ui/controls.js";
import { fill, h } from "../ui/dom.js";
import { form, lengthCounter, setText } from "../ui/forms.js";
import { CONTENT_LIMIT, contentBox, discardButton, leaveOnEscape } from "./composer.js";

/** @import { PostRow } from "../app/types.js" */

/**
 * @param {PostRow} post
 * @param {() => void} close
 */
export function editor(post, close) {
  const draft = draftOf(`edit.${post.value.id}`);
  const box = contentBox("Edit your post");
  box.required = !post.value.title && !post.value.url;
  const notice = h("div", { class: "notice", role: "status" });

  /** The text that the box began from. A change from elsewhere shows until typing starts. */
  let base = post.value.content;
  // A draft of an older text is only offered, and stays until something else is typed.
  const stale = draft.value?.bases?.includes(base) ? null : draft.value;
  const current = () => (draft.value === stale ? null : draft.value);

  /** @param {string} content */
  function write(content) {
    draft.set({ content, bases: current()?.bases ?? [base] });
  }

  if (stale && stale.content !== base) {
    const restore = () => {
      write(stale.content ?? "");
      fill(notice);
    };
    const offer = button("Use that draft", restore, { class: "text-button" });
    fill(notice, "You began an edit before this post last changed. ", offer);
  }

  const element = form({
    fields: [box, notice],
    tools: [lengthCounter(box, CONTENT_LIMIT), discardButton(draft, close)],
    submit: "Save",
    async action() {
      if (!current() || (await saveEdit(post, draft))) return close();
      amend(draft, { bases: [post.value.content] });
      const theirs = h("blockquote", { class: "text" }, post.value.content);
      fill(notice, "This post was changed elsewhere. Save again to replace this:", theirs);
    },
  });

  function draw() {
    if (!current()) base = post.value.content;
    setText(box, current()?.content ?? base);
  }
  box.addEventListener("input", () => write(box.value));
  post.watch(element, draw);
  draft.bind(element, draw);
  leaveOnEscape(element, close);
  return element;
}
