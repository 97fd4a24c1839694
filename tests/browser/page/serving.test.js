/** @file Addresses, link previews, and how the page and `/docs` are served. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { gzipSync } from "node:zlib";
import { address, call, choose, heading, link, newUser, postWith, visit, write } from "../site.js";

const user = await newUser("sharer");
const post = await write(user, 'A **bold** "claim" & <b>more</b>', { title: '"></title><i>Hi' });

test("a shared link has a title and a description for previews, as text", async (t) => {
  const page = await visit(t, "/trends", { javaScriptEnabled: false });
  async function preview(path) {
    const status = (await page.goto(path)).status();
    const tag = (name) => page.locator(`[property="og:${name}"]`).getAttribute("content");
    return [status, await page.title(), await tag("title"), await tag("description")];
  }
  const described = 'A bold "claim" & <b>more</b>';
  assert.deepEqual(await preview(`/posts/${post.id}`), [
    200,
    `${post.title} · Braid`,
    post.title,
    described,
  ]);

  await call(user, "PATCH", "/me", { bio: `Line\n${"é".repeat(300)}` });
  const bio = `Line ${"é".repeat(195)}…`;
  assert.deepEqual(await preview(`/users/${user.name}`), [
    200,
    `${user.name} · Braid`,
    user.name,
    bio,
  ]);
  assert.equal((await preview("/communities/caf%C3%A9"))[2], "café");

  const secret = await write(user, "Regretted");
  await write(user, "A reply", { parent_id: secret.id });
  await call(user, "DELETE", `/posts/${secret.id}`);
  const plain = ["Braid", "Braid", "Conversations, woven together."];
  assert.deepEqual(await preview(`/posts/${secret.id}`), [200, ...plain]);
  assert.deepEqual(await preview("/posts/b_none"), [404, ...plain]);
});

test("a copied link opens the post for a visitor, and so does an old one with a hash", async (t) => {
  const permissions = ["clipboard-read", "clipboard-write"];
  const page = await visit(t, `/#/p/${post.id}`, { permissions });
  await choose(postWith(page, "A bold"), "Copy link");
  await page.getByText("Link copied.").waitFor();
  assert.equal(
    await page.evaluate(() => navigator.clipboard.readText()),
    `${address}/posts/${post.id}`,
  );
  assert.equal(page.url(), `${address}/posts/${post.id}`);
});

test("an address that leads nowhere says so, and only programs get JSON", async (t) => {
  const page = await visit(t, "/trends");
  for (const path of ["/nowhere", "/users/no-such-person", "/posts/b_none", "/users/%E0%A4%A"]) {
    assert.equal((await page.goto(path)).status(), 404, path);
    await heading(page, "Nothing here").waitFor();
    assert.equal(await page.title(), "Not found · Braid");
  }
  assert.equal((await (await fetch(`${address}/nowhere`)).json()).code, "no_such_route");
  assert.match(await (await fetch(`${address}/communities`)).text(), /<title>Communities · Braid/);
});

test("the script is one small file, kept for good, under a policy that allows no other", async () => {
  const page = await fetch(address);
  const directives = page.headers.get("Content-Security-Policy").split(/;\s*/);
  for (const wanted of ["default-src 'none'", "script-src 'self'", "style-src 'self'"]) {
    assert.ok(directives.includes(wanted), wanted);
  }
  const script = await fetch(address + /src="(.*?)"/.exec(await page.text())[1]);
  assert.equal(script.headers.get("Content-Encoding"), "gzip");
  assert.match(script.headers.get("Cache-Control"), /immutable/);
  const text = await script.text();
  assert.doesNotMatch(text, /^import /m);
  assert.ok(gzipSync(text, { level: 1 }).length < 100_000);
  const other = await fetch(`${address}/assets/main.js?v=another`);
  assert.doesNotMatch(other.headers.get("Cache-Control"), /immutable/);
});

test("/docs opens on accounts, says how to get a token, and leads back", async (t) => {
  const page = await visit(t, "/docs");
  assert.match(await page.locator(".opblock-tag").first().textContent(), /^Accounts/);
  await page.locator(".info li", { hasText: "POST /v1/sessions" }).waitFor();
  await link(page, "Back to Braid").click();
  await heading(page, "Front page").waitFor();
});
