/** The Threads view's lanes as the address asks for them, and the changes that the user makes to that. */

import { address, change, formatSet, parseSet } from "../address.js";
import { get } from "../api.js";
import { processId } from "../format.js";
import { memo, query } from "../frame.js";
import { STATES } from "../draw/palette.js";
import { layOut } from "./lane-layout.js";
import { buildTree, familyOf, groupBy } from "./process-tree.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Thread} Thread
 * @typedef {import("./lane-layout.js").Lane} Lane
 * @typedef {import("./process-tree.js").Process} Process
 * @typedef {{recording: Recording, providers: string}} Filtered track numbers go with a provider file
 */

const FEWEST_CHART_ROWS = 3;
const MOST_CHARTS = 200;

/** @type {[key: string, label: string][]} */
export const SORTS = [["", "Start time"], ["end", "End time"], ...Object.entries(STATES).map(([state, { label }]) => /** @type {[string, string]} */ ([state, label]))];

const filtered = query(async (/** @type {string} */ providers) => /** @type {Filtered} */ ({ recording: await get("recording", { providers }), providers }));
const hiddenOf = memo(parseSet);
const unfiltered = memo((/** @type {Recording} */ recording) => ({ recording, providers: "" }));
const numbered = memo((/** @type {Thread[]} */ threads) => new Map(threads.map((thread) => [thread.thread, thread])));

/** A chart is as deep as it is over the whole recording, so that zooming moves no lane. */
const chartDepths = query(async (/** @type {string} */ threads) => {
  const charts = /** @type {import("../api.js").Chart[]} */ (await get("charts", { threads, pixels: 4000 }));
  return { threads, rows: new Map(threads.split(",").map((thread, i) => [Number(thread), charts[i].rows])) };
});

/** @param {Recording} recording */
export function threadsByNumber({ threads }) {
  return numbered(threads);
}

/**
 * @param {string} moves
 * @param {(number: number) => ?[unknown[], unknown]} find gives the list and the item that a number names
 */
function applyMoves(moves, find) {
  for (const [, number, place] of moves.matchAll(/(\d+):(\d+)/g)) {
    const [list = [], item] = find(Number(number)) ?? [];
    if (list.includes(item)) list.splice(Number(place), 0, ...list.splice(list.indexOf(item), 1));
  }
}

/** The threads by process. A state sorts by its time in the whole recording, so that zooming moves no lane. */
const sorted = memo((/** @type {Thread[]} */ threads, /** @type {string} */ sort, /** @type {string} */ moves) => {
  const keyOf = (/** @type {Thread} */ { start_ns, end_ns, states }) => (sort === "end" ? end_ns : Object.hasOwn(STATES, sort) ? -(states?.[sort] ?? 0) : start_ns);
  const groups = groupBy([...threads].sort((a, b) => keyOf(a) - keyOf(b)), processId);
  applyMoves(moves, (number) => {
    const thread = numbered(threads).get(number);
    return thread ? [groups.get(processId(thread)) ?? [], thread] : null;
  });
  return [...groups.values()];
});

/**
 * @param {Process} root
 * @param {number} number of a process's first thread
 * @returns {?[Process[], Process]} its siblings with it, and it
 */
function findAmongSiblings(root, number) {
  for (const { children } of familyOf(root)) {
    const found = children.find(({ first }) => first.thread === number);
    if (found) return [children, found];
  }
  return null;
}

const treeOf = memo((/** @type {Recording} */ recording, /** @type {Thread[][]} */ groups, /** @type {Set<number>} */ hidden, /** @type {string} */ order, /** @type {boolean} */ isAsItCame) => {
  const shown = groups.map((group) => group.filter(({ thread }) => !hidden.has(thread))).filter((group) => group.length > 0);
  const root = buildTree(shown, { from: recording.from_ns, to: recording.to_ns }, isAsItCame ? new Set(recording.tracks.map(({ thread }) => thread)) : null);
  applyMoves(order, (number) => findAmongSiblings(root, number));
  return root;
});

/** @param {string} list */
function numbersIn(list) {
  return (list.match(/\d+/g) ?? []).map(Number);
}

const charted = memo((/** @type {Thread[]} */ threads, /** @type {string} */ flip) =>
  numbersIn((flip.match(/f\d+/g) ?? []).join()).filter((thread) => numbered(threads).has(thread)).slice(-MOST_CHARTS).join());

const lanesOf = memo((/** @type {Recording} */ recording, /** @type {Process} */ root, /** @type {string} */ json, /** @type {Map<number, number> | undefined} */ depths) => {
  const [flip, unfold, out, pin, gather, charts] = /** @type {string[]} */ (JSON.parse(json));
  const flipped = new Set(flip.split(","));
  return layOut(recording, root, {
    isOpen: (key, isOpenByDefault) => (isOpenByDefault || unfold !== "") !== flipped.has(key),
    out: new Set(numbersIn(out)), pinned: new Set(numbersIn(pin)), gathers: gather !== "",
    charts: new Map(numbersIn(charts).map((thread) => [thread, Math.max(depths?.get(thread) ?? 0, FEWEST_CHART_ROWS)])),
  });
});

/**
 * The lanes that the address asks for. Calling it again costs nothing while that stays the same.
 * @param {Recording} recording
 */
export function arrange(recording) {
  const { threads } = recording;
  const markers = (address.providers && filtered(address.providers)) || unfiltered(recording);
  const groups = sorted(threads, address.sort, address.moves);
  const hidden = hiddenOf(address.hide, threads);
  const root = treeOf(recording, groups, hidden, address.order, address.sort === "" && address.moves === "");
  const charts = charted(threads, address.flip);
  const depths = charts ? chartDepths(charts) : undefined;
  return {
    ...lanesOf(markers.recording, root, JSON.stringify([address.flip, address.unfold, address.out, address.pin, address.gather, charts]), depths?.rows),
    root, groups, hidden, markers,
    /** Whether no answer that is under way will move the lanes. */
    isSettled: markers.providers === address.providers && (depths?.threads ?? "") === charts,
    /** What narrows a query to the shown threads and markers. */
    scope: { hide: formatSet(hidden), providers: markers.providers },
  };
}

/**
 * @param {string} list with commas
 * @param {string[]} items each is taken out if it is there, and otherwise added
 */
export function toggled(list, items) {
  const had = list.split(",").filter(Boolean);
  return [...had.filter((item) => !items.includes(item)), ...items.filter((item) => !had.includes(item))].join();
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

/**
 * Moves a process among those of its parent.
 * @param {Recording} recording
 * @param {number} number of its first thread
 * @param {Parameters<typeof moveThreads>[2]} placeOf the same, with each process as its first thread
 */
export function moveProcess(recording, number, placeOf) {
  const [siblings, process] = findAmongSiblings(arrange(recording).root, number) ?? [];
  if (!siblings || !process) return;
  const staying = siblings.filter((other) => other !== process).map(({ first }) => first);
  const place = Math.min(Math.max(placeOf(staying, siblings.indexOf(process)), 0), staying.length);
  change({ order: [address.order, `${number}:${place}`].filter(Boolean).join() });
}
