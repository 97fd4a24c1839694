/** @file The keyboard, the theme, and a phone's bars. */

import assert from "node:assert/strict";
import { test } from "node:test";
import {
  box,
  button,
  call,
  eventually,
  follow,
  heading,
  link,
  logIn,
  newUser,
  PHONE,
} from "../site.js";
import { postWith, settled, visit, write } from "../site.js";

const [author, typist] = [await newUser("author"), await newUser("typist")];
await follow(typist, author);
const posts = [];
for (let n = 25; n > 0; n--) posts.unshift(await write(author, `Post ${n}.`));

const focusedText = (page) => page.locator(":focus .body").textContent();

test("a post can be picked, upvoted, answered and opened by keyboard alone", async (t) => {
  const page = await visit(t, "/", { user: typist });
  await postWith(page, "Post 2.").waitFor();
  await settled(page);
  for (const key of ["Tab", "Enter", "j", "j"]) await page.keyboard.press(key);
  assert.match(await focusedText(page), /Post 2\./);
  await page.keyboard.type("ur");
  await page.keyboard.type("just typing: j, k, n?");
  await page.keyboard.press("Control+Enter");
  await link(page, "1 reply").waitFor();
  // The count can change before the box closes and gives the focus back.
  await page.locator("[data-item]:focus", { hasText: "Post 2." }).waitFor();
  await page.keyboard.press("Enter");
  await page.locator(".subject", { hasText: "Post 2." }).waitFor();
  await postWith(page, "just typing: j, k, n?").waitFor();
  await eventually(async () => (await call(typist, "GET", `/posts/${posts[1].id}`)).my_vote, 1);
  await page.keyboard.type("gs");
  await heading(page, "Settings").waitFor();
});

test("Escape leaves the composer with its text, and j goes on from what is in view", async (t) => {
  const user = await newUser("reader");
  await follow(user, author);
  const page = await visit(t, "/", { user: await logIn(user) });
  await postWith(page, "Post 25.").waitFor();
  await box(page, "Your post").fill("Half a thought");
  for (const key of ["Escape", "j"]) await page.keyboard.press(key);
  assert.equal(await focusedText(page), "Post 1.");
  assert.equal(await box(page, "Your post").inputValue(), "Half a thought");

  await postWith(page, "Post 15.").evaluate((post) => post.scrollIntoView());
  await page.keyboard.press("j");
  assert.equal(await focusedText(page), "Post 15.");
});

test("Tab reaches the side column before the list", async (t) => {
  const page = await visit(t, "/");
  await settled(page);
  const isIn = (part) =>
    page.evaluate((part) => Boolean(document.activeElement.closest(part)), part);
  do await page.keyboard.press("Tab");
  while (await isIn(".masthead"));
  assert.equal(await isIn("aside"), true);
});

test("the g prefix expires", async (t) => {
  const page = await visit(t, "/trends");
  await page.clock.install();
  await settled(page);
  await page.keyboard.press("g");
  await page.clock.fastForward(5000);
  await page.keyboard.press("c");
  assert.equal(await page.evaluate(() => location.pathname), "/trends");
});

test("shortcuts can be turned off, and on again in a narrow window", async (t) => {
  const page = await visit(t, "/trends", { viewport: PHONE });
  await settled(page);
  async function turn(on) {
    await button(page, "More options").click();
    await button(page, "Keyboard shortcuts").click();
    await box(page, "Use single-key shortcuts").setChecked(on);
    await page.keyboard.press("Escape");
    await page.locator("dialog").waitFor({ state: "detached" });
    await page.keyboard.press("/");
    return page.evaluate(() => location.pathname);
  }
  assert.equal(await turn(false), "/trends");
  assert.equal(await turn(true), "/search");
});

test("on a phone, Send stays above the bottom bar however long the reply", async (t) => {
  const page = await visit(t, "/", { user: typist, viewport: PHONE });
  const reply = button(postWith(page, "Post 6."), "Reply");
  await reply.evaluate((it) => it.scrollIntoView({ block: "end" }));
  await reply.click();
  await page.keyboard.type("line\n".repeat(9));
  const send = await button(page, "Send reply").boundingBox();
  assert.ok(send.y + send.height <= (await page.locator(".navigation").boundingBox()).y);
});

test("the theme follows the device until one is chosen, and the choice lasts", async (t) => {
  const page = await visit(t, "/", { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(
      () => getComputedStyle(document.documentElement).backgroundColor.match(/\d+/)[0] < 128,
    );
  assert.equal(await isDark(), true);
  await button(page, "More options").click();
  await button(page, "Switch between light and dark").click();
  await page.reload();
  assert.equal(await isDark(), false);
});
