/**
 * web/views: the summary, a folder's list, and the three views of the timeline: Utilization,
 * Threads and Cores. Those three share one time range (viewport.js), the navigator and the toolbar.
 *
 * A view is drawn again in each frame, from the address and the latest answers. It fetches and
 * draws only the lanes that are on screen, and until a new answer comes it draws the old one at the
 * new scale.
 *
 * This file: what the three views share: the axis, the scenario bands, and lanes of which only
 * those on screen are drawn.
 */

import { address, amend } from "../address.js";
import { get } from "../api.js";
import { beginDrawing, byId, element, styled } from "../dom.js";
import { drawAxis, drawGrid } from "../draw/axis.js";
import { drawMarkers } from "../draw/markers.js";
import { formatDuration } from "../format.js";
import { invalidate, memo, query } from "../frame.js";
import { GLOSSARY, explained } from "../input/glossary.js";
import { theme } from "../draw/palette.js";
import { boxOf, fillBox, findTarget } from "../draw/scene.js";
import { viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Range} Range
 * @typedef {import("../draw/scene.js").Scene} Scene
 * @typedef {{kind: string, name: string, id: string, top: number, height: number,
 *   state?: string, command?: string, depth?: number, isOpen?: boolean}} Lane `kind` is a key of the
 *   glossary, and `state` a class for its label. One that can fold has `isOpen`.
 * @typedef {{top: number, height: number}} Screen
 */

const AXIS_HEIGHT = 20;
const SCENARIO_HEIGHT = 17;
const MOST_SCENARIO_ROWS = 3;
const BOTTOM_BAND_HEIGHT = 8;

/**
 * Ranges that are drawn over the lanes.
 * @type {{zooming: ?Range, measured: ?Range}}
 */
export const overlay = { zooming: null, measured: null };

/** @type {Map<?EventTarget, import("../draw/scene.js").Target[]>} */
const targetsOf = new Map();

/** @type {?string} the address's `scroll` when the lanes were last drawn, if they keep theirs there */
let drawnScroll = null;

const scenarios = query((/** @type {Range} */ range, /** @type {number} */ pixels) =>
  /** @type {Promise<import("../api.js").Cluster[][]>} */ (get("scenarios", { ...range, pixels })));

/**
 * @param {string} id
 * @param {number} height
 * @returns {Scene}
 */
function beginScene(id, height) {
  /** @type {Scene} */
  const scene = { context: beginDrawing(byId(id), viewport.width, height), scale: viewport, targets: [] };
  targetsOf.set(byId(id), scene.targets);
  return scene;
}

/** @param {number} count of rows */
function drawScenarios(count) {
  for (const strip of document.querySelectorAll(".scenarios")) strip.toggleAttribute("hidden", count === 0);
  if (count === 0) return;
  const rows = scenarios(viewport.range, viewport.width)?.slice(0, MOST_SCENARIO_ROWS) ?? [];
  const top = beginScene("top-band", Math.min(count, MOST_SCENARIO_ROWS) * SCENARIO_HEIGHT);
  rows.forEach((row, i) => drawMarkers(top, { top: i * SCENARIO_HEIGHT, height: SCENARIO_HEIGHT, facts: [] }, row));
  drawMarkers(beginScene("bottom-band", BOTTOM_BAND_HEIGHT), { top: 0, height: BOTTOM_BAND_HEIGHT, facts: [] }, rows[0] ?? []);
}

/**
 * @param {Scene} scene
 * @param {number} top
 * @param {number} height
 */
function drawOverlay(scene, top, height) {
  for (const range of [overlay.zooming, overlay.measured]) {
    if (!range) continue;
    const box = boxOf(scene, { start_ns: range.from, duration_ns: range.to - range.from }, top, height);
    fillBox(scene, box, `${theme.accent}28`);
    for (const x of [box.x, box.x + box.width - 1]) fillBox(scene, { ...box, x, width: 1 }, theme.accent);
  }
}

function drawRuler() {
  const scene = beginScene("axis", AXIS_HEIGHT);
  drawAxis(scene, AXIS_HEIGHT);
  drawOverlay(scene, 0, AXIS_HEIGHT);
  const range = overlay.zooming ?? overlay.measured;
  const text = range ? formatDuration(range.to - range.from) : "";
  byId("measured").textContent = range === overlay.measured && text ? `Ruler: ${text}` : text;
  if (!range || range.to < viewport.from || range.from > viewport.to) return;
  const width = scene.context.measureText(text).width + 12;
  const middle = viewport.x((Math.max(range.from, viewport.from) + Math.min(range.to, viewport.to)) / 2);
  fillBox(scene, { x: middle - width / 2, y: 1, width, height: AXIS_HEIGHT - 2 }, theme.accent);
  scene.context.fillStyle = theme.paper;
  scene.context.fillText(text, middle - width / 2 + 6, AXIS_HEIGHT / 2 + 0.5);
}

const LABEL_KEYS = ["kind", "name", "id", "top", "height", "state", "command", "depth", "isOpen"];

