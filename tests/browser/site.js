/** @file What the tests share: a browser kept to the demo's address, and data made through the API. */

import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { after } from "node:test";
import { chromium } from "playwright-core";

const { BRAID_CHROMIUM, DEMO_ADDRESS, DEMO_LOGIN } = process.env;
assert.ok(BRAID_CHROMIUM && DEMO_ADDRESS && DEMO_LOGIN, "Run these through scripts/checks/web.");

export const address = DEMO_ADDRESS;
const [demoName, demoPassword] = DEMO_LOGIN.split(" / ");
export const demoLogin = { name: demoName, password: demoPassword };
export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 360, height: 740 };

const browser = await chromium.launch({
  executablePath: BRAID_CHROMIUM,
  args: ["--disable-gpu", "--disable-quic"],
});
after(() => browser.close());

/**
 * Opens the site in a browser profile of its own, signed in as `user` if one is given. The test
 * fails if a script throws, a native dialog opens, the security policy is tripped, or anything
 * but a picture is asked of another host.
 */
export async function visit(t, hash, { user, ...options } = {}) {
  const session = user && JSON.stringify({ token: user.token, user: user.profile });
  const localStorage = session ? [{ name: "braid.session", value: session }] : [];
  const context = await browser.newContext({
    viewport: DESKTOP,
    reducedMotion: "reduce",
    storageState: { cookies: [], origins: [{ origin: address, localStorage }] },
    ...options,
  });
  const faults = [];
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await context.route(
    (url) => url.origin !== address,
    (route) => {
      if (route.request().resourceType() !== "image") faults.push(route.request().url());
      return route.abort();
    },
  );

  const page = await context.newPage();
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("dialog", (dialog) => {
    faults.push(`A dialog opened: ${dialog.message()}`);
    return dialog.dismiss();
  });
  page.on("console", (message) => {
    if (message.text().includes("Content Security Policy")) faults.push(message.text());
  });
  await page.goto(`${address}/${hash}`);
  return page;
}

export async function call(user, method, path, body) {
  const headers = {
    ...(user && { Authorization: `Bearer ${user.token}` }),
    ...(body && { "Content-Type": "application/json" }),
  };
  const response = await fetch(`${address}/v1${path}`, {
    method,
    headers,
    body: JSON.stringify(body),
  });
  const text = await response.text();
  assert.ok(response.ok, `${method} ${path} gave ${response.status}: ${text}`);
  return text && JSON.parse(text);
}

export const unique = (stem) => `${stem}_${randomBytes(4).toString("hex")}`;

export async function logIn({ name, password }) {
  const { token } = await call(null, "POST", "/sessions", { name, password });
  return { name, password, token, profile: await call({ token }, "GET", "/me") };
}

export async function newUser(stem) {
  const login = { name: unique(stem), password: unique("password") };
  await call(null, "POST", "/accounts", login);
  return logIn(login);
}

export const write = (user, content, rest) => call(user, "POST", "/posts", { content, ...rest });

export const follow = (user, other) => call(user, "PUT", `/me/following/${other.name}`);

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });

export const link = (scope, name) => scope.getByRole("link", { name, exact: true });

/** The innermost post that holds the text. */
export const postWith = (page, text) => page.getByRole("article").filter({ hasText: text }).last();

export const settled = async (page) => {
  await page.locator("main h1").waitFor();
  await page.locator(".skeleton").first().waitFor({ state: "detached" });
};

export async function fillLogin(page, { name, password }) {
  await page.getByLabel("Name", { exact: true }).fill(name);
  await page.getByLabel("Password", { exact: true }).fill(password);
  await page.keyboard.press("Enter");
}

/** Answers a request the way Braid does when a database is out of reach. */
export const unavailable = (route) =>
  route.fulfill({
    status: 503,
    headers: { "Retry-After": "2" },
    json: { status: 503, code: "unavailable", detail: "the posts store cannot be reached" },
  });
