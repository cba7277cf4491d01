/** The Cores view: a lane for each core, and a colour for each thread. */

import { address, change, formatSet, parseSet } from "../address.js";
import { get } from "../api.js";
import { element, swatch } from "../dom.js";
import { counted, formatDuration, formatTime, processTitle, threadTitle } from "../format.js";
import { memo, query } from "../frame.js";
import { explained } from "../input/glossary.js";
import { Grid } from "../panels/grid.js";
import { stateBackground, stateFill, theme, threadColour } from "../draw/palette.js";
import { showPanel } from "../panels/panel.js";
import { boxOf, drawLabel, fillBox, stackInBox } from "../draw/scene.js";
import { drawLanes } from "./stage.js";
import { clamp, rangeOf, viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Cores} Cores
 * @typedef {import("../api.js").Runs} Runs
 * @typedef {import("../api.js").Thread} Thread
 * @typedef {{threads: Map<number, Thread>, colours: Map<number, string>, only: Set<number>}} Key
 */

const OTHERS = "#8a94a180";
const MOST_NAMED = 6;

/** The least height of a label, and of a lane that has a margin. */
const LABEL_HEIGHT = 20;
const THIN = 10;

/** With more lanes than this on screen, each gets less detail. */
const MOST_DETAILED = 32;

const coloursOf = memo((/** @type {Thread[]} */ threads) => new Map(threads.map(({ thread }, place) => [thread, threadColour(place)])));
const chosenOf = memo(parseSet);

/** @param {import("../api.js").Parameters & {first: number}} parameters */
export async function getCores(parameters) {
  const answer = /** @type {Cores} */ (await get("cores", parameters));
  return { ...answer, first: parameters.first, threads: new Map(answer.threads.map((thread) => [thread.thread, thread])) };
}

const contents = query(getCores);

/**
 * @param {Runs} item
 * @param {[number, number][]} shares
 * @param {Key} key
 * @param {number} [core]
 * @returns {import("../draw/scene.js").Description}
 */
function describe(item, shares, { threads }, core) {
  const named = (/** @type {number} */ number) => /** @type {Thread} */ (threads.get(number));
  /** @type {[string, string]} */
  const start = ["Start", formatTime(item.start_ns, viewport.pixel / 10)];
  if (item.count === 1) {
    const thread = named(shares[0][0]);
    return { title: threadTitle(thread), facts: [["Process", processTitle(thread)], ["Duration", formatDuration(item.duration_ns)], start, ["Core", core]] };
  }
  const largest = [...shares].sort((a, b) => b[1] - a[1]).slice(0, MOST_NAMED);
  return {
    title: `${counted(item.count, "run")}${item.estimated ? ", estimated from a sample" : ""}: zoom in to see each`,
    facts: [...largest.map(([number, ns]) => /** @type {[string, string]} */ ([threadTitle(named(number)), formatDuration(ns)])), start, ["Core", core]],
  };
}

/**
 * @param {import("../draw/scene.js").Scene} scene
 * @param {{top: number, height: number, core?: number}} band
 * @param {Runs[]} items
 * @param {Key} key
 */
export function drawRuns(scene, { top, height, core }, items, key) {
  const { threads, colours, only } = key;
  for (const item of items) {
    const shares = item.shares.filter(([thread]) => only.size === 0 || only.has(thread)).sort((a, b) => a[0] - b[0]);
    if (shares.length === 0) continue;
    const box = height < THIN ? boxOf(scene, item, top, Math.max(height - 0.5, 1)) : boxOf(scene, item, top + height / 8, (height * 3) / 4);
    stackInBox(scene, box, shares.map(([thread, ns]) => [colours.get(thread) ?? OTHERS, ns / item.duration_ns]));
    const [[first]] = shares;
    if (item.count === 1 && box.height > 12) drawLabel(scene, threads.get(first)?.name ?? "", box, colours.has(first) ? "#14181e" : theme.ink);
    const click = item.count === 1 && colours.has(first) ? () => toggle(only, first) : undefined;
    scene.targets.push({ ...box, topic: "core", range: rangeOf(item), describe: () => describe(item, shares, key, core), click });
  }
}

/**
 * @param {Set<number>} only
 * @param {number} thread
 */
function toggle(only, thread) {
  const next = new Set(only);
  if (!next.delete(thread)) next.add(thread);
  change({ only: formatSet(next) });
}

/** @param {import("../api.js").Recording} recording */
export function keyFor({ threads }) {
  return { colours: coloursOf(threads), only: chosenOf(address.only, threads) };
}

