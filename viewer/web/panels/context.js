/** What every table needs of the recording, and each table's state in the address. */

import { address, change, changeGradually, parseJson } from "../address.js";
import { element } from "../dom.js";
import { commandOf, processId } from "../format.js";
import { memo } from "../frame.js";
import { threadsByNumber } from "../views/arrangement.js";

/** @type {?import("../api.js").Recording} */
let recording = null;

/** @param {import("../api.js").Recording} shown */
export function useRecording(shown) {
  recording = shown;
}

const hasSeveral = memo((/** @type {import("../api.js").Thread[]} */ threads) => new Set(threads.map(processId)).size > 1);

/** The column that says whose a row is, if there are several processes. */
export function ownerColumn() {
  return recording && hasSeveral(recording.threads) ? ["owner"] : [];
}

/** @param {import("../api.js").Row} row of a thread, or of something that belongs to a process */
export function ownerOf({ thread, example_thread, pid }) {
  const found = recording && threadsByNumber(recording).get(thread ?? example_thread);
  if (thread === undefined && pid === null) return "shared";
  return found ? `${commandOf(found)} (${processId(found)})` : "–";
}

/**
 * A report's own warnings, without those that the page shows at its top.
 * @param {{warnings: string[]}} table
 */
export function caveatsOf({ warnings }) {
  return warnings.filter((text) => !recording?.warnings.includes(text));
}

/**
 * What stands with a table's rows. Where it has none, a caveat says why, so `absence` is left out.
 * @param {import("../api.js").Table} table
 * @param {string} absence
 */
export function remarksOn(table, absence) {
  const caveats = caveatsOf(table);
  return (caveats.length > 0 || table.rows.length > 0 ? caveats : [absence]).map((text) => element("p", "", text));
}

const states = memo((/** @type {string} */ json) => /** @type {Record<string, unknown>} */ ({ ...parseJson(json) }));

/**
 * @param {string} table
 * @param {string} name
 */
export function settingOf(table, name) {
  const value = states(address.tables)[`${table}.${name}`];
  return typeof value === "string" ? value : "";
}

/**
 * @param {string} table
 * @param {string} name
 * @param {string} value
 * @param {boolean} [isTyped] then a word is one step for Back
 */
export function changeSetting(table, name, value, isTyped = false) {
  const entries = Object.entries({ ...states(address.tables), [`${table}.${name}`]: value }).filter(([, kept]) => kept !== "");
  (isTyped ? changeGradually : change)({ tables: entries.length > 0 ? JSON.stringify(Object.fromEntries(entries)) : "" });
}
