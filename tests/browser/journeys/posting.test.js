/** @file Writing, drafts, editing and voting. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { box, button, call, eventually, fillLogin, follow, heading, link, logIn } from "../site.js";
import { newTab, newUser, postWith, texts, unavailable, unique, visit, write } from "../site.js";

const [ana, ben] = [await newUser("ana"), await newUser("ben")];
await follow(ben, ana);
await follow(ana, ben);

test("one user posts, and a follower is told, reads it and replies", async (t) => {
  const [anas, bens] = [await visit(t, "/", { user: ana }), await visit(t, "/", { user: ben })];
  await bens.getByText("Your home is waiting").waitFor();
  const community = unique("ridge");
  await button(anas, "Title or link").click();
  await box(anas, "Title").fill("Saturday");
  await box(anas, "Link").fill("https://maps.example/ridge");
  await box(anas, "Your post").fill("Who is **up** for it?");
  await box(anas, "Community (optional)").fill(community);
  await button(anas, "Post").click();
  await postWith(anas, "Who is up for it?").waitFor();

  await button(bens, "1 new post").click();
  const post = postWith(bens, "Who is up for it?");
  await link(post, "Saturday").waitFor();
  await link(post, "maps.example/ridge").waitFor();
  await link(post, community).waitFor();
  assert.equal(await post.locator("strong").textContent(), "up");
  await button(post, "Reply").click();
  await box(bens, "Your reply").fill("Count me in.");
  await button(bens, "Send reply").click();
  await eventually(() => texts(bens), ["Who is up for it?", "Count me in."]);

  await anas.getByRole("link", { name: /^Notifications 2 unread$/ }).click();
  await postWith(anas, "Count me in.").getByText(`Replying to ${ana.name}: Saturday`).waitFor();
  await anas.getByText("Followed you").waitFor();
  await link(anas, "Notifications").waitFor();
  assert.equal((await call(ana, "GET", "/me/notifications")).unread_count, 0);
});

test("a draft outlives its tab and a lapsed login, but not signing out", async (t) => {
  const user = await newUser("drafter");
  const first = await visit(t, "/", { user });
  await box(first, "Your post").fill("Do not lose this");
  const page = await newTab(first, "/");
  await eventually(() => box(page, "Your post").inputValue(), "Do not lose this");
  await first.close();

  await call(user, "DELETE", "/sessions/current");
  await link(page, "Sign in again").click();
  await fillLogin(page, user);
  assert.equal(await box(page, "Your post").inputValue(), "Do not lose this");

  await button(page, "Sign out").click();
  await heading(page, "Front page").waitFor();
  assert.doesNotMatch(await page.evaluate(() => JSON.stringify(localStorage)), /lose this/);
});

test("an edit keeps what is typed, and never silently replaces a newer text", async (t) => {
  const post = await write(ana, "Version one");
  const edit = (content) => call(ana, "PATCH", `/posts/${post.id}`, { content });
  const page = await visit(t, `/posts/${post.id}`, { user: ana });
  await button(page, "Edit").click();
  await box(page, "Edit your post").fill("Mine");
  await button(page, "Upvote").click();
  await edit("Version two");
  await button(page, "Save").click();
  await page.locator(".notice", { hasText: /changed elsewhere.*Version two/ }).waitFor();
  assert.equal(await box(page, "Edit your post").inputValue(), "Mine");

  await edit("Version three");
  await page.reload();
  await button(page, "Edit").click();
  assert.equal(await box(page, "Edit your post").inputValue(), "Version three");
  await button(page, "Use that draft").click();
  await button(page, "Save").click();
  await postWith(page, "Mine").getByText("edited").waitFor();
  assert.equal((await call(null, "GET", `/posts/${post.id}`)).content, "Mine");
});

test("settings never save an old bio over a newer one", async (t) => {
  const user = await newUser("twofold");
  const elsewhere = await logIn(user);
  const saved = async () => {
    const { display_name, bio } = await call(user, "GET", "/me");
    return [display_name, bio];
  };
  const page = await visit(t, "/settings", { user });
  await box(page, "Display name").fill("Two");
  await call(elsewhere, "PATCH", "/me", { bio: "Newer" });
  await button(page, "Save profile").click();
  await page.getByText("Profile saved.").waitFor();
  assert.deepEqual(await saved(), ["Two", "Newer"]);
  assert.equal(await box(page, "Bio").inputValue(), "Newer");

  await box(page, "Bio").fill("Mine");
  await call(elsewhere, "PATCH", "/me", { bio: "Newest" });
  await button(page, "Save profile").click();
  await page.getByText("Your bio was changed elsewhere to “Newest”.").waitFor();
  assert.deepEqual(await saved(), ["Two", "Newest"]);
  await button(page, "Save profile").click();
  await eventually(saved, ["Two", "Mine"]);
});

test("quick votes reach the server in order, and a refused one is taken back", async (t) => {
  const post = await write(ana, "Vote on this");
  const page = await visit(t, `/posts/${post.id}`, { user: ben });
  const held = Promise.withResolvers();
  await page.route("**/vote", (route) => held.promise.then(() => route.continue()));
  let answers = 0;
  page.on("response", (answer) => answer.url().endsWith("/vote") && answers++);
  for (const name of ["Upvote", "Upvote", "Downvote"]) await button(page, name).click();
  held.resolve();
  await eventually(() => answers, 3);
  assert.equal((await call(ben, "GET", `/posts/${post.id}`)).my_vote, -1);

  await page.route("**/vote", unavailable);
  await button(page, "Upvote").click();
  await page.getByText("Braid is having trouble just now.").waitFor();
  await page.getByRole("button", { name: "Downvote", pressed: true }).waitFor();
  assert.equal(await page.locator(".score").textContent(), "-1");
});
