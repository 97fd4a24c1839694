/** @file One post, under what led to it and above all that answers it. */

import { postLink } from "../app/links.js";
import { readThread } from "../app/reads.js";
import { absence } from "../app/store.js";
import { composerCard } from "../parts/composer.js";
import { signedIn } from "../parts/gate.js";
import { List } from "../parts/list.js";
import { postView, startTyping } from "../parts/post.js";
import { placeholder } from "../parts/post-text.js";
import { Cell } from "../ui/cell.js";
import { iconButton, pageHeader, sorting } from "../ui/controls.js";
import { h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";
import { emptyState } from "../ui/states.js";

/** @import { Thread } from "../app/reads.js" */
/** @import { Screen } from "../app/router.js" */
/** @import { Post, PostRow } from "../app/types.js" */

/** Deeper replies would be too narrow on a phone, so they say what they answer instead. */
const DEEPEST_INDENT = 5;

/** Earlier ancestors are a click away, so that the post itself is in view. */
const MOST_ANCESTORS = 3;

/** Enough to fill the window at once. The rest follow. */
const ROWS_UNFOLDED = 10;

/** @type {Screen} */
export async function threadPage({ params: [id = ""], query }) {
  const { sort, sortTabs } = sorting(query, { best: "Top", new: "New" });
  const thread = await readThread(id, sort, {});
  const { post, ancestors } = thread;
  const write = post && composerCard({ parent: post });
  const closed = h(
    "p",
    { class: "card invitation" },
    icon("lock"),
    "A moderator has locked this conversation.",
  );
  const replies = replyTree(id, sort, thread).element;
  replies.classList.add("tree");
  const title = new Cell("");

  const line = post ? [...ancestors, post] : [];
  function draw() {
    closed.hidden = !line.some(({ value }) => value.locked);
    replies.classList.toggle("locked", !closed.hidden);
    if (write) write.hidden = !closed.hidden || absence(post.value) !== null;
    title.set(post ? titleOf(post.value) : "Conversation");
  }
  for (const row of line) row.watch(closed, draw);
  draw();

  const context = ancestors.slice(-MOST_ANCESTORS);
  const earlier = (context[0] ?? post)?.value.parent_id;
  const start = ancestors.length > MOST_ANCESTORS ? ancestors[0]?.value.id : earlier;
  const onReply = () => signedIn() && write && startTyping(write);
  const head = h(
    "div",
    { class: "card entry thread" },
    start &&
      h("a", { class: "earlier text-button", href: postLink(start) }, "See the whole conversation"),
    context.map((ancestor) => postView(ancestor, { role: "context" })),
    post
      ? postView(post, { role: "subject", onReply })
      : h("p", { class: "text gone" }, "The post that these replies answer is not here."),
  );
  return {
    title,
    content: [
      pageHeader("Conversation"),
      head,
      write,
      closed,
      h("div", { class: "section-header" }, h("h2", {}, "Replies"), sortTabs),
      replies,
    ],
  };
}

/** @param {Post} post */
function titleOf(post) {
  if (placeholder(post)) return "Conversation";
  return post.title ?? (post.author ? `Post by ${post.author.value.name}` : "Conversation");
}

/**
 * The API gives the tree depth first, so it is one flat list whose rows are indented.
 * @param {string} id
 * @param {string} sort
 * @param {Thread | null} firstPage
 */
function replyTree(id, sort, firstPage) {
  /** @type {Cell<Set<string | null>>} */
  const collapsed = new Cell(new Set());
  /** @type {Map<string | null, number>} */
  const depths = new Map();

  /** @param {PostRow[]} rows */
  function select(rows) {
    // A placeholder is there only to hold up its replies, which may be on the next page.
    const needed = new Set([rows.at(-1)?.value.reply_count ? rows.at(-1)?.value.id : null]);
    for (const { value } of rows.toReversed()) {
      if (!placeholder(value) || needed.has(value.id)) needed.add(value.id).add(value.parent_id);
    }
    const closed = new Set(collapsed.value);
    return rows.filter(({ value: { id, parent_id } }) => {
      depths.set(id, (depths.get(parent_id) ?? -1) + 1);
      if (closed.has(parent_id)) closed.add(id);
      return needed.has(id) && !closed.has(parent_id);
    });
  }

  const list = new List({
    async load(paging) {
      const page = firstPage ?? (await readThread(id, sort, paging));
      firstPage = null;
      return page;
    },
    key: (post) => post.value.id,
    render: (post) => branch(post, depths.get(post.value.id) ?? 0, collapsed),
    select,
    reloadOn: ["visibility"],
    admit(rows, post) {
      const at = rows.findIndex(({ value }) => value.id === post.value.parent_id);
      return at >= 0 || post.value.parent_id === id ? rows.toSpliced(at + 1, 0, post) : rows;
    },
    empty: () =>
      emptyState({ icon: "reply", title: "No replies yet", text: "Yours could be the first." }),
  });
  collapsed.watch(list.element, () => list.draw(ROWS_UNFOLDED));
  return list;
}

/**
 * @param {PostRow} post
 * @param {number} depth 0 for a direct reply.
 * @param {Cell<Set<string | null>>} collapsed
 */
function branch(post, depth, collapsed) {
  const { id } = post.value;
  const toggle = () => collapsed.set(collapsed.value.symmetricDifference(new Set([id])));
  const lead = iconButton("fold", "Collapse", toggle, { class: "action fold", "data-key": "c" });
  const view = postView(post, { role: "reply", lead, saysParent: depth > DEEPEST_INDENT });
  const element = h("div", { class: depth === 0 ? "branch top" : "branch" }, view);
  element.style.setProperty("--depth", String(Math.min(depth, DEEPEST_INDENT)));
  return collapsed.bind(element, (ids) => {
    const isCollapsed = element.classList.toggle("collapsed", ids.has(id));
    lead.ariaExpanded = String(!isCollapsed);
    lead.ariaLabel = lead.title = isCollapsed ? "Expand" : "Collapse";
  });
}
