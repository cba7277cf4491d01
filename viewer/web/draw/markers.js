/** Draws a row of spans, or of flags and messages. */

import { formatDuration, formatTime } from "../format.js";
import { markerColour, stateFill, theme } from "./palette.js";
import { boxOf, drawLabel, fillBox } from "./scene.js";
import { rangeOf } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Cluster} Cluster
 * @typedef {import("./scene.js").Box} Box
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {{top: number, height: number, facts: [string, string][], search?: string,
 *   click?: (marker: Cluster) => void, thread?: number}} MarkerRow markers without `search` in their text are dimmed
 */

/** @type {Record<string, number>} */
const FLAG_SIZES = { low: 6, normal: 9, high: 12, critical: 15 };

/** The width of the jagged edge of a span whose start was overwritten. */
const TEAR = 5;

/** A span up to this wide is a plain box, with no room for a label or for round corners. */
const NARROW = 8;

const PENNANT = [[0, 0], [0.75, 0], [1.15, 0.5], [0.75, 1], [0, 1]];
const ARROWHEAD = [[0, 0], [1.15, 0.5], [0, 1], [0.35, 0.5]];

/** @param {Cluster} marker */
function labelOf({ count, cut, text }) {
  const label = cut ? `… ${text || "(start overwritten)"}` : text;
  return count > 1 ? `(${count}) ${label}` : label;
}

/**
 * @param {Scene} scene
 * @param {Cluster} span
 * @param {Box} box
 */
function drawSpan(scene, span, box) {
  const { context } = scene;
  const colour = markerColour(span);
  const right = Math.min(box.x + box.width, scene.scale.width);
  context.fillStyle = colour;
  if (span.open && box.width > 2) {
    const fade = context.createLinearGradient(Math.max(box.x, right - 40), 0, right, 0);
    fade.addColorStop(0, colour);
    fade.addColorStop(1, `${colour}00`);
    context.fillStyle = fade;
  }
  context.beginPath();
  const torn = span.cut && box.width > 2 * TEAR ? TEAR : 0;
  const radius = box.width > NARROW ? 3 : 0;
  context.roundRect(box.x + torn, box.y, Math.max(box.width - 1 - torn, 2), box.height, torn ? [0, radius, radius, 0] : radius);
  if (torn) {
    context.moveTo(box.x + torn, box.y);
    for (let i = 1; i <= 6; i++) context.lineTo(box.x + (i % 2 ? 0 : torn), box.y + (box.height * i) / 6);
  }
  context.fill();
  if (box.height > 10) drawLabel(scene, labelOf(span), { ...box, x: box.x + torn, width: box.width - torn }, "#fff");
}

/**
 * A flag is a pennant on a pole, a message a dot, and a flow's start an arrowhead.
 * Returns the box that it takes.
 * @param {Scene} scene
 * @param {Cluster} marker
 * @param {Box} pole
 * @param {number} room pixels to the next marker
 * @returns {Box}
 */
function drawInstant(scene, marker, pole, room) {
  const { context } = scene;
  const size = FLAG_SIZES[marker.importance];
  const x = Math.max(pole.x, 0);
  const y = pole.y + pole.height - size - 5;
  context.fillStyle = markerColour(marker);
  context.fillRect(x, y, 1.5, size + 5);
  context.beginPath();
  if (marker.type === "message") context.arc(x + size / 2, y + size / 2, size / 2, 0, 2 * Math.PI);
  else for (const [dx, dy] of marker.type === "flow" ? ARROWHEAD : PENNANT) context.lineTo(x + dx * size, y + dy * size);
  context.fill();

  if (marker.importance === "critical") {
    context.fillStyle = "#fff";
    context.fillRect(x + 6, y + 2, 2, 7);
    context.fillRect(x + 6, y + 11, 2, 2);
  }
  const indent = size * 1.15;
  if (marker.count === 1 || room > 90) {
    drawLabel(scene, labelOf(marker), { ...pole, x: x + indent, width: room - indent }, theme.ink);
  } else {
    context.save();
    Object.assign(context, { font: "10px system-ui, sans-serif", fillStyle: theme.ink });
    const count = marker.count.toLocaleString("en", { notation: "compact", maximumFractionDigits: 0 });
    context.fillText(count, x + indent + 1, pole.y + pole.height / 2, Math.max(room - indent - 2, 8));
    context.restore();
  }
  return { ...pole, x: x - 2, width: indent + 6 };
}

