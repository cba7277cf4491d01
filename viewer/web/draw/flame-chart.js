/** Draws a thread's stacks over time, callers at the top. */

import { formatDuration, formatTime, lastPart } from "../format.js";
import { STATES, theme, threadColour } from "./palette.js";
import { boxOf, drawLabel, fillBox } from "./scene.js";

const STATE_NAMES = Object.keys(STATES);

/** @param {string} name */
function colourOf(name) {
  return threadColour([...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7) % 12);
}

/**
 * A function has a colour of its own, and the innermost frame of a wait has its state's below it.
 * @param {import("./scene.js").Scene} scene
 * @param {{top: number, height: number, rowHeight: number}} band
 * @param {import("../api.js").Chart} chart
 * @param {(time: number) => void} pick
 */
export function drawChart(scene, { top, height, rowHeight }, { boxes, frames }, pick) {
  const colours = frames.map((frame) => (frame.own ? colourOf(frame.function) : theme.band));
  for (const [row, start_ns, duration_ns, number, stateNumber] of boxes) {
    if ((row + 1) * rowHeight > height || start_ns + duration_ns < scene.scale.from || start_ns > scene.scale.to) continue;
    const box = boxOf(scene, { start_ns, duration_ns }, top + row * rowHeight, rowHeight - 1);
    const [frame, state] = [frames[number], STATE_NAMES[stateNumber]];
    const width = box.width > 3 ? box.width - 1 : box.width;
    fillBox(scene, { ...box, width }, colours[number] ?? theme.band);
    if (state !== "execution") fillBox(scene, { x: box.x, y: box.y + box.height - 3, width, height: 3 }, STATES[state].colour);
    drawLabel(scene, frame?.function ?? "…", box, frame?.own ? "#14181e" : theme.ink);
    const describe = () => /** @type {import("./scene.js").Description} */ ({
      title: frame?.function ?? "More frames: click for the whole stack",
      facts: [["State", state === "execution" ? null : STATES[state].label], ["Source", frame?.file && frame.line ? `${lastPart(frame.file)}:${frame.line}` : null],
        ["Duration", `about ${formatDuration(duration_ns)}, by samples`], ["Start", formatTime(start_ns, scene.scale.pixel)]],
    });
    scene.targets.push({ ...box, topic: "chart", range: { from: start_ns, to: start_ns + duration_ns }, describe, click: pick });
  }
  if (boxes.length === 0) drawLabel(scene, "No stack was captured in the range in view.", { x: 0, y: top, width: scene.scale.width, height }, theme.faint);
}
