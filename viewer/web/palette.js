/** What each state and category looks like. */

/** @type {Record<string, {label: string, colour: string, meaning: string}>} */
export const STATES = {
  execution: { label: "Execution", colour: "#3c9d5b", meaning: "Running on a core" },
  synchronization: { label: "Synchronization", colour: "#d6554f", meaning: "Blocked on another thread or process" },
  io: { label: "I/O", colour: "#8f5fc7", meaning: "Blocked on a file, pipe, socket or device" },
  sleep: { label: "Sleep", colour: "#5b9be0", meaning: "Sleeping, or off its core after a yield" },
  memory: { label: "Memory", colour: "#ee8a2f", meaning: "Blocked in a page fault or on memory" },
  preemption: { label: "Preemption", colour: "#efc03d", meaning: "Ready to run, but without a core" },
  ui: { label: "UI", colour: "#8d9440", meaning: "Waiting in a user interface's event loop" },
  blocked: { label: "Blocked", colour: "#c3c9d1", meaning: "Blocked, for a reason that the trace does not hold" },
  unknown: { label: "Unknown", colour: "#8a94a1", meaning: "Not seen: events were lost or not recorded" },
};

export const INK = "#1f2630";
export const FAINT = "#5d6877";
export const GRID = "#e9edf1";
export const FONT = "12px system-ui, sans-serif";

const ALERT = "#e01b24";

/** None of these is red, which is for alerts. White text is legible on each. */
const CATEGORIES = ["#2f6fc1", "#9a6326", "#14808c", "#7a4fb5", "#4f7a28", "#b0418f", "#52627a", "#857417"];

/** @param {import("./api.js").Cluster} marker */
export function markerColour({ type, category }) {
  const count = CATEGORIES.length;
  return type === "alert" ? ALERT : CATEGORIES[((category % count) + count) % count];
}

/** @type {?CanvasPattern} */
let hatching = null;

/**
 * @param {CanvasRenderingContext2D} context
 * @param {string} state
 */
export function stateFill(context, state) {
  const { colour } = STATES[state];
  if (state !== "unknown") return colour;
  if (!hatching) {
    const tile = new OffscreenCanvas(6, 6);
    const pen = /** @type {OffscreenCanvasRenderingContext2D} */ (tile.getContext("2d"));
    pen.fillStyle = colour;
    for (let i = 0; i < 6; i++) pen.fillRect(i, 5 - i, 1.5, 1);
    hatching = context.createPattern(tile, "repeat");
  }
  return hatching ?? colour;
}
