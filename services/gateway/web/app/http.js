/** @file Requests to the API: the token going out, and every failure as an `ApiError`. */

import { ApiError, failedWith, isUnsettled } from "./errors.js";
import { expiries, session, sessionToken } from "./session.js";

const TIMEOUT_MS = 20_000;
const RETRY_PAUSES_MS = [300, 1000];

/**
 * @typedef {object} Options
 * @property {Record<string, string | number | boolean | null | undefined>} [query] Empty values are left out.
 * @property {object} [body]
 * @property {Record<string, string>} [headers]
 * @property {string | null} [token] The session's, unless given.
 * @property {AbortSignal} [signal] In place of the timeout.
 */

/**
 * Resolves only to a successful answer, whose body is still to be read.
 * @param {string} method
 * @param {string} path Below `/v1`.
 * @param {Options} [options]
 */
export async function open(method, path, options = {}) {
  const { query = {}, body, token = sessionToken() } = options;
  const url = new URL(`/v1${path}`, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, String(value));
  }
  const headers = new Headers(options.headers);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", "application/json");

  const response = await fetch(url, {
    method,
    headers,
    body: body ? JSON.stringify(body) : null,
    signal: options.signal ?? AbortSignal.timeout(TIMEOUT_MS),
  }).catch(unreachable);
  if (response.ok) return response;

  // A late answer to an older login must not end the present one.
  if (response.status === 401 && session.value?.token === token) {
    const { name } = session.value.user;
    session.set(null);
    expiries.publish(name);
  }
  // A proxy in front of Braid may answer with something other than problem JSON.
  const problem = await response.json().catch(() => null);
  throw new ApiError(response.status, problem ?? {}, Number(response.headers.get("Retry-After")));
}

/**
 * @param {string} method
 * @param {string} path
 * @param {Options} [options]
 * @returns {Promise<{ body: any, headers: Headers }>}
 */
export async function request(method, path, options) {
  const response = await open(method, path, options);
  const body = response.status === 204 ? null : await response.json().catch(unreachable);
  return { body, headers: response.headers };
}

/**
 * Makes a write that is harmless to repeat, again if need be, until it is known to have happened.
 * @param {"PUT" | "DELETE"} method
 * @param {string} path
 * @param {object} [body]
 */
export async function settle(method, path, body) {
  const token = sessionToken();
  for (let tries = 0; ; tries++) {
    try {
      await request(method, path, { body, token });
      return;
    } catch (error) {
      if (method === "DELETE" && failedWith(error, 404)) return;
      const wait = RETRY_PAUSES_MS[tries];
      if (!isUnsettled(error) || !wait) throw error;
      await pause(wait);
    }
  }
}

/** @returns {never} */
export function unreachable() {
  throw new ApiError(0, { code: "unreachable" });
}

/** @param {number} ms */
export const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
