/** Draws each flow as an arrow, from the thread that handed work over to the one that picked it up. */

import { get } from "../api.js";
import { formatDuration, threadTitle } from "../format.js";
import { query } from "../frame.js";
import { theme } from "./palette.js";
import { rangeOf } from "../views/viewport.js";

const HEAD = 7;

/** More arrows than this hide the lanes, and cannot be followed. */
const MOST_ARROWS = 40;

/** A span often begins just after the flow that brought its work has ended. */
const HAND_OVER_NS = 20_000;

const [inView, ofFocus] = [0, 1].map(() => query((/** @type {import("../api.js").Parameters} */ parameters) =>
  /** @type {Promise<import("../api.js").Flow[]>} */ (get("flows", parameters))));

/**
 * All in view if they are few, and otherwise those of the item in focus.
 * @param {import("../api.js").Parameters} scope
 * @param {?import("./scene.js").Focus} focus
 */
export function chooseFlows(scope, focus) {
  const all = inView({ ...scope, limit: MOST_ARROWS + 1 }) ?? [];
  if (all.length <= MOST_ARROWS) return all;
  if (!focus) return [];
  const near = ofFocus({ ...scope, near: [focus.thread, Math.max(focus.from - (focus.to > focus.from ? HAND_OVER_NS : 0), 0), focus.to].join(":"), limit: MOST_ARROWS }) ?? [];
  const namesakes = near.filter(({ text }) => text === focus.text);
  return namesakes.length > 0 ? namesakes : near;
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {import("../api.js").Flow[]} flows
 * @param {(thread: number) => {top: number, height: number} | undefined} bandOf
 * @param {Map<number, import("../api.js").Thread>} threads
 */
export function drawFlows(scene, flows, bandOf, threads) {
  const { context, scale } = scene;
  Object.assign(context, { strokeStyle: theme.accent, fillStyle: theme.accent, lineWidth: 1.25 });
  for (const flow of flows) {
    const [from, to] = [bandOf(flow.thread), bandOf(flow.receiver)];
    const [sender, receiver] = [threads.get(flow.thread), threads.get(flow.receiver)];
    if (!from || !to || !sender || !receiver) continue;
    const [x, endX] = [scale.x(flow.start_ns), scale.x(flow.start_ns + flow.duration_ns)];
    const [y, endY] = [from, to].map(({ top, height }) => top + height / 2);
    const angle = Math.atan2(endY - y, endX - x);
    // A canvas loses its precision far outside the screen, so the line is cut there.
    const within = (/** @type {number} */ at) => Math.min(Math.max(at, -HEAD), scale.width + HEAD);
    context.beginPath();
    for (const [end, level] of [[x, y], [endX, endY]]) {
      context.lineTo(within(end), within(end) === end ? level : y + ((within(end) - x) / (endX - x || 1)) * (endY - y));
    }
    context.stroke();
    context.beginPath();
    for (const [turn, length] of [[0, 0], [0.45, HEAD], [-0.45, HEAD]]) context.lineTo(endX - length * Math.cos(angle + turn), endY - length * Math.sin(angle + turn));
    context.fill();

    /** @type {[string, string][]} */
    const facts = [["From", threadTitle(sender)], ["To", threadTitle(receiver)], ["Waited", formatDuration(flow.duration_ns)]];
    scene.targets.push({ x: endX - 4, y: endY - 4, width: 8, height: 8, topic: "flow", range: rangeOf(flow), focus: { thread: flow.thread, from: flow.start_ns, to: flow.start_ns }, describe: () => ({ title: flow.text || "(no text)", facts }) });
  }
}
