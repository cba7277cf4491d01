/** The Threads view: its lanes, what is drawn over them, and its tabs. */

import { isOffline } from "../api.js";
import { arrange, threadsByNumber } from "./arrangement.js";
import { drawPath } from "../draw/critical-path.js";
import { chooseFlows, drawFlows } from "../draw/flows.js";
import { drawOutline, drawPicked } from "../draw/segments.js";
import { hints } from "../panels/findings.js";
import { hoveredFocus } from "../input/gestures.js";
import { choice, noteDrawn } from "../input/lane-actions.js";
import { drawContents, holds } from "./lane-contents.js";
import { chosenSpans, latencyTab } from "../panels/latency-tab.js";
import { showPanel } from "../panels/panel.js";
import { drawInstant, stacksTab, tasksTab } from "../panels/parallel-tabs.js";
import { attention, pickedMarker, pickedSegment } from "../input/pick.js";
import { profileEntries } from "../panels/profile.js";
import { providersTab } from "../panels/providers-tab.js";
import { reportTab } from "../panels/report-tab.js";
import { boxOf, fillBox } from "../draw/scene.js";
import { spanTab } from "../panels/span-tab.js";
import { currentStackTab, unblockingStackTab } from "../panels/stack-tabs.js";
import { bottomOf, drawLanes } from "./stage.js";
import { rangeOf, viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("./lane-layout.js").Lane} Lane
 * @typedef {import("../draw/scene.js").Scene} Scene
 */

/**
 * Marks the spans that were chosen in the Latency tab. Each is wide enough to be seen.
 * @param {Scene} scene
 * @param {Lane[]} lanes
 * @param {ReturnType<typeof chosenSpans>} spans
 * @param {Map<number, Lane>} homeOf
 */
function drawChosen(scene, lanes, spans, homeOf) {
  for (const lane of lanes) {
    for (const span of spans.filter((one) => holds(lane, one) || (lane.isOpen === false && homeOf.get(one.thread)?.fold === lane.fold))) {
      const box = boxOf(scene, span, lane.top + 1, lane.height - 2);
      box.width = Math.max(box.width, 3);
      fillBox(scene, box, "#ffb00090");
      drawOutline(scene, box);
    }
  }
}

/**
 * What the pointer is on, or else what is picked.
 * @param {?import("../api.js").Segment} segment
 * @returns {?import("../draw/scene.js").Focus}
 */
function findFocus(segment) {
  const marker = pickedMarker();
  if (hoveredFocus) return hoveredFocus;
  if (marker) return { thread: marker.thread, text: marker.text, ...rangeOf(marker.type === "flow" ? { ...marker, duration_ns: 0 } : marker) };
  return segment && { thread: segment.thread.thread, ...rangeOf(segment) };
}

/**
 * @param {Scene} scene
 * @param {Recording} recording
 * @param {Lane[]} lanes those on screen
 * @param {import("./stage.js").Screen} screen
 * @param {Lane[]} fixed
 */
function draw(scene, recording, lanes, screen, fixed) {
  const { scope, laneOf, homeOf } = arrange(recording);
  const bandOf = (/** @type {number} */ thread) => {
    const lane = laneOf.get(thread) ?? homeOf.get(thread);
    return fixed.find(({ fold }) => fold && fold === lane?.fold) ?? lane;
  };
  noteDrawn([...lanes, ...fixed]);
  drawContents(scene, recording, lanes, screen, fixed);
  drawChosen(scene, [...lanes, ...fixed], chosenSpans(recording), homeOf);
  const segment = pickedSegment(recording);
  if (recording.flows > 0) drawFlows(scene, chooseFlows({ ...viewport.range, ...scope }, findFocus(segment)), bandOf, threadsByNumber(recording));
  const band = segment && bandOf(segment.thread.thread);
  if (segment && band) drawPicked(scene, segment, band, segment.other && bandOf(segment.other.thread));
  drawPath(scene, bandOf, scope.hide);
  drawInstant(scene, recording, screen);
}

/**
 * The pinned lanes, as far as they fit in half of the screen, and then the heading of the lanes at the top.
 * @param {Lane[]} lanes
 * @param {import("./stage.js").Screen} screen
 */
function findFixed(lanes, { top, height }) {
  if (top <= 0) return [];
  const count = lanes.findIndex((lane) => !lane.isPinned || lane.top + lane.height > height / 2);
  const pinned = lanes.slice(0, count < 0 ? undefined : count);
  const edge = bottomOf(pinned);
  const first = lanes.find((lane) => lane.top + lane.height > top + edge);
  const heading = first?.process ? first : first?.heading;
  return heading?.isOpen && heading.top < top + edge && !pinned.includes(heading) ? [...pinned, { ...heading, top: edge }] : pinned;
}

/** @param {Lane} lane */
function stateOf({ kind, thread, fold, isPinned }) {
  const isChosen = (fold && fold === choice.heading) || (thread && kind !== "process" && choice.threads.has(thread.thread));
  return [isChosen ? "chosen" : "", fold && fold === choice.dropOn ? "drop" : "", isPinned ? "pinned" : ""].join(" ");
}

/** @param {Recording} recording */
export function showThreads(recording) {
  const { lanes, laneOf, isSettled } = arrange(recording);
  const { wanted } = attention;
  attention.wanted = null;
  const reveal = typeof wanted === "number" ? laneOf.get(wanted) : wanted ? lanes.find((lane) => holds(lane, wanted)) : undefined;
  drawLanes(lanes, (scene, onScreen, screen, fixed) => draw(scene, recording, onScreen, screen, fixed), {
    reveal: reveal?.isPinned ? undefined : reveal, stateOf, fixedOf: (screen) => findFixed(lanes, screen), keepsScroll: true, isSettled,
  });
  showPanel(profileEntries(recording), [
    { id: "report", label: "Profile Report", render: () => reportTab(recording) },
    { id: "stack", label: "Current Stack", render: () => currentStackTab(pickedSegment(recording)) },
    { id: "waker", label: "Unblocking Stack", render: () => unblockingStackTab(recording, pickedSegment(recording)) },
    { id: "span", label: "Span", render: () => spanTab(recording) },
    { id: "latency", label: "Latency", render: () => latencyTab(recording) },
    ...(isOffline() ? [] : [
      { id: "stacks", label: "Parallel Stacks", render: () => stacksTab(recording) },
      { id: "tasks", label: "Parallel Tasks", render: () => tasksTab(recording) },
      { id: "providers", label: "Providers", render: () => providersTab(recording) },
    ]),
    hints(recording),
  ]);
}
