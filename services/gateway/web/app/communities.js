/** @file The communities met in posts. The API has no list of them, so the page gathers its own. */

import { Channel } from "./channel.js";
import { saved } from "./storage.js";

/** @import { Saved } from "./storage.js" */
/** @import { Post } from "./types.js" */

const MOST_KEPT = 60;

/** @type {Saved<string[]>} */
const store = saved("communities");
let names = store.read() ?? [];

/** @type {Channel<string[]>} */
export const communityLists = new Channel();

/** The most recently discovered come first. */
export const knownCommunities = () => names;

/** @param {Post[]} posts */
export function noteCommunities(posts) {
  const found = posts.flatMap(({ community }) => community ?? []);
  const fresh = new Set(found.filter((name) => !names.includes(name)));
  if (fresh.size > 0) replace([...fresh, ...names].slice(0, MOST_KEPT));
}

/** What someone has read should not be on show to the next person at this browser. */
export function forgetCommunities() {
  replace([]);
}

/** @param {string[]} list */
function replace(list) {
  names = list;
  store.write(names);
  communityLists.publish(names);
}
