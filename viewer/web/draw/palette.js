/**
 * What each state, category and thread looks like. The states differ in lightness as well as hue,
 * so that they stay apart for each kind of colour blindness.
 */

/** @type {Record<string, {label: string, colour: string}>} */
export const STATES = {
  execution: { label: "Execution", colour: "#12b268" },
  synchronization: { label: "Synchronization", colour: "#b82539" },
  io: { label: "I/O", colour: "#8957b0" },
  sleep: { label: "Sleep", colour: "#6e9bff" },
  memory: { label: "Memory", colour: "#ee9420" },
  preemption: { label: "Preemption", colour: "#f8e23c" },
  ui: { label: "UI", colour: "#86801f" },
  blocked: { label: "Blocked", colour: "#aab3b7" },
  unknown: { label: "Unknown", colour: "#8a94a1" },
};

/** Time in a queue, which is in no state of any thread. */
export const QUEUED = "#4cc3d9";

/** The theme's colours, which the style sheet defines. */
export const theme = { ink: "", faint: "", line: "", grid: "", paper: "", band: "", idle: "", accent: "", chosen: "" };

export function readTheme() {
  const style = getComputedStyle(document.documentElement);
  Object.assign(theme, Object.fromEntries(Object.keys(theme).map((name) => [name, style.getPropertyValue(`--${name}`).trim()])));
}

const ALERT = "#e01b24";

/** None of these is red, which is for alerts. White text is legible on each. */
const CATEGORIES = ["#2f6fc1", "#9a6326", "#14808c", "#7a4fb5", "#4f7a28", "#b0418f", "#52627a", "#857417"];

/** @param {number} category */
export function categoryColour(category) {
  return CATEGORIES[((category % CATEGORIES.length) + CATEGORIES.length) % CATEGORIES.length];
}

/** @param {import("../api.js").Cluster} marker */
export function markerColour({ type, category }) {
  return type === "alert" ? ALERT : categoryColour(category);
}

/** Dark text is legible on each. */
const THREADS = ["#56b4e9", "#e69f00", "#2fbf91", "#f0e442", "#cc79a7", "#8f8bf5", "#ef7350", "#a8e0e6", "#9ec23c", "#f7b9d0", "#c7a17a", "#d7b5ff"];

/** @param {number} place among the program's threads */
export function threadColour(place) {
  // Steps of the golden angle keep neighbours apart, however many there are.
  return THREADS[place] ?? `hsl(${(place * 137.508) % 360} 65% ${58 + (place % 3) * 9}%)`;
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

/**
 * The same for CSS.
 * @param {string} state
 */
export function stateBackground(state) {
  const { colour } = STATES[state];
  return state === "unknown" ? `repeating-linear-gradient(135deg, ${colour} 0 1px, transparent 1px 4px)` : colour;
}
