/** @file The panel that shows where the last timeline came from. */

import { sources } from "../app/source.js";
import { fill, h } from "../ui/dom.js";
import { icon } from "../ui/icons.js";

/** @import { Source, Timing } from "../app/source.js" */

/** @type {Record<string, string>} */
const STORES = { accounts: "Accounts", graph: "Follows", posts: "Posts", log: "Change log" };

/** @type {Record<string, string>} */
const EXPLANATIONS = {
  hit: "Merged in memory from cached parts, after checking that none had changed.",
  miss: "Parts that were not cached came from the stores. Load it again to see the cache at work.",
  off: "The cache is off, so every part came from the stores.",
};

/**
 * Stays hidden until a timeline has loaded.
 * @param {boolean} open
 */
export function sourcePanel(open) {
  const summary = h("summary");
  const detail = h("div", { class: "source-detail" });
  const element = h("details", { class: "card source", open, hidden: true }, summary, detail);

  sources.watch(element, (source) => {
    const cached = source.cache === "hit";
    element.hidden = false;
    fill(
      summary,
      icon(cached ? "bolt" : "store"),
      h(
        "span",
        { class: "source-title" },
        h("small", {}, "Last timeline"),
        h("strong", {}, cached ? "From the cache" : "From the stores"),
      ),
      h("span", { class: "source-total", title: "Time in the server" }, duration(source.totalMs)),
    );
    fill(
      detail,
      source.waits.map((wait) => bar(wait, source)),
      h("p", { class: "note" }, EXPLANATIONS[source.cache]),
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
