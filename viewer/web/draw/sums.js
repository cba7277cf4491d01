/** Draws the lanes that stand for many: summed states, packed processes, and overlapping spans. */

import { commandOf, counted, formatDuration, formatTime, processId } from "../format.js";
import { STATES, categoryColour, stateFill, theme, threadColour } from "./palette.js";
import { boxOf, drawLabel, fillBox, stackInBox } from "./scene.js";
import { rangeOf } from "../views/viewport.js";

/**
 * @typedef {import("./scene.js").Scene} Scene
 * @typedef {import("./scene.js").Description} Description
 * @typedef {import("../views/process-tree.js").Process} Process
 * @typedef {{top: number, height: number}} Band
 */

const WORST = "#d9480f";

/**
 * Writes a graph's scale in its corner.
 * @param {Scene} scene
 * @param {Band} band
 * @param {[text: string, colour: string][]} notes
 */
function drawNotes({ context }, { top }, notes) {
  context.save();
  context.font = "11px system-ui, sans-serif";
  let x = 2;
  for (const [text, colour] of notes) {
    const width = context.measureText(text).width + 8;
    Object.assign(context, { fillStyle: `${theme.paper}d8` }).fillRect(x, top + 2, width, 14);
    Object.assign(context, { fillStyle: colour }).fillText(text, x + 4, top + 9.5);
    x += width;
  }
  context.restore();
}

/**
 * The full height is the most threads that live at once in view.
 * @param {Scene} scene
 * @param {Band} band
 * @param {import("../api.js").Slice[]} columns
 */
export function drawSums(scene, band, columns) {
  const most = columns.reduce((highest, { count }) => Math.max(highest, count), 1);
  for (const column of columns) {
    const box = boxOf(scene, column, band.top + 2, band.height - 4);
    const parts = Object.entries(column.states).map(([state, ns]) => /** @type {[string, number]} */ ([state, ns / column.duration_ns]));
    stackInBox(scene, box, parts.map(([state, threads]) => [stateFill(scene.context, state), Math.min(threads / most, 1)]));
    const describe = () => /** @type {Description} */ ({
      title: "Threads in each state, on average",
      facts: [...parts.map(([state, threads]) => [STATES[state].label, threads.toFixed(2)]), ["Over", `${formatDuration(column.duration_ns)} from ${formatTime(column.start_ns, column.duration_ns / 10)}`]],
    });
    scene.targets.push({ ...box, topic: "pool", describe });
  }
  if (columns.length > 0) drawNotes(scene, band, [[`up to ${counted(most, "thread")}`, theme.ink]]);
}

/** @type {Map<string, string>} by the program's name */
const colours = new Map();

/** @param {Process} process */
function describeProcess({ first, threads, start, end }) {
  const times = Object.entries(STATES).map(([state, { label }]) => ({ label, ns: threads.reduce((sum, { states }) => sum + (states?.[state] ?? 0), 0) }));
  return /** @type {Description} */ ({
    title: first.command ?? commandOf(first),
    facts: [["PID", processId(first)], ["Parent", first.parent_pid], ["Threads", threads.length > 1 ? threads.length : null], ["Duration", formatDuration(end - start)],
      ...times.filter(({ ns }) => ns > 0).map(({ label, ns }) => [label, formatDuration(ns)])],
  });
}

/**
 * Each program has a colour.
 * @param {Scene} scene
 * @param {Band} band
 * @param {Process[]} processes in order
 * @param {(process: Process, time: number) => void} open
 */
export function drawPacked(scene, { top, height }, processes, open) {
  let drawnTo = -Infinity;
  for (const process of processes) {
    const { first, start, end } = process;
    if (end < scene.scale.from || start > scene.scale.to || scene.scale.x(end) < drawnTo) continue;
    const box = boxOf(scene, { start_ns: start, duration_ns: end - start }, top + 1, height - 2);
    drawnTo = box.x + box.width + 0.5;
    const colour = colours.get(first.process) ?? threadColour(colours.size);
    colours.set(first.process, colour);
    fillBox(scene, { ...box, width: box.width > 3 ? box.width - 1 : box.width }, colour);
    drawLabel(scene, commandOf(first), box, "#14181e");
    scene.targets.push({ ...box, topic: "packed", range: { from: start, to: end }, describe: () => describeProcess(process), click: (time) => open(process, time) });
  }
}

/**
 * The count is an area, and the worst duration a line. Each reaches the top at its most in view.
 * @param {Scene} scene
 * @param {Band} band
 * @param {import("../api.js").Overlap[]} all
 * @param {{thread: number, open: (column: import("../api.js").Overlap) => void}} channel
 */
export function drawOverlaps(scene, band, all, { thread, open }) {
  const columns = all.filter((column) => rangeOf(column).to > scene.scale.from && column.start_ns < scene.scale.to);
  const [most, worst] = columns.reduce(([count, ns], column) => [Math.max(count, column.count), Math.max(ns, column.own[1])], [1, 1]);
  const line = new Path2D();
  let lastEnd = -1;
  for (const column of columns) {
    const box = boxOf(scene, column, band.top + 2, band.height - 3);
    const [start, duration] = column.own;
    stackInBox(scene, box, [[`${categoryColour(0)}a0`, Math.max(column.count / most, 1 / box.height)]]);
    const y = box.y + box.height * (1 - duration / worst);
    line[column.start_ns === lastEnd ? "lineTo" : "moveTo"](box.x, y);
    line.lineTo(box.x + box.width, y);
    lastEnd = rangeOf(column).to;
    const describe = () => /** @type {Description} */ ({
      title: `${counted(column.count, "span")} open at once`,
      facts: [["The longest", column.text], ["Its duration", formatDuration(duration)], ["Its start", formatTime(start, scene.scale.pixel / 10)]],
    });
    scene.targets.push({ ...box, topic: "overlaps", describe, range: { from: start, to: start + duration }, click: () => open(column), focus: { thread, from: start, to: start + duration, text: column.text } });
  }
  Object.assign(scene.context, { strokeStyle: WORST, lineWidth: 1.25 }).stroke(line);
  if (columns.length > 0) drawNotes(scene, band, [[`up to ${most.toLocaleString("en")} open`, theme.accent], [`worst ${formatDuration(worst)}`, WORST]]);
}
