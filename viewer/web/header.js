/** What stands above the timeline: the recording's facts, its warnings and the legend. */

import { beginDrawing, byId, element } from "./dom.js";
import { formatDuration } from "./format.js";
import { STATES, stateFill } from "./palette.js";

/**
 * @param {number} count
 * @param {string} noun
 */
function counted(count, noun) {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

/** @param {string} text */
export function showWarning(text) {
  const list = byId("warnings");
  if (![...list.children].some((item) => item.textContent === text)) list.append(element("li", "", text));
}

/** @param {import("./api.js").Recording} recording */
export function showRecording({ command, directory, from_ns, to_ns, threads, cores, capture, warnings }) {
  const title = command ?? directory;
  document.title = `${title} – cvviz`;
  Object.assign(byId("command"), { textContent: title, title });
  const facts = [formatDuration(to_ns - from_ns), counted(threads.length, "thread"), counted(cores, "core"), `capture: ${capture}`];
  byId("facts").textContent = facts.join(" · ");
  warnings.forEach(showWarning);
  if (threads.length === 0) showWarning("There is no thread to show: none was recorded, or the selection hides all.");
}

/** @param {[string, number][]} shares */
export function showLegend(shares) {
  const entries = shares.map(([state, percent]) => {
    const swatch = element("canvas", "");
    const context = beginDrawing(swatch, 12, 12);
    context.fillStyle = stateFill(context, state);
    context.fillRect(0, 0, 12, 12);
    const share = percent < 1 ? "<1" : percent.toFixed(0);
    return Object.assign(element("li", "", swatch, `${STATES[state].label} ${share}%`), { title: STATES[state].meaning });
  });
  byId("legend").replaceChildren(...entries);
}
