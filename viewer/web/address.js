/** What the user looks at. The URL's fragment holds it, so that reload and Back work. */

import { invalidate, whileBusy } from "./frame.js";

const DEFAULTS = {
  view: "summary",
  from: "",
  to: "",
  hide: "", // threads, as "1,4-9"
  sort: "",
  moves: "", // "THREAD:PLACE,...", applied after the sort
  order: "", // the same for processes, each named by its first thread
  pin: "", // the processes that stay in view
  unfold: "", // not empty: all that can fold begins unfolded
  flip: "", // "KEY,...": what is folded or unfolded against its default
  out: "", // "THREAD,...": those with a lane of their own, though their pool or process is folded
  gather: "", // not empty: the markers' lanes are at the top
  scroll: "", // how many pixels of the Threads view are above the screen
  pick: "", // "THREAD:TIME"
  via: "", // the same, of the wait that the picked thread ended at that time
  mark: "", // the picked marker, as JSON
  tables: "", // each table's sort, search and settings, as JSON
  full: "", // not empty: Utilization reaches up to all cores, and Cores has tall lanes
  whole: "", // not empty: a running recording is shown as far as it has come, and not followed
  tab: "",
  report: "threads",
  flame: "",
  path: "", // not empty: the critical path is drawn
  like: "", // the kind in the Latency tab: its format, or one of its spans as "THREAD:START:DURATION"
  chosen: "", // "SHORTEST:LONGEST:EARLIEST:LATEST": those of that kind that are marked
  providers: "", // a provider file
  search: "",
  only: "", // the threads that the Cores view shows
};

/** A gesture that rests for this long has ended, and is one step for Back. */
const REST_MS = 300;

/** A gesture moves on within this time, unless it pauses. */
const PAUSE_MS = 120;

export const address = { ...DEFAULTS };

const keys = /** @type {(keyof typeof DEFAULTS)[]} */ (Object.keys(DEFAULTS));

/** The timer for changes that the URL does not have yet. */
let resting = 0;

/** Whether the gesture under way has its step in the history. */
let hasStep = false;

let recentMoves = 0;

export function isMoving() {
  return recentMoves > 0;
}

function endGesture() {
  clearTimeout(resting);
  resting = 0;
  hasStep = false;
}

function read() {
  endGesture();
  const found = new URLSearchParams(location.hash.slice(1));
  for (const key of keys) address[key] = found.get(key) ?? DEFAULTS[key];
  invalidate();
}

/**
 * Gives whether the URL changed.
 * @param {"pushState" | "replaceState"} method
 */
function write(method) {
  endGesture();
  const changed = keys.filter((key) => address[key] !== DEFAULTS[key]);
  const fragment = `${new URLSearchParams(changed.map((key) => [key, address[key]]))}`;
  if (fragment === location.hash.slice(1)) return false;
  history[method](null, "", `#${fragment}`);
  return true;
}

/**
 * Changes the present step of the history, after a rest: browsers limit how often a URL may change.
 * @param {Partial<typeof DEFAULTS>} changes
 */
export function amend(changes) {
  Object.assign(address, changes);
  clearTimeout(resting);
  resting = setTimeout(() => write("replaceState"), REST_MS);
}

/** @param {Partial<typeof DEFAULTS>} changes */
function makeStep(changes) {
  if (resting) write("replaceState");
  Object.assign(address, changes);
  return write("pushState");
}

/** @param {Partial<typeof DEFAULTS>} changes */
export function change(changes) {
  makeStep(changes);
  invalidate();
}

/**
 * The step is made as the gesture begins, so that Back at any time undoes this gesture and no more.
 * @param {Partial<typeof DEFAULTS>} changes one of many in a gesture
 */
export function changeGradually(changes) {
  if (!hasStep) hasStep = makeStep(changes);
  amend(changes);
  recentMoves++;
  whileBusy(new Promise((resolve) => setTimeout(resolve, PAUSE_MS)).then(() => recentMoves--));
  invalidate();
}

export function watchAddress() {
  addEventListener("popstate", read);
  read();
}

/**
 * A URL can be mangled, so the caller checks the shape of what it gets.
 * @param {string} text
 * @returns {any}
 */
export function parseJson(text) {
  try {
    return JSON.parse(text);
  } catch {
    return null;
  }
}

/**
 * The threads that a text such as "1,4-9" names.
 * @param {string} text
 * @param {import("./api.js").Thread[]} threads
 */
export function parseSet(text, threads) {
  const known = new Set(threads.map(({ thread }) => thread));
  const limit = threads.reduce((most, { thread }) => Math.max(most, thread), 0);
  /** @type {Set<number>} */
  const found = new Set();
  for (const [, first, last] of text.matchAll(/(\d+)(?:-(\d+))?/g)) {
    for (let i = Number(first); i <= Math.min(Number(last ?? first), limit); i++) if (known.has(i)) found.add(i);
  }
  return found;
}

/** @param {Set<number>} set */
export function formatSet(set) {
  const firsts = [...set].filter((number) => !set.has(number - 1)).sort((a, b) => a - b);
  const runs = firsts.map((first) => {
    let last = first;
    while (set.has(last + 1)) last++;
    return last > first ? `${first}-${last}` : `${first}`;
  });
  return runs.join();
}
