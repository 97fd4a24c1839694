/** @file Runs the suites. Usage: node run.js PATH_TO_BRAID [SUITE [ARGUMENT_OF_NODE_TEST...]] */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { demo, twoProcesses } from "./servers.js";

const SUITES = {
  sqlite: { site: demo, browser: "chromium", files: "{journeys,page}/*.test.js" },
  databases: { site: twoProcesses, browser: "chromium", files: "journeys/*.test.js" },
  firefox: { site: demo, browser: "firefox", files: "journeys/{back,lost,place,posting}.test.js" },
};

const [program, chosen, ...rest] = process.argv.slice(2);
if (chosen && !SUITES[chosen]) throw new Error(`The suites are ${Object.keys(SUITES).join(", ")}.`);

for (const name of chosen ? [chosen] : Object.keys(SUITES)) {
  const { site, browser, files } = SUITES[name];
  console.log(`\nSuite: ${name}`);
  await using stack = new AsyncDisposableStack();
  const { address, login, env } = await site(stack, program);
  const options = ["--test", "--test-concurrency=1", "--test-reporter=spec", ...rest, files];
  const tests = spawn(process.execPath, options, {
    stdio: "inherit",
    env: { ...process.env, ...env, SITE: JSON.stringify({ program, browser, address, login }) },
  });
  const [status] = await once(tests, "exit");
  if (status !== 0) process.exitCode = 1;
}
