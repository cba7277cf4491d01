/** The one frame scheduler, and queries that draw a new frame when their answers come. */

import { update } from "./api.js";
import { showFailures } from "./views/header.js";

/** @typedef {{message: string, at: string}} Failure `at` is the URL's fragment when it happened */

/** @type {() => void} */
let render = () => {};
let hasFrame = false;
let awaited = 0;

/**
 * What has failed of the queries that this frame draws from.
 * @type {Set<string>}
 */
const failures = new Set();

/** @type {?Failure} */
let failedCommand = null;

/** @param {Error} error */
function failureOf({ message }) {
  return { message, at: location.hash };
}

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
    failures.clear();
    render();
    if (failedCommand?.at !== location.hash) failedCommand = null;
    if (failedCommand) failures.add(failedCommand.message);
    showFailures([...failures]);
    document.body.ariaBusy = `${hasFrame || awaited > 0}`;
  });
}

/** @param {Promise<unknown>} work the page is busy until it ends */
function awaitWork(work) {
  awaited++;
  document.body.ariaBusy = "true";
  work.finally(() => {
    awaited--;
    invalidate();
  });
}

/**
 * The page is busy until the command ends. A failure shows until a command succeeds or the URL changes.
 * @param {Promise<unknown>} command
 */
export function whileBusy(command) {
  awaitWork(command.then(() => null, failureOf).then((failure) => (failedCommand = failure)));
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
 * arguments. One request runs at a time, and those that come in between are passed over. A failure
 * shows in each frame that calls the function, and the request is sent again once the URL has changed.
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
  /** @type {?Failure} */
  let failure = null;
  /** @param {A} args */
  const send = async (args) => {
    isRunning = true;
    try {
      answer = await load(...args);
      failure = null;
    } catch (error) {
      failure = failureOf(/** @type {Error} */ (error));
    }
    isRunning = false;
  };
  return (...args) => {
    if (failure) failures.add(failure.message);
    const key = JSON.stringify([update, args]);
    const isDue = key !== started || (failure && failure.at !== location.hash);
    if (isRunning || !isDue) return answer;
    started = key;
    awaitWork(send(args));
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
