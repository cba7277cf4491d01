/** The stacked graph of who had the cores. The navigator and the summary draw it too. */

import { getReport } from "../api.js";
import { STATES, stateFill, theme } from "./palette.js";
import { boxOf, stackInBox } from "./scene.js";

/** From the bottom of the graph up. */
export const USERS = ["target", "other", "system", "unknown", "idle"];

/** @param {string} user */
export function userColour(user) {
  const state = { target: "execution", other: "preemption", system: "synchronization", unknown: "unknown" }[user];
  return state ? STATES[state].colour : theme.idle;
}

/**
 * @param {import("../api.js").Range} range
 * @param {number} steps
 */
export async function getUtilization(range, steps) {
  const interval = Math.max(Math.ceil((range.to - range.from) / Math.max(steps, 1)), 1);
  return (await getReport("utilization", { ...range, interval: `${interval}ns` })).rows;
}

/** Up to this many cores, a graph has room for them all. */
const FEW_CORES = 8;

/**
 * How many cores a graph reaches up to: a power of two that holds what is in use.
 * @param {import("../api.js").Row[]} rows
 * @param {string[]} users
 * @param {number} all
 */
export function fitCores(rows, users, all) {
  const peak = rows.reduce((most, row) => Math.max(most, users.reduce((sum, user) => sum + (row[user] ?? 0), 0)), 1);
  return all <= FEW_CORES ? all : Math.min(2 ** Math.ceil(Math.log2(peak * 1.05)), all);
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {import("../api.js").Row[]} rows
 * @param {{top: number, height: number, cores: number}} graph
 * @param {string[]} [users]
 */
export function drawUtilization(scene, rows, { top, height, cores }, users = USERS) {
  const fills = users.map((user) => (user === "unknown" ? stateFill(scene.context, user) : userColour(user)));
  for (const row of rows) {
    const box = boxOf(scene, { start_ns: row.start_ns, duration_ns: row.duration_ns }, top, height);
    let room = 1;
    stackInBox(scene, box, users.map((user, i) => {
      const part = Math.min((row[user] ?? 0) / Math.max(cores, 1), room);
      room -= part;
      return [fills[i], part];
    }));
  }
}
