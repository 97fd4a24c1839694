/** @file Writing, replying, editing, deleting and voting. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, call, follow, link, newUser, postWith } from "./site.js";
import { unavailable, unique, visit, write } from "./site.js";

const [ana, ben] = [await newUser("ana"), await newUser("ben")];
await follow(ben, ana);
await follow(ana, ben);

test("one user posts, and a follower sees it and replies", async (t) => {
  const anas = await visit(t, "", { user: ana });
  await anas.getByLabel("Your post").fill("Who is up for the ridge?");
  await button(anas, "Post").click();
  await postWith(anas, "Who is up for the ridge?").waitFor();

  const bens = await visit(t, "", { user: ben });
  await button(postWith(bens, "Who is up for the ridge?"), "Reply").click();
  await bens.getByLabel("Your reply").fill("Count me in.");
  await button(bens, "Send reply").click();
  await link(bens, "1 reply").waitFor();

  await button(anas, "Load again").click();
  const entry = anas.locator(".entry", { hasText: "Count me in." });
  await entry.waitFor();
  assert.deepEqual(await entry.locator(".text").allTextContents(), [
    "Who is up for the ridge?",
    "Count me in.",
  ]);
});

test("only its author is offered to edit and delete a post", async (t) => {
  const post = await write(ana, "Frist draft");
  await write(ben, "A reply that stays", { parent_id: post.id });
  const page = await visit(t, `#/p/${post.id}`, { user: ana });
  await postWith(page, "A reply that stays").waitFor();
  assert.equal(await button(page, "Edit").count(), 1);

  await button(page, "Edit").click();
  await page.getByLabel("Edit your post").fill("First draft");
  await button(page, "Save").click();
  await postWith(page, "First draft").getByText("edited").waitFor();
  assert.equal((await call(null, "GET", `/posts/${post.id}`)).content, "First draft");

  await button(page, "Delete").click();
  await button(page.getByRole("dialog"), "Delete").click();
  await page.getByText("This post was deleted.").waitFor();
  await page.reload();
  await page.getByText("This post was deleted.").waitFor();
  await postWith(page, "A reply that stays").waitFor();
});

test("quick votes reach the server in order, and the last one stands", async (t) => {
  const post = await write(ana, "Vote on this");
  const page = await visit(t, `#/p/${post.id}`, { user: ben });
  let release;
  const held = new Promise((resolve) => (release = resolve));
  const sent = [];
  await page.route("**/vote", async (route) => {
    sent.push(route.request().postDataJSON().value);
    await held;
    await route.continue();
  });
  await button(page, "Upvote 0").click();
  await button(page, "Upvote 1").click();
  await button(page, "Downvote 0").click();
  const last = page.waitForResponse((answer) => answer.request().postData() === '{"value":-1}');
  release();
  await last;

  assert.deepEqual(sent, [1, 0, -1]);
  await page.reload();
  await page.getByRole("button", { name: "Downvote 1", pressed: true }).waitFor();
  await button(page, "Upvote 0").waitFor();
});

test("a vote that the server refuses is taken back", async (t) => {
  const post = await write(ana, "Vote in vain");
  const page = await visit(t, `#/p/${post.id}`, { user: ben });
  await page.route("**/vote", unavailable);
  await button(page, "Upvote 0").click();
  await page.getByText("The posts store cannot be reached.").waitFor();
  assert.equal(await button(page, "Upvote 0").getAttribute("aria-pressed"), "false");
});

test("sending again after a lost answer posts once, even across a reload", async (t) => {
  const community = unique("once");
  const page = await visit(t, `#/c/${community}`, { user: ana });
  const loseAnswer = async (route) => {
    await route.fetch();
    await route.abort();
  };
  await page.route("**/v1/posts", loseAnswer, { times: 1 });
  await page.getByLabel("Your post").fill("Only once");
  await button(page, "Post").click();
  await page.getByText("Braid could not be reached.").waitFor();

  await page.reload();
  assert.equal(await page.getByLabel("Your post").inputValue(), "Only once");
  const answered = page.waitForResponse("**/v1/posts");
  await button(page, "Post").click();
  assert.ok((await answered).ok());
  const { items } = await call(null, "GET", `/communities/${community}/posts`);
  assert.equal(items.length, 1);
});

test("the length limit counts characters, and text over it is kept", async (t) => {
  const page = await visit(t, "", { user: ana });
  const box = page.getByLabel("Your post");
  await box.fill("🧶".repeat(10_001));
  await page.getByText("1 too many").waitFor();
  assert.equal(await box.evaluate((element) => element.checkValidity()), false);
  assert.equal([...(await box.inputValue())].length, 10_001);

  await box.fill("🧶".repeat(10_000));
  await button(page, "Post").click();
  await button(page.getByLabel("Just posted"), "Read more").waitFor();
});

test("a post's community can be opened from it, and is listed afterwards", async (t) => {
  const community = unique("knots");
  const page = await visit(t, "", { user: ana });
  await page.getByLabel("Your post").fill("Bowline or figure eight?");
  await page.getByLabel("Community (optional)").fill(community);
  await button(page, "Post").click();
  await link(postWith(page, "Bowline"), community).click();
  await page.getByRole("heading", { name: community }).waitFor();
  await postWith(page, "Bowline").waitFor();

  await link(page, "Communities").click();
  await page.locator(".tile", { hasText: community }).waitFor();
});
