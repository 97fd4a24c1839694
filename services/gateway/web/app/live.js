/**
 * @file The stream of live events, and the count of unread notifications.
 *
 * A browser allows six connections to a host over HTTP/1.1, so only a visible tab holds one.
 */

import { Cell, Channel } from "../ui/cell.js";
import { open, pause, settle } from "./http.js";
import { quietly, read } from "./reads.js";
import { keepPost, me, topics } from "./store.js";
import { now } from "./table.js";

/** @import { PostRow } from "./types.js" */

const LONGEST_PAUSE_MS = 30_000;

/** The server sends something every 15 s, so a longer silence means a dead connection. */
const LONGEST_SILENCE_MS = 40_000;

/** @type {Channel<PostRow | null>} Posts that are new at home. Null says that some may be missed. */
export const arrivals = new Channel();

export const unread = new Cell(0);

let lastId = "";
let listening = new AbortController();
let counted = 0;

export function startLive() {
  me.bind(window, () => {
    lastId = "";
    unread.set(0);
    void listen();
  });
  document.addEventListener("visibilitychange", () => {
    // Another tab may have read them.
    if (!document.hidden) recount();
    void listen();
  });
  topics.watch(window, (topic) => topic === "visibility" && recount());
}

/** @param {string} id The newest notification that has been shown. */
export async function markRead(id) {
  await settle("PUT", "/me/notifications/read", { up_to: id });
  recount();
}

function recount() {
  const reader = me.value;
  if (!reader) return;
  quietly(
    read("/me/notifications", { limit: 1 }, ({ unread_count }, asked) => {
      if (asked < counted || me.value !== reader) return;
      counted = asked;
      unread.set(unread_count);
    }),
  );
}

async function listen() {
  listening.abort();
  const { signal } = (listening = new AbortController());
  let wait = 1000;
  while (me.value && !document.hidden && !signal.aborted) {
    try {
      for await (const event of events(signal)) {
        wait = 1000;
        take(event);
      }
    } catch {
      wait = Math.min(2 * wait, LONGEST_PAUSE_MS);
    }
    await pause(wait * (0.5 + Math.random()));
  }
}

/** @param {Record<string, string>} fields */
function take({ id, event, data = "" }) {
  const hasGap = event === "reset" || (!lastId && id);
  lastId = id ?? lastId;
  if (hasGap) arrivals.publish(null);
  if (event === "post") arrivals.publish(keepPost(JSON.parse(data), now()));
  if (hasGap || event === "notification") {
    recount();
    topics.publish("notifications");
  }
}

/**
 * `EventSource` cannot send a token.
 * @param {AbortSignal} stop
 * @returns {AsyncGenerator<Record<string, string>>}
 */
async function* events(stop) {
  const silence = new AbortController();
  const signal = AbortSignal.any([stop, silence.signal]);
  const { body } = await open("GET", "/me/events", {
    headers: { "Last-Event-ID": lastId },
    signal,
  });
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  let rest = "";
  while (reader) {
    const timer = setTimeout(() => silence.abort(), LONGEST_SILENCE_MS);
    const { done, value } = await reader.read().finally(() => clearTimeout(timer));
    if (done) return;
    const blocks = (rest + value).split("\n\n");
    rest = blocks.pop() ?? "";
    for (const block of blocks) {
      yield Object.fromEntries(block.split("\n").map((line) => line.split(/: ?(.*)/s)));
    }
  }
}
