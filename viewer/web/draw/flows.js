/** Draws each flow as an arrow, from the thread that handed work over to the one that picked it up. */

import { formatDuration, threadTitle } from "../format.js";
import { theme } from "./palette.js";
import { rangeOf } from "../views/viewport.js";

const HEAD = 7;

/**
 * @param {import("./scene.js").Scene} scene
 * @param {import("../api.js").Flow[]} flows
 * @param {Map<number | undefined, import("../views/arrangement.js").Lane>} laneOf
 */
export function drawFlows(scene, flows, laneOf) {
  const { context, scale } = scene;
  Object.assign(context, { strokeStyle: theme.accent, fillStyle: theme.accent, lineWidth: 1.25 });
  for (const flow of flows) {
    const [from, to] = [laneOf.get(flow.thread), laneOf.get(flow.receiver)];
    if (!from?.thread || !to?.thread) continue;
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
    const facts = [["From", threadTitle(from.thread)], ["To", threadTitle(to.thread)], ["Waited", formatDuration(flow.duration_ns)]];
    scene.targets.push({ x: endX - 4, y: endY - 4, width: 8, height: 8, topic: "flow", range: rangeOf(flow), describe: () => ({ title: flow.text || "(no text)", facts }) });
  }
}
