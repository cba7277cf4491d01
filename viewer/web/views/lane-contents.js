/** Fetches and draws what is in the Threads view's lanes. Until new contents come, the old ones are drawn at the new scale. */

import { address, change, formatSet } from "../address.js";
import { get } from "../api.js";
import { arrange, threadsByNumber, toggled } from "./arrangement.js";
import { drawGrid } from "../draw/axis.js";
import { drawCounter } from "../draw/counters.js";
import { drawChart } from "../draw/flame-chart.js";
import { drawMarkers, drawOverwritten } from "../draw/markers.js";
import { drawOutline, drawSlices, drawTransfers } from "../draw/segments.js";
import { drawOverlaps, drawPacked, drawSums } from "../draw/sums.js";
import { threadTitle } from "../format.js";
import { query } from "../frame.js";
import { choice } from "../input/lane-actions.js";
import { HEIGHTS } from "./lane-layout.js";
import { theme } from "../draw/palette.js";
import { UNPICKED, goToMarker, markOf, pick, pickAndShowStack, pickedMarker, showing } from "../input/pick.js";
import { boxOf, drawLabel, fillBox } from "../draw/scene.js";
import { bottomOf } from "./stage.js";
import { clamp, viewport } from "./viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("./lane-layout.js").Lane} Lane
 * @typedef {import("../draw/scene.js").Scene} Scene
 * @typedef {ReturnType<typeof fetchContents>} Contents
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

/**
 * A query for a route that takes a list, and answers for each of its items.
 * @param {string} route
 * @param {string} name
 * @param {string} [separator]
 */
function queryEach(route, name, separator = ",") {
  const ask = query(async (/** @type {Parameters} */ parameters, /** @type {(number | string)[]} */ items) => {
    const answer = /** @type {any[]} */ (await get(route, { ...parameters, [name]: items.join(separator) }));
    return new Map(items.map((item, i) => [item, answer[i]]));
  });
  return (/** @type {Parameters} */ parameters, /** @type {(number | string)[]} */ items) => (items.length > 0 ? ask(parameters, items) : undefined);
}

const lanes = query(getLanes);
const disks = query((/** @type {Parameters} */ parameters) =>
  /** @type {Promise<Record<string, import("../api.js").Transfers[]>>} */ (get("disks", parameters)));
const points = queryEach("counters", "counters");
const sums = queryEach("sums", "groups", ";");
const overlaps = queryEach("overlaps", "channels");
const charts = queryEach("charts", "threads");

/** @type {WeakMap<number[], string>} */
const groupTexts = new WeakMap();

/** @param {number[]} threads */
function groupOf(threads) {
  const text = groupTexts.get(threads) ?? formatSet(new Set(threads));
  groupTexts.set(threads, text);
  return text;
}

/**
 * @param {Recording} recording
 * @param {Lane[]} shown
 * @param {import("./stage.js").Screen} screen
 */
function fetchContents(recording, shown, { top, height }) {
  const { hide, providers } = arrange(recording).scope;
  const view = { ...viewport.range, pixels: viewport.width };
  const threadsOf = (/** @type {string} */ wanted) => shown.flatMap(({ kind, thread }) => (kind === wanted && thread ? [thread.thread] : []));
  const tracks = shown.flatMap((lane) => (lane.rows ?? []).filter((row) => lane.top + row.offset < top + height && lane.top + row.offset + row.height > top));
  const answer = lanes({ ...view, providers }, threadsOf("thread"), tracks.map(({ track }) => track.track));
  if (answer && answer.providers !== providers) answer.clusters.clear();
  const rows = shown.filter(({ kind }) => kind === "chart").map((lane) => Math.floor(lane.height / HEIGHTS.frame));
  return {
    ...answer,
    disks: shown.some(({ kind }) => kind === "disk") ? disks({ ...view, hide }) : undefined,
    points: points(view, shown.flatMap(({ counter }) => (counter ? [counter.counter] : []))),
    sums: sums(view, shown.flatMap(({ summed }) => (summed ? [groupOf(summed)] : []))),
    overlaps: overlaps({ ...view, providers }, shown.flatMap(({ channel, isOpen }) => (channel && isOpen === false ? [channel.channel] : []))),
    charts: charts({ ...view, rows: rows.join() }, threadsOf("chart")),
  };
}

/**
 * @param {Lane} lane
 * @param {?{thread: number, guid: string, series: string}} marker
 */
export function holds({ channel }, marker) {
  return channel !== undefined && channel.thread === marker?.thread && channel.guid === marker.guid && channel.series === marker.series;
}

/**
 * Outlines the picked marker. Where it has merged with others, its text is shown.
 * @param {Scene} scene
 * @param {Lane} lane
 * @param {import("../input/pick.js").Marker} whole
 * @param {Contents} contents
 */
