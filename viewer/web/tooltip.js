/** Says what is under the pointer. */

import { byId, element } from "./dom.js";
import { formatDuration, formatTime } from "./format.js";
import { threadId, threadName } from "./lanes.js";
import { STATES } from "./palette.js";

/** @typedef {{title: string, facts: [string, string][]}} Description */

/**
 * @param {import("./api.js").Slice} slice
 * @returns {Description}
 */
function describeSlice({ count, states, core, duration_ns }) {
  const parts = Object.entries(states);
  if (count > 1) {
    return {
      title: `${count} segments: zoom in to see each`,
      facts: parts.map(([state, ns]) => [STATES[state].label, formatDuration(ns)]),
    };
  }
  const state = STATES[parts[0]?.[0] ?? "unknown"];
  /** @type {Description} */
  const description = { title: `${state.label}: ${state.meaning.toLowerCase()}`, facts: [["Duration", formatDuration(duration_ns)]] };
  if (core !== null) description.facts.push(["Core", `${core}`]);
  return description;
}

/**
 * @param {import("./api.js").Cluster} marker
 * @param {import("./lanes.js").Lane} lane
 * @returns {Description}
 */
function describeCluster(marker, lane) {
  /** @type {Description["facts"]} */
  const facts = [["Type", marker.type], ["Channel", lane.name], ["Importance", marker.importance], ["Category", `${marker.category}`]];
  if (marker.count > 1) facts.unshift(["Markers", `the most important of ${marker.count}: zoom in to see each`]);
  if (marker.open) facts.push(["Duration", `never left, open for ${formatDuration(marker.duration_ns)}`]);
  else if (marker.duration_ns > 0) facts.push(["Duration", formatDuration(marker.duration_ns)]);
  return { title: marker.text || "(no text)", facts };
}

/**
 * @param {import("./draw-lanes.js").Target | undefined} target
 * @param {{clientX: number, clientY: number}} pointer
 * @param {number} resolution nanoseconds in a pixel
 */
export function showTooltip(target, { clientX, clientY }, resolution) {
  const tooltip = byId("tooltip");
  tooltip.hidden = !target;
  if (!target) return;
  const { item, lane } = target;
  const { title, facts } = "states" in item ? describeSlice(item) : describeCluster(item, lane);
  facts.push(["Start", formatTime(item.start_ns, resolution / 10)]);
  facts.push(["Thread", `${threadName(lane.thread)}, ${threadId(lane.thread)}`]);
  const list = facts.flatMap(([term, value]) => [element("dt", "", term), element("dd", "", value)]);
  tooltip.replaceChildren(element("strong", "", title), element("dl", "", ...list));

  Object.assign(tooltip.style, { left: "0", top: "0" });
  const { width, height } = tooltip.getBoundingClientRect();
  const left = clientX + 14 + width < innerWidth ? clientX + 14 : clientX - 14 - width;
  const top = clientY + 16 + height < innerHeight ? clientY + 16 : clientY - 10 - height;
  Object.assign(tooltip.style, { left: `${Math.max(left, 0)}px`, top: `${Math.max(top, 0)}px` });
}
