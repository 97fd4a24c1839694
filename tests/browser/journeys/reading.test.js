/** @file The front page, threads, search and what arrives while reading. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { button, call, eventually, follow, heading, link, main, newUser } from "../site.js";
import { postWith, tab, texts, unique, visit, write } from "../site.js";

const [writer, reader] = [await newUser("writer"), await newUser("reader")];

test("a visitor goes from the front page to a community, where Top counts downvotes", async (t) => {
  const community = unique("scores");
  const disputed = await write(writer, "Disputed", { community });
  const liked = await write(writer, "Liked", { community });
  await write(writer, "Unrated", { community });
  const vote = (user, { id }, value) => call(user, "PUT", `/posts/${id}/vote`, { value });
  await vote(reader, liked, 1);
  await vote(reader, disputed, 1);
  for (const user of [writer, await newUser("critic")]) await vote(user, disputed, -1);

  const page = await visit(t, "/?sort=new");
  await link(postWith(page, "Unrated"), community).click();
  await heading(page, community).waitFor();
  await link(page, "Top").click();
  await eventually(() => texts(page), ["Liked", "Unrated", "Disputed"]);
  await tab(page, "Communities").click();
  await page.getByLabel("Find or start a community").last().fill(community.slice(0, -1));
  await page.getByText("Matching communities").waitFor();
  await link(main(page), `${community} 3 posts`).waitFor();
});

test("a thread shows whole, collapses, and keeps placeholders above replies", async (t) => {
  const pest = await newUser("pest");
  const chain = [await write(writer, "Level 0")];
  for (let n = 1; n <= 8; n++) {
    const author = n === 3 ? pest : writer;
    chain.push(await write(author, `Level ${n}`, { parent_id: chain.at(-1).id }));
  }
  await call(writer, "DELETE", `/posts/${chain[2].id}`);
  await call(reader, "PUT", `/me/blocks/${pest.name}`);
  const gone = ["This post was deleted.", "This post is hidden from you."];
  const whole = chain.map((post) => post.content).toSpliced(2, 2, ...gone);

  const page = await visit(t, `/posts/${chain[0].id}`, { user: reader });
  await eventually(() => texts(page), whole);
  await postWith(page, "Level 8").getByText(`Replying to ${writer.name}: Level 7`).waitFor();
  await button(postWith(page, "Level 4"), "Collapse").click();
  await eventually(() => texts(page), whole.slice(0, 5));
  await page.getByText("Level 4").waitFor({ state: "hidden" });
  await button(page, "Expand").click();
  await postWith(page, "Level 8").locator(".text").click();
  await eventually(() => texts(page), whole.slice(5));
  await link(page, "See the whole conversation").click();
  await eventually(() => texts(page), whole);
});

test("a reply says what it answers, at home and in search", async (t) => {
  const [talker, word] = [await newUser("talker"), unique("word").replace("_", "")];
  const first = await write(writer, "First");
  const second = await write(writer, "Second", { parent_id: first.id });
  await write(talker, `Third ${word}`, { parent_id: second.id });
  const page = await visit(t, "/", { user: talker });
  await eventually(() => texts(page), ["First", "Second", `Third ${word}`]);

  await page.goto("/search");
  await main(page).getByRole("searchbox").fill(word.toUpperCase());
  await postWith(page, word).getByText(`Replying to ${writer.name}: Second`).waitFor();
  await page.reload();
  await postWith(page, word).waitFor();
});

test("new posts wait behind a pill, and move nothing until it is pressed", async (t) => {
  const [author, user] = [await newUser("author"), await newUser("absorbed")];
  await follow(user, author);
  for (let n = 0; n < 12; n++) await write(author, `Old ${n}.`);
  const page = await visit(t, "/", { user });
  await postWith(page, "Old 0.").waitFor();
  const post = postWith(page, "Old 5.");
  await post.evaluate((it) => it.scrollIntoView({ block: "center" }));
  const before = await post.boundingBox();

  for (const text of ["Fresh 1", "Fresh 2"]) await write(author, text);
  await button(page, "2 new posts").waitFor();
  assert.deepEqual(await post.boundingBox(), before);
  await button(page, "2 new posts").click();
  await eventually(async () => (await texts(page)).slice(0, 3), ["Fresh 2", "Fresh 1", "Old 11."]);
  assert.equal(await page.evaluate(() => scrollY), 0);
});