function drawPickedMarker(scene, lane, whole, { clusters }) {
  const marker = whole.type === "flow" ? { ...whole, duration_ns: 0 } : whole;
  if (lane.isOpen === false && marker.duration_ns > 0) return drawOutline(scene, boxOf(scene, marker, lane.top + lane.height - HEIGHTS.overlaps, HEIGHTS.overlaps));
  const found = (lane.rows ?? []).flatMap((row) => (clusters?.get(row.track.track) ?? []).map((item) => ({ row, item })))
    .filter(({ item }) => item.start_ns <= marker.start_ns && item.start_ns + item.duration_ns >= marker.start_ns + marker.duration_ns)
    .filter(({ row, item }) => row.track.spans === marker.duration_ns > 0 && (item.count > 1 || item.duration_ns === marker.duration_ns));
  const { row, item } = found.find((candidate) => candidate.item.count === 1) ?? found[0] ?? {};
  if (!row) return undefined;
  const box = boxOf(scene, marker, lane.top + row.offset, row.height);
  if (item.count > 1 || !row.track.spans) {
    box.width = Math.min(scene.context.measureText(marker.text).width, 320) + 10;
    fillBox(scene, box, theme.chosen);
    drawLabel(scene, marker.text, box, theme.ink);
  }
  return drawOutline(scene, box);
}

/**
 * @param {Scene} scene
 * @param {Recording} recording
 * @param {Lane & {thread: import("../api.js").Thread, channel: import("../api.js").Track}} lane
 * @param {Contents} contents
 */
function drawChannel(scene, recording, lane, contents) {
  const { thread, channel, fold = "" } = lane;
  for (const { track, offset, height } of lane.rows ?? []) {
    /** @type {import("../draw/markers.js").MarkerRow} */
    const row = {
      top: lane.top + offset, height, search: address.search, thread: thread.thread,
      facts: [["Channel", lane.name], ["Thread", threadTitle(thread)]],
      click: (marker) => change({ ...UNPICKED, ...(marker.count === 1 ? { mark: markOf({ ...track, ...marker }), ...(marker.duration_ns ? { tab: "span" } : {}) } : {}) }),
    };
    drawMarkers(scene, row, contents.clusters?.get(track.track) ?? []);
  }
  if (lane.isOpen === false) {
    drawOverlaps(scene, { top: lane.top + lane.height - HEIGHTS.overlaps, height: HEIGHTS.overlaps }, contents.overlaps?.get(channel.channel) ?? [], {
      thread: thread.thread,
      open: ({ own: [start_ns, duration_ns], type, text }) => goToMarker(recording, { ...channel, start_ns, duration_ns, type, text }, { flip: toggled(address.flip, [fold]), tab: "span" }),
    });
  }
  const marker = pickedMarker();
  if (marker && holds(lane, marker)) drawPickedMarker(scene, lane, marker, contents);
}

/**
 * @param {Scene} scene
 * @param {Recording} recording
 * @param {Lane} lane
 * @param {Contents} contents
 */
function drawLane(scene, recording, lane, contents) {
  const { kind, thread, channel, counter, summed, packed } = lane;
  const across = { x: 0, y: lane.top, width: viewport.width, height: lane.height };
  if (kind === "process") fillBox(scene, across, theme.band);
  else if (thread && choice.threads.has(thread.thread)) fillBox(scene, across, `${theme.chosen}70`);
  if (kind === "thread" || summed) fillBox(scene, { ...across, height: 1 }, theme.grid);
  if (channel || counter) drawOverwritten(scene, lane, recording.markers_from_ns);

  if (summed) {
    drawSums(scene, lane, contents.sums?.get(groupOf(summed)) ?? []);
  } else if (packed) {
    drawPacked(scene, lane, packed, ({ first, threads }, time) =>
      pick(first.thread, clamp(time, first.start_ns, first.end_ns - 1), { ...showing(recording, threads.map((member) => member.thread)), tab: "stack" }));
  } else if (counter) {
    drawCounter(scene, lane, counter, contents.points?.get(counter.counter) ?? []);
  } else if (!thread) {
    const noun = lane.name.endsWith("reads") ? "read" : "write";
    drawTransfers(scene, lane, noun, contents.disks?.[`${noun}s`] ?? [], threadsByNumber(recording));
  } else if (channel) {
    drawChannel(scene, recording, { ...lane, thread, channel }, contents);
  } else if (kind === "thread") {
    drawSlices(scene, lane, thread, contents.slices?.get(thread.thread) ?? [], (time, merged) => pickAndShowStack(thread.thread, time, merged));
  } else if (kind === "chart" && contents.charts?.has(thread.thread)) {
    drawChart(scene, { ...lane, rowHeight: HEIGHTS.frame }, contents.charts.get(thread.thread), (time) => pickAndShowStack(thread.thread, time));
  }
}

/**
 * @param {Scene} scene
 * @param {Recording} recording
 * @param {Lane[]} scrolling those on screen
 * @param {import("./stage.js").Screen} screen
 * @param {Lane[]} fixed which cover those
 */
export function drawContents(scene, recording, scrolling, screen, fixed) {
  const contents = fetchContents(recording, [...scrolling, ...fixed], screen);
  for (const lane of scrolling) drawLane(scene, recording, lane, contents);
  if (fixed.length === 0) return;
  const cover = { x: 0, y: screen.top, width: viewport.width, height: bottomOf(fixed) - screen.top };
  fillBox(scene, cover, theme.paper);
  drawGrid(scene, cover.height, cover.y);
  scene.targets.push({ ...cover, isCover: true, topic: "process", describe: () => ({ title: "", facts: [] }) });
  for (const lane of fixed) drawLane(scene, recording, lane, contents);
  fillBox(scene, { ...cover, y: cover.y + cover.height - 1, height: 1 }, theme.line);
}
