/** The order of the Threads view's lanes, and the changes that the user makes to it. */

import { address, change, formatSet, parseSet } from "../address.js";
import { get, getReport } from "../api.js";
import { channelName, formatNumber, processId, threadId, threadName } from "../format.js";
import { memo, query } from "../frame.js";
import { STATES } from "../draw/palette.js";
import { bottomOf } from "./stage.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Thread} Thread
 * @typedef {import("../api.js").Track} Track
 * @typedef {{track: Track, top: number, height: number}} TrackRow
 * @typedef {import("./stage.js").Lane & {thread?: Thread, rows?: TrackRow[],
 *   counter?: import("../api.js").Counter}} Lane
 * @typedef {{recording: Recording, providers: string}} Filtered track numbers go with a provider file
 */

const HEIGHTS = { disk: 17, process: 20, thread: 22, counter: 36, spans: 18, instants: 22, gap: 2 };

/** @type {[key: string, label: string][]} */
export const SORTS = [["", "Start time"], ["end", "End time"], ...Object.entries(STATES).map(([state, { label }]) => /** @type {[string, string]} */ ([state, label]))];

/**
 * @template T, K
 * @param {T[]} items
 * @param {(item: T) => K} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

const filtered = query(async (/** @type {string} */ providers) => /** @type {Filtered} */ ({ recording: await get("recording", { providers }), providers }));
const totals = query(async () => new Map((await getReport("threads", {})).rows.map((row) => [row.thread, row])));
const hiddenOf = memo(parseSet);
const unfiltered = memo((/** @type {Recording} */ recording) => ({ recording, providers: "" }));

/**
 * The threads by process. A state sorts by its time in the whole recording, so that zooming moves no lane.
 * @param {Thread[]} threads
 * @param {string} sort
 * @param {Map<number, import("../api.js").Row> | undefined} times
 * @param {string} moves
 */
function order(threads, sort, times, moves) {
  const keyOf = (/** @type {Thread} */ { thread, start_ns, end_ns }) =>
    sort === "end" ? end_ns : times ? -(times.get(thread)?.[`${sort}_ns`] ?? 0) : start_ns;
  const groups = groupBy([...threads].sort((a, b) => keyOf(a) - keyOf(b)), processId);
  const byNumber = new Map(threads.map((thread) => [thread.thread, thread]));
  for (const [, number, place] of moves.matchAll(/(\d+):(\d+)/g)) {
    const thread = byNumber.get(Number(number));
    const group = thread && groups.get(processId(thread));
    group?.splice(Number(place), 0, ...group.splice(group.indexOf(/** @type {Thread} */ (thread)), 1));
  }
  return [...groups.values()];
}

/**
 * @param {Lane[]} lanes
 * @param {Thread} thread
 * @param {Track[]} tracks all of the thread's
 * @param {string} id
 */
function addChannels(lanes, thread, tracks, id) {
  for (const channel of groupBy(tracks, (track) => track.channel).values()) {
    const top = bottomOf(lanes);
    /** @type {TrackRow[]} */
    const rows = [];
    for (const track of channel) rows.push({ track, top: bottomOf(rows) || top, height: track.spans ? HEIGHTS.spans : HEIGHTS.instants });
    lanes.push({ kind: "channel", name: channelName(channel[0]), id, thread, rows, top, height: bottomOf(rows) - top + HEIGHTS.gap });
  }
}

/**
 * @param {Recording} recording
 * @param {Thread[][]} groups
 * @param {Set<number>} hidden
 * @param {boolean} gathers
 */
function layOut({ tracks, counters, core_lanes }, groups, hidden, gathers) {
  const tracksOf = groupBy(tracks, (track) => track.thread);
  const countersOf = groupBy(counters, processId);
  const shown = groups.map((group) => group.filter(({ thread }) => !hidden.has(thread))).filter((group) => group.length > 0);
  /** @type {Lane[]} */
  const lanes = [];
  /** @type {(kind: keyof typeof HEIGHTS, name: string, id: string, thread?: Thread) => unknown} */
  const add = (kind, name, id, thread) => lanes.push({ kind, name, id, thread, top: bottomOf(lanes), height: HEIGHTS[kind] });
  if (core_lanes > 0) for (const name of ["Disk reads", "Disk writes"]) add("disk", name, "");
  if (gathers) for (const thread of shown.flat()) addChannels(lanes, thread, tracksOf.get(thread.thread) ?? [], threadId(thread));
  for (const members of shown) {
    const [first] = members;
    add("process", first.short_command ?? (first.process || "process"), first.pid ? `pid ${processId(first)}` : "", first);
    lanes[lanes.length - 1].command = first.command ?? undefined;
    for (const counter of countersOf.get(processId(first)) ?? []) {
      const id = `${formatNumber(counter.min)} to ${formatNumber(counter.max)}`;
      lanes.push({ kind: "counter", name: counter.name, id, counter, top: bottomOf(lanes), height: HEIGHTS.counter });
    }
    for (const thread of members) {
      add("thread", threadName(thread), threadId(thread), thread);
      if (!gathers) addChannels(lanes, thread, tracksOf.get(thread.thread) ?? [], "");
    }
  }
  return { lanes, laneOf: new Map(lanes.filter(({ kind }) => kind === "thread").map((lane) => [lane.thread?.thread, lane])) };
}

const orderOnce = memo(order);
const layOutOnce = memo(layOut);

/**
 * The lanes that the address asks for. Calling it again costs nothing while that stays the same.
 * @param {Recording} recording
 */
export function arrange(recording) {
  const { threads } = recording;
  const markers = (address.providers && filtered(address.providers)) || unfiltered(recording);
  const groups = orderOnce(threads, address.sort, Object.hasOwn(STATES, address.sort) ? totals() : undefined, address.moves);
  const hidden = hiddenOf(address.hide, threads);
  return {
    ...layOutOnce(markers.recording, groups, hidden, address.gather !== ""),
    groups, hidden, markers,
    /** What narrows a query to the shown threads and markers. */
    scope: { hide: formatSet(hidden), providers: markers.providers },
  };
}

/**
 * Moves threads, each within its process.
 * @param {Recording} recording
 * @param {Set<number>} moved
 * @param {(staying: Thread[], place: number) => number} placeOf gets the shown threads that stay, and
 *   how many of them are above the first that moves. Gives how many shall be.
 */
export function moveThreads(recording, moved, placeOf) {
  const { groups, hidden } = arrange(recording);
  const moves = address.moves ? [address.moves] : [];
  for (const group of groups.map((members) => [...members])) {
    const shown = group.filter(({ thread }) => !hidden.has(thread));
    const staying = shown.filter(({ thread }) => !moved.has(thread));
    const next = staying[Math.max(placeOf(staying, shown.findIndex(({ thread }) => moved.has(thread))), 0)];
    for (const thread of shown.filter((member) => moved.has(member.thread))) {
      group.splice(group.indexOf(thread), 1);
      const place = next ? group.indexOf(next) : group.length;
      group.splice(place, 0, thread);
      moves.push(`${thread.thread}:${place}`);
    }
  }
  change({ moves: moves.join() });
}
