/** The rows of the report "latency" with their sentence, as the Span and Latency tabs show them. */

import { element, swatch } from "../dom.js";
import { QUEUED, stateBackground } from "../draw/palette.js";
import { withSourceLinks } from "./source.js";
import { makeTable } from "./table.js";

/** @typedef {import("../api.js").Row} Row */

/**
 * The causes that are not called as their state is.
 * @type {Record<string, string>}
 */
const STATE_OF = {
  lock: "synchronization", wait: "synchronization", collector: "synchronization", input: "io", paging: "memory",
  stopped: "sleep", tracer: "blocked", other: "blocked",
};

/** @param {Row} row */
export function backgroundOf({ cause }) {
  return cause === "queue" ? QUEUED : stateBackground(STATE_OF[cause] ?? cause);
}

/**
 * @param {Row[]} rows at least one
 * @param {(row: Row) => void} activate
 * @param {string[]} [more] columns
 */
export function explanationOf(rows, activate, more = []) {
  const isCompared = rows[0].typical_ns !== null;
  const columns = ["description", ...(isCompared ? ["extra_ns", "percent", "typical_ns"] : ["slow_ns", "percent"]), ...more];
  const table = makeTable(rows, { kind: "latency", columns, activate, decorate: (row) => swatch(backgroundOf(row)) });
  table.className = "explanation";
  return [element("p", "verdict", ...withSourceLinks(rows[0].verdict)), table];
}
