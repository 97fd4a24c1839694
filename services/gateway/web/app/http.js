/** @file One request to the API: the token going out, and every failure as an `ApiError`. */

import { endSession, sessionToken } from "./session.js";

const TIMEOUT_MS = 30_000;

/**
 * @typedef {object} Options
 * @property {Record<string, string | null>} [query] Empty values are left out.
 * @property {object} [body]
 * @property {Record<string, string>} [headers]
 * @property {string | null} [token] The session's, unless given.
 */

/**
 * Resolves only to a successful answer.
 * @param {string} method
 * @param {string} path Below `/v1`.
 * @param {Options} [options]
 * @returns {Promise<Response>}
 */
export async function request(method, path, options = {}) {
  const { query = {}, body, token = sessionToken() } = options;
  const url = new URL(`/v1${path}`, location.origin);
  for (const [name, value] of Object.entries(query)) {
    if (value) url.searchParams.set(name, value);
  }
  const headers = new Headers(options.headers);
  if (token) headers.set("Authorization", `Bearer ${token}`);
  if (body) headers.set("Content-Type", "application/json");

  const response = await fetch(url, {
    method,
    headers,
    body: body ? JSON.stringify(body) : null,
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new ApiError(0, "Braid could not be reached. Check your connection and try again.");
  });
  if (response.ok) return response;

  // A late answer to an older login must not end the present one.
  if (response.status === 401 && token && token === sessionToken()) endSession("expired");
  throw new ApiError(response.status, await explain(response));
}

/** A failure whose message is fit to show. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 when no answer came.
   * @param {string} message
   */
  constructor(status, message) {
    super(message);
    this.status = status;
  }
}

/** @param {unknown} error */
export function isNotFound(error) {
  return error instanceof ApiError && error.status === 404;
}

/** @param {Response} response */
async function explain(response) {
  // A proxy in front of Braid may answer with something other than problem JSON.
  /** @type {{ detail?: string } | null} */
  const problem = await response.json().catch(() => null);
  const detail = problem?.detail || `The server answered with status ${response.status}.`;
  const sentence = detail.charAt(0).toUpperCase() + detail.slice(1).replace(/([^.?!])$/, "$1.");
  const wait = Number(response.headers.get("Retry-After"));
  return wait > 0 ? `${sentence} Wait ${wait} s before trying again.` : sentence;
}
