/** @file The reader's place in a long list, through all that could lose it. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { box, button, dialog, eventually, fillLogin, follow, heading, link } from "../site.js";
import {
  newUser,
  openPost,
  PHONE,
  postWith,
  tab,
  texts,
  unavailable,
  visit,
  write,
} from "../site.js";

const ana = await newUser("ana");
const notes = [];
for (let n = 130; n > 0; n--) notes.unshift(await write(ana, `Note ${n}.`));

/** Scrolls to the 101st note. The function that it gives waits for that note to be there again. */
async function readOn(page) {
  for (const n of [30, 60, 90, 120]) await postWith(page, `Note ${n}.`).scrollIntoViewIfNeeded();
  const note = postWith(page, "Note 101.");
  // Firefox's driver centres what it clicks.
  await note.locator(".when").evaluate((link) => link.scrollIntoView({ block: "center" }));
  const top = () => note.evaluate((post) => post.getBoundingClientRect().top);
  const place = await top();
  return () => eventually(async () => Math.trunc(Math.abs((await top()) - place) / 2), 0);
}

test("the place in a long list outlasts a sign-in, a reload, a failure and a double click", async (t) => {
  const page = await visit(t, `/users/${ana.name}`);
  const isAtPlace = await readOn(page);
  async function detour(steps) {
    await openPost(page, "Note 101.");
    await steps();
    await page.goBack();
    await heading(page, ana.name).waitFor();
    await isAtPlace();
  }
  await detour(async () => {
    await link(page, "Sign in to join in").click();
    await fillLogin(page, await newUser("late"));
    await box(page, "Your reply").waitFor();
  });
  await detour(() => page.reload());
  await detour(async () => {
    await page.route("**/thread?*", unavailable, { times: 1 });
    await page.reload();
    await button(page, "Try again").click();
    await box(page, "Your reply").waitFor();
  });

  const { x, y } = await postWith(page, "Note 101.").locator(".text").boundingBox();
  await page.mouse.dblclick(x + 300, y + 8);
  await heading(page, "Conversation").waitFor();
  await page.goBack();
  await heading(page, ana.name).waitFor();
  await isAtPlace();
  await page.reload();
  await isAtPlace();
  assert.deepEqual(
    (await texts(page)).slice(0, 101),
    notes.slice(0, 101).map((it) => it.content),
  );
});

test("on a phone, the place at home outlasts a follow, a new post and the tabs", async (t) => {
  const [user, other] = [await newUser("pocket"), await newUser("other")];
  await follow(user, ana);
  await write(other, "A newer post", { parent_id: notes[100].id });
  const page = await visit(t, "/", { user, viewport: PHONE });
  const isAtPlace = await readOn(page);

  await openPost(page, "Note 101.");
  await link(page, other.name).click();
  await button(page, `Follow ${other.name}`).click();
  await button(page, `Following ${other.name}`).waitFor();
  await page.evaluate(() => history.go(-2));
  await heading(page, "Home").waitFor();
  await postWith(page, "A newer post").waitFor({ state: "attached" });
  await isAtPlace();

  await button(page, "New post").click();
  await box(dialog(page), "Your post").fill("From the middle");
  await button(dialog(page), "Post").click();
  await postWith(page, "From the middle").waitFor({ state: "attached" });
  await isAtPlace();

  await tab(page, "Notifications").click();
  await heading(page, "Notifications").waitFor();
  await tab(page, "Home").click();
  await heading(page, "Home").waitFor();
  await isAtPlace();
});