/**
 * @param {Cluster} marker
 * @param {MarkerRow} row
 * @param {number} pixel
 * @returns {import("./scene.js").Description}
 */
function describe(marker, row, pixel) {
  const [start, length] = marker.own ?? [marker.start_ns, marker.duration_ns];
  const duration = length > 0 ? `${marker.cut ? "over " : ""}${formatDuration(length)}` : null;
  const isNameless = marker.cut && !marker.text;
  return {
    title: marker.text || (isNameless ? "(text overwritten)" : "(no text)"),
    facts: [
      ["Markers", marker.count > 1 ? `the most important of ${marker.count}, which lie within ${formatDuration(marker.duration_ns)}: zoom in to see each` : null],
      ["Type", marker.type],
      ...row.facts,
      ["Importance", marker.importance],
      ["Category", isNameless ? null : marker.category],
      ["Start", `${marker.cut ? "overwritten, before " : ""}${formatTime(start, pixel / 10)}`],
      ["Duration", marker.open && marker.type === "flow" ? "never picked up" : marker.open ? `never left, open for ${duration ?? "0 ns"}` : duration],
    ],
  };
}

/** A frame can have thousands, so each works out only what the pointer asks of it. */
class MarkerTarget {
  /**
   * @param {Scene} scene
   * @param {MarkerRow} row
   * @param {Cluster} marker
   * @param {Box} box
   */
  constructor(scene, row, marker, { x, y, width, height }) {
    this.x = x;
    this.y = y;
    this.width = width;
    this.height = height;
    this.topic = marker.type;
    this.scene = scene;
    this.row = row;
    this.marker = marker;
  }

  get range() {
    return rangeOf(this.marker);
  }

  get focus() {
    const { own, start_ns, duration_ns, type, text } = this.marker;
    const [from, length] = own ?? [start_ns, duration_ns];
    return this.row.thread === undefined ? undefined : { thread: this.row.thread, from, to: from + (type === "flow" ? 0 : length), text };
  }

  get click() {
    return this.row.click && (() => this.row.click?.(this.marker));
  }

  describe() {
    return describe(this.marker, this.row, this.scene.scale.pixel);
  }
}

/**
 * Hatches the time whose markers a ring has overwritten.
 * @param {Scene} scene
 * @param {{top: number, height: number}} lane
 * @param {number} until
 */
export function drawOverwritten(scene, { top, height }, until) {
  if (until <= scene.scale.from) return;
  const box = boxOf(scene, { start_ns: 0, duration_ns: until }, top + 1, height - 2);
  fillBox(scene, box, stateFill(scene.context, "unknown"));
  scene.targets.push({ ...box, topic: "overwritten", describe: () => ({ title: "Markers overwritten", facts: [["Until", formatTime(until, scene.scale.pixel / 10)]] }) });
}

/**
 * @param {Scene} scene
 * @param {MarkerRow} row
 * @param {Cluster[]} clusters
 */
export function drawMarkers(scene, row, clusters) {
  const { context, scale } = scene;
  const search = row.search?.toLowerCase() ?? "";
  let plainColour = ""; // the context's, after a plain box
  clusters.forEach((item, i) => {
    if (item.start_ns + item.duration_ns < scale.from || item.start_ns > scale.to) return;
    let box = boxOf(scene, item, row.top + 1, row.height - 2);
    if (search) context.globalAlpha = item.count > 1 || item.text.toLowerCase().includes(search) ? 1 : 0.3;
    const isSpan = item.type === "span" || item.type === "scenario";
    const colour = isSpan && box.width <= NARROW && !item.open ? markerColour(item) : "";
    if (colour) {
      if (colour !== plainColour) context.fillStyle = colour;
      context.fillRect(box.x, box.y, Math.max(box.width - 1, 2), box.height);
    } else if (isSpan) {
      drawSpan(scene, item, box);
    } else {
      const next = clusters[i + 1] ? scale.x(clusters[i + 1].start_ns) : Infinity;
      box = drawInstant(scene, item, box, Math.min(next, scale.width) - box.x);
    }
    plainColour = colour;
    scene.targets.push(new MarkerTarget(scene, row, item, box));
  });
  context.globalAlpha = 1;
}
