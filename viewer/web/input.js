/** Turns the wheel, the pointer, keys and buttons into zooming, panning and tooltips. */

import { byId } from "./dom.js";
import { showTooltip } from "./tooltip.js";

/** @typedef {import("./threads-view.js").ThreadsView} ThreadsView */

const ZOOM_STEP = 1.6;
const PAN_PIXELS = 100;
const PIXELS_PER_LINE = 30;

/**
 * @param {ThreadsView} view
 * @param {() => void} change
 */
function move(view, change) {
  change();
  byId("tooltip").hidden = true;
  view.invalidate();
}

/**
 * @param {ThreadsView} view
 * @param {WheelEvent} event
 */
function onWheel(view, event) {
  event.preventDefault();
  const scale = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : PIXELS_PER_LINE;
  const isSideways = event.shiftKey || Math.abs(event.deltaX) > Math.abs(event.deltaY);
  move(view, () => {
    if (isSideways) view.viewport.pan((event.deltaX || event.deltaY) * scale);
    else view.viewport.zoom(ZOOM_STEP ** ((-event.deltaY * scale) / 120), event.offsetX);
  });
}

/** @param {ThreadsView} view */
function watchPointer(view) {
  const { canvas, viewport, scroller } = view;
  /** @type {?PointerEvent} */
  let held = null;
  const hold = (/** @type {?PointerEvent} */ event) => {
    held = event;
    canvas.classList.toggle("dragging", event !== null);
  };

  canvas.addEventListener("pointerdown", (event) => {
    if (event.button !== 0) return;
    canvas.setPointerCapture(event.pointerId);
    hold(event);
  });
  canvas.addEventListener("pointermove", (event) => {
    const last = held;
    if (!last) return showTooltip(view.targetAt(event.offsetX, event.offsetY), event, viewport.duration / viewport.width);
    scroller.scrollTop -= event.clientY - last.clientY;
    hold(event);
    return move(view, () => viewport.pan(last.clientX - event.clientX));
  });
  canvas.addEventListener("pointerup", () => hold(null));
  canvas.addEventListener("pointercancel", () => hold(null));
  canvas.addEventListener("pointerleave", (event) => showTooltip(undefined, event, 0));
  canvas.addEventListener("dblclick", (event) => {
    const item = view.targetAt(event.offsetX, event.offsetY)?.item;
    if (item?.duration_ns) move(view, () => viewport.show(item.start_ns - item.duration_ns / 20, item.duration_ns * 1.1));
  });
  canvas.addEventListener("wheel", (event) => onWheel(view, event), { passive: false });
}

/** @param {ThreadsView} view */
export function watchInput(view) {
  const { viewport } = view;
  const commands = [
    { keys: ["w", "+", "="], button: "zoom-in", run: () => viewport.zoom(ZOOM_STEP) },
    { keys: ["s", "-"], button: "zoom-out", run: () => viewport.zoom(1 / ZOOM_STEP) },
    { keys: ["0"], button: "zoom-all", run: () => viewport.showAll() },
    { keys: ["a", "arrowleft"], run: () => viewport.pan(-PAN_PIXELS) },
    { keys: ["d", "arrowright"], run: () => viewport.pan(PAN_PIXELS) },
  ];
  for (const { button, run } of commands) {
    if (button) byId(button).addEventListener("click", () => move(view, run));
  }
  addEventListener("keydown", (event) => {
    const command = commands.find(({ keys }) => keys.includes(event.key.toLowerCase()));
    if (!command || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    move(view, command.run);
  });
  watchPointer(view);
}
