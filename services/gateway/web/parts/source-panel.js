/** @file The panel that shows where the last timeline came from. */

import { sources } from "../app/source.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Source, Timing } from "../app/source.js" */

/** @type {Record<string, string>} */
const STORES = { accounts: "Accounts", graph: "Follows", posts: "Posts" };

/** @type {Record<string, { title: string, note: string }>} */
const ORIGINS = {
  hit: { title: "From the cache", note: "The page was kept, and nothing on it had changed." },
  miss: {
    title: "From the replica",
    note: "Merged from the server's own copy, which has every acknowledged write.",
  },
  off: { title: "From the stores", note: "The replica is being built, or the cache is off." },
};

/** Stays hidden until a timeline has loaded. */
export function sourcePanel() {
  const summary = h("summary");
  const detail = h("div", { class: "source-detail" });
  const element = h("details", { class: "card source", hidden: true }, summary, detail);

  sources.watch(element, (source) => {
    const origin = ORIGINS[source.cache];
    element.hidden = false;
    fill(
      summary,
      icon(source.cache === "off" ? "store" : "bolt"),
      h(
        "span",
        { class: "source-title" },
        h("small", {}, "Last timeline"),
        h("strong", {}, origin?.title),
      ),
      h("span", { class: "source-total", title: "Time in the server" }, duration(source.totalMs)),
    );
    fill(
      detail,
      source.waits.map((wait) => bar(wait, source)),
      h("p", { class: "note" }, origin?.note),
    );
  });
  return element;
}

/**
 * @param {Timing} timing
 * @param {Source} source
 */
function bar({ name, desc, ms }, { totalMs }) {
  const track = h("span", { class: "track" });
  track.style.setProperty("--share", `${totalMs > 0 ? Math.min(100, (100 * ms) / totalMs) : 0}%`);
  return h(
    "div",
    { class: "timing", "data-store": name },
    h("span", {}, STORES[name] ?? name, " ", h("small", {}, desc)),
    h("span", {}, duration(ms)),
    track,
  );
}

/** @param {number} ms */
function duration(ms) {
  return `${ms.toFixed(ms < 1 ? 2 : 1)} ms`;
}
