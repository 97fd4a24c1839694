/** @file Newcomers, bad input, limits and failures. */

import assert from "node:assert/strict";
import { test } from "node:test";
import { clientOf } from "../client.js";
import { embedded } from "../servers.js";
import { box, button, call, demoLogin, dialog, fillLogin, heading, link, main } from "../site.js";
import { newUser, postWith, program, tab, unavailable, unique, visit } from "../site.js";

const user = await newUser("tester");
const isValid = (input) => input.evaluate((element) => element.checkValidity());

test("the login that the demo prints opens onto a full home, whose source is told", async (t) => {
  const page = await visit(t, "/sign-in");
  await fillLogin(page, demoLogin);
  await page.locator(".entry").nth(9).waitFor();
  assert.match(await page.title(), /Home · Braid$/);
  await page.getByText(/From the (replica|cache)/).waitFor();
});

test("a newcomer joins from the front page, follows a suggestion and has a home", async (t) => {
  const page = await visit(t, "/");
  await page.locator(".entry").first().waitFor();
  await link(page, "Join").click();
  await box(page, "Name").fill("two words");
  await page.getByText("with no spaces").waitFor();
  await fillLogin(page, { name: unique("newcomer"), password: "a long password" });
  await page.getByText("Your home is waiting").waitFor();
  await main(page)
    .getByRole("button", { name: /^Follow / })
    .first()
    .click();
  await page.locator(".entry").first().waitFor();
});

test("a site by invitation asks for the code, which an admin's link fills in", async (t) => {
  const stack = new AsyncDisposableStack();
  const site = await embedded(stack, program, { BRAID_SIGN_UP: "invite" }).finally(() => {
    t.after(() => stack.disposeAsync());
  });
  const client = clientOf({ program, ...site });
  const boss = await client.newUser("boss", {
    role: "admin",
    invite: await client.admin("invite"),
  });
  const page = await visit(t, "/admin", { user: boss, origin: site.address });
  await button(page, "Make an invitation").click();
  const invitation = await dialog(page).locator("textarea").inputValue();
  const guest = await visit(t, invitation, { origin: site.address });
  await box(guest, "Invitation code").waitFor();
  await fillLogin(guest, { name: "guest", password: "a long password" });
  await heading(guest, "Home").waitFor();
});

test("a bad community name, link or picture is refused as it is typed", async (t) => {
  const page = await visit(t, "/", { user });
  await button(page, "Title or link").click();
  for (const [label, text, fault] of [
    ["Community (optional)", "two words", "A community's name is up to 64"],
    ["Link", "ftp://old.example", "A link starts with https://"],
  ]) {
    await box(page, label).fill(text);
    await page.getByText(fault).waitFor();
    assert.equal(await isValid(box(page, label)), false);
  }
  await page.goto("/communities/two%20words");
  await page.getByText("There can't be a community called").waitFor();

  await tab(page, "Settings").click();
  await box(page, "Picture address").fill("http://pictures.example/me.png");
  await page.getByText("Use an address that starts with https://.").waitFor();
  assert.equal(await isValid(box(page, "Picture address")), false);
});

test("a bio of line breaks takes a few lines", async (t) => {
  const page = await visit(t, "/trends");
  for (const bio of [`a${"\n".repeat(480)}b`, "a\n".repeat(240)]) {
    await call(user, "PATCH", "/me", { bio });
    await page.goto(`/users/${user.name}`);
    assert.ok((await page.locator(".bio").boundingBox()).height < 400);
  }
});

test("the length limit counts characters, and text over it is kept", async (t) => {
  const page = await visit(t, "/", { user: await newUser("wordy") });
  await box(page, "Your post").fill("𝑥".repeat(10_001));
  await page.getByText("1 too many").waitFor();
  assert.equal(await isValid(box(page, "Your post")), false);
  await box(page, "Your post").fill("𝑥".repeat(10_000));
  await button(page, "Post").click();
  await button(page, "Read more").waitFor();
});

test("a limit on writes says how long to wait, and the text is sent afterwards", async (t) => {
  const page = await visit(t, "/", { user });
  const json = { status: 429, code: "throttled", detail: "too many" };
  const refusal = { status: 429, headers: { "Retry-After": "7" }, json };
  await page.route("**/v1/posts", (route) => route.fulfill(refusal), { times: 1 });
  await box(page, "Your post").fill("In a hurry");
  await button(page, "Post").click();
  await page.getByText("Try again in 7 seconds.").waitFor();
  assert.equal(await page.getByText("may have been posted").isVisible(), false);
  await button(page, "Post").click();
  await postWith(page, "In a hurry").waitFor();
});

test("a list shows that it is loading, says that it failed, and recovers", async (t) => {
  const page = await visit(t, "/communities");
  const held = Promise.withResolvers();
  await page.route("**/v1/posts?*", held.resolve, { times: 1 });
  await tab(page, "Front page").click();
  await heading(page, "Front page").waitFor();
  await main(page).getByRole("status", { name: "Loading" }).waitFor();
  await unavailable(await held.promise);
  await page.getByText("Braid is having trouble just now.").waitFor();
  await button(page, "Try again").click();
  await page.locator(".entry").first().waitFor();
});
