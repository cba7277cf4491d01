/** The picked segment or marker, and the ways to go to one. */

import { address, change, formatSet, parseJson } from "../address.js";
import { get, getSegment } from "../api.js";
import { arrange, threadsByNumber } from "../views/arrangement.js";
import { inTurn, memo, query } from "../frame.js";
import { choice, chooseOnly, chooseUpTo } from "./lane-actions.js";
import { rangeOf, viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Segment} Segment
 * @typedef {{thread: number, guid: string, series: string, start_ns: number, duration_ns: number,
 *   text: string, format?: string, type?: string, cut?: boolean}} Marker
 */

/**
 * `wanted` is the thread or marker that the next frame scrolls to.
 * @type {{wanted: ?(number | Marker)}}
 */
export const attention = { wanted: null };

/** The address of a page on which nothing is picked. */
export const UNPICKED = { pick: "", via: "", mark: "" };

/** No more threads stay pulled out of their folds. */
const MOST_PULLED_OUT = 16;
const LONGEST_TEXT = 300;

/** @param {Marker} marker */
export function markOf({ thread, start_ns, duration_ns, guid, series, type = "", text, cut = false }) {
  return JSON.stringify([thread, start_ns, duration_ns, guid, series, type, text.slice(0, LONGEST_TEXT), cut]);
}

const parseMark = memo((/** @type {string} */ mark) => {
  const parts = parseJson(mark);
  if (!Array.isArray(parts) || parts.map((part) => (typeof part)[0]).join("") !== "nnnssssb") return null;
  const [thread, start_ns, duration_ns, guid, series, type, text, cut] = parts;
  return /** @type {Marker} */ ({ thread, start_ns, duration_ns, guid, series, type, text, cut });
});

export function pickedMarker() {
  return parseMark(address.mark);
}

/**
 * @param {Recording} recording
 * @param {string} [place]
 */
export function pickedPlace(recording, place = address.pick) {
  const [, thread, time] = (/^(\d{1,9}):(\d{1,18})$/.exec(place) ?? []).map(Number);
  return threadsByNumber(recording).has(thread) ? { thread, time } : null;
}

/** @typedef {ReturnType<typeof pickedPlace>} Place */

/** A waker's stack at the wake-up is exact, where its nearest sample may be far off or missing. */
const segmentAt = query(async (/** @type {NonNullable<Place>} */ place, /** @type {Place} */ via) => {
  const [segment, wait] = await Promise.all([getSegment(place.thread, place.time), via && getSegment(via.thread, via.time)]);
  if (!segment || !wait?.other_stack.length || wait.other?.thread !== place.thread) return segment;
  return { ...segment, stack: wait.other_stack, sample_ns: null, woke: wait.thread };
});

/** @param {Recording} recording */
export function pickedSegment(recording) {
  const place = pickedPlace(recording);
  return (place && segmentAt(place, pickedPlace(recording, address.via))) ?? null;
}

/**
 * For a command. The segment that is drawn may still be the one that was picked before.
 * @param {Recording} recording
 */
async function fetchPicked(recording) {
  const place = pickedPlace(recording);
  return place && getSegment(place.thread, place.time);
}

/** @param {Recording} recording */
export async function zoomToPicked(recording) {
  const picked = (await fetchPicked(recording)) ?? pickedMarker();
  if (picked?.duration_ns) change(viewport.addressAround(rangeOf(picked)));
}

/**
 * @param {number} thread
 * @param {number} time
 * @param {Partial<typeof address>} [changes] that go with it
 */
export function pick(thread, time, changes = {}) {
  attention.wanted = thread;
  chooseOnly(thread);
  change({ ...UNPICKED, pick: `${thread}:${Math.round(time)}`, ...changes });
}

/**
 * @param {number} thread
 * @param {number} time
 * @param {{until: number, state: string}} [merged] the longest segment in this state up to then is meant
 */
export function pickAndShowStack(thread, time, merged) {
  const show = (/** @type {number} */ at) => pick(thread, at, { tab: ["waker", "stacks", "tasks"].includes(address.tab) ? address.tab : "stack" });
  if (!merged) return show(time);
  return inTurn(async () => {
    const found = /** @type {?Segment} */ (await get("segment", { thread, at: time, ...merged }));
    show(found ? found.start_ns + Math.floor(found.duration_ns / 2) : time);
  });
}

