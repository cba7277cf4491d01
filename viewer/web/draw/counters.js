/** Draws a counter's lane: its value over time, and within a pixel, its least and greatest. */

import { channelName, formatNumber, formatTime } from "../format.js";
import { categoryColour, theme } from "./palette.js";
import { boxOf, fillBox } from "./scene.js";

/**
 * @typedef {import("../api.js").Counter} Counter
 * @typedef {import("../api.js").Point} Point
 */

const MARGIN = 3;

/**
 * @param {Counter} counter
 * @param {Point} point
 * @param {number} pixel
 * @returns {import("./scene.js").Description}
 */
function describe(counter, { value, count, min, max, start_ns }, pixel) {
  return {
    title: `${counter.name}: ${formatNumber(value)}`,
    facts: [["Updates", count > 1 ? `${count}, from ${formatNumber(min)} to ${formatNumber(max)}` : null],
      ["Series", channelName(counter)], ["Set at", formatTime(start_ns, pixel / 10)]],
  };
}

/**
 * The scale is that of the whole recording, and takes in zero.
 * @param {import("./scene.js").Scene} scene
 * @param {{top: number, height: number}} band
 * @param {Counter} counter
 * @param {Point[]} points
 */
export function drawCounter(scene, { top, height }, counter, points) {
  const [least, most] = [Math.min(counter.min, 0), Math.max(counter.max, 0)];
  const y = (/** @type {number} */ value) => top + height - MARGIN - ((value - least) / (most - least || 1)) * (height - 2 * MARGIN);
  const colour = categoryColour(0);
  points.forEach((point, i) => {
    const end = Math.max(points[i + 1]?.start_ns ?? counter.end_ns, point.start_ns);
    const box = boxOf(scene, { start_ns: point.start_ns, duration_ns: end - point.start_ns }, top, height);
    const level = y(point.value);
    const before = y(points[i - 1]?.value ?? point.value);
    const [high, low] = [Math.min(y(point.max), before), Math.max(y(point.min), before)];
    fillBox(scene, { ...box, y: Math.min(level, y(0)), height: Math.abs(y(0) - level) }, `${colour}50`);
    fillBox(scene, { ...box, y: level - 0.75, height: 1.5 }, theme.accent);
    fillBox(scene, { x: box.x, y: high, width: 1, height: low - high }, theme.accent);
    scene.targets.push({ ...box, topic: "counter", describe: () => describe(counter, point, scene.scale.pixel) });
  });
}
