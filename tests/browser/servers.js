/** @file Starts the servers that the tests and the benchmark run against, all on loopback. */

import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { createServer, request } from "node:http";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const DATABASES = ["MYSQL", "NEO4J", "MONGODB", "REDIS"].map((name) => `BRAID_${name}_URL`);

/** An empty setting counts as unset. */
const EMBEDDED = Object.fromEntries([...DATABASES, "BRAID_SECRET"].map((name) => [name, ""]));

/**
 * Each of these gives an `address`, and the `env` in which `braid admin` reaches the same data.
 * They stop when `stack`, an `AsyncDisposableStack`, is disposed of.
 */
export async function demo(stack, program, settings = {}) {
  const folder = await scratch(stack);
  const env = { ...EMBEDDED, BRAID_DATA_DIR: folder, ...settings };
  const { address, login } = await start(stack, program, "demo", env);
  const storage = { BRAID_DATA_DIR: join(folder, "demo"), BRAID_NAMESPACE: "demo" };
  return { address, login, env: { ...EMBEDDED, ...storage } };
}

/** An empty site on SQLite. */
export async function embedded(stack, program, settings) {
  const env = {
    ...EMBEDDED,
    BRAID_DATA_DIR: await scratch(stack),
    BRAID_NAMESPACE: "",
    ...settings,
  };
  return { env, ...(await start(stack, program, "serve", env)) };
}

/** Two processes on the four databases, behind a proxy that sends them requests in turn. */
export async function twoProcesses(stack, program) {
  const missing = DATABASES.filter((name) => !process.env[name]);
  if (missing.length > 0) {
    throw new Error(`${missing} not set. Run: scripts/stack up && eval "$(scripts/stack env)"`);
  }
  const env = { BRAID_NAMESPACE: `web_${Date.now()}`, BRAID_DATA_DIR: await scratch(stack) };
  const first = await start(stack, program, "serve", env);
  const second = await start(stack, program, "serve", {
    ...env,
    BRAID_DATA_DIR: await scratch(stack),
  });
  let turn = 0;
  const address = await listen(stack, (incoming, outgoing) => {
    const { url, method, headers } = incoming;
    const passed = request([first, second][turn++ % 2].address + url, { method, headers });
    passed.on("response", (answer) => {
      outgoing.writeHead(answer.statusCode, answer.headers).flushHeaders();
      answer.pipe(outgoing);
    });
    passed.on("error", () => outgoing.destroy());
    outgoing.on("close", () => passed.destroy());
    incoming.pipe(passed);
  });
  return { address, env };
}

export async function listen(stack, handler) {
  const server = createServer({ keepAliveTimeout: 0 }, handler).listen(0, "127.0.0.1");
  await once(server, "listening");
  stack.defer(() => server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}`;
}

async function scratch(stack) {
  const folder = await mkdtemp(join(tmpdir(), "braid-web-"));
  stack.defer(() => rm(folder, { recursive: true }));
  return folder;
}

async function start(stack, program, command, settings) {
  const env = { ...process.env, BRAID_RATE_LIMITS: "off", BRAID_LOG: "warn", ...settings };
  const child = spawn(program, [command, "--listen", "127.0.0.1:0"], { env });
  const exit = once(child, "close");
  stack.defer(() => child.kill() && exit);

  let output = "";
  for (const input of [child.stdout, child.stderr]) {
    createInterface({ input }).on("line", (line) => (output += `${line}\n`));
  }
  for (let tries = 0; tries < 1800 && child.exitCode === null; tries++) {
    await setTimeout(100);
    const address = /^Address: (.*)/m.exec(output)?.[1];
    const isReady = address && (await fetch(`${address}/readyz`)).ok;
    if (isReady) return { address, login: /^Login: (.*)/m.exec(output)?.[1] };
  }
  throw new Error(`braid ${command} did not start:\n${output}`);
}
