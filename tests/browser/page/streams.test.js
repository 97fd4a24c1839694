/** @file Trends, fraud flags, webhooks and dead letters, on a demo that these tests may change. */

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { clientOf } from "../client.js";
import { demo, listen } from "../servers.js";
import { box, button, dialog, eventually, link, main, program, visit } from "../site.js";

const stack = new AsyncDisposableStack();
after(() => stack.disposeAsync());
const settings = { BRAID_WEBHOOK_NETWORKS: "127.0.0.1", BRAID_WEBHOOK_RETRY_SECONDS: "0" };
const site = await demo(stack, program, settings);
const { call, newUser, write } = clientOf({ program, ...site });
const options = { user: await newUser("boss", { role: "admin" }), origin: site.address };

/** The streams work beside the requests, so what they find comes a little later. */
async function firstOf(path) {
  const read = async () => (await call(options.user, "GET", path)).items[0];
  await eventually(async () => Boolean(await read()), true);
  return read();
}

test("trends have posts, communities and tags, and a tag leads to its posts", async (t) => {
  const [tag, community] = [
    await firstOf("/trending/tags"),
    await firstOf("/trending/communities"),
  ];
  const post = await firstOf("/trending/posts");
  const page = await visit(t, "/trends", { origin: site.address });
  await main(page).locator(`.when[href="/posts/${post.id}"]`).waitFor();
  await main(page).locator(".pair").getByText(community.name, { exact: true }).waitFor();
  await main(page).locator(".pair").getByText(`#${tag.name}`, { exact: true }).click();
  await page.waitForURL("**/search?q=*");
  await main(page).locator(".text", { hasText: tag.name }).first().waitFor();
});

test("a flag shows its evidence, and its votes can be voided and restored", async (t) => {
  const { evidence } = await firstOf("/admin/flags");
  const ups = async () => (await call(null, "GET", `/posts/${evidence.votes[0].post_id}`)).ups;
  const before = await ups();
  const page = await visit(t, "/moderation/flags", options);
  await main(page)
    .getByText(/^\d+ accounts$/)
    .click();
  await link(page.locator(".evidence"), evidence.accounts[0]).waitFor();

  await button(page, "Void the votes").click();
  await page.getByText("No flag is open.").waitFor();
  assert.ok((await ups()) < before);
  await link(page, "Voided").click();
  await button(page, "Restore the votes").click();
  await page.getByText("No flag is voided.").waitFor();
  assert.equal(await ups(), before);

  await page.goBack();
  await button(page, "Dismiss").click();
  await page.getByText("No flag is open.").waitFor();
  await button(page, "Undo").click();
  await button(page, "Dismiss").waitFor();
});

test("a webhook is added, its dead letter is retried, and it is deleted", async (t) => {
  let status = 500;
  const delivered = [];
  const receiver = await listen(stack, (request, answer) => {
    if (status === 200) delivered.push(request.headers["webhook-id"]);
    answer.writeHead(status).end();
  });
  const page = await visit(t, "/admin/webhooks", options);
  await box(page, "Address").fill(receiver);
  await box(page, "post.created").check();
  await button(page, "Add webhook").click();
  assert.match(await dialog(page).locator("textarea").inputValue(), /^whsec_/);
  await page.keyboard.press("Escape");

  await write(options.user, "Tell the world");
  const letter = await firstOf("/admin/dead-letters?kind=webhook");
  await link(page, "Dead letters").click();
  const row = page.locator(".record", { hasText: letter.message.id });
  await row.waitFor();
  status = 200;
  await button(row, "Retry").click();
  await row.waitFor({ state: "detached" });
  assert.deepEqual([...new Set(delivered)], [letter.message.id]);

  await page.goBack();
  await button(page.locator(".record", { hasText: receiver }), "Delete").click();
  await button(dialog(page), "Delete").click();
  await page.getByText("There are none.").waitFor();
});
