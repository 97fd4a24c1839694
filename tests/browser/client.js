/** @file Makes and reads the tests' data through the API. */

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { randomBytes } from "node:crypto";
import { promisify } from "node:util";

export const unique = (stem) => `${stem}_${randomBytes(4).toString("hex")}`;

export function clientOf({ program, address, env }) {
  async function call(user, method, path, body) {
    const headers = user ? { Authorization: `Bearer ${user.token}` } : {};
    const answer = await fetch(`${address}/v1${path}`, {
      method,
      headers,
      body: JSON.stringify(body),
    });
    const text = await answer.text();
    assert.ok(answer.ok, `${method} ${path} gave ${answer.status}: ${text}`);
    return text && JSON.parse(text);
  }

  async function admin(...words) {
    const options = { env: { ...process.env, ...env } };
    return (await promisify(execFile)(program, ["admin", ...words], options)).stdout.trim();
  }

  async function logIn({ name, password }) {
    const { token } = await call(null, "POST", "/sessions", { name, password });
    return { name, password, token, profile: await call({ token }, "GET", "/me") };
  }

  async function newUser(stem, { role, invite } = {}) {
    const login = { name: unique(stem), password: unique("password") };
    await call(null, "POST", "/accounts", { ...login, invite });
    if (role) await admin("grant", login.name, role);
    return logIn(login);
  }

  return {
    call,
    admin,
    logIn,
    newUser,
    write: (user, content, rest) => call(user, "POST", "/posts", { content, ...rest }),
    follow: (user, other) => call(user, "PUT", `/me/following/${other.name}`),
    postsOf: async (user) => (await call(null, "GET", `/users/${user.name}/posts`)).items,
  };
}
