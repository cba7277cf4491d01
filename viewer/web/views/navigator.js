/** The strip of the whole run, with a frame around the part in view. */

import { address, changeGradually } from "../address.js";
import { beginDrawing, byId, followDrag } from "../dom.js";
import { drawUtilization, fitCores, getUtilization } from "../draw/utilization.js";
import { formatDuration, formatTime } from "../format.js";
import { query } from "../frame.js";
import { theme } from "../draw/palette.js";
import { fillBox } from "../draw/scene.js";
import { Scale, viewport } from "./viewport.js";

const HEIGHT = 32;
const NARROWEST_FRAME = 5;

const utilization = query(getUtilization);

/** @param {Scale} scale */
function frameOn(scale) {
  const width = Math.max(scale.x(viewport.to) - scale.x(viewport.from), NARROWEST_FRAME);
  return { x: scale.x((viewport.from + viewport.to) / 2) - width / 2, y: 0, width, height: HEIGHT };
}

/** @param {import("../api.js").Recording} recording */
export function drawNavigator({ cores }) {
  const scale = new Scale(viewport.bounds, viewport.width);
  const scene = { context: beginDrawing(byId("navigator"), scale.width, HEIGHT), scale, targets: [] };
  const rows = utilization(scale.range, Math.round(scale.width / 2)) ?? [];
  drawUtilization(scene, rows, { top: 2, height: HEIGHT - 2, cores: fitCores(rows, ["target"], cores) }, ["target", "unknown"]);

  const frame = frameOn(scale);
  fillBox(scene, { ...frame, x: 0, width: frame.x }, `${theme.band}b0`);
  fillBox(scene, { ...frame, x: frame.x + frame.width, width: scale.width }, `${theme.band}b0`);
  Object.assign(scene.context, { strokeStyle: theme.accent, lineWidth: 2 });
  scene.context.strokeRect(frame.x + 1, 1, frame.width - 2, HEIGHT - 2);

  const [from, to] = [viewport.from, viewport.to].map((time) => formatTime(time, viewport.duration / 100, viewport.to));
  byId("range").textContent = `${from} to ${to}\n${formatDuration(viewport.duration)} in view`;
  Object.assign(byId("range").dataset, viewport.range);
}

export function watchNavigator() {
  byId("navigator").addEventListener("pointerdown", (press) => {
    if (press.button !== 0) return;
    const scale = new Scale(viewport.bounds, viewport.width);
    const frame = frameOn(scale);
    const { from, duration } = viewport;
    const before = { from: address.from, to: address.to };
    const start = scale.time(press.offsetX);
    const holdsFrame = duration < viewport.whole && press.offsetX >= frame.x && press.offsetX <= frame.x + frame.width;
    followDrag(press, {
      move({ clientX }) {
        const moved = (clientX - press.clientX) * scale.pixel;
        if (holdsFrame) viewport.show(from + moved, duration);
        else viewport.show(Math.min(start, start + moved), Math.abs(moved));
      },
      cancel: () => changeGradually(before),
      click: () => viewport.show(start - duration / 2, duration),
    });
  });
}
