/** @file The keyboard, both widths, both themes, and what assistive technology needs. */

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { address, button, call, demoLogin, DESKTOP, follow, logIn, newUser } from "./site.js";
import { PHONE, postWith, settled, visit, write } from "./site.js";

test("a post can be picked, upvoted, answered and opened by keyboard alone", async (t) => {
  const [author, typist] = [await newUser("author"), await newUser("typist")];
  await follow(typist, author);
  const older = await write(author, "The older post");
  await write(author, "The newer post");
  const page = await visit(t, "", { user: typist });
  await postWith(page, "The older post").waitFor();

  for (const key of ["Tab", "Enter", "j", "j", "u", "r"]) await page.keyboard.press(key);
  await page.keyboard.type("just typing: j, k, n?");
  await page.keyboard.press("Control+Enter");
  await page.getByRole("link", { name: "1 reply" }).waitFor();
  await page.keyboard.press("Enter");
  await page.locator(".subject", { hasText: "The older post" }).waitFor();
  await postWith(page, "just typing: j, k, n?").waitFor();
  assert.equal((await call(typist, "GET", `/posts/${older.id}`)).my_vote, 1);

  await page.keyboard.press("n");
  await page.keyboard.type("Written in a dialog");
  await page.keyboard.press("Control+Enter");
  await page.locator(".subject", { hasText: "Written in a dialog" }).waitFor();
  await page.keyboard.type("gs");
  await page.getByRole("heading", { name: "Settings" }).waitFor();
});

test("the list of shortcuts can turn them off", async (t) => {
  const page = await visit(t, "#/communities");
  await settled(page);
  await page.keyboard.press("?");
  await page.getByLabel("Use single-key shortcuts").uncheck();
  await page.keyboard.press("Escape");
  await page.getByRole("dialog").waitFor({ state: "detached" });
  await page.keyboard.type("gh");
  assert.equal(await page.evaluate(() => location.hash), "#/communities");
});

test("the theme follows the device until one is chosen, and the choice lasts", async (t) => {
  const page = await visit(t, "", { colorScheme: "dark" });
  const isDark = () =>
    page.evaluate(() => {
      const [red] = getComputedStyle(document.documentElement).backgroundColor.match(/\d+/);
      return red < 128;
    });
  assert.equal(await isDark(), true);
  await button(page, "Switch between light and dark").click();
  await page.reload();
  assert.equal(await isDark(), false);
});

const demo = await logIn(demoLogin);
const wordy = await newUser("W".repeat(23));
await call(wordy, "PATCH", "/me", { bio: "w".repeat(500) });
const wide = await write(wordy, "w".repeat(2000), { community: "W".repeat(64) });
await write(wordy, "w".repeat(200), { parent_id: wide.id });

const VISITORS_PAGES = ["", "sign-in", "sign-up", "nowhere"];
const MEMBERS_PAGES = [
  ...["", "communities", "settings", "people?q=ww", `u/${demo.name}/following`],
  ...[`u/${wordy.name}`, `p/${wide.id}`, `c/${wide.community}`],
];

for (const [viewport, colorScheme] of [
  [PHONE, "dark"],
  [DESKTOP, "light"],
]) {
  test(`every page fits ${viewport.width} px and passes axe in ${colorScheme}`, async (t) => {
    for (const [user, paths] of [
      [undefined, VISITORS_PAGES],
      [demo, MEMBERS_PAGES],
    ]) {
      const page = await visit(t, "", { user, viewport, colorScheme });
      for (const path of paths) {
        await page.goto("about:blank");
        await page.goto(`${address}/#/${path}`);
        await settled(page);
        const width = await page.evaluate(() => document.documentElement.scrollWidth);
        assert.ok(width <= viewport.width, `#/${path} is ${width} px wide`);
        assert.deepEqual(await violations(page), [], `#/${path}`);
      }
    }
  });
}

async function violations(page) {
  await page.evaluate(axe.source);
  const runOnly = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa"];
  const results = await page.evaluate((runOnly) => window.axe.run({ runOnly }), runOnly);
  return results.violations.map(({ id, nodes }) => `${id}: ${nodes[0].html}`);
}
