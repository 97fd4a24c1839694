/** @file What users write stays text. `visit` also fails a test if a script or the policy fires. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { address, button, call, follow, link, newUser, postWith, visit, write } from "./site.js";

const MARKUP = `<img src=x onerror="alert(1)"><script>alert(2)</script><b class="planted">&amp;</b>`;
const PLANTED = "body script, .planted, [onerror], img[src=x]";
const PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="8" height="8"/>';

test("the page comes with a policy that allows only its own scripts and styles", async () => {
  const policy = (await fetch(address)).headers.get("Content-Security-Policy");
  const directives = policy.split(/;\s*/);
  for (const wanted of ["default-src 'none'", "script-src 'self'", "style-src 'self'"]) {
    assert.ok(directives.includes(wanted), policy);
  }
});

test("markup in a comment, its ancestor and its edit box stays text", async (t) => {
  const [author, reader] = [await newUser("author"), await newUser("reader")];
  await follow(reader, author);
  const parent = await write(reader, `</textarea>${MARKUP}`);
  await write(author, MARKUP, { parent_id: parent.id });

  const page = await visit(t, "", { user: reader });
  await page.locator(".entry").waitFor();
  assert.deepEqual(await page.locator(".text").allTextContents(), [parent.content, MARKUP]);
  assert.equal(await page.locator(PLANTED).count(), 0);

  await link(page, "Profile").click();
  await button(page, "Edit").click();
  assert.equal(await page.getByLabel("Edit your post").inputValue(), parent.content);
  assert.equal(await page.locator(PLANTED).count(), 0);
});

test("markup in a bio, a search or an address stays text", async (t) => {
  const user = await newUser("bio");
  const page = await visit(t, "#/settings", { user });
  await page.getByLabel("Bio", { exact: true }).fill(MARKUP);
  await button(page, "Save profile").click();
  await page.getByText("Profile saved.").waitFor();

  const escaped = encodeURIComponent(MARKUP);
  const hashes = [`u/${user.name}`, `people?q=${user.name}`, `people?q=${escaped}`, `c/${escaped}`];
  for (const hash of hashes) {
    const visitor = await visit(t, `#/${hash}`);
    await visitor.getByText(MARKUP).waitFor();
    assert.equal(await visitor.locator(PLANTED).count(), 0);
  }
});

test("markup in an avatar's address stays in its attribute, and initials show", async (t) => {
  const user = await newUser("mara");
  const avatar_url = `https://pictures.example/a"onerror="alert(1)"><script>alert(2)</script>`;
  await call(user, "PATCH", "/me", { avatar_url });

  const page = await visit(t, "#/communities");
  const refused = page.waitForEvent("requestfailed", (request) => request.url().includes("alert"));
  await page.goto(`${address}/#/u/${user.name}`);
  await refused;
  await page.locator(".profile img").waitFor({ state: "detached" });
  assert.match(await page.locator(".profile .avatar").textContent(), /^M[A-F]?$/);
  assert.equal(await page.locator(PLANTED).count(), 0);
});

test("only an https avatar is loaded, whatever was imported", async (t) => {
  const user = await newUser("pictured");
  const cases = { "javascript:alert(1)": 0, "/v1/me": 0, "https://pictures.example/a.svg": 1 };
  for (const [avatar_url, pictures] of Object.entries(cases)) {
    const page = await visit(t, "#/communities");
    await page.route("https://pictures.example/*", (route) =>
      route.fulfill({ contentType: "image/svg+xml", body: PICTURE }),
    );
    await page.route(`**/v1/users/${user.name}`, (route) =>
      route.fulfill({ json: { ...user.profile, avatar_url } }),
    );
    await page.goto(`${address}/#/u/${user.name}`);
    await page.locator(pictures ? ".profile img.loaded" : ".profile").waitFor();
    assert.equal(await page.locator(".profile img").count(), pictures, avatar_url);
  }
});

test("only web addresses and @names become links", async (t) => {
  const user = await newUser("linker");
  const content = "See (https://a.example/x), https://a.example/B_(c). javascript:f() @ben a@b.c";
  const page = await visit(t, `#/p/${(await write(user, content)).id}`);
  const text = postWith(page, "See").locator(".text");
  assert.equal(await text.textContent(), content);
  assert.deepEqual(
    await text.locator("a").evaluateAll((links) => links.map((a) => a.getAttribute("href"))),
    ["https://a.example/x", "https://a.example/B_(c)", "#/u/ben"],
  );
});
