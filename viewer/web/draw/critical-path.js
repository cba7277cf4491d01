/** Draws the critical path over the thread lanes: that of the picked span, or else of the run. */

import { address, change } from "../address.js";
import { get, isOffline, spanId } from "../api.js";
import { query } from "../frame.js";
import { theme } from "./palette.js";
import { attention } from "../input/pick.js";
import { boxOf } from "./scene.js";
import { viewport } from "../views/viewport.js";

const stretches = query((/** @type {import("../api.js").Parameters} */ parameters) =>
  /** @type {Promise<(import("../api.js").Item & {thread: number})[]>} */ (get("path", parameters)));

export function switchPath() {
  change({ path: address.path ? "" : "1" });
}

/** The picked span and its range, or null for the whole run. An exported page has only that. */
export function pathSpan() {
  const { thread = 0, start_ns = 0, duration_ns = 0 } = attention.marker ?? {};
  if (duration_ns === 0 || isOffline()) return null;
  return { span: spanId({ thread, start_ns, duration_ns }), ...viewport.clip({ from: start_ns, to: start_ns + duration_ns }) };
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {Map<number | undefined, {top: number, height: number}>} laneOf
 * @param {string} hide
 */
export function drawPath(scene, laneOf, hide) {
  if (!address.path) return;
  const { context } = scene;
  const span = pathSpan();
  const items = stretches({ ...viewport.range, pixels: viewport.width, hide, ...(span ? { span: span.span, start: span.from, end: span.to } : {}) }) ?? [];
  const line = new Path2D();
  /** @type {?number} */
  let lastY = null;
  for (const item of items) {
    const lane = laneOf.get(item.thread);
    const y = lane ? lane.top + lane.height / 2 : null;
    const { x, width } = boxOf(scene, item, 0, 0);
    if (y !== null) {
      line.moveTo(x, lastY ?? y);
      line.lineTo(x, y);
      line.lineTo(x + width, y);
    }
    lastY = y;
  }
  Object.assign(context, { strokeStyle: theme.paper, lineWidth: 4, lineJoin: "round" });
  context.stroke(line);
  Object.assign(context, { strokeStyle: theme.ink, lineWidth: 2 });
  context.stroke(line);
}
