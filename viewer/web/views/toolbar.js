/** The controls above the stage. */

import { address, change } from "../address.js";
import { SORTS, arrange } from "./arrangement.js";
import { switchPath } from "../draw/critical-path.js";
import { byId, element, inputById } from "../dom.js";
import { invalidate } from "../frame.js";
import { ZOOM_STEP } from "../input/gestures.js";
import { showSearch } from "../input/search.js";
import { overlay } from "./stage.js";
import { viewport } from "./viewport.js";

export function switchRuler() {
  const isOn = byId("ruler").ariaPressed !== "true";
  byId("ruler").ariaPressed = `${isOn}`;
  if (!isOn) overlay.measured = null;
  invalidate();
}

/** @param {import("../api.js").Recording} recording */
export function showToolbar(recording) {
  inputById("zoom").valueAsNumber = 100 * viewport.depth;
  byId("thread-tools").hidden = address.view !== "threads";
  if (address.view !== "threads") return;
  const { size } = arrange(recording).hidden;
  Object.assign(byId("show-all"), { hidden: size === 0, textContent: `${size} hidden: show all` });
  inputById("sort").value = address.sort;
  byId("path").ariaPressed = `${address.path !== ""}`;
  showSearch(recording);
}

export function watchToolbar() {
  byId("zoom-in").onclick = () => viewport.zoom(ZOOM_STEP);
  byId("zoom-out").onclick = () => viewport.zoom(1 / ZOOM_STEP);
  byId("zoom-all").onclick = () => change({ from: "", to: "" });
  byId("zoom").oninput = () => (viewport.depth = inputById("zoom").valueAsNumber / 100);
  byId("ruler").onclick = switchRuler;
  byId("path").onclick = switchPath;
  byId("show-all").onclick = () => change({ hide: "" });
  byId("sort").append(...SORTS.map(([value, label]) => element("option", { value }, `Sort by: ${label}`)));
  byId("sort").onchange = () => change({ sort: inputById("sort").value, moves: "" });
}
