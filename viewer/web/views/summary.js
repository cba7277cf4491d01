/** The summary page: the terminal's summary, and a card that leads to each view. */

import { change } from "../address.js";
import { getReport } from "../api.js";
import { formatValue } from "../panels/columns.js";
import { drawRuns, getCores, keyFor } from "./cores.js";
import { beginDrawing, element, swatch } from "../dom.js";
import { drawSlices } from "../draw/segments.js";
import { drawUtilization, fitCores, getUtilization } from "../draw/utilization.js";
import { findingCard, findings } from "../panels/findings.js";
import { counted, formatPercent } from "../format.js";
import { memo, query } from "../frame.js";
import { explained } from "../input/glossary.js";
import { STATES, stateBackground } from "../draw/palette.js";
import { getLanes } from "./lane-contents.js";
import { withSourceLinks } from "../panels/source.js";
import { Scale, viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 * @typedef {import("../draw/scene.js").Scene} Scene
 */

const PICTURE_HEIGHT = 96;
const MOST_LANES = 16;
const MOST_CORES = 96;

const busiest = memo((/** @type {import("../api.js").Thread[]} */ threads) =>
  [...threads].sort((a, b) => (b.states?.execution ?? 0) - (a.states?.execution ?? 0)).slice(0, MOST_LANES).sort((a, b) => a.thread - b.thread));
const summary = query(() => getReport("summary", {}));
const pictures = query(async (/** @type {number} */ pixels, /** @type {number[]} */ threads, /** @type {number} */ count) => {
  const [steps, lanes, cores] = await Promise.all([
    getUtilization(viewport.bounds, pixels / 2), getLanes({ pixels }, threads, []), getCores({ pixels, first: 0, count })]);
  return { steps, lanes, cores };
});

/** @param {string} name such as "exit_status" or "duration_ns" */
function labelOf(name) {
  return name[0].toUpperCase() + name.slice(1).replace(/_ns$/, "").replaceAll("_", " ");
}

/** @param {Row} row */
function itemOf({ section, item, value, percent }) {
  if (section === "spans") return [element("dd", "whole", value)];
  const state = section === "thread_time" ? item.replace(/_ns$/, "") : null;
  const term = state ? explained(element("dt", "", swatch(stateBackground(state)), STATES[state].label), state) : element("dt", "", labelOf(item));
  return [term, element("dd", "", ...(section === "hottest_lines" ? withSourceLinks(value) : [formatValue(item, value)]), percent === null ? "" : element("span", "faint", ` ${formatPercent(percent)}`))];
}

/**
 * @param {Recording} recording
 * @param {Row[]} rows
 */
function cardsOf({ cores, has_program }, rows) {
  const { used_on_average: used, used_at_least: least, unknown_percent: doubt, threads, switches, migrations } = Object.fromEntries(rows.map(({ item, value }) => [item, value]));
  const [most] = rows.filter(({ section }) => section === "thread_time").sort((a, b) => b.value - a.value);
  const who = has_program ? "The program" : "The selected threads";
  const use = used !== null ? `${who} used ${used.toFixed(2)} of ${has_program ? "its " : ""}${counted(cores, "core")} on average.`
    : least === undefined ? "This recording has no scheduler events."
      : `${formatPercent(doubt)} of the time of ${counted(cores, "core")} is unknown. ${who} used at least ${least.toFixed(2)} on average.`;
  return [
    ["utilization", "Utilization", use],
    ["threads", "Threads", most ? `${counted(threads, "thread")}, with ${formatPercent(most.percent)} of the time in ${most.item.replace(/_ns$/, "")}.` : "No thread has any time."],
    ["cores", "Cores", switches === null ? "Context switches were not counted." : `Context switches: ${switches.toLocaleString("en")}. Across cores: ${migrations.toLocaleString("en")}.`],
  ].map(([view, title, text]) =>
    element("button", { className: "card", onclick: () => change({ view }) }, element("strong", "", title), element("canvas", ""), text));
}

/**
 * @param {Recording} recording
 * @param {Row[]} rows of the summary, whose verdict stands where there is no finding
 * @param {Row[]} found
 */
function opening(recording, rows, found) {
  const remarks = rows.filter(({ item }) => ["verdict", "caveat", "incomplete"].includes(item)).map(({ value }) => element("p", "", value));
  return element("section", "findings", element("h2", "", "Findings"), element("ul", "", ...found.map((finding) => findingCard(recording, finding))), ...remarks);
}

const page = memo((/** @type {Recording} */ recording, /** @type {Row[] | undefined} */ rows, /** @type {Row[] | undefined} */ found) => {
  if (!rows || !found) return element("p", "faint", "Looking for findings…");
  const sections = [...new Set(rows.map(({ section }) => section))].filter((name) => name !== "findings" && name !== "stacks").map((name) =>
    element("section", name === "recording" ? name : "", element("h2", "", labelOf(name)), element("dl", "", ...rows.filter(({ section }) => section === name).flatMap(itemOf))));
  return element("div", "", opening(recording, rows, found), element("div", "cards", ...cardsOf(recording, rows)), element("div", "sections", ...sections));
});

/**
 * @param {Recording} recording
 * @param {HTMLCanvasElement[]} canvases
 */
function drawPictures(recording, canvases) {
  const width = Math.max((canvases[0].parentElement?.clientWidth ?? 0) - 28, 2);
  const threads = busiest(recording.threads);
  const answer = pictures(width, threads.map(({ thread }) => thread), Math.min(recording.core_lanes, MOST_CORES));
  /** @type {Scene[]} */
  const [first, second, third] = canvases.map((canvas) => ({ context: beginDrawing(canvas, width, PICTURE_HEIGHT), scale: new Scale(viewport.bounds, width), targets: [] }));
  if (!answer) return;
  const band = (/** @type {number} */ i, /** @type {number} */ count) => ({ top: (i * PICTURE_HEIGHT) / count, height: PICTURE_HEIGHT / count });
  drawUtilization(first, answer.steps, { top: 0, height: PICTURE_HEIGHT, cores: fitCores(answer.steps, ["target", "other", "system"], recording.machine_cores) });
  threads.forEach((thread, i) => drawSlices(second, band(i, threads.length), thread, answer.lanes.slices.get(thread.thread) ?? []));
  const key = { colours: keyFor(recording).colours, only: new Set(), threads: new Map() };
  answer.cores.cores.forEach((runs, i, all) => drawRuns(third, band(i, all.length), runs, key));
}

/**
 * @param {Recording} recording
 * @param {HTMLElement} parent
 */
export function showSummary(recording, parent) {
  const contents = page(recording, summary()?.rows, findings(viewport.bounds)?.rows);
  if (contents.parentElement !== parent) parent.replaceChildren(contents);
  const canvases = [...contents.querySelectorAll("canvas")];
  if (canvases.length > 0) drawPictures(recording, canvases);
}
