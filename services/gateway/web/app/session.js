/** @file The login, which this browser's tabs share. */

import { Channel } from "../ui/cell.js";
import { saved } from "./saved.js";

/** @import { Cell } from "../ui/cell.js" */
/** @import { User } from "./types.js" */

/** @type {Cell<{ token: string, user: User } | null>} */
export const session = saved("session");

/** @type {Channel<string>} Carries the name of someone whose token the server no longer takes. */
export const expiries = new Channel();

export const sessionToken = () => session.value?.token ?? null;
