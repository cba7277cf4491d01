/** The time axis, and the grid lines below its ticks. */

import { formatTime } from "../format.js";
import { theme } from "./palette.js";

/** @typedef {import("./scene.js").Scene} Scene */

const LEAST_TICK_PIXELS = 105;

/** @param {import("../views/viewport.js").Scale} scale */
function ticks(scale) {
  const least = Math.max(scale.pixel * LEAST_TICK_PIXELS, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((multiple) => power * multiple >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(scale.from / step) * step; time <= scale.to; time += step) times.push(time);
  return { step, times };
}

/**
 * @param {Scene} scene
 * @param {number} height
 * @param {number} [top]
 */
export function drawGrid({ context, scale }, height, top = 0) {
  context.fillStyle = theme.grid;
  for (const time of ticks(scale).times) context.fillRect(Math.round(scale.x(time)), top, 1, height);
}

/**
 * @param {Scene} scene
 * @param {number} height
 */
export function drawAxis({ context, scale }, height) {
  const { step, times } = ticks(scale);
  context.fillStyle = theme.faint;
  for (const time of times) {
    const x = Math.round(scale.x(time));
    const label = formatTime(time, step, scale.to);
    context.fillRect(x, height / 2, 1, height / 2);
    if (x + 5 + context.measureText(label).width < scale.width) context.fillText(label, x + 5, height / 2);
  }
}
