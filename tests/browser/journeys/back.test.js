/** @file Back, after each kind of write: every kept page shows it. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { box, button, choose, dialog, eventually, follow, heading, link, main } from "../site.js";
import { newUser, openPost, postsOf, postWith, tab, texts, unique, visit, write } from "../site.js";

test("a reply shows under its parent, in the thread and on the profile", async (t) => {
  const user = await newUser("threader");
  const first = await write(user, "Post A");
  await write(user, "Reply B", { parent_id: first.id });
  const page = await visit(t, `/users/${user.name}`, { user });
  await openPost(page, "Post A");
  await openPost(page, "Reply B");
  await box(page, "Your reply").fill("Reply C");
  await button(page, "Send reply").click();
  await postWith(page, "Reply C").waitFor();

  await page.goBack();
  await eventually(() => texts(page), ["Post A", "Reply B", "Reply C"]);
  await page.goBack();
  await eventually(() => texts(page), ["Reply B", "Reply C", "Post A"]);
  await link(postWith(page, "Reply B"), "1 reply").waitFor();
});

test("a draft that is sent under another order is gone from the first, which has the post", async (t) => {
  const user = await newUser("drafter");
  const page = await visit(t, `/communities/${unique("drafts")}`, { user });
  await box(page, "Your post").fill("Draft one");
  await link(page, "Top").click();
  await page.locator(".tabs [aria-current]", { hasText: "Top" }).waitFor();
  assert.equal(await box(page, "Your post").inputValue(), "Draft one");
  await box(page, "Your post").fill("Draft one, finished");
  await button(page, "Post").click();
  await postWith(page, "finished").waitFor();

  await page.goBack();
  await page.locator(".tabs [aria-current]", { hasText: "Hot" }).waitFor();
  await eventually(() => texts(page), ["Draft one, finished"]);
  assert.equal(await box(page, "Your post").inputValue(), "");
  await main(page).getByText("1 post", { exact: true }).waitFor();
  assert.equal((await postsOf(user)).length, 1);
});

test("a vote and an edit show on the list, and a deleted post leaves no trace", async (t) => {
  const user = await newUser("reviser");
  const parent = await write(user, "The parent");
  await write(user, "Frist words", { parent_id: parent.id });
  const page = await visit(t, `/users/${user.name}`, { user });
  await openPost(page, "Frist words");
  await button(page, "Downvote").click();
  await button(page, "Edit").click();
  await box(page, "Edit your post").fill("First words");
  await button(page, "Save").click();
  await postWith(page, "First words").waitFor();

  await page.goBack();
  await heading(page, user.name).waitFor();
  assert.equal(await postWith(page, "First words").locator(".score").textContent(), "-1");
  await openPost(page, "The parent");
  await button(postWith(page, "First words"), "Delete").click();
  await button(dialog(page), "Delete").click();
  await page.getByText("No replies yet").waitFor();

  await page.goBack();
  await heading(page, user.name).waitFor();
  await eventually(() => texts(page), ["The parent"]);
  await link(page, "1 reply").waitFor({ state: "hidden" });
});

test("lists agree with their counts after a follow, open or kept", async (t) => {
  const [user, ben] = [await newUser("fan"), await newUser("ben")];
  await write(ben, "News from Ben");
  const page = await visit(t, "/", { user });
  await page.getByText("Your home is waiting").waitFor();
  await tab(page, "Search").click();
  await link(page, "People").click();
  await page.getByText("Everyone").waitFor();
  await main(page).getByRole("searchbox").fill(ben.name);
  await page.getByText("Matching names").waitFor();
  await link(main(page), ben.name).click();
  await link(page, "Followers").click();
  await page.getByText("No followers yet").waitFor();

  await button(main(page), `Follow ${ben.name}`).click();
  await link(page, "1 follower").waitFor();
  await link(main(page), user.name).waitFor();
  await page.evaluate(() => history.go(-2));
  await page.getByText("Matching names").waitFor();
  await button(main(page), `Following ${ben.name}`).waitFor();
  await page.evaluate(() => history.go(-2));
  await postWith(page, "News from Ben").waitFor();
});

test("a subscription fills home, and a mute or a block clears lists and suggestions", async (t) => {
  const [user, loud, rude] = [await newUser("calm"), await newUser("loud"), await newUser("rude")];
  const [friend, community] = [await newUser("friend"), unique("square")];
  await Promise.all([follow(user, friend), follow(friend, loud), follow(friend, rude)]);
  await write(friend, "Come along", { community });
  await write(loud, "Noise", { community });
  await write(rude, "Insult", { community });
  const page = await visit(t, "/", { user });
  const suggested = () =>
    page
      .locator("aside .person")
      .filter({ hasText: /loud_|rude_/ })
      .count();
  await eventually(suggested, 2);

  await link(postWith(page, "Come along"), community).click();
  await button(page, `Subscribe to ${community}`).click();
  await button(page, `Subscribed to ${community}`).waitFor();
  await page.goBack();
  await heading(page, "Home").waitFor();
  await eventually(() => texts(page), ["Insult", "Noise", "Come along"]);

  await openPost(page, "Noise");
  await choose(postWith(page, "Noise"), `Mute ${loud.name}`);
  await page.getByText(`${loud.name} is muted.`).waitFor();
  await page.goBack();
  await openPost(page, "Insult");
  await choose(postWith(page, "Insult"), `Block ${rude.name}`);
  await button(dialog(page), "Block").click();
  await page.getByText("This post is hidden from you.").waitFor();
  await page.goBack();
  await eventually(() => texts(page), ["Come along"]);
  await eventually(suggested, 0);
});

test("a new display name shows on a kept page", async (t) => {
  const user = await newUser("renamed");
  await write(user, "By whom?");
  const page = await visit(t, `/users/${user.name}`, { user });
  await link(page, "Edit profile").click();
  await box(page, "Display name").fill("Someone New");
  await button(page, "Save profile").click();
  await page.getByText("Profile saved.").waitFor();
  await page.goBack();
  await heading(page, "Someone New").waitFor();
  await postWith(page, "By whom?").getByText("Someone New").waitFor();
});
