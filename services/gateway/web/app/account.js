/**
 * @file The reader's own account.
 *
 * These writes are refused when repeated: the name is taken, the code is used, the password has
 * changed. So after such a refusal, each asks whether it is the trace of its own lost success.
 */

import { discardDrafts } from "./drafts.js";
import { failedWith, isUnsettled } from "./errors.js";
import { request, settle } from "./http.js";
import { path } from "./links.js";
import { keepProfile, read } from "./reads.js";
import { session, sessionToken } from "./session.js";
import { topics } from "./store.js";
import { now } from "./table.js";

/** @import { User } from "./types.js" */

/** @typedef {{ name: string, password: string }} Login */
/** @typedef {Partial<Record<"display_name" | "avatar_url" | "bio", string>>} ProfileFields */

/** @param {Login} login */
export async function signIn(login) {
  const { token } = (await request("POST", "/sessions", { body: login, token: null })).body;
  session.set({ token, user: (await request("GET", "/me", { token })).body });
}

/** @type {(login: Login, invite?: string) => Promise<void>} */
export const signUp = (login, invite) => enterBy("/accounts", { ...login, invite }, login);

/** @type {(login: Login, code: string) => Promise<void>} */
export const resetPassword = (login, code) =>
  enterBy("/password-resets", { code, new: login.password }, login);

/**
 * Makes a write after which `login` works, and signs in with it.
 * @param {string} address
 * @param {object} body
 * @param {Login} login
 */
async function enterBy(address, body, login) {
  const refusal = await request("POST", address, { body, token: null }).then(
    () => null,
    (error) => (failedWith(error, "name_taken", "bad_code") ? error : Promise.reject(error)),
  );
  await signIn(login).catch((error) => {
    throw refusal && failedWith(error, "wrong_login") ? refusal : error;
  });
}

/** Leaves this browser signed out in any case, and says whether the server is known to agree. */
export async function signOut() {
  const ending = settle("DELETE", "/sessions/current");
  leave();
  return ending.then(
    () => true,
    (error) => failedWith(error, 401),
  );
}

function leave() {
  session.set(null);
  discardDrafts();
}

/** Reads the reader's profile into the store and the saved login, and gives its `ETag`. */
export function renewMe() {
  const token = sessionToken();
  return read("/me", {}, (user, asked, headers) => {
    remember(token, keepProfile(user, asked).value);
    return headers.get("ETag") ?? "*";
  });
}

/**
 * Gives the new `ETag`.
 * @param {ProfileFields} body
 * @param {string} etag
 */
export async function saveProfile(body, etag) {
  const token = sessionToken();
  const answer = await request("PATCH", "/me", { body, headers: { "If-Match": etag } });
  remember(token, keepProfile(answer.body, now()).value);
  return answer.headers.get("ETag") ?? "*";
}

/**
 * @param {string | null} token
 * @param {User} user
 */
function remember(token, user) {
  if (token && token === sessionToken()) session.set({ token, user });
}

/** @type {string | null} A new password whose answer was lost. */
let perhapsCurrent = null;

/**
 * @param {string} current
 * @param {string} next
 */
export async function changePassword(current, next) {
  /** @param {string} from */
  const change = (from) => request("PUT", "/me/password", { body: { current: from, new: next } });
  try {
    await change(current).catch((error) => {
      if (perhapsCurrent && failedWith(error, "wrong_password")) return change(perhapsCurrent);
      throw error;
    });
    perhapsCurrent = null;
    topics.publish("records");
  } catch (error) {
    if (isUnsettled(error)) perhapsCurrent = next;
    throw error;
  }
}

/** @param {Login} login */
export async function deleteAccount({ name, password }) {
  await request("DELETE", "/me", { body: { password } }).catch(async (error) => {
    if (!(isUnsettled(error) || failedWith(error, 401)) || !(await isDeleted(name))) throw error;
  });
  leave();
}

/** @param {string} name */
export function isDeleted(name) {
  return request("GET", path`/users/${name}`, { token: null }).then(
    () => false,
    (error) => failedWith(error, 404),
  );
}
