/** @file What the tests share: a browser that is kept to the site, and ways to find things in it. */

import assert from "node:assert/strict";
import { after } from "node:test";
import { setTimeout } from "node:timers/promises";
import { clientOf } from "./client.js";

export { unique } from "./client.js";

assert.ok(process.env.SITE, "Run these through scripts/checks/web.");
const site = JSON.parse(process.env.SITE);

export const { address, program } = site;
export const { call, admin, logIn, newUser, write, follow, postsOf } = clientOf(site);
const [name, password] = site.login?.split(" / ") ?? [];
export const demoLogin = { name, password };
export const DESKTOP = { width: 1280, height: 860 };
export const PHONE = { width: 360, height: 740 };

// Newer releases of Playwright send a command that Firefox 157 does not know.
const browser = await (site.browser === "firefox"
  ? (await import("playwright-for-firefox")).firefox.launch({
      channel: "moz-firefox",
      executablePath: process.env.BRAID_FIREFOX,
    })
  : (await import("playwright-core")).chromium.launch({
      executablePath: process.env.BRAID_CHROMIUM,
      args: ["--disable-gpu", "--disable-quic"],
    }));
after(() => browser.close());

/**
 * Opens the site in a browser profile of its own, signed in as `user` if one is given. The test
 * fails if a script throws, a native dialog opens, the security policy is tripped, or anything
 * but a picture is asked of another host.
 */
export async function visit(t, path, { user, origin = address, ...options } = {}) {
  const session = user && JSON.stringify({ token: user.token, user: user.profile });
  const localStorage = [{ name: "braid.session", value: session }];
  const context = await browser.newContext({
    viewport: DESKTOP,
    reducedMotion: "reduce",
    baseURL: origin,
    ...(user && { storageState: { cookies: [], origins: [{ origin, localStorage }] } }),
    ...options,
  });
  const faults = [];
  t.after(async () => {
    await context.close();
    assert.deepEqual(faults, []);
  });
  await context.route(
    (url) => url.origin !== origin,
    (route) => {
      if (route.request().resourceType() !== "image") faults.push(route.request().url());
      return route.abort();
    },
  );
  context.on("page", (page) => {
    page.on("pageerror", (error) => faults.push(error.stack));
    page.on("dialog", (dialog) => {
      faults.push(`A dialog opened: ${dialog.message()}`);
      return dialog.dismiss();
    });
    page.on("console", (message) => {
      if (/Content.Security.Policy/.test(message.text())) faults.push(message.text());
    });
  });
  return newTab({ context: () => context }, path);
}

export async function newTab(beside, path) {
  const page = await beside.context().newPage();
  await page.goto(path);
  return page;
}

export const button = (scope, name) => scope.getByRole("button", { name, exact: true });
export const link = (scope, name) => scope.getByRole("link", { name, exact: true });
export const box = (scope, name) => scope.getByLabel(name, { exact: true });
export const heading = (scope, name) => scope.getByRole("heading", { name, exact: true });
export const dialog = (page) => page.locator("dialog[open]");
export const main = (page) => page.locator("main");
export const tab = (page, name) => page.locator(".navigation a", { hasText: name });

/** The post whose own text holds this, not counting its showings as an ancestor. */
export const postWith = (page, text) =>
  page.locator("article:not(.context)", { has: page.locator(".body", { hasText: text }) });

export const texts = (scope) => scope.locator(".post .text").allTextContents();

export async function openPost(page, text) {
  await postWith(page, text).locator(".when").click();
  await page.locator(".subject", { hasText: text }).waitFor();
}

export async function choose(scope, item, page = scope.page()) {
  await button(scope, "More").click();
  await button(dialog(page), item).click();
}

export async function settled(page) {
  await page.locator("main h1").waitFor();
  await page.locator(".skeleton").first().waitFor({ state: "detached" });
}

export async function fillLogin(page, { name, password }) {
  await box(page, "Name").fill(name);
  await box(page, "Password").fill(password);
  await page.keyboard.press("Enter");
}

/** Waits until `read` gives `expected`, and otherwise fails with what it gave last. */
export async function eventually(read, expected) {
  for (let tries = 600; ; tries--) {
    try {
      return assert.deepEqual(await read(), expected);
    } catch (error) {
      if (tries === 0) throw error;
      await setTimeout(50);
    }
  }
}

/**
 * Lets the next such request reach the server, and then drops its answer. This wraps `fetch`,
 * because a request that Firefox's driver intercepts cannot be sent on with its body.
 */
export function loseAnswer(page, method, pattern) {
  const wrap = ([method, pattern]) => {
    const send = window.fetch;
    window.fetch = async (url, options) => {
      if (options.method !== method || !pattern.test(url.pathname)) return send(url, options);
      window.fetch = send;
      await send(url, options);
      throw new TypeError("Failed to fetch");
    };
  };
  return page.evaluate(wrap, [method, pattern]);
}

/** Answers a request the way Braid does when a database is out of reach. */
export const unavailable = (route) =>
  route.fulfill({
    status: 503,
    headers: { "Retry-After": "2" },
    json: { status: 503, code: "store_unavailable", detail: "the posts store cannot be reached" },
  });
