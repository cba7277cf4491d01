/** The Cores view: a lane for each core, and a colour for each thread. */

import { address, change, formatSet, parseSet } from "../address.js";
import { get } from "../api.js";
import { element, swatch } from "../dom.js";
import { counted, formatDuration, formatTime, processTitle, threadTitle } from "../format.js";
import { memo, query } from "../frame.js";
import { explained } from "../input/glossary.js";
import { Grid } from "../panels/grid.js";
import { stateFill, theme, threadColour } from "../draw/palette.js";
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
 * @returns {import("../draw/scene.js").Description}
 */
function describe(item, shares, { threads }) {
  const named = (/** @type {number} */ number) => /** @type {Thread} */ (threads.get(number));
  /** @type {[string, string]} */
  const start = ["Start", formatTime(item.start_ns, viewport.pixel / 10)];
  if (item.count === 1) {
    const thread = named(shares[0][0]);
    return { title: threadTitle(thread), facts: [["Process", processTitle(thread)], ["Duration", formatDuration(item.duration_ns)], start] };
  }
  const largest = [...shares].sort((a, b) => b[1] - a[1]).slice(0, MOST_NAMED);
  return {
    title: `${counted(item.count, "run")}${item.estimated ? ", estimated from a sample" : ""}: zoom in to see each`,
    facts: [...largest.map(([number, ns]) => /** @type {[string, string]} */ ([threadTitle(named(number)), formatDuration(ns)])), start],
  };
}

/**
 * @param {import("../draw/scene.js").Scene} scene
 * @param {{top: number, height: number}} band
 * @param {Runs[]} items
 * @param {Key} key
 */
export function drawRuns(scene, { top, height }, items, key) {
  const { threads, colours, only } = key;
  for (const item of items) {
    const shares = item.shares.filter(([thread]) => only.size === 0 || only.has(thread)).sort((a, b) => a[0] - b[0]);
    if (shares.length === 0) continue;
    const box = boxOf(scene, item, top + height / 8, (height * 3) / 4);
    stackInBox(scene, box, shares.map(([thread, ns]) => [colours.get(thread) ?? OTHERS, ns / item.duration_ns]));
    const [[first]] = shares;
    if (item.count === 1 && box.height > 12) drawLabel(scene, threads.get(first)?.name ?? "", box, colours.has(first) ? "#14181e" : theme.ink);
    const click = item.count === 1 && colours.has(first) ? () => toggle(only, first) : undefined;
    scene.targets.push({ ...box, topic: "core", range: rangeOf(item), describe: () => describe(item, shares, key), click });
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
  columns: ["name", "tid", "switches", "migrations", "migration_percent"],
  decorate: (row) => swatch(keyFor(recording).colours.get(row.thread) ?? OTHERS),
  isSelected: (row) => keyFor(recording).only.has(row.thread),
  activate: (row) => toggle(keyFor(recording).only, row.thread),
}));

const side = memo((/** @type {number} */ chosen, /** @type {boolean} */ hasLanes) => [
  element("h2", "", "Cores"),
  explained(element("div", { className: "entry", tabIndex: 0 }, swatch(OTHERS), "Other processes, system"), "core"),
  element("p", "", hasLanes ? "Click threads in the table to see only them." : "This recording has no scheduler events, so what ran on the cores is unknown."),
  element("button", { id: "all-threads", hidden: chosen === 0, onclick: () => change({ only: "" }) }, `${counted(chosen, "thread")} chosen: show all`),
]);

/**
 * @param {import("../api.js").Recording} recording
 * @param {number} room
 */
export function showCores(recording, room) {
  const count = recording.core_lanes;
  const height = clamp(Math.floor(room / count), 20, 56);
  const offline = new Set(recording.offline_cores);
  const lanes = Array.from({ length: count }, (_, core) => ({ kind: "core", name: `Core ${core}${offline.has(core) ? " (offline)" : ""}`, id: "", top: core * height, height, core }));
  const { colours, only } = keyFor(recording);
  drawLanes(lanes, (scene, onScreen) => {
    const answer = contents({ ...viewport.range, pixels: viewport.width, first: onScreen[0]?.core ?? 0, count: onScreen.length });
    for (const lane of onScreen) {
      fillBox(scene, { x: 0, y: lane.top, width: viewport.width, height: 1 }, theme.grid);
      if (!answer) continue;
      for (const gap of answer.gaps.filter(({ core }) => core === null || core === lane.core)) {
        const box = boxOf(scene, gap, lane.top, height);
        fillBox(scene, box, stateFill(scene.context, "unknown"));
        scene.targets.push({ ...box, topic: "unknown", describe: () => ({ title: "Unknown: no event says who had this core", facts: [] }) });
      }
      drawRuns(scene, lane, answer.cores[lane.core - answer.first] ?? [], { threads: answer.threads, colours, only });
    }
  });
  showPanel(side(only.size, count > 0), [{ id: "legend", label: "Legend", render: () => legendOf(recording).render(viewport.range, address.only) }]);
}
