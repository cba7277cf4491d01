/** The Utilization view: who had the machine's cores. */

import { address, change } from "../address.js";
import { getReport, isOffline } from "../api.js";
import { element, swatch } from "../dom.js";
import { USERS, drawUtilization, fitCores, getUtilization, userColour } from "../draw/utilization.js";
import { hints } from "../panels/findings.js";
import { counted, formatDuration, formatTime, processTitle } from "../format.js";
import { memo, query } from "../frame.js";
import { GLOSSARY, explained } from "../input/glossary.js";
import { Grid } from "../panels/grid.js";
import { stateBackground, theme } from "../draw/palette.js";
import { showPanel } from "../panels/panel.js";
import { boxOf, fillBox } from "../draw/scene.js";
import { drawLanes } from "./stage.js";
import { viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Range} Range
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 * @typedef {{top: number, height: number, cores: number}} Graph
 */

const STEP_PIXELS = 3;
const MOST_PROCESSES = 6;
const MARGIN = 8;

const steps = query(getUtilization);
const means = query(async (/** @type {Range} */ range) => (await getReport("utilization", { ...range, interval: `${range.to - range.from + 1}ns`, mean: isOffline() ? 1 : "" })).rows.at(0));
const processesIn = query(async (/** @type {Range} */ range) => ({ ...range, table: await getReport("processes", { ...range, step: isOffline() ? 1 : "" }) }));
const processes = new Grid({
  title: "Processes", kind: "processes",
  columns: ["name", "pid", "role", "threads", "execution_ns", "cores", "parent_pid", "command"],
});
const scaling = new Grid({ title: "Where the allowed cores' time went", kind: "scaling", columns: ["cause", "core_ns", "percent", "subject"] });

/** @param {number} cores */
function formatCores(cores) {
  return `${cores.toFixed(2)} cores`;
}

/**
 * Another tool's trace, or one of the whole machine, has no program of its own.
 * @param {Recording} recording
 * @param {string} user
 */
function topicOf({ has_program }, user) {
  return user === "target" && !has_program ? "selected" : user;
}

/**
 * @param {Row} step
 * @param {string} user
 * @param {string} topic
 * @returns {import("../draw/scene.js").Description}
 */
function describe(step, user, topic) {
  const range = { from: step.start_ns, to: step.start_ns + step.duration_ns };
  const answer = processesIn(range);
  const table = answer && answer.from === range.from && answer.to === range.to ? answer.table : undefined;
  const rows = table?.rows ?? [];
  const theirs = rows.filter(({ role }) => (role === "tracer" ? "other" : role) === user);
  return {
    title: `${GLOSSARY[topic][0]}: ${formatCores(step[user])}`,
    facts: [
      ...theirs.slice(0, MOST_PROCESSES).map(({ name, pid, process_life, role, cores }) => /** @type {[string, string]} */ (
        [`${processTitle({ process: name, pid, process_life })}${role === "tracer" ? " (tracer)" : ""}`, formatCores(cores)])),
      ["Processes over", table?.fixed ? `${formatDuration(table.to_ns - table.from_ns)} from ${formatTime(table.from_ns, step.duration_ns / 10)}` : null],
      ["More processes", theirs.length > MOST_PROCESSES ? theirs.length - MOST_PROCESSES : null],
      ["Interrupts", user === "system" && step.interrupts ? formatCores(step.interrupts) : null],
      ["Mean over", `${formatDuration(step.duration_ns)} from ${formatTime(step.start_ns, step.duration_ns / 10)}`],
    ],
  };
}

/**
 * @param {import("../draw/scene.js").Scene} scene
 * @param {Row} step
 * @param {Graph} graph
 * @param {Recording} recording
 */
function addTargets(scene, step, graph, recording) {
  let y = graph.top + graph.height;
  for (const user of USERS.filter((name) => step[name] > 0)) {
    const height = (graph.height * step[user]) / graph.cores;
    y -= height;
    const box = boxOf(scene, { start_ns: step.start_ns, duration_ns: step.duration_ns }, y, height);
    scene.targets.push({ ...box, topic: topicOf(recording, user), describe: () => describe(step, user, topicOf(recording, user)) });
  }
}

/**
 * The marks of the vertical axis, from the top down.
 * @param {Graph} graph
 */
function layOutLevels({ top, height, cores }) {
  const step = 2 ** Math.max(Math.ceil(Math.log2((cores * 26) / Math.max(height, 1))), 0);
  const levels = [];
  for (let level = cores; level > 0; level = Math.ceil(level / step - 1) * step) {
    const below = Math.ceil(level / step - 1) * step;
    const name = level - below > step / 2 ? counted(level, "core") : "";
    levels.push({ kind: "level", name, id: "", top: top + height * (1 - level / cores), height: Math.floor((height * (level - below)) / cores) });
  }
  return levels;
}

const legend = memo((/** @type {Recording} */ recording, /** @type {Row | undefined} */ mean, /** @type {string} */ idle, /** @type {number} */ top, /** @type {string} */ full) => [
  element("h2", "", isOffline() ? "Mean cores of the whole export" : "Mean cores in view"),
  ...USERS.filter((user) => user !== "unknown" || mean?.unknown > 0).reverse().map((user) => {
    const colour = user === "unknown" ? stateBackground(user) : user === "idle" ? idle : userColour(user);
    const share = element("span", "share", mean?.[user]?.toFixed(2) ?? "unknown");
    return explained(element("div", { className: "entry", tabIndex: 0 }, swatch(colour), GLOSSARY[topicOf(recording, user)][0], share), topicOf(recording, user));
  }),
  element("p", "", recording.has_program ? `The program was allowed ${counted(recording.cores, "core")}.` : `The machine has ${counted(recording.machine_cores, "core")}.`,
    top < recording.machine_cores ? ` The graph ends at ${top} of the machine's ${recording.machine_cores}.` : ""),
  element("button", { hidden: !full && top >= recording.machine_cores, onclick: () => change({ full: full ? "" : "1" }) }, full ? "Fit to the cores in use" : "Show all cores"),
]);

/**
 * @param {Recording} recording
 * @param {number} height
 */
export function showUtilization(recording, height) {
  const rows = steps(viewport.range, Math.round(viewport.width / STEP_PIXELS)) ?? [];
  const all = Math.max(recording.machine_cores, 1);
  const graph = { top: MARGIN, height: height - MARGIN, cores: address.full ? all : fitCores(rows, ["target", "other", "system"], all) };
  drawLanes(layOutLevels(graph), (scene, levels) => {
    drawUtilization(scene, rows, graph);
    for (const row of rows) addTargets(scene, row, graph, recording);
    const line = { x: 0, width: viewport.width, height: 1 };
    for (const { top } of levels) fillBox(scene, { ...line, y: Math.round(top) }, `${theme.ink}40`);
    if (recording.cores < graph.cores) fillBox(scene, { ...line, y: graph.top + graph.height * (1 - recording.cores / graph.cores), height: 2 }, theme.ink);
  });
  showPanel(legend(recording, means(viewport.range), theme.idle, graph.cores, address.full), [
    { id: "processes", label: "Processes", render: () => processes.render(viewport.range) },
    { id: "scaling", label: "Scaling", render: () => scaling.render(viewport.range) },
    hints(recording),
  ]);
}
