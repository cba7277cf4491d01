/** Draws a thread's states and the disk lanes, and the marks of a picked segment. */

import { pixelRatio } from "../dom.js";
import { counted, formatBytes, formatDuration, formatTime, threadTitle } from "../format.js";
import { STATES, stateFill, theme } from "./palette.js";
import { boxOf, fillBox, onDevicePixel } from "./scene.js";
import { rangeOf } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Slice} Slice
 * @typedef {import("../api.js").Thread} Thread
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

/** Of a lane's height. */
const FULL_HEIGHT = 5 / 7;

/** A wait is thinner, which tells it from running without the help of colour. */
const WAIT_HEIGHT = 0.5;

/**
 * @param {import("../api.js").Item & import("../api.js").Cause} segment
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
 * @typedef {(time: number, merged?: {until: number, state: string}) => void} Pick
 * @typedef {{scene: Scene, band: Band, thread: Thread, pick?: Pick}} ThreadLane
 */

/**
 * The part of a lane's height that a slice takes.
 * @param {Slice} slice
 */
function shareOfHeight({ states, duration_ns }) {
  const tall = ((states.execution ?? 0) + (states.preemption ?? 0) + (states.unknown ?? 0)) / duration_ns;
  return FULL_HEIGHT * (WAIT_HEIGHT + (1 - WAIT_HEIGHT) * tall);
}

/** A frame can have tens of thousands, so each works out only what the pointer asks of it. */
class SliceTarget {
  /**
   * @param {ThreadLane} lane
   * @param {Slice} slice
   */
  constructor(lane, slice) {
    const { x, y, width, height } = boxOf(lane.scene, slice, lane.band.top, lane.band.height);
    this.x = x;
    this.y = y;
    this.width = width;
    this.height = height;
    this.lane = lane;
    this.slice = slice;
  }

  get range() {
    return rangeOf(this.slice);
  }

  get topic() {
    return Object.entries(this.slice.states).reduce((most, part) => (part[1] > most[1] ? part : most))[0];
  }

  describe() {
    return describeSlice(this.slice, this.lane.thread, this.lane.scene.scale.pixel);
  }

  get focus() {
    return this.slice.count === 1 ? { thread: this.lane.thread.thread, ...this.range } : undefined;
  }

  /** @param {number} y */
  paints(y) {
    return Math.abs(y - this.y - this.height / 2) <= (this.height * shareOfHeight(this.slice)) / 2;
  }

  /**
   * The state that is painted at a height, or else the nearest.
   * @param {number} y
   */
  stateAt(y) {
    const { states, duration_ns } = this.slice;
    const drawn = this.height * shareOfHeight(this.slice);
    let edge = this.y + (this.height + drawn) / 2;
    let found = "";
    for (const state in states) {
      const bottom = onDevicePixel(edge);
      edge -= (drawn * states[state]) / duration_ns;
      if (onDevicePixel(edge) < bottom && (!found || y < bottom)) found = state;
    }
    return found;
  }

  /**
   * @param {number} time
   * @param {number} y
   */
  click(time, y) {
    const { from, to } = this.range;
    if (this.slice.count > 1) this.lane.pick?.(from, { until: to, state: this.stateAt(y) });
    else this.lane.pick?.(Math.min(Math.max(time, from), to - 1));
  }
}

/**
 * Fills slices that do not overlap, one state at a time, since a change of colour costs more than a box.
 * A slice of several segments stacks their states, each as high as its share.
 * @param {CanvasRenderingContext2D} context
 * @param {SliceTarget[]} targets
 */
function fillSlices(context, targets) {
  /** @type {Map<string, number[]>} four numbers a box */
  const boxes = new Map(Object.keys(STATES).map((state) => [state, []]));
  for (const { x, y, width, height, slice } of targets) {
    const { states, duration_ns } = slice;
    const drawn = height * shareOfHeight(slice);
    let edge = y + (height + drawn) / 2;
    for (const state in states) {
      const bottom = onDevicePixel(edge);
      edge -= (drawn * states[state]) / duration_ns;
      const top = onDevicePixel(edge);
      if (top < bottom) addBox(/** @type {number[]} */ (boxes.get(state)), x, top, width, bottom - top);
    }
  }
  for (const [state, list] of boxes) {
    if (list.length > 0) context.fillStyle = stateFill(context, state);
    for (let i = 0; i < list.length; i += 4) context.fillRect(list[i], list[i + 1], list[i + 2], list[i + 3]);
  }
}

/**
 * A box that continues the last one widens it.
 * @param {number[]} list
 * @param {number} x
 * @param {number} y
 * @param {number} width
 * @param {number} height
 */
function addBox(list, x, y, width, height) {
  const last = list.length - 4;
  if (last >= 0 && list[last] + list[last + 2] === x && list[last + 1] === y && list[last + 3] === height) list[last + 2] += width;
  else list.push(x, y, width, height);
}

/**
 * Where a pixel has several short slices, only the longest is drawn, beneath the wider ones.
 * @param {Scene} scene
 * @param {Band} band
 * @param {Thread} thread
 * @param {Slice[]} slices
 * @param {Pick} [pick]
 */
export function drawSlices(scene, band, thread, slices, pick) {
  const lane = { scene, band, thread, pick };
  const { from, to, pixel } = scene.scale;
  /** @type {SliceTarget[][]} */
  const [thin, wide] = [[], []];
  for (const slice of slices) {
    if (slice.start_ns + slice.duration_ns < from || slice.start_ns > to) continue;
    const target = new SliceTarget(lane, slice);
    const last = thin.at(-1);
    if (slice.duration_ns * pixelRatio >= pixel) wide.push(target);
    else if (last?.x !== target.x) thin.push(target);
    else if (last.slice.duration_ns <= slice.duration_ns) thin[thin.length - 1] = target;
  }
  for (const layer of [thin, wide]) {
    fillSlices(scene.context, layer);
    for (const target of layer) scene.targets.push(target);
  }
}

/**
 * @param {Scene} scene
 * @param {Band} band
 * @param {string} noun
 * @param {import("../api.js").Transfers[]} items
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
 * @param {import("../api.js").Segment} segment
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