const [showLabels, showFixedLabels] = ["labels", "fixed-labels"].map((parent) => memo((/** @type {string} */ json) => {
  const labels = /** @type {Lane[]} */ (JSON.parse(json)).map(({ kind, name, id, top, height, state, command, depth = 0, isOpen }) => {
    const properties = { className: `lane ${kind} ${state ?? ""}`, title: command ?? name, role: "listitem", ariaExpanded: isOpen === undefined ? null : `${isOpen}` };
    const label = element("div", properties, element("span", "twisty"), element("span", "name", name), element("span", "id", id));
    return styled(explained(label, GLOSSARY[kind]), { top: `${top}px`, height: `${height}px`, paddingLeft: `${2 + 10 * depth}px` });
  });
  byId(parent).replaceChildren(...labels);
}));

/** @param {{top: number, height: number}[]} lanes */
export function bottomOf(lanes) {
  const last = lanes.at(-1);
  return last ? last.top + last.height : 0;
}

/**
 * Draws all but the lanes, and gives the height that is left for them.
 * @param {import("../api.js").Recording} recording
 */
export function prepareStage({ scenario_rows }) {
  viewport.width = Math.max(byId("scroller").clientWidth - byId("labels").offsetWidth, 1);
  drawRuler();
  drawScenarios(scenario_rows);
  return byId("scroller").clientHeight;
}

/**
 * @template {Lane} L
 * @typedef {object} LaneOptions
 * @property {L} [reveal] is scrolled into view
 * @property {(lane: L) => string} [stateOf]
 * @property {(screen: Screen) => L[]} [fixedOf] gives the lanes that cover the screen's top, placed from there
 * @property {boolean} [keepsScroll] in the address
 * @property {boolean} [isSettled] false while the lanes may yet grow to where the address has scrolled
 */

/**
 * @template {Lane} L
 * @param {number} height of the screen
 * @param {LaneOptions<L>} options
 */
function scrollTo(height, { reveal, fixedOf, keepsScroll, isSettled = true }) {
  const scroller = byId("scroller");
  if (keepsScroll && address.scroll !== drawnScroll) scroller.scrollTop = Number(address.scroll);
  const covered = bottomOf(fixedOf?.({ top: scroller.scrollTop, height }) ?? []);
  if (reveal && (reveal.top < scroller.scrollTop + covered || reveal.top + reveal.height > scroller.scrollTop + height)) {
    scroller.scrollTop = reveal.top - Math.max(height + covered - reveal.height, 2 * covered) / 2;
  }
  const top = Math.round(scroller.scrollTop);
  if (keepsScroll && (isSettled || reveal) && top !== Number(address.scroll)) amend({ scroll: `${top || ""}` });
  drawnScroll = keepsScroll && top === Number(address.scroll) ? address.scroll : null;
  return top;
}

/**
 * @template {Lane} L
 * @param {L[]} lanes
 * @param {(scene: Scene, onScreen: L[], screen: Screen, fixed: L[]) => void} draw in the coordinates of all lanes
 * @param {LaneOptions<L>} [options]
 */
export function drawLanes(lanes, draw, options = {}) {
  const height = byId("scroller").clientHeight;
  styled(byId("labels"), { height: `${bottomOf(lanes)}px` });
  const scene = beginScene("timeline", height);
  const top = scrollTo(height, options);
  const fixed = options.fixedOf?.({ top, height }) ?? [];
  const onScreen = lanes.filter((lane) => lane.top < top + height && lane.top + lane.height > top + bottomOf(fixed));
  const labelsOf = (/** @type {L[]} */ some) => JSON.stringify(some.map((lane) => ({ ...lane, state: options.stateOf?.(lane) })), LABEL_KEYS);
  showLabels(labelsOf(onScreen));
  showFixedLabels(labelsOf(fixed));
  drawGrid(scene, height);
  scene.context.translate(0, -top);
  draw(scene, onScreen, { top, height }, fixed.map((lane) => ({ ...lane, top: lane.top + top })));
  drawOverlay(scene, top, height);
}

/** @param {MouseEvent} event on one of the stage's canvases */
export function targetAt({ target, clientX, clientY }) {
  const targets = targetsOf.get(target);
  if (!targets || !(target instanceof Element)) return undefined;
  const { x, y } = target.getBoundingClientRect();
  return findTarget(targets, clientX - x, clientY - y + (target.id === "timeline" ? byId("scroller").scrollTop : 0));
}

/**
 * The key in the glossary of what is drawn under the pointer, or else of its lane.
 * @param {MouseEvent} event
 */
export function topicAt(event) {
  if (event.target !== byId("timeline")) return undefined;
  const label = document.elementFromPoint(byId("labels").getBoundingClientRect().x + 5, event.clientY)?.closest(".lane");
  return targetAt(event)?.topic ?? label?.classList[1];
}

export function watchStage() {
  new ResizeObserver(invalidate).observe(byId("scroller"));
  addEventListener("resize", invalidate);
  byId("scroller").addEventListener("scroll", invalidate);
}
