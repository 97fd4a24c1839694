/** @file Where the last timeline came from, as its `Server-Timing` header tells. */

import { Channel } from "../ui/cell.js";

/** @typedef {{ name: string, desc: string, ms: number }} Timing */

/**
 * @typedef {object} Source
 * @property {string} cache `hit`, `miss` or `off`.
 * @property {Timing[]} waits The stores that the server waited for.
 * @property {number} totalMs
 */

/** @type {Channel<Source>} */
export const sources = new Channel();

/** @param {string} header */
export function recordSource(header) {
  const timings = header.split(",").map(parseTiming);
  const cache = timings.find(({ name }) => name === "cache");
  const total = timings.find(({ name }) => name === "total");
  if (!cache || !total) return;
  const waits = timings.filter((timing) => timing !== cache && timing !== total);
  sources.publish({ cache: cache.desc, waits, totalMs: total.ms });
}

/**
 * @param {string} entry Such as `graph;desc=Neo4j;dur=1.2`.
 * @returns {Timing}
 */
function parseTiming(entry) {
  const [name = "", ...rest] = entry.trim().replaceAll('"', "").split(";");
  const parameters = new URLSearchParams(rest.join("&"));
  return { name, desc: parameters.get("desc") ?? "", ms: Number(parameters.get("dur")) };
}