const legendOf = memo((/** @type {import("../api.js").Recording} */ recording) => new Grid({
  title: "Context switches",
  kind: "cores",
  hasOwner: true,
  columns: ["name", "tid", "switches", "migrations", "migration_percent"],
  decorate: (row) => swatch(keyFor(recording).colours.get(row.thread) ?? OTHERS),
  isSelected: (row) => keyFor(recording).only.has(row.thread),
  activate: (row) => toggle(keyFor(recording).only, row.thread),
}));

const side = memo((/** @type {number} */ chosen, /** @type {boolean} */ hasLanes, /** @type {boolean} */ seesOthers, /** @type {string} */ fitting) => [
  element("h2", "", "Cores"),
  seesOthers ? explained(element("div", { className: "entry", tabIndex: 0 }, swatch(OTHERS), "Other processes, system"), "core")
    : explained(element("div", { className: "entry", tabIndex: 0 }, swatch(stateBackground("unknown")), "Idle, or another process"), "unknown"),
  element("p", "", hasLanes ? "Click threads in the table to see only them." : "This recording has no scheduler events, so what ran on the cores is unknown."),
  element("button", { id: "all-threads", hidden: chosen === 0, onclick: () => change({ only: "" }) }, `${counted(chosen, "thread")} chosen: show all`),
  element("button", { hidden: !fitting, onclick: () => change({ full: address.full ? "" : "1" }) }, fitting),
]);

/**
 * Thin lanes share a label.
 * @param {import("../api.js").Recording} recording
 * @param {number} height of one core
 */
function layOutCores({ core_lanes, offline_cores }, height) {
  const together = 2 ** Math.max(Math.ceil(Math.log2(LABEL_HEIGHT / height)), 0);
  return Array.from({ length: Math.ceil(core_lanes / together) }, (_, i) => {
    const [first, count] = [i * together, Math.min(together, core_lanes - i * together)];
    const offline = offline_cores.filter((core) => core >= first && core < first + count).length;
    const name = count > 1 ? `Cores ${first} to ${first + count - 1}${offline ? ` (${offline} offline)` : ""}` : `Core ${first}${offline ? " (offline)" : ""}`;
    return { kind: "core", name, id: "", top: first * height, height: count * height, first, count };
  });
}

/**
 * @param {import("../draw/scene.js").Scene} scene
 * @param {{top: number, height: number}} band
 * @param {import("../api.js").Item} time
 * @param {string} title
 */
function drawUnseen(scene, { top, height }, time, title) {
  const box = boxOf(scene, time, top, height);
  fillBox(scene, box, stateFill(scene.context, "unknown"));
  scene.targets.push({ ...box, topic: "unknown", describe: () => ({ title, facts: [] }) });
}

/**
 * @param {import("../api.js").Recording} recording
 * @param {number} room
 */
export function showCores(recording, room) {
  const count = recording.core_lanes;
  const height = clamp(Math.floor((2 * room) / count) / 2, address.full ? LABEL_HEIGHT : 2, 56);
  const { colours, only } = keyFor(recording);
  drawLanes(layOutCores(recording, height), (scene, onScreen) => {
    const cores = onScreen.flatMap((lane) => Array.from({ length: lane.count }, (_, i) => lane.first + i));
    const pixels = Math.ceil(viewport.width / Math.ceil(Math.max(cores.length, 1) / MOST_DETAILED));
    const answer = contents({ ...viewport.range, pixels, first: cores[0] ?? 0, count: cores.length });
    for (const lane of onScreen) fillBox(scene, { x: 0, y: lane.top, width: viewport.width, height: 1 }, theme.grid);
    if (!answer) return;
    for (const core of cores) {
      const band = { top: core * height, height, core };
      const inView = { start_ns: viewport.from, duration_ns: viewport.duration, count: 1 };
      if (!recording.sees_others && !recording.offline_cores.includes(core)) drawUnseen(scene, band, inView, "Unknown: this capture level sees only the program");
      for (const gap of answer.gaps.filter((one) => one.core === null || one.core === core)) drawUnseen(scene, band, gap, "Unknown: no event says who had this core");
      drawRuns(scene, band, answer.cores[core - answer.first] ?? [], { threads: answer.threads, colours, only });
    }
  });
  const fitting = count * LABEL_HEIGHT <= room ? "" : address.full ? "Fit all cores" : "Show tall lanes";
  showPanel(side(only.size, count > 0, recording.sees_others, fitting), [{ id: "legend", label: "Legend", render: () => legendOf(recording).render(viewport.range, address.only) }]);
}
