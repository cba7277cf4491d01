/** Times as text. */

/** @type {[string, number][]} */
const UNITS = [["s", 1e9], ["ms", 1e6], ["µs", 1e3], ["ns", 1]];

/** @param {number} ns */
function unitFor(ns) {
  return UNITS.find(([, scale]) => ns >= scale) ?? UNITS[UNITS.length - 1];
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
