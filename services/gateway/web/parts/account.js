/** @file Signing in and out. */

import * as api from "../app/api.js";
import { forgetCommunities } from "../app/communities.js";
import { endSession, startSession } from "../app/session.js";
import { toast } from "../ui/toast.js";

/**
 * @param {string} name
 * @param {string} password
 */
export async function signIn(name, password) {
  const { token } = await api.signIn(name, password);
  startSession(token, await api.me(token));
}

/** Leaves this browser signed out even when the server cannot be told. */
export async function signOut() {
  const told = await api.signOut().then(Boolean, () => false);
  leave(told ? "Signed out." : "Signed out here, but the server did not confirm it.");
}

/**
 * Drops the login and the traces of its use.
 * @param {string} message
 */
export function leave(message) {
  history.pushState(null, "", "#/");
  forgetCommunities();
  endSession("ended");
  toast(message);
}
