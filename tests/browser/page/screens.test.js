/** @file Every screen and dialog, in both themes: axe, the window's width, and a finger's reach. */

import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { admin, button, call, demoLogin, DESKTOP, logIn, main, newUser, PHONE } from "../site.js";
import { settled, visit, write } from "../site.js";

const RULES = ["wcag2a", "wcag2aa", "wcag21a", "wcag21aa", "wcag22aa"];
const MARKDOWN = `# Heading\n\n> quote\n\n1. a\n\n\`\`\`\n${"code ".repeat(40)}\n\`\`\`\n\n|a|b|\n|:-|-:|\n|${"w".repeat(90)}|2|`;

await admin("grant", demoLogin.name, "admin");
const demo = await logIn(demoLogin);
const wordy = await newUser("W".repeat(23));
await call(wordy, "PATCH", "/me", { bio: "w".repeat(500), display_name: "W".repeat(50) });
const heading = { title: "W".repeat(300), url: `https://long.example/${"w".repeat(500)}` };
const wide = await write(wordy, "w".repeat(2000), { community: "W".repeat(64), ...heading });
let deepest = wide;
for (let n = 0; n < 7; n++)
  deepest = await write(wordy, n ? "Deeper" : MARKDOWN, { parent_id: deepest.id });
await call(demo, "POST", "/reports", { post_id: wide.id, reason: "w".repeat(300) });
await call(demo, "PUT", `/admin/locks/${deepest.id}`, { reason: "w".repeat(300) });
await call(demo, "POST", "/admin/keys", { name: "An app" });

const press = (name) => (page) => button(page, name).first().click();
const VISITORS = [
  ["/"],
  ["/sign-in"],
  ["/sign-up"],
  ["/reset"],
  ["/nowhere"],
  ["/", press("Upvote")],
];
const MEMBERS = [
  ...["/", "/explore", "/trends", "/communities", "/notifications"].map((path) => [path]),
  ...["/search?q=ridge", "/search?in=people", `/communities/${wide.community}`].map((path) => [
    path,
  ]),
  ...[`/users/${wordy.name}`, `/users/${demo.name}/following`, `/posts/${wide.id}`].map((path) => [
    path,
  ]),
  ...["", "/account", "/people"].map((section) => [`/settings${section}`]),
  ...["", "/flags", "/log"].map((section) => [`/moderation${section}`]),
  ...["", "/keys", "/webhooks", "/dead-letters"].map((section) => [`/admin${section}`]),
  [`/posts/${deepest.id}`, (page) => button(main(page), "More").click()],
  ["/admin", press("New post")],
  ["/admin", (page) => page.keyboard.press("?")],
  ["/settings/account", press("Delete my account")],
];

for (const [viewport, colorScheme] of [
  [PHONE, "dark"],
  [DESKTOP, "light"],
]) {
  test(`every screen fits ${viewport.width} px and passes axe in ${colorScheme}`, async (t) => {
    const faults = [];
    for (const [user, screens] of [
      [undefined, VISITORS],
      [demo, MEMBERS],
    ]) {
      const page = await visit(t, "/trends", { user, viewport, colorScheme });
      // A few rows show all that a list has to check, and axe is slow.
      await page.route(/\/v1\/(?!me\/events)/, (route) => {
        const url = new URL(route.request().url());
        if (!url.pathname.endsWith("/thread")) url.searchParams.set("limit", "4");
        return url.searchParams.has("cursor")
          ? route.fulfill({ json: { items: [], next_cursor: null } })
          : route.continue({ url: url.href });
      });
      await page.addInitScript(axe.source);
      for (const [path, step] of screens) {
        await page.goto(path);
        await settled(page);
        await step?.(page);
        if (step) await page.locator("dialog[open]").waitFor();
        const found = await page.evaluate(check, { rules: RULES, isPhone: viewport === PHONE });
        faults.push(...found.map((fault) => `${path.slice(0, 30)}: ${fault.slice(0, 300)}`));
      }
    }
    assert.deepEqual(faults, []);
  });
}

/** Runs in the page. Links in running text are as small as their words. */
async function check({ rules, isPhone }) {
  const { violations } = await window.axe.run({ runOnly: rules, resultTypes: ["violations"] });
  const inText = ".text, .title, .note, .record .name, .case h2, .case p, .evidence, .choice";
  const small = [...document.querySelectorAll("a, button, input, select, textarea, summary")]
    .filter(
      (control) => isPhone && control.checkVisibility() && !control.closest(`${inText}, .skip`),
    )
    .filter((control) => Math.min(control.offsetWidth, control.offsetHeight) < 44);
  const { scrollWidth } = document.documentElement;
  return [
    ...violations.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`),
    ...small.map((control) => `too small: ${control.outerHTML}`),
    ...(scrollWidth > innerWidth ? [`${scrollWidth} px wide`] : []),
    ...(document.querySelector(".failed") ? ["it failed to load"] : []),
  ];
}
