/** @file Accounts, and what people do about each other. */

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { box, button, call, choose, dialog, eventually, fillLogin, heading } from "../site.js";
import { link, logIn, main, newTab, newUser, postWith, tab, visit, write } from "../site.js";

test("signing in explains a wrong password, can show it, and leaves the history alone", async (t) => {
  const user = await newUser("returning");
  const post = await write(user, "Come back here");
  const page = await visit(t, `/posts/${post.id}`);
  const entries = await page.evaluate(() => history.length);
  await button(page, "Upvote").click();
  await fillLogin(page, { ...user, password: "not the password" });
  await page.getByText("That name and password don't match.").waitFor();
  await button(page, "Show password").click();
  assert.equal(await box(page, "Password").getAttribute("type"), "text");

  await fillLogin(page, user);
  await box(page, "Your reply").waitFor();
  assert.equal(await page.evaluate(() => history.length), entries);
});

test("signing out ends the login on the server and in other tabs", async (t) => {
  const user = await newUser("leaving");
  const page = await visit(t, "/", { user });
  const other = await newTab(page, "/");
  await heading(other, "Home").waitFor();
  await button(page, "Sign out").click();
  await heading(other, "Front page").waitFor();
  await page.getByText("Signed out.").waitFor();
  await assert.rejects(call(user, "GET", "/me"), /401/);
});

test("someone found by search can be followed there, then muted, and unmuted in settings", async (t) => {
  const [user, other] = [await newUser("seeker"), await newUser("Sought")];
  const page = await visit(t, `/search?in=people&q=${other.name.slice(0, -1).toLowerCase()}`, {
    user,
  });
  await button(main(page), `Follow ${other.name}`).click();
  await button(main(page), `Following ${other.name}`).waitFor();
  await link(main(page), other.name).click();
  await link(page, "1 follower").waitFor();
  await choose(main(page), `Mute ${other.name}`);
  await page.getByText("Muted", { exact: true }).waitFor();

  await tab(page, "Settings").click();
  await link(page, "Muted and blocked").click();
  await button(page, "Unmute").click();
  await page.getByText(`Unmuted ${other.name}.`).waitFor();
  assert.deepEqual((await call(user, "GET", "/me/mutes")).items, []);
  await button(page, "Undo").click();
  await button(page, "Unmute").waitFor();
});

test("a reply to someone who blocked you is refused and kept", async (t) => {
  const [user, other] = [await newUser("unwanted"), await newUser("blocker")];
  const post = await write(other, "Not for everyone");
  const page = await visit(t, `/posts/${post.id}`, { user });
  await box(page, "Your reply").fill("Hello?");
  await call(other, "PUT", `/me/blocks/${user.name}`);
  await button(page, "Send reply").click();
  await page.getByText("one of you has blocked the other").waitFor();
  assert.equal(await box(page, "Your reply").inputValue(), "Hello?");
  await page.reload();
  await postWith(page, "This post is hidden from you.").waitFor();
});

test("settings end another login, export the data, and delete only with the password", async (t) => {
  const user = await newUser("careful");
  const other = await logIn(user);
  const page = await visit(t, "/settings/account", { user });
  await button(page, "End login").click();
  await button(dialog(page), "End login").click();
  await eventually(() => page.locator(".record").count(), 1);
  await assert.rejects(call(other, "GET", "/me"), /401/);

  const download = page.waitForEvent("download");
  await button(page, "Download my data").click();
  assert.equal((await readFile(await (await download).path(), "latin1")).slice(0, 2), "PK");

  await button(page, "Delete my account").click();
  await box(page, "Your password").fill("not the password");
  await button(page, "Delete for good").click();
  await page.getByText("That isn't your current password.").waitFor();
  await call(null, "GET", `/users/${user.name}`);
  await box(page, "Your password").fill(user.password);
  await button(page, "Delete for good").click();
  await page.getByText("Your account has been deleted.").waitFor();
  await assert.rejects(call(null, "GET", `/users/${user.name}`), /404/);
});
