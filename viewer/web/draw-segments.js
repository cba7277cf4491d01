/** Draws a thread's states and the disk lanes, and the marks of a picked segment. */

import { counted, formatBytes, formatDuration, formatTime, threadTitle } from "./format.js";
import { STATES, stateFill, theme } from "./palette.js";
import { boxOf, fillBox, onDevicePixel, stackInBox } from "./scene.js";
import { rangeOf } from "./viewport.js";

/**
 * @typedef {import("./api.js").Slice} Slice
 * @typedef {import("./api.js").Thread} Thread
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./scene.js").Description} Description
 * @typedef {{top: number, height: number}} Band
 */

/**
 * A fact's term, and its value where no thread is to be named.
 * @type {Record<string, [string, string]>}
 */
const CAUSES = {
  thread: ["Woken by", "a thread that was not seen"],
  timer: ["Woken by", "a timer"],
  device: ["Woken by", "a device"],
  interrupt: ["Woken by", "an interrupt"],
  displaced: ["Core taken by", "no thread: it was throttled or moved"],
  queued: ["Cause", "queued for a core after a wake-up"],
  held: ["Lock held by", "a thread that was not seen"],
  yielded: ["Cause", "it gave up its core"],
};

/** A wait is thinner, which tells it from running without the help of colour. */
const WAIT_HEIGHT = 0.5;

/**
 * @param {import("./api.js").Item & import("./api.js").Cause} segment
 * @returns {Description["facts"]}
 */
export function segmentFacts(segment) {
  const [term, unnamed] = CAUSES[segment.cause ?? ""] ?? [];
  return [
    ["Duration", formatDuration(segment.duration_ns)],
    ["Core", segment.core],
    ["API", segment.api],
    ["Object", segment.object],
    ["In", segment.function],
    [term, segment.other ? threadTitle(segment.other) : unnamed],
  ];
}

/**
 * @param {Slice} slice
 * @param {Thread} thread
 * @param {number} pixel
 * @returns {Description}
 */
function describeSlice(slice, thread, pixel) {
  const parts = Object.entries(slice.states);
  /** @type {Description["facts"]} */
  const facts = slice.count > 1 ? parts.map(([state, ns]) => [STATES[state].label, formatDuration(ns)]) : segmentFacts(slice);
  return {
    title: slice.count > 1 ? `${slice.count} segments: zoom in to see each` : STATES[parts[0][0]].label,
    facts: [...facts, ["Start", formatTime(slice.start_ns, pixel / 10)], ["Thread", threadTitle(thread)]],
  };
}

/**
 * A slice of several segments stacks their states, each as high as its share.
 * @param {Scene} scene
 * @param {Band} band
 * @param {Thread} thread
 * @param {Slice[]} slices
 * @param {(time: number) => void} [pick]
 */
export function drawSlices(scene, { top, height }, thread, slices, pick) {
  const margin = height / 7;
  // Where several share a pixel, the longest is drawn last.
  for (const slice of [...slices].sort((a, b) => a.duration_ns - b.duration_ns)) {
    const parts = Object.entries(slice.states);
    const { execution = 0, preemption = 0, unknown = 0 } = slice.states;
    const tall = (execution + preemption + unknown) / slice.duration_ns;
    const drawn = (height - 2 * margin) * (WAIT_HEIGHT + (1 - WAIT_HEIGHT) * tall);
    const box = boxOf(scene, slice, top + (height - drawn) / 2, drawn);
    stackInBox(scene, box, parts.map(([state, ns]) => [stateFill(scene.context, state), ns / slice.duration_ns]));

    const range = rangeOf(slice);
    scene.targets.push({
      ...box, y: top, height, range,
      topic: parts.reduce((most, part) => (part[1] > most[1] ? part : most))[0],
      describe: () => describeSlice(slice, thread, scene.scale.pixel),
      click: (time) => pick?.(Math.min(Math.max(time, range.from), range.to - 1)),
    });
  }
}

/**
 * @param {Scene} scene
 * @param {Band} band
 * @param {string} noun
 * @param {import("./api.js").Transfers[]} items
 * @param {Map<number, Thread>} threads
 */
export function drawTransfers(scene, { top, height }, noun, items, threads) {
  for (const item of items) {
    const box = boxOf(scene, item, top + 3, height - 6);
    fillBox(scene, box, `${STATES.io.colour}90`);
    fillBox(scene, { ...box, x: box.x + box.width - 1, width: 1 }, STATES.io.colour);
    const describe = () => {
      const thread = threads.get(item.thread);
      const of = item.count > 1 ? " of the longest" : "";
      return /** @type {Description} */ ({
        title: `${counted(item.count, noun)}, ${formatBytes(item.bytes)}`,
        facts: [["Duration", formatDuration(item.duration_ns)], [`File${of}`, item.file], [`Device${of}`, item.device],
          [`Thread${of}`, thread && threadTitle(thread)], ["Start", formatTime(item.start_ns, scene.scale.pixel / 10)]],
      });
    };
    scene.targets.push({ ...box, topic: "disk", range: rangeOf(item), describe });
  }
}

/**
 * @param {Scene} scene
 * @param {[number, number][]} points
 */
function fillShape({ context }, points) {
  context.beginPath();
  for (const [x, y] of points) context.lineTo(x, y);
  context.fillStyle = theme.ink;
  context.fill();
}

/**
 * @param {Scene} scene
 * @param {import("./scene.js").Box} box
 */
export function drawOutline({ context }, { x, y, width, height }) {
  Object.assign(context, { strokeStyle: theme.ink, lineWidth: 2 });
  context.strokeRect(x, y, width, height);
}

/**
 * The segment is enlarged. A caret marks its sample, and an arrow comes from the thread that woke
 * it, or a dashed one from the thread that took its core or holds its lock.
 * @param {Scene} scene
 * @param {import("./api.js").Segment} segment
 * @param {Band} band
 * @param {Band} [other]
 */
export function drawPicked(scene, segment, band, other) {
  const { context, scale } = scene;
  const box = boxOf(scene, segment, band.top, band.height);
  if (box.width < 6) Object.assign(box, { x: box.x + box.width / 2 - 3, width: 6 });
  fillBox(scene, box, theme.paper);
  fillBox(scene, box, stateFill(context, segment.state));
  drawOutline(scene, box);
  if (segment.sample_ns !== null) {
    const x = scale.x(segment.sample_ns);
    fillShape(scene, [[x - 6, band.top], [x + 6, band.top], [x, band.top + 9]]);
  }
  if (!other || other === band) return;

  const isDisplaced = segment.cause === "displaced";
  const end = scale.x(segment.start_ns + (isDisplaced ? 0 : segment.duration_ns));
  const x = onDevicePixel(segment.cause === "held" ? Math.min(end, scale.width) - 12 : end);
  const down = other.top < band.top ? 1 : -1;
  const start = other.top + other.height / 2;
  const tip = band.top + (down > 0 ? 0 : band.height);
  context.setLineDash(segment.cause === "thread" ? [] : [4, 3]);
  context.beginPath();
  context.moveTo(x, start);
  context.lineTo(x, tip - 6 * down);
  context.stroke();
  context.setLineDash([]);
  fillShape(scene, [[x - 5, tip - 8 * down], [x + 5, tip - 8 * down], [x, tip]]);
  fillShape(scene, [[x - 5, start], [x, start - 5], [x + 5, start], [x, start + 5]]);
}
