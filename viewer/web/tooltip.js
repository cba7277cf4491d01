/** Says what is under the pointer. */

import { byId, element } from "./dom.js";
import { formatDuration, formatTime } from "./format.js";
import { threadId, threadName } from "./lanes.js";
import { STATES } from "./palette.js";

/** @typedef {{title: string, facts: [string, string][]}} Description */

/**
 * A fact's term, and its value where no thread is to be named.
 * @type {Record<string, [string, string]>}
 */
const CAUSES = {
  thread: ["Woken by", "a thread that was not seen"],
  timer: ["Woken by", "a timer"],
  device: ["Woken by", "a device"],
  interrupt: ["Woken by", "an interrupt"],
  displaced: ["Core taken by", "no thread: it was throttled or moved"],
  queued: ["Cause", "queued for a core after a wake-up"],
  yielded: ["Cause", "it gave up its core"],
};

/**
 * @param {import("./api.js").Slice} slice
 * @returns {Description}
 */
function describeSlice(slice) {
  const parts = Object.entries(slice.states);
  if (slice.count > 1) {
    return {
      title: `${slice.count} segments: zoom in to see each`,
      facts: parts.map(([state, ns]) => [STATES[state].label, formatDuration(ns)]),
    };
  }
  const state = STATES[parts[0]?.[0] ?? "unknown"];
  const [term, unnamed] = CAUSES[slice.cause ?? ""] ?? [];
  const other = slice.other && `${threadName(slice.other)}, ${threadId(slice.other)}`;
  /** @type {[string, string | number | null | undefined][]} */
  const facts = [
    ["Duration", formatDuration(slice.duration_ns)],
    ["Core", slice.core],
    ["API", slice.api],
    ["Object", slice.object],
    ["In", slice.function],
    [term, other ?? unnamed],
  ];
  return {
    title: `${state.label}: ${state.meaning.toLowerCase()}`,
    facts: facts.filter(([, value]) => (value ?? null) !== null).map(([name, value]) => [name, `${value}`]),
  };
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
