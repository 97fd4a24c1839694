/**
 * @file Measures the page as a slow phone has it. Usage: node speed.js PATH_TO_BRAID
 *
 * This prints figures and judges nothing, since a loaded machine would fail it.
 */

import { chromium } from "playwright-core";
import { clientOf } from "./client.js";
import { demo } from "./servers.js";

const VISITS = 11;
const LIST_POSTS = 2000;
const VOTES = 20;
const NETWORK = {
  offline: false,
  latency: 150,
  downloadThroughput: 200_000,
  uploadThroughput: 93_750,
};

await using stack = new AsyncDisposableStack();
const site = await demo(stack, process.argv[2]);
const browser = await chromium.launch({
  executablePath: process.env.BRAID_CHROMIUM,
  // Avatars are not fetched. Intercepting requests instead would turn the browser's cache off.
  args: ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
});
stack.defer(() => browser.close());

const visits = [];
for (let n = 0; n < VISITS; n++) visits.push(await firstVisit());
const times = visits.map(({ ms }) => Math.round(ms)).sort((a, b) => a - b);
console.log(
  `First posts on screen: median ${times[VISITS >> 1]} ms (${times[0]} to ${times.at(-1)})`,
);
console.log(`Sent compressed: ${JSON.stringify(visits[0].bytes)}`);
await longList();

async function phone(options) {
  const screen = { viewport: { width: 390, height: 844 }, isMobile: true, hasTouch: true };
  const page = await browser.newPage({ ...screen, ...options });
  const devtools = await page.context().newCDPSession(page);
  await devtools.send("Network.enable");
  await devtools.send("Network.emulateNetworkConditions", NETWORK);
  await devtools.send("Emulation.setCPUThrottlingRate", { rate: 4 });
  return page;
}

/** From the start of navigation until the frame that has the first post has been drawn. */
async function firstVisit() {
  const page = await phone();
  await page.addInitScript(() => {
    window.shown = new Promise((resolve) => {
      const done = () => setTimeout(() => resolve(performance.now()));
      const look = () =>
        document.querySelector("main article") ? done() : requestAnimationFrame(look);
      look();
    });
  });
  await page.goto(site.address, { waitUntil: "commit" });
  const result = await page.evaluate(async () => {
    const ms = await window.shown;
    const files = performance
      .getEntriesByType("resource")
      .filter(({ name }) => name.includes("/main."));
    const bytes = files.map(({ name, encodedBodySize }) => [
      new URL(name).pathname,
      encodedBodySize,
    ]);
    return { ms, bytes: Object.fromEntries(bytes) };
  });
  await page.close();
  return result;
}

/** The demo's home has replies under their ancestors, which are the costliest rows. */
async function longList() {
  const client = clientOf(site);
  const user = await client.newUser("reader");
  for (let cursor = ""; cursor !== null;) {
    const page = await client.call(null, "GET", `/users?limit=100${cursor && `&cursor=${cursor}`}`);
    for (const other of page.items) if (other.name !== user.name) await client.follow(user, other);
    cursor = page.next_cursor;
  }
  const value = JSON.stringify({ token: user.token, user: user.profile });
  const origins = [{ origin: site.address, localStorage: [{ name: "braid.session", value }] }];
  const page = await phone({ storageState: { cookies: [], origins } });
  await page.goto(site.address);
  await page.waitForTimeout(3000);

  async function measure(label, action, argument) {
    await page.evaluate(() => {
      window.observer?.disconnect();
      window.tasks = [];
      window.observer = new PerformanceObserver((list) => window.tasks.push(...list.getEntries()));
      window.observer.observe({ type: "longtask" });
    });
    await page.evaluate(action, argument);
    await page.waitForTimeout(500);
    const tasks = await page.evaluate(() => window.tasks.map(({ duration }) => duration));
    console.log(`${label}: ${tasks.length} long tasks, the longest ${Math.max(0, ...tasks)} ms`);
  }

  await measure(
    `Scrolling until ${LIST_POSTS} posts are loaded`,
    async (count) => {
      const rows = document.getElementsByClassName("entry");
      for (let frame = 0; frame % 20 > 0 || rows.length < count; frame++) {
        scrollBy(0, 400);
        await new Promise(requestAnimationFrame);
      }
    },
    LIST_POSTS,
  );
  await measure("Scrolling back through them for 600 frames", async () => {
    for (let frame = 0; frame < 600; frame++) {
      scrollBy(0, -100);
      await new Promise(requestAnimationFrame);
    }
  });
  await measure(
    `Casting ${VOTES} votes`,
    async (count) => {
      const entry = document
        .elementsFromPoint(195, 400)
        .map((it) => it.closest(".group"))
        .find(Boolean);
      for (const button of [...entry.querySelectorAll(".up")].slice(0, count)) {
        button.scrollIntoView({ block: "center" });
        await new Promise((resolve) => setTimeout(resolve, 200));
        button.click();
        await new Promise((resolve) => setTimeout(resolve, 300));
      }
    },
    VOTES,
  );
}
