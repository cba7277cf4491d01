/** The one frame scheduler, and queries that draw a new frame when their answers come. */

import { showWarning } from "./header.js";

/** @type {() => void} */
let render = () => {};
let hasFrame = false;
let awaited = 0;

/** @param {() => void} draw */
export function drawWith(draw) {
  render = draw;
  invalidate();
}

export function invalidate() {
  document.body.ariaBusy = "true";
  if (hasFrame) return;
  hasFrame = true;
  requestAnimationFrame(() => {
    hasFrame = false;
    render();
    document.body.ariaBusy = `${hasFrame || awaited > 0}`;
  });
}

/**
 * The page is busy until the work ends. A failure shows as a warning.
 * @param {Promise<unknown>} work
 */
export function whileBusy(work) {
  awaited++;
  document.body.ariaBusy = "true";
  work
    .catch((error) => showWarning(error.message))
    .finally(() => {
      awaited--;
      invalidate();
    });
}

let turns = Promise.resolve();

/**
 * Runs commands one after another, so that each goes on from the last however slow the answers are.
 * @param {() => Promise<void>} command
 */
export function inTurn(command) {
  turns = turns.catch(() => {}).then(command);
  whileBusy(turns);
}

/**
 * Makes a function for a frame to call. It gives the latest answer at once, which may be to earlier
 * arguments. One request runs at a time, and those that come in between are passed over.
 * @template {unknown[]} A
 * @template T
 * @param {(...args: A) => Promise<T>} load
 * @returns {(...args: A) => T | undefined}
 */
export function query(load) {
  let started = "";
  let isRunning = false;
  /** @type {T | undefined} */
  let answer;
  return (...args) => {
    const key = JSON.stringify(args);
    if (isRunning || key === started) return answer;
    started = key;
    isRunning = true;
    whileBusy(load(...args).then((value) => (answer = value)).finally(() => (isRunning = false)));
    return answer;
  };
}

/**
 * Makes a function that does its work again only when an argument is another value or object.
 * @template {unknown[]} A
 * @template T
 * @param {(...args: A) => T} work
 * @returns {(...args: A) => T}
 */
export function memo(work) {
  /** @type {?{args: A, result: T}} */
  let last = null;
  return (...args) => {
    if (!last || last.args.some((value, i) => value !== args[i])) last = { args, result: work(...args) };
    return last.result;
  };
}
