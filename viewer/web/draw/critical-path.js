/** Draws the critical path over the thread lanes: that of the picked span, or else of the run. */

import { address, change } from "../address.js";
import { get, isOffline, spanId } from "../api.js";
import { query } from "../frame.js";
import { theme } from "./palette.js";
import { pickedMarker } from "../input/pick.js";
import { boxOf } from "./scene.js";
import { rangeOf, viewport } from "../views/viewport.js";

const stretches = query((/** @type {import("../api.js").Parameters} */ parameters) =>
  /** @type {Promise<(import("../api.js").Item & {thread: number})[]>} */ (get("path", parameters)));

export function switchPath() {
  change({ path: address.path ? "" : "1" });
}

/** Which path it is, for the drawing and the report alike: the picked span's, or else the run's. An exported page has only that. */
export function pathScope() {
  const span = pickedMarker();
  if (!span?.duration_ns || isOffline()) return { span: "", start: viewport.bounds.from, end: viewport.bounds.to };
  const { from, to } = viewport.clip(rangeOf(span));
  return { span: spanId(span), start: from, end: to };
}

/**
 * @param {import("./scene.js").Scene} scene
 * @param {(thread: number) => {top: number, height: number} | undefined} bandOf
 * @param {string} hide
 */
export function drawPath(scene, bandOf, hide) {
  if (!address.path) return;
  const { context } = scene;
  const items = stretches({ ...viewport.range, pixels: viewport.width, hide, ...pathScope() }) ?? [];
  const line = new Path2D();
  /** @type {?number} */
  let lastY = null;
  for (const item of items) {
    const lane = bandOf(item.thread);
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
