/** Follows a recording that still runs: each update replaces the page's recording with its latest seconds. */

import { address, amend, change, formatSet, parseSet } from "./address.js";
import { get, update, useUpdate } from "./api.js";
import { byId, isDragging } from "./dom.js";
import { invalidate } from "./frame.js";
import { loadFullNames } from "./panels/full-names.js";
import { showRecording } from "./views/header.js";
import { choice } from "./input/lane-actions.js";
import { UNPICKED } from "./input/pick.js";
import { viewport } from "./views/viewport.js";

/** @typedef {import("./api.js").Recording} Recording */

const PAUSE_MS = 250;

let isPaused = false;

function rest() {
  return new Promise((resolve) => setTimeout(resolve, PAUSE_MS));
}

/**
 * Threads have other numbers in the whole recording than in an update, so what names them is dropped.
 * @param {string} whole
 */
function reopen(whole) {
  change({ ...UNPICKED, whole, hide: "", only: "", out: "", pin: "", flip: "", moves: "", order: "", like: "", chosen: "", ...(isPaused ? {} : { from: "", to: "" }) });
  location.reload();
}

/** @param {boolean} pauses */
function setPaused(pauses) {
  isPaused = pauses;
  Object.assign(byId("pause"), { hidden: false, textContent: pauses ? "Resume" : "Pause", ariaPressed: `${pauses}` });
  if (!pauses) change({ ...UNPICKED, from: "", to: "" });
}

/**
 * Keeps the user's choices on the threads that they were made for.
 * @param {Recording} before
 * @param {Recording} after
 */
function renumber(before, after) {
  const numbers = new Map(after.threads.map(({ pid, tid, thread }) => [`${pid}:${tid}`, thread]));
  const next = new Map(before.threads.map(({ pid, tid, thread }) => [thread, numbers.get(`${pid}:${tid}`)]));
  const mapped = (/** @type {Iterable<number>} */ threads) => new Set([...threads].flatMap((thread) => next.get(thread) ?? []));
  const set = (/** @type {string} */ text) => formatSet(mapped(parseSet(text, before.threads)));
  const list = (/** @type {string} */ text) => text.split(",").flatMap((item) => {
    const number = next.get(Number(/\d+/.exec(item)?.[0]));
    return number === undefined ? [] : item.replace(/\d+/, `${number}`);
  }).join();
  const { hide, only, out, pin, flip, moves, order } = address;
  amend({ hide: set(hide), only: set(only), out: list(out), pin: list(pin), flip: list(flip), moves: list(moves), order: list(order) });
  Object.assign(choice, { threads: mapped(choice.threads), current: next.get(choice.current) ?? -1, heading: list(choice.heading) });
}

/**
 * @param {Recording} recording is changed in place
 * @param {number} number
 */
async function takeUpdate(recording, number) {
  const next = /** @type {Recording} */ (await get("recording", { update: number }));
  if (isPaused || isDragging) return;
  renumber(recording, next);
  useUpdate(number);
  Object.assign(recording, next);
  viewport.bounds = { from: next.from_ns, to: next.to_ns };
  showRecording(recording);
  invalidate();
  await loadFullNames();
}

/**
 * Whoever picks or zooms wants to look at that, and not to see it slide away.
 * @param {Recording} recording
 */
export async function follow(recording) {
  byId("pause").onclick = () => setPaused(!isPaused);
  Object.assign(byId("whole"), { hidden: false, textContent: "All so far", onclick: () => reopen("1") });
  setPaused(false);
  for (;; await rest()) {
    if (!isPaused && (address.pick || address.mark || address.to || address.chosen)) setPaused(true);
    if (isPaused || document.hidden) continue;
    const { update: number, problem } = await get("advance");
    if (number === null) return reopen("");
    if (problem) showRecording({ ...recording, warnings: [...recording.warnings, `The page is not up to date: ${problem}`] });
    if (number !== update) await takeUpdate(recording, number);
  }
}

/**
 * Gives whether there is a first update. Otherwise the recorder has ended.
 * @param {(problem: string) => void} tell
 */
export async function awaitFirstUpdate(tell) {
  for (;; await rest()) {
    const { update: number, problem } = await get("advance");
    useUpdate(number ?? 0);
    if (number !== 0) return number !== null;
    tell(problem ?? "");
  }
}

/** On a page that shows all so far of a recording that still runs. */
export function offerFollowing() {
  Object.assign(byId("whole"), { hidden: false, textContent: "Follow", onclick: () => reopen("") });
}
