/** Times, amounts and names as text. */

/** @typedef {import("./api.js").Thread} Thread */

/** @type {[string, number][]} */
const UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

/** @param {number} ns */
function unitFor(ns) {
  return UNITS.find(([, scale]) => Math.abs(ns) >= scale) ?? UNITS[UNITS.length - 1];
}

/** @param {number} ns */
export function formatDuration(ns) {
  const [name, scale] = unitFor(ns);
  return `${Number((ns / scale).toPrecision(4))} ${name}`;
}

/**
 * A point in time, with the digits to tell it from one that is `resolution` away.
 * @param {number} ns
 * @param {number} resolution
 * @param {number} [largest] the time that chooses the unit
 */
export function formatTime(ns, resolution, largest = ns) {
  const [name, scale] = unitFor(largest);
  const digits = Math.max(0, Math.ceil(Math.log10(scale / Math.max(resolution, 1)) - 1e-9));
  return `${(ns / scale).toFixed(digits)} ${name}`;
}

/** @param {number} bytes */
export function formatBytes(bytes) {
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), 4);
  return `${Number((bytes / 1024 ** power).toPrecision(4))} ${["B", "KiB", "MiB", "GiB", "TiB"][power]}`;
}

/** @param {number} value of any size */
export function formatNumber(value) {
  return Number.isSafeInteger(value) ? value.toLocaleString("en") : `${Number(value.toPrecision(6))}`;
}

/** @param {number} percent */
export function formatPercent(percent) {
  return percent > 0 && percent < 0.05 ? "<0.1%" : `${percent.toFixed(1)}%`;
}

/**
 * @param {number} count
 * @param {string} noun
 */
export function counted(count, noun) {
  return `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} path */
export function lastPart(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {import("./api.js").Source} source */
export function channelName({ provider, series }) {
  return series ? `${provider} / ${series}` : provider || "(start overwritten)";
}

/** @param {Thread} thread */
export function threadId({ tid, life }) {
  return life > 1 ? `${tid}#${life}` : `${tid}`;
}

/**
 * Pids are reused, so the second process with pid 8 is "8#2".
 * @param {{pid: number, process_life: number}} owned a thread or a counter
 */
export function processId({ pid, process_life }) {
  return process_life > 1 ? `${pid}#${process_life}` : `${pid}`;
}

/** @param {{process: ?string, pid: ?number, process_life: number}} owned */
export function processTitle({ process, pid, process_life }) {
  return `${process || "process"}, pid ${pid ? processId({ pid, process_life }) : "unknown"}`;
}

/** @param {Thread} thread */
export function commandOf({ short_command, process }) {
  return short_command ?? (process || "process");
}

/** @param {Thread} thread */
export function threadName({ name, pid, tid, role }) {
  const note = role === "tracer" ? " (tracer)" : role === "target" && pid === tid ? " (main)" : "";
  return `${name || "thread"}${note}`;
}

/** @param {Thread} thread */
export function threadTitle(thread) {
  return `${threadName(thread)}, ${threadId(thread)}`;
}
