/**
 * web/draw: paints the server's items on a canvas. A view passes a Scene and a lane's box to the
 * module for that kind of item, which maps times to pixels with the viewport.
 *
 * Each thing that is painted is also added to the Scene, so that the pointer can find it. Its
 * tooltip is worked out only when the pointer asks, because a frame can have tens of thousands of
 * items. A Scene lasts for one frame, and a frame costs by its pixels, not by the recording's
 * length.
 *
 * This file: a canvas that is being drawn, and where each thing on it is for the pointer to find.
 */

import { pixelRatio } from "../dom.js";

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{title: string, facts: [string, string | number | null | undefined][]}} Description
 * @typedef {Box & {topic: string, describe: () => Description, range?: import("../api.js").Range,
 *   click?: (time: number, y: number) => void, paints?: (y: number) => boolean, focus?: Focus,
 *   isCover?: boolean}} Target `topic` is a key of the glossary. A cover only hides what is beneath it.
 * @typedef {{thread: number, from: number, to: number, text?: string}} Focus an item whose flows are drawn
 * @typedef {{context: CanvasRenderingContext2D, scale: import("../views/viewport.js").Scale,
 *   targets: Target[]}} Scene
 */

/** No label is read to its end beyond this. */
const LONGEST_LABEL = 300;

/** @param {number} position */
export function onDevicePixel(position) {
  return Math.round(position * pixelRatio) / pixelRatio;
}

/**
 * An item's box, on whole device pixels and at least one wide.
 * @param {Scene} scene
 * @param {{start_ns: number, duration_ns: number}} item
 * @param {number} y
 * @param {number} height
 * @returns {Box}
 */
export function boxOf({ scale }, item, y, height) {
  const snap = (/** @type {number} */ time) => onDevicePixel(Math.min(Math.max(scale.x(time), -8), scale.width + 8));
  const x = snap(item.start_ns);
  return { x, y, width: Math.max(snap(item.start_ns + item.duration_ns) - x, 1 / pixelRatio), height };
}

/**
 * @param {Scene} scene
 * @param {Box} box
 * @param {string | CanvasPattern} fill
 */
export function fillBox({ context }, { x, y, width, height }, fill) {
  context.fillStyle = fill;
  context.fillRect(x, y, width, height);
}

/**
 * Fills a box from the bottom up.
 * @param {Scene} scene
 * @param {Box} box
 * @param {[fill: string | CanvasPattern, fraction: number][]} parts
 */
export function stackInBox({ context }, box, parts) {
  let bottom = box.y + box.height;
  for (const [fill, fraction] of parts) {
    const top = bottom - box.height * fraction;
    context.fillStyle = fill;
    context.fillRect(box.x, onDevicePixel(top), box.width, onDevicePixel(bottom) - onDevicePixel(top));
    bottom = top;
  }
}

/**
 * Draws as much of a text as fits in the visible part of a box.
 * @param {Scene} scene
 * @param {string} text
 * @param {Box} box
 * @param {string} colour
 */
export function drawLabel({ context }, text, box, colour) {
  const x = Math.max(box.x, 0) + 4;
  const width = box.x + box.width - x - 3;
  if (width < 16 || !text) return;
  const letters = [...text.slice(0, LONGEST_LABEL)];
  let label = letters.join("");
  let count = Math.ceil((letters.length * width) / context.measureText(label).width);
  while (context.measureText(label).width > width && --count > 1) label = `${letters.slice(0, count).join("")}…`;
  context.fillStyle = colour;
  if (context.measureText(label).width <= width) context.fillText(label, x, box.y + box.height / 2 + 0.5);
}

/**
 * What is drawn at a point, or failing that, within two pixels of it.
 * @param {Target[]} targets
 * @param {number} x
 * @param {number} y
 */
export function findTarget(targets, x, y) {
  const row = targets.filter((target) => y >= target.y && y < target.y + target.height).reverse();
  const cover = row.findIndex((target) => target.isCover);
  const near = (/** @type {number} */ slack) => row.slice(0, cover < 0 ? undefined : cover).filter((target) => x >= target.x - slack && x < target.x + target.width + slack);
  const under = near(0);
  return under.find((target) => target.paints?.(y) !== false) ?? under[0] ?? near(2)[0];
}
