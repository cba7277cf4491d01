/** The time axis, and the grid lines below its ticks. */

import { formatTime } from "./format.js";
import { FAINT, FONT, GRID } from "./palette.js";

/** @typedef {import("./viewport.js").Viewport} Viewport */

const LEAST_TICK_PIXELS = 105;

/** @param {Viewport} viewport */
function ticks(viewport) {
  const least = Math.max((viewport.duration / viewport.width) * LEAST_TICK_PIXELS, 1);
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((multiple) => power * multiple >= least) ?? 10);
  const times = [];
  for (let time = Math.ceil(viewport.from / step) * step; time <= viewport.to; time += step) times.push(time);
  return { step, times };
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Viewport} viewport
 * @param {number} height
 */
export function drawGrid(context, viewport, height) {
  context.fillStyle = GRID;
  for (const time of ticks(viewport).times) context.fillRect(Math.round(viewport.x(time)), 0, 1, height);
}

/**
 * @param {CanvasRenderingContext2D} context
 * @param {Viewport} viewport
 * @param {number} height
 */
export function drawAxis(context, viewport, height) {
  const { step, times } = ticks(viewport);
  Object.assign(context, { font: FONT, fillStyle: FAINT, textBaseline: "middle" });
  for (const time of times) {
    const x = Math.round(viewport.x(time));
    const label = formatTime(time, step, viewport.to);
    context.fillRect(x, height / 2, 1, height / 2);
    if (x + 5 + context.measureText(label).width < viewport.width) context.fillText(label, x + 5, height / 2);
  }
}
