/** @file Reports, a moderator's acts and their undoing, and an admin's codes and keys. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { box, button, call, choose, dialog, eventually, heading, link, logIn } from "../site.js";
import { main, newUser, postWith, tab, texts, unique, visit, write } from "../site.js";

const moderator = await newUser("keeper", { role: "moderator" });
const boss = await newUser("boss", { role: "admin" });

test("a report reaches the desk with its evidence, and each act on it can be undone", async (t) => {
  const [spammer, witness] = [await newUser("spammer"), await newUser("witness")];
  const post = await write(spammer, "Buy my pills");
  await write(witness, "No thanks", { parent_id: post.id });
  const theirs = await visit(t, `/posts/${post.id}`, { user: witness });
  await choose(postWith(theirs, "Buy my pills"), "Report this post");
  await box(theirs, "What is wrong?").fill("It is spam");
  await button(theirs, "Send report").click();
  await theirs.getByText("The moderators have your report.").waitFor();
  await call(spammer, "PATCH", `/posts/${post.id}`, { content: "Nice weather" });

  const page = await visit(t, "/", { user: moderator });
  await tab(page, "Moderation").click();
  const report = page.locator(".case", { hasText: spammer.name });
  await report.filter({ hasText: /Buy my pills.*edited since.*It is spam/ }).waitFor();
  for (const verb of ["Remove post", "Suspend account"]) {
    await button(report, verb).click();
    await box(page, "Reason").fill("Spam");
    await button(dialog(page), verb).click();
  }
  await button(report, "Lift suspension").waitFor();
  await assert.rejects(logIn(spammer), /suspended/);
  await theirs.reload();
  await eventually(() => texts(theirs), ["A moderator removed this post.", "No thanks"]);

  await button(report, "Close report").click();
  await report.waitFor({ state: "detached" });
  await link(page, "Log").click();
  const entry = (words) =>
    page.locator(".record", { hasText: `${moderator.name} ${words} ${spammer.name}` });
  for (const [done, undone] of [
    ["suspended", "lifted the suspension of"],
    ["removed a post by", "restored a post by"],
    ["closed a report about", "reopened a report about"],
  ]) {
    await button(entry(done), "Undo").click();
    await entry(undone).waitFor();
    await button(entry(done), "Undo").waitFor({ state: "detached" });
  }
  await page.goBack();
  await button(report, "Remove post").waitFor();
  await logIn(spammer);
  assert.equal((await call(null, "GET", `/posts/${post.id}`)).content, "Nice weather");
});

test("a locked conversation offers no way to reply, until that is undone", async (t) => {
  const post = await write(await newUser("starter"), "Heated");
  await write(boss, "Indeed", { parent_id: post.id });
  const page = await visit(t, `/posts/${post.id}`, { user: moderator });
  await choose(postWith(page, "Heated"), "Lock replies");
  await button(dialog(page), "Lock replies").click();
  await page.getByText("A moderator has locked this conversation.").waitFor();
  assert.equal(await main(page).getByRole("button", { name: /reply/i }).count(), 0);
  await button(page, "Undo").click();
  await box(page, "Your reply").waitFor();
});

test("the staff's pages ask a visitor to sign in, and turn away those without the role", async (t) => {
  await heading(await visit(t, "/moderation"), "Sign in").waitFor();
  await heading(await visit(t, "/admin/keys", { user: moderator }), "For admins only").waitFor();
});

test("an admin makes a reset link that works, and a key that can be revoked", async (t) => {
  const user = await newUser("lockedout");
  const page = await visit(t, "/admin", { user: boss });
  await box(page, "Account's name").fill(user.name);
  await button(page, "Make a reset code").click();
  const theirs = await visit(t, await dialog(page).locator("textarea").inputValue());
  await box(theirs, "New password").fill("a fresh password");
  await button(theirs, "Set password").click();
  await heading(theirs, "Home").waitFor();

  await page.goto("/admin/keys");
  const name = unique("app");
  await box(page, "What it is for").fill(name);
  await button(page, "Make a key").click();
  const key = { token: await dialog(page).locator("textarea").inputValue() };
  await call(key, "POST", "/accounts", { name: unique("guest") });
  await page.keyboard.press("Escape");
  await button(page.locator(".record", { hasText: name }), "Revoke").click();
  await button(dialog(page), "Revoke").click();
  await page.locator(".record", { hasText: name }).waitFor({ state: "detached" });
  await assert.rejects(call(key, "GET", "/me"), /401/);
});
