/** @file The shapes that the `/v1` API sends, and the rows that the store makes of them. */

/** @import { Row } from "./table.js" */

/**
 * @typedef {object} User The optional fields come only with some answers.
 * @property {string} name
 * @property {string} display_name Empty when there is none, like the next two.
 * @property {string} avatar_url
 * @property {string} [bio]
 * @property {number} [follower_count]
 * @property {number} [following_count]
 * @property {number} [shared]
 * @property {boolean} [followed_by_me]
 * @property {boolean} [follows_me]
 * @property {boolean} [blocked_by_me]
 * @property {boolean} [muted_by_me]
 * @property {boolean} [suspended]
 * @property {"moderator" | "admin" | null} [role]
 */

/**
 * @typedef {object} PostFields
 * @property {string} id
 * @property {string} content
 * @property {string} content_html
 * @property {string | null} title
 * @property {string | null} url
 * @property {string | null} community
 * @property {string} created_at
 * @property {string | null} edited_at
 * @property {number} ups
 * @property {number} downs
 * @property {string | null} parent_id May name a post that does not exist.
 * @property {number} reply_count
 * @property {boolean} deleted
 * @property {boolean} hidden
 * @property {boolean} removed
 * @property {boolean} [locked]
 * @property {number} [my_vote]
 */

/** @typedef {{ author: User | null, parent?: SentPost, grand_parent?: SentPost }} SentLinks */
/** @typedef {PostFields & SentLinks} SentPost */
/** @typedef {PostFields & { author: UserRow | null, parent?: PostRow }} Post */
/** @typedef {{ name: string, post_count: number, subscribed: boolean }} Community */

/** @typedef {Row<User>} UserRow */
/** @typedef {Row<Post>} PostRow */
/** @typedef {Row<Community>} CommunityRow */

/**
 * @typedef {object} NewPost
 * @property {string} content
 * @property {string} [title]
 * @property {string} [url]
 * @property {string} [community]
 * @property {string} [parent_id]
 */

/** @typedef {{ cursor?: string | null, limit?: number }} Paging */

/**
 * @template T
 * @typedef {{ items: T[], next_cursor: string | null }} Page
 */

/**
 * @template T
 * @typedef {(paging: Paging) => Promise<Page<T>>} Load
 */

export {};
