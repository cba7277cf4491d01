/** Draws segments and markers, and notes where each one is for the pointer to find. */

import { FONT, INK, markerColour, stateFill } from "./palette.js";

/**
 * @typedef {import("./api.js").Cluster} Cluster
 * @typedef {import("./api.js").Slice} Slice
 * @typedef {import("./lanes.js").Lane} Lane
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {Box & {lane: Lane, item: Slice | Cluster}} Target
 * @typedef {{context: CanvasRenderingContext2D, viewport: import("./viewport.js").Viewport,
 *   targets: Target[]}} Scene
 */

/** @type {Record<string, number>} */
const FLAG_SIZES = { low: 6, normal: 9, high: 12, critical: 15 };

/** No label is read to its end beyond this. */
const LONGEST_LABEL = 300;

/**
 * An item's box, on whole device pixels and at least one wide.
 * @param {Scene} scene
 * @param {import("./api.js").Item} item
 * @param {number} y
 * @param {number} height
 * @returns {Box}
 */
function boxOf({ viewport }, item, y, height) {
  const snap = (/** @type {number} */ time) =>
    Math.round(Math.min(Math.max(viewport.x(time), -4), viewport.width + 4) * devicePixelRatio) / devicePixelRatio;
  const x = snap(item.start_ns);
  return { x, y, width: Math.max(snap(item.start_ns + item.duration_ns) - x, 1 / devicePixelRatio), height };
}

/**
 * Draws as much of a text as fits.
 * @param {CanvasRenderingContext2D} context
 * @param {string} text
 * @param {Box} box
 */
function drawLabel(context, text, { x, y, width, height }) {
  if (width < 22) return;
  const letters = [...text.slice(0, LONGEST_LABEL)];
  let label = letters.join("");
  let count = Math.ceil((letters.length * width) / context.measureText(label).width);
  while (context.measureText(label).width > width && --count > 0) label = `${letters.slice(0, count).join("")}…`;
  if (count > 0) context.fillText(label, x, y + height / 2 + 0.5);
}

/**
 * A slice of several segments stacks their states, each as high as its share.
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {Slice[]} slices
 */
function drawThread(scene, lane, slices) {
  const { context } = scene;
  const boxes = slices.map((item) => ({ ...boxOf(scene, item, lane.top + 6, lane.height - 11), lane, item }));
  // Where several share a pixel, the longest is drawn last.
  for (const box of boxes.sort((a, b) => a.item.duration_ns - b.item.duration_ns)) {
    let y = box.y + box.height;
    for (const [state, ns] of Object.entries(box.item.states)) {
      const height = (box.height * ns) / box.item.duration_ns;
      context.fillStyle = stateFill(context, state);
      context.fillRect(box.x, (y -= height), box.width, height);
    }
    scene.targets.push(box);
  }
}

/**
 * @param {Scene} scene
 * @param {Cluster} span
 * @param {Box} box
 */
function drawSpan({ context }, span, box) {
  const colour = markerColour(span);
  context.fillStyle = colour;
  if (span.open && box.width > 2) {
    const fade = context.createLinearGradient(Math.max(box.x, box.x + box.width - 40), 0, box.x + box.width, 0);
    fade.addColorStop(0, colour);
    fade.addColorStop(1, `${colour}00`);
    context.fillStyle = fade;
  }
  context.beginPath();
  context.roundRect(box.x, box.y, box.width > 3 ? box.width - 1 : box.width, box.height, box.width > 8 ? 3 : 0);
  context.fill();
  context.fillStyle = "#fff";
  const x = Math.max(box.x, 0) + 5;
  drawLabel(context, span.text, { ...box, x, width: box.x + box.width - x - 4 });
}

/**
 * A flag is a pennant on a pole, and a message a dot on one. Returns the box that it takes.
 * @param {Scene} scene
 * @param {Cluster} marker
 * @param {Box} pole
 * @param {number} room pixels to the next marker
 * @returns {Box}
 */
function drawInstant({ context }, marker, pole, room) {
  const size = FLAG_SIZES[marker.importance];
  const x = Math.max(pole.x, 0);
  const y = pole.y + pole.height - size - 7;
  context.fillStyle = markerColour(marker);
  context.fillRect(x, y, 1.5, size + 7);
  context.beginPath();
  if (marker.type === "message") context.arc(x + size / 2, y + size / 2, size / 2, 0, 2 * Math.PI);
  else for (const [dx, dy] of [[0, 0], [0.75, 0], [1.15, 0.5], [0.75, 1], [0, 1]]) context.lineTo(x + dx * size, y + dy * size);
  context.fill();

  if (marker.importance === "critical") {
    context.fillStyle = "#fff";
    context.fillRect(x + 6, y + 2, 2, 7);
    context.fillRect(x + 6, y + 11, 2, 2);
  }
  context.fillStyle = INK;
  const indent = size * 1.15 + 4;
  const label = marker.count > 1 ? `(${marker.count}) ${marker.text}` : marker.text;
  drawLabel(context, label, { ...pole, x: x + indent, width: room - indent - 4 });
  return { ...pole, x: x - 2, width: indent + 2 };
}

/**
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {import("./lanes.js").Row} row
 * @param {Cluster[]} clusters
 */
function drawRow(scene, lane, row, clusters) {
  clusters.forEach((item, i) => {
    let box = boxOf(scene, item, row.top + 1, row.height - 2);
    if (row.track.spans) {
      drawSpan(scene, item, box);
    } else {
      if (scene.viewport.x(item.start_ns + item.duration_ns) < 0) return;
      const next = clusters[i + 1] ? scene.viewport.x(clusters[i + 1].start_ns) : Infinity;
      box = drawInstant(scene, item, box, Math.min(next, scene.viewport.width) - box.x);
    }
    scene.targets.push({ ...box, lane, item });
  });
}

/**
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {import("./api.js").Contents} contents
 */
export function drawLane(scene, lane, contents) {
  const { context, viewport } = scene;
  Object.assign(context, { font: FONT, textBaseline: "middle" });
  if (lane.kind === "channel") {
    for (const row of lane.rows) drawRow(scene, lane, row, contents.clusters.get(row.track.track) ?? []);
    return;
  }
  context.fillStyle = lane.kind === "process" ? "#e7ebf0" : "#dde2e8";
  context.fillRect(0, lane.top, viewport.width, lane.kind === "process" ? lane.height : 1);
  if (lane.kind === "thread") drawThread(scene, lane, contents.slices.get(lane.thread.thread) ?? []);
}
