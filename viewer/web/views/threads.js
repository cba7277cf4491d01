/** The Threads view: fetches and draws the lanes that are on screen. */

import { address, change } from "../address.js";
import { get, isOffline } from "../api.js";
import { arrange } from "./arrangement.js";
import { drawPath } from "../draw/critical-path.js";
import { drawCounter } from "../draw/counters.js";
import { drawFlows } from "../draw/flows.js";
import { drawMarkers, drawOverwritten } from "../draw/markers.js";
import { drawOutline, drawPicked, drawSlices, drawTransfers } from "../draw/segments.js";
import { hints } from "../panels/findings.js";
import { threadTitle } from "../format.js";
import { memo, query } from "../frame.js";
import { choice } from "../input/lane-actions.js";
import { chosenSpans, latencyTab } from "../panels/latency-tab.js";
import { theme } from "../draw/palette.js";
import { showPanel } from "../panels/panel.js";
import { drawInstant, stacksTab, tasksTab } from "../panels/parallel-tabs.js";
import { attention, pickAndShowStack, pickedSegment } from "../input/pick.js";
import { profileEntries } from "../panels/profile.js";
import { providersTab } from "../panels/providers-tab.js";
import { reportTab } from "../panels/report-tab.js";
import { boxOf, drawLabel, fillBox } from "../draw/scene.js";
import { spanTab } from "../panels/span-tab.js";
import { currentStackTab, unblockingStackTab } from "../panels/stack-tabs.js";
import { drawLanes } from "./stage.js";
import { viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("./arrangement.js").Lane} Lane
 * @typedef {import("../draw/scene.js").Scene} Scene
 * @typedef {Awaited<ReturnType<typeof getLanes>>} Contents
 */

/**
 * @param {Parameters} parameters
 * @param {number[]} threads
 * @param {number[]} tracks
 */
export async function getLanes(parameters, threads, tracks) {
  /** @type {{threads: import("../api.js").Slice[][], tracks: import("../api.js").Cluster[][]}} */
  const answer = await get("lanes", { ...parameters, threads: threads.join(), tracks: tracks.join() });
  return {
    providers: parameters.providers,
    slices: new Map(threads.map((thread, i) => [thread, answer.threads[i]])),
    clusters: new Map(tracks.map((track, i) => [track, answer.tracks[i]])),
  };
}

const contents = query(getLanes);
const disks = query((/** @type {Parameters} */ parameters) =>
  /** @type {Promise<Record<string, import("../api.js").Transfers[]>>} */ (get("disks", parameters)));
const points = query(async (/** @type {Parameters} */ parameters, /** @type {number[]} */ counters) => {
  const answer = /** @type {import("../api.js").Point[][]} */ (await get("counters", { ...parameters, counters: counters.join() }));
  return new Map(counters.map((counter, i) => [counter, answer[i]]));
});
const flows = query((/** @type {Parameters} */ parameters) => /** @type {Promise<import("../api.js").Flow[]>} */ (get("flows", parameters)));
const threadsByNumber = memo((/** @type {Recording} */ { threads }) => new Map(threads.map((thread) => [thread.thread, thread])));

/**
 * @param {Lane} lane
 * @param {?{thread: number, guid: string, series: string}} marker
 */
function holds(lane, marker) {
  const track = lane.rows?.[0].track;
  return track !== undefined && track.thread === marker?.thread && track.guid === marker.guid && track.series === marker.series;
}

/**
 * Outlines the marker that was gone to. Where it has merged with others, its text is shown.
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {import("../input/pick.js").Marker} whole
 * @param {Contents} answer
 */
function drawAttention(scene, lane, whole, answer) {
  const marker = whole.type === "flow" ? { ...whole, duration_ns: 0 } : whole;
  const found = (lane.rows ?? []).flatMap((row) => (answer.clusters.get(row.track.track) ?? []).map((item) => ({ row, item })))
    .filter(({ item }) => item.start_ns <= marker.start_ns && item.start_ns + item.duration_ns >= marker.start_ns + marker.duration_ns)
    .filter(({ row, item }) => row.track.spans === marker.duration_ns > 0 && (item.count > 1 || item.duration_ns === marker.duration_ns));
  const { row, item } = found.find((candidate) => candidate.item.count === 1) ?? found[0] ?? {};
  if (!row) return;
  const box = boxOf(scene, marker, row.top, row.height);
  if (item.count > 1 || !row.track.spans) {
    box.width = Math.min(scene.context.measureText(marker.text).width, 320) + 10;
    fillBox(scene, box, theme.chosen);
    drawLabel(scene, marker.text, box, theme.ink);
  }
  drawOutline(scene, box);
}

