/**
 * web/input: the pointer, the keyboard, the search box, and the help that explains what they point
 * at.
 *
 * An input does not draw the timeline: it changes the address, and the next frame draws that. What
 * is under the pointer is looked up in the last frame's Scene. Commands that need the server's
 * answer, such as going to the next segment, run one after another (frame.js), so that quick key
 * presses are neither lost nor reordered.
 *
 * This file: turns the wheel and the pointer over the stage into zooming, panning, measuring and
 * tooltips.
 */

import { address, change, changeGradually } from "../address.js";
import { byId, followDrag } from "../dom.js";
import { invalidate } from "../frame.js";
import { UNPICKED } from "./pick.js";
import { overlay, targetAt } from "../views/stage.js";
import { hideTooltip, showTooltip } from "./tooltip.js";
import { clamp, viewport } from "../views/viewport.js";

export const ZOOM_STEP = 1.6;
const PIXELS_PER_LINE = 30;

/** @type {?PointerEvent} the last move over a canvas, while the pointer rests there */
let hover = null;

/** After a click the tooltip would cover what the click brought up. */
let hasClicked = false;

/** @param {{clientX: number}} event */
function xOf({ clientX }) {
  return clamp(clientX - byId("timeline").getBoundingClientRect().x, 0, viewport.width);
}

/** Where the keys zoom: at the pointer, or else in the middle. */
export function focusX() {
  return hover ? xOf(hover) : viewport.width / 2;
}

/** @type {?import("../draw/scene.js").Focus} of the item under the pointer */
export let hoveredFocus = null;

/** @param {boolean} drawsFocus whether a frame depends on it */
export function refreshTooltip(drawsFocus) {
  const target = hover && !hover.buttons && !hasClicked ? targetAt(hover) : undefined;
  const focus = (drawsFocus && target?.focus) || null;
  if (JSON.stringify(focus) !== JSON.stringify(hoveredFocus)) invalidate();
  hoveredFocus = focus;
  if (hover && target) showTooltip(target.describe(), hover);
  else hideTooltip();
}

/** @param {WheelEvent} event */
function onWheel(event) {
  event.preventDefault();
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
  if (event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY)) viewport.pan((event.deltaX || event.deltaY) * scale);
  else viewport.zoom(ZOOM_STEP ** ((-event.deltaY * scale) / 120), xOf(event));
}

/** @param {PointerEvent} press */
function dragToPan(press) {
  const [{ from, to }, { scrollTop }] = [address, byId("scroller")];
  let last = press;
  followDrag(press, {
    cancel() {
      byId("scroller").scrollTop = scrollTop;
      changeGradually({ from, to });
    },
    move(event) {
      byId("scroller").scrollTop -= event.clientY - last.clientY;
      viewport.pan(last.clientX - event.clientX);
      last = event;
    },
  });
}

/**
 * @param {PointerEvent} press
 * @param {"zooming" | "measured"} purpose
 */
function dragRange(press, purpose) {
  const start = Math.round(viewport.time(xOf(press)));
  const show = (/** @type {?import("../api.js").Range} */ range) => {
    overlay[purpose] = range;
    invalidate();
  };
  followDrag(press, {
    move(event) {
      const end = Math.round(viewport.time(xOf(event)));
      show({ from: Math.min(start, end), to: Math.max(start, end) });
    },
    end() {
      const range = overlay.zooming;
      overlay.zooming = null;
      if (range && range.to - range.from > 3 * viewport.pixel) change(viewport.addressOf(range.from, range.to - range.from));
      invalidate();
    },
    click() {
      hasClicked = true;
      show(null);
      const target = targetAt(press);
      if (target?.click) target.click(start, press.clientY - byId("labels").getBoundingClientRect().y);
      else if (press.target === byId("timeline")) change(UNPICKED);
    },
    cancel: () => show(null),
  });
}

/** @param {PointerEvent} press */
function onPress(press) {
  if (press.button === 1) press.preventDefault();
  if (press.button === 1 || (press.button === 0 && press.shiftKey)) dragToPan(press);
  else if (press.button !== 0) return;
  else dragRange(press, press.target === byId("axis") || byId("ruler").ariaPressed === "true" ? "measured" : "zooming");
}

/** @param {import("../api.js").Recording} recording */
export function watchGestures(recording) {
  const rest = (/** @type {?PointerEvent} */ event) => {
    hover = event;
    hasClicked = false;
    refreshTooltip(recording.flows > 0);
  };
  for (const canvas of ["axis", "top-band", "timeline", "bottom-band"].map(byId)) {
    canvas.addEventListener("pointerdown", onPress);
    canvas.addEventListener("pointermove", rest);
    canvas.addEventListener("pointerleave", () => rest(null));
    canvas.addEventListener("wheel", onWheel, { passive: false });
    canvas.addEventListener("dblclick", (event) => {
      const range = targetAt(event)?.range;
      if (range && range.to > range.from) change(viewport.addressAround(range));
    });
  }
}
