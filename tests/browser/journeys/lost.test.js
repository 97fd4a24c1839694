/** @file Writes that reach the server, and whose answers do not come back. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { admin, box, button, call, dialog, eventually, fillLogin, heading } from "../site.js";
import { logIn, loseAnswer, main, newUser, postsOf, postWith, texts, unique } from "../site.js";
import { visit, write } from "../site.js";

const unreachable = (page) => page.getByText("Braid could not be reached.").waitFor();
const contentsOf = async (user) => (await postsOf(user)).map((post) => post.content);

async function sendAndLose(t, text) {
  const user = await newUser("sender");
  const page = await visit(t, "/", { user });
  await loseAnswer(page, "POST", /posts$/);
  await box(page, "Your post").fill(text);
  await button(page, "Post").click();
  await unreachable(page);
  assert.deepEqual(await contentsOf(user), [text]);
  return { user, page };
}

async function sendAgain(page) {
  await button(page, "Post").click();
  await eventually(() => box(page, "Your post").inputValue(), "");
}

test("a post that is typed on and sent again is one post, with the last text", async (t) => {
  const { user, page } = await sendAndLose(t, "Only once");
  await box(page, "Your post").press("End");
  await box(page, "Your post").pressSequentially("!");
  await loseAnswer(page, "PATCH", /posts/);
  await button(page, "Post").click();
  await eventually(() => contentsOf(user), ["Only once!"]);
  await unreachable(page);

  await page.reload();
  await page.getByText("This may have been posted already.").waitFor();
  await box(page, "Your post").fill("Only once!!");
  await sendAgain(page);
  assert.deepEqual(await contentsOf(user), ["Only once!!"]);
  await eventually(() => texts(page), ["Only once!!"]);
});

test("what is typed elsewhere while a post is on its way is kept, and goes into that post", async (t) => {
  const user = await newUser("hasty");
  const page = await visit(t, "/", { user });
  await page.evaluate(() => {
    const send = window.fetch;
    const held = new Promise((resolve) => (window.release = resolve));
    window.fetch = (url, options) =>
      send(url, options).finally(() => options.method === "POST" && held);
  });
  await box(page, "Your post").fill("Slow");
  await button(page, "Post").click();
  await button(page, "New post").click();
  await box(dialog(page), "Your post").fill("Slow and steady");
  await page.evaluate(() => window.release());
  await postWith(page, "Slow").waitFor();
  await button(dialog(page), "Post").click();
  await eventually(() => contentsOf(user), ["Slow and steady"]);
});

test("a title that is added before sending again still makes one post", async (t) => {
  const { user, page } = await sendAndLose(t, "Untitled at first");
  await button(page, "Title or link").click();
  await box(page, "Title").fill("A title");
  await sendAgain(page);
  const posts = (await postsOf(user)).map(({ title, content }) => [title, content]);
  assert.deepEqual(posts, [["A title", "Untitled at first"]]);
});

test("the writer can say that the next one is a different post", async (t) => {
  const { user, page } = await sendAndLose(t, "The first");
  await box(page, "Your post").fill("The second");
  await button(page, "It's a different post").click();
  await sendAgain(page);
  assert.deepEqual(await contentsOf(user), ["The second", "The first"]);
});

test("a vote, an edit and a deletion each end as the server has them", async (t) => {
  const user = await newUser("shaky");
  const post = await write(user, "One");
  const page = await visit(t, `/posts/${post.id}`, { user });
  await loseAnswer(page, "PUT", /vote$/);
  let answers = 0;
  page.on("response", (answer) => answer.url().endsWith("/vote") && answers++);
  await button(page, "Upvote").click();
  await eventually(() => answers, 2);
  assert.equal(await page.locator(".score").textContent(), "1");
  assert.equal((await call(null, "GET", `/posts/${post.id}`)).ups, 1);

  await loseAnswer(page, "PATCH", /posts/);
  await button(page, "Edit").click();
  await box(page, "Edit your post").fill("Two");
  await button(page, "Save").click();
  await unreachable(page);
  await box(page, "Edit your post").fill("Three");
  await button(page, "Save").click();
  await postWith(page, "Three").waitFor();
  assert.deepEqual(await contentsOf(user), ["Three"]);

  await loseAnswer(page, "DELETE", /posts/);
  await button(page, "Delete").click();
  await button(dialog(page), "Delete").click();
  await page.getByText("Post deleted.").waitFor();
  assert.deepEqual(await contentsOf(user), []);
});

test("a follow outlasts a lost answer, and a double click does not undo it or an unblock", async (t) => {
  const [user, other] = [await newUser("clicker"), await newUser("clicked")];
  await call(user, "PUT", `/me/blocks/${other.name}`);
  const page = await visit(t, `/users/${other.name}`, { user });
  const writes = [];
  page.on("request", (it) => it.method() !== "GET" && writes.push(it.method()));
  /** The second click comes only once the first has been answered and the button has changed. */
  async function slowDoubleClick(before, after) {
    await button(main(page), before).click();
    await button(main(page), after).dispatchEvent("click", { detail: 2 });
  }
  await slowDoubleClick("Unblock", `Follow ${other.name}`);
  await loseAnswer(page, "PUT", /following/);
  await slowDoubleClick(`Follow ${other.name}`, `Following ${other.name}`);
  await page.getByText("1 follower").waitFor();
  assert.deepEqual(writes, ["DELETE", "PUT", "PUT"]);
  assert.equal((await call(user, "GET", `/users/${other.name}`)).followed_by_me, true);
});

test("signing up again goes on into the account, but not into someone else's", async (t) => {
  const page = await visit(t, "/sign-up");
  await fillLogin(page, { name: (await newUser("taken")).name, password: "a long password" });
  await page.getByText("That name is taken").waitFor();

  await loseAnswer(page, "POST", /accounts$/);
  await fillLogin(page, { name: unique("newcomer"), password: "a long password" });
  await unreachable(page);
  await button(page, "Create account").click();
  await heading(page, "Home").waitFor();
});

test("a reset code that was used up by the lost try still leads in", async (t) => {
  const { name } = await newUser("forgetful");
  const page = await visit(
    t,
    `/reset?${new URLSearchParams({ name, code: await admin("reset", name) })}`,
  );
  await loseAnswer(page, "POST", /password-resets$/);
  await box(page, "New password").fill("a fresh password");
  await button(page, "Set password").click();
  await unreachable(page);
  await button(page, "Set password").click();
  await heading(page, "Home").waitFor();
});

test("a password change and an account's deletion are confirmed, not refused", async (t) => {
  const user = await newUser("leaver");
  const page = await visit(t, "/settings/account", { user });
  await loseAnswer(page, "PUT", /password$/);
  await box(page, "Current password").fill(user.password);
  await box(page, "New password").fill("a newer password");
  await button(page, "Change password").click();
  await unreachable(page);
  await button(page, "Change password").click();
  await page.getByText("Password changed.").waitFor();
  await logIn({ ...user, password: "a newer password" });

  await loseAnswer(page, "DELETE", /me$/);
  await button(page, "Delete my account").click();
  await box(page, "Your password").fill("a newer password");
  await button(page, "Delete for good").click();
  await page.getByText("Your account has been deleted.").waitFor();
  await assert.rejects(call(null, "GET", `/users/${user.name}`), /404/);
});