/**
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {import("../api.js").Thread} thread
 * @param {Contents | undefined} answer
 */
function drawLane(scene, lane, thread, answer) {
  const across = { x: 0, y: lane.top, width: viewport.width, height: lane.height };
  if (lane.kind === "process") fillBox(scene, across, theme.band);
  else if (choice.threads.has(thread.thread)) fillBox(scene, across, `${theme.chosen}70`);
  if (lane.kind === "thread") {
    fillBox(scene, { ...across, height: 1 }, theme.grid);
    drawSlices(scene, lane, thread, answer?.slices.get(thread.thread) ?? [], (time) => pickAndShowStack(thread.thread, time));
  }
  for (const { track, top, height } of lane.rows ?? []) {
    /** @type {import("../draw/markers.js").MarkerRow} */
    const row = {
      top, height, search: address.search,
      facts: [["Channel", lane.name], ["Thread", threadTitle(thread)]],
      click(marker) {
        attention.marker = marker.count === 1 ? { ...track, ...marker } : null;
        change({ pick: "", ...(attention.marker?.duration_ns ? { tab: "span" } : {}) });
      },
    };
    drawMarkers(scene, row, answer?.clusters.get(track.track) ?? []);
  }
  if (answer && attention.marker && holds(lane, attention.marker)) drawAttention(scene, lane, attention.marker, answer);
}

/**
 * Marks the spans that were chosen in the Latency tab. Each is wide enough to be seen.
 * @param {Scene} scene
 * @param {Lane[]} lanes
 * @param {ReturnType<typeof chosenSpans>} spans
 */
function drawChosen(scene, lanes, spans) {
  for (const lane of lanes) {
    for (const span of spans.filter((one) => holds(lane, one))) {
      const box = boxOf(scene, span, lane.top + 1, lane.height - 2);
      box.width = Math.max(box.width, 3);
      fillBox(scene, box, "#ffb00090");
      drawOutline(scene, box);
    }
  }
}

/**
 * Until new contents come, the old ones are drawn at the new scale.
 * @param {Scene} scene
 * @param {Recording} recording
 * @param {Lane[]} lanes those on screen
 * @param {{top: number, height: number}} screen
 */
function draw(scene, recording, lanes, { top, height }) {
  const { scope, laneOf } = arrange(recording);
  const view = { ...viewport.range, pixels: viewport.width };
  const threads = lanes.flatMap(({ kind, thread }) => (kind === "thread" && thread ? [thread.thread] : []));
  const rows = lanes.flatMap((lane) => lane.rows ?? []).filter((row) => row.top < top + height && row.top + row.height > top);
  const answer = contents({ ...view, providers: scope.providers }, threads, rows.map(({ track }) => track.track));
  if (answer && answer.providers !== scope.providers) answer.clusters.clear();

  const counters = lanes.flatMap(({ counter }) => (counter ? [counter.counter] : []));
  for (const lane of lanes) {
    const noun = lane.top === 0 ? "read" : "write";
    if (lane.rows?.length || lane.counter) drawOverwritten(scene, lane, recording.markers_from_ns);
    if (lane.thread) drawLane(scene, lane, lane.thread, answer);
    else if (lane.counter) drawCounter(scene, lane, lane.counter, points(view, counters)?.get(lane.counter.counter) ?? []);
    else drawTransfers(scene, lane, noun, disks({ ...view, hide: scope.hide })?.[`${noun}s`] ?? [], threadsByNumber(recording));
  }
  drawChosen(scene, lanes, chosenSpans(recording));
  if (recording.flows > 0) drawFlows(scene, flows({ ...view, ...scope }) ?? [], laneOf);
  const segment = pickedSegment(recording);
  const band = segment && laneOf.get(segment.thread.thread);
  if (segment && band) drawPicked(scene, segment, band, laneOf.get(segment.other?.thread));
  drawPath(scene, laneOf, scope.hide);
  drawInstant(scene, recording, { top, height });
}

/** @param {Lane} lane */
function stateOf({ kind, thread }) {
  if (!thread || kind === "process") return "";
  return choice.threads.has(thread.thread) ? "chosen" : kind === "thread" && choice.dropOn === thread.thread ? "drop" : "";
}

/** @param {Recording} recording */
export function showThreads(recording) {
  const { lanes, laneOf } = arrange(recording);
  const { wanted } = attention;
  attention.wanted = null;
  const reveal = typeof wanted === "number" ? laneOf.get(wanted) : wanted ? lanes.find((lane) => holds(lane, wanted)) : undefined;
  drawLanes(lanes, (scene, onScreen, screen) => draw(scene, recording, onScreen, screen), { reveal, stateOf, keepsScroll: true });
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
