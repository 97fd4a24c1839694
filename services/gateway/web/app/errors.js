/** @file Failures of the API, in words for the people who use the page. */

/** @type {Record<string, string>} By the problem's `code`. */
const SENTENCES = {
  unreachable: "Braid could not be reached. Check your connection and try again.",
  wrong_login: "That name and password don't match.",
  wrong_password: "That isn't your current password.",
  signed_out: "Your login has ended. Sign in again to carry on.",
  name_taken: "That name is taken, or looks too much like one that is.",
  sign_up_closed: "This site isn't taking new members.",
  bad_code: "That code is wrong, used or out of date. Ask an admin for a new one.",
  blocked: "You can't do that, because one of you has blocked the other.",
  locked: "A moderator has locked this conversation, so it takes no more replies.",
  removed: "A moderator has removed this post, so it can't be changed.",
  forbidden: "You aren't allowed to do that.",
  not_author: "Only its author can change a post.",
  no_such_post: "That post is no longer there.",
  no_such_user: "Nobody has that name.",
  precondition_failed: "This was changed elsewhere just now. Try again.",
  body_too_large: "That is too long to send.",
  url_too_long: "That is too long to look for.",
  replica_not_ready: "Braid is still starting. Try again in a moment.",
  streams_off: "This site has trends and flags turned off.",
};

/** These problems' own details name the rule that was broken, or the date. */
const SELF_EXPLAINING = ["invalid", "conflict", "suspended"];

/** @type {[RegExp, string][]} The API's names for fields, and the page's. */
const FIELD_NAMES = [
  [/^content\b/, "a post"],
  [/^url\b/, "a link"],
  [/^avatar_url\b/, "a picture's address"],
  [/\bdisplay_name\b/, "display name"],
];

/** A failure whose message is fit to show. */
export class ApiError extends Error {
  /**
   * @param {number} status 0 when no answer came.
   * @param {{ code?: string, detail?: string }} problem
   * @param {number} [wait] Seconds until another try is worth making.
   */
  constructor(status, { code = "", detail = "" }, wait = 0) {
    super(explain(status, code, detail, wait));
    this.status = status;
    this.code = code;
  }
}

/**
 * @param {unknown} error
 * @param {...(string | number)} kinds Codes or statuses.
 */
export function failedWith(error, ...kinds) {
  return error instanceof ApiError && (kinds.includes(error.code) || kinds.includes(error.status));
}

/**
 * Whether a write that failed so may have happened all the same.
 * @param {unknown} error
 */
export function isUnsettled(error) {
  return error instanceof ApiError && (error.status === 0 || error.status >= 500);
}

/**
 * @param {number} status
 * @param {string} code
 * @param {string} detail
 * @param {number} wait
 */
function explain(status, code, detail, wait) {
  if (status === 429) {
    const time = wait > 90 ? `${Math.ceil(wait / 60)} minutes` : `${Math.max(wait, 2)} seconds`;
    return `That was too many in a short time. Try again in ${time}.`;
  }
  if (SELF_EXPLAINING.includes(code)) {
    const text = FIELD_NAMES.reduce((text, [theirs, ours]) => text.replace(theirs, ours), detail);
    return `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
  }
  if (status === 404) return SENTENCES[code] ?? "That is no longer there.";
  return SENTENCES[code] ?? "Braid is having trouble just now. Try again in a moment.";
}
