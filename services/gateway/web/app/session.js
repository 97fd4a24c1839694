/** @file Who is signed in. The login is shared by this browser's tabs. */

import { Channel } from "./channel.js";
import { saved } from "./storage.js";

/** @import { Saved } from "./storage.js" */
/** @import { User } from "./types.js" */

/** @typedef {"started" | "ended" | "expired"} Reason */

/** @type {Saved<{ token: string, user: User }>} */
const store = saved("session");
let session = store.read();

/** @type {((reason: Reason) => void)[]} */
const listeners = [];

/** @type {Channel<User>} Carries the signed-in user's profile when it is edited. */
export const ownProfile = new Channel();

export const currentUser = () => session?.user ?? null;

export const sessionToken = () => session?.token ?? null;

/** @param {{ name: string } | null} user */
export const isMe = (user) => user !== null && user.name === session?.user.name;

/**
 * @param {string} token
 * @param {User} user
 */
export function startSession(token, user) {
  session = { token, user };
  store.write(session);
  announce("started");
}

/** @param {"ended" | "expired"} reason */
export function endSession(reason) {
  session = null;
  store.write(null);
  announce(reason);
}

/** @param {User} user */
export function updateUser(user) {
  if (!session || !isMe(user)) return;
  session = { ...session, user };
  store.write(session);
  ownProfile.publish(user);
}

/** @param {(reason: Reason) => void} listener */
export function onSessionChange(listener) {
  listeners.push(listener);
}

/** @param {Reason} reason */
function announce(reason) {
  for (const listener of listeners) listener(reason);
}

addEventListener("storage", (event) => {
  if (event.key !== store.key) return;
  const before = sessionToken();
  session = store.read();
  if (sessionToken() !== before) announce(session ? "started" : "ended");
});