/**
 * The changes that give threads lanes of their own.
 * @param {Recording} recording
 * @param {number[]} threads
 */
export function showing(recording, threads) {
  const { hidden, laneOf } = arrange(recording);
  const out = new Set([...address.out.split(",").filter(Boolean).map(Number), ...threads.filter((thread) => hidden.has(thread) || !laneOf.has(thread))]);
  return { view: "threads", hide: formatSet(new Set([...hidden].filter((thread) => !threads.includes(thread)))), out: [...out].slice(-MOST_PULLED_OUT).join() };
}

/**
 * The changes that put a thread's lane and a time on screen.
 * @param {Recording} recording
 * @param {number} thread
 * @param {import("../api.js").Range} range
 */
export function revealing(recording, thread, range) {
  return { ...showing(recording, [thread]), ...viewport.addressRevealing(range) };
}

/**
 * @param {Recording} recording
 * @param {number} thread
 * @param {import("../api.js").Range} range
 */
export function goToSegment(recording, thread, range) {
  pick(thread, Math.floor((range.from + range.to) / 2), revealing(recording, thread, range));
}

/**
 * @param {Recording} recording
 * @param {Marker} marker
 * @param {Partial<typeof address>} [changes] that go with it
 */
export function goToMarker(recording, marker, changes = {}) {
  attention.wanted = marker;
  change({ ...UNPICKED, mark: markOf(marker), ...revealing(recording, marker.thread, rangeOf(marker)), ...changes });
}

/**
 * @param {Recording} recording
 * @param {?Segment} segment
 */
export function hasLaneForOther({ threads }, segment) {
  return threads.some(({ thread }) => thread === segment?.other?.thread);
}

/**
 * Picks what the waker ran at the wake-up, or the thread that took the core.
 * @param {Recording} recording
 */
export async function jumpToWaker(recording) {
  const segment = await fetchPicked(recording);
  if (!segment?.other || !hasLaneForOther(recording, segment)) return;
  const { thread, end_ns } = segment.other;
  let time = Math.min(segment.start_ns + (segment.cause === "displaced" ? 0 : segment.duration_ns - 1), end_ns - 1);
  // A wake-up on another core can land after the waker has left its own.
  const found = await getSegment(thread, time);
  if (found && found.state !== "execution" && segment.cause === "thread") time = Math.max(found.start_ns - 1, 0);
  pick(thread, time, { ...revealing(recording, thread, { from: time, to: time }), tab: "stack", via: `${segment.thread.thread}:${segment.start_ns}` });
}

/**
 * Picks the thread's next or previous segment; without a picked one, that in the middle of the view.
 * @param {Recording} recording
 * @param {number} direction 1 or -1
 */
export async function stepInTime(recording, direction) {
  const segment = await fetchPicked(recording);
  const thread = segment?.thread ?? recording.threads.find((known) => known.thread === choice.current) ?? recording.threads.at(0);
  if (!thread) return;
  const middle = Math.min(Math.max((viewport.from + viewport.to) / 2, thread.start_ns), thread.end_ns - 1);
  const time = !segment ? middle : direction > 0 ? segment.start_ns + segment.duration_ns : segment.start_ns - 1;
  if (time < Math.max(thread.start_ns, viewport.bounds.from) || time >= Math.min(thread.end_ns, viewport.bounds.to)) return;
  pick(thread.thread, time, { ...revealing(recording, thread.thread, { from: time, to: time }), ...(segment ? {} : { tab: "stack" }) });
}

/**
 * Chooses the next or previous thread. A pick goes along, at the same time.
 * @param {Recording} recording
 * @param {number} direction 1 or -1
 * @param {boolean} extend
 */
export function stepInLanes(recording, direction, extend) {
  const shown = [...arrange(recording).laneOf.keys()];
  const next = shown[Math.max(shown.indexOf(choice.current) + direction, 0)];
  const place = pickedPlace(recording);
  if (next === undefined) return;
  attention.wanted = next;
  if (extend) chooseUpTo(recording, next);
  else if (place) pick(next, place.time);
  else chooseOnly(next);
}
