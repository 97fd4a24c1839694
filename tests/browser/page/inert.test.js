/** @file What users write stays text. `visit` also fails a test if a script or the policy fires. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { box, button, call, eventually, follow, newUser, postWith, texts } from "../site.js";
import { visit, write } from "../site.js";

const MARKUP = `<img src=x onerror="alert(1)"><script>alert(2)</script><b class="planted">b</b>`;
const PLANTED = "body script, .planted, [onerror], img[src=x]";
const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>';

test("markup in a post, its title, its ancestor and its edit box stays text", async (t) => {
  const [author, reader] = [await newUser("author"), await newUser("reader")];
  await follow(reader, author);
  const parent = await write(reader, `</textarea>${MARKUP}`, { title: MARKUP });
  await write(author, MARKUP, { parent_id: parent.id });

  const page = await visit(t, "/", { user: reader });
  await eventually(() => texts(page), [parent.content, MARKUP, parent.content]);
  assert.equal(await page.locator(PLANTED).count(), 0);
  await page.goto(`/posts/${parent.id}`);
  await button(page, "Edit").click();
  assert.equal(await box(page, "Edit your post").inputValue(), parent.content);
  assert.equal(await page.locator(".title").textContent(), MARKUP);
  assert.equal(await page.locator(PLANTED).count(), 0);
});

test("markup would stay out even if the server's HTML had it", async (t) => {
  const post = await write(await newUser("author"), "Harmless");
  const page = await visit(t, "/trends");
  const content_html = `<p class="planted">Shown</p><img src=x><script>alert(2)</script><a href="javascript:alert(3)">link</a>`;
  await page.route("**/thread?*", (route) =>
    route.fulfill({
      json: { ancestors: [], post: { ...post, content_html }, items: [], next_cursor: null },
    }),
  );
  await page.goto(`/posts/${post.id}`);
  await postWith(page, "Shown").waitFor();
  assert.equal(await page.locator(`${PLANTED}, .text a`).count(), 0);
});

test("markup in a bio, a search or an address stays text", async (t) => {
  const user = await newUser("bio");
  await call(user, "PATCH", "/me", { bio: MARKUP });
  const escaped = encodeURIComponent(MARKUP);
  const page = await visit(t, "/trends");
  for (const path of [
    `/users/${user.name}`,
    `/search?in=people&q=${user.name}`,
    `/search?in=people&q=${escaped}`,
    `/communities/${escaped}`,
  ]) {
    await page.goto(path);
    await page.getByText(MARKUP).waitFor();
    assert.equal(await page.locator(PLANTED).count(), 0);
  }
});

test("only an https avatar is loaded, whatever was imported, and initials stand in", async (t) => {
  const user = await newUser("mara");
  const page = await visit(t, "/trends");
  await page.route("https://pictures.example/a.svg", (route) =>
    route.fulfill({ contentType: "image/svg+xml", body: PICTURE }),
  );
  for (const [avatar_url, pictures] of [
    ["javascript:alert(1)", 0],
    ["/v1/me", 0],
    [`https://pictures.example/b"onerror="alert(1)"><script>alert(2)</script>`, 0],
    ["https://pictures.example/a.svg", 1],
  ]) {
    await page.route(`**/v1/users/${user.name}`, (route) =>
      route.fulfill({ json: { ...user.profile, avatar_url } }),
    );
    await page.goto(`/users/${user.name}`);
    await page.locator(pictures ? ".profile img.loaded" : ".profile").waitFor();
    await eventually(() => page.locator(".profile img").count(), pictures);
    assert.match(await page.locator(".profile .avatar").textContent(), /^M[A-F]?$/);
  }
});

test("web addresses, @names and #tags become links, except in code", async (t) => {
  const content =
    "See (https://a.example/x), https://a.example/B_(c). javascript:f() @ben a@b.c #hut #1 `@no` [x](/trends)";
  const page = await visit(t, `/posts/${(await write(await newUser("linker"), content)).id}`);
  const links = postWith(page, "See").locator(".text a");
  await eventually(
    () => links.evaluateAll((all) => all.map((a) => a.getAttribute("href"))),
    ["https://a.example/x", "https://a.example/B_(c)", "/users/ben", "/search?q=hut", "/trends"],
  );
});
