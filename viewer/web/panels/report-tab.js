/** The Profile Report tab: the report that was chosen in the Visible Timeline Profile. */

import { address, change } from "../address.js";
import { isOffline } from "../api.js";
import { arrange } from "../views/arrangement.js";
import { CallTree } from "./call-tree.js";
import { pathScope } from "../draw/critical-path.js";
import { memo } from "../frame.js";
import { Grid } from "./grid.js";
import { chooseOnly } from "../input/lane-actions.js";
import { STATES } from "../draw/palette.js";
import { attention, goToMarker, goToSegment, revealing } from "../input/pick.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 */

const STATE_COLUMNS = Object.keys(STATES).map((state) => `${state}_ns`);

/**
 * @param {Recording} recording
 * @param {Row} row
 */
function goToThread(recording, { thread, start_ns, end_ns }) {
  attention.wanted = thread;
  chooseOnly(thread);
  change(revealing(recording, thread, { from: start_ns, to: end_ns }));
}

const reportsOf = memo((/** @type {Recording} */ recording) => {
  const activate = (/** @type {Row} */ row) =>
    goToSegment(recording, row.example_thread, { from: row.example_ns, to: row.example_ns + row.example_duration_ns });
  const goToRow = (/** @type {Row} */ { thread, start_ns, duration_ns }) => goToSegment(recording, thread, { from: start_ns, to: start_ns + duration_ns });
  const blocking = Object.entries(STATES).map(([state, { label, colour }]) => [state, () => new CallTree({
    title: `${label} Blocking Profile`, kind: "blocking", state, colour, activate,
    columns: ["function", "inclusive_ns", "exclusive_ns", "instances", "api", "place", "module"],
  })]);
  /** @type {Record<string, () => Grid | CallTree>} */
  const makers = {
    ...Object.fromEntries(blocking),
    execution: () => new CallTree({
      title: "Execution Profile", kind: "execution", state: "", colour: STATES.execution.colour, activate,
      columns: ["function", "inclusive_samples", "exclusive_samples", "place", "module"],
    }),
    preemption: () => new Grid({
      title: "Preemption", kind: "preemption", activate,
      columns: ["name", "tid", "process", "role", "cause", "instances", "total_ns", "max_ns"],
    }),
    threads: () => new Grid({
      title: "Per-Thread Summary", kind: "threads", hasOwner: true, activate: (row) => goToThread(recording, row),
      columns: ["name", "tid", "states", ...STATE_COLUMNS, "switches"], sparse: STATE_COLUMNS,
    }),
    disk: () => new Grid({
      title: "Disk Operations", kind: "disk", activate, hasOwner: true,
      columns: ["name", "tid", "file", "device", "reads", "read_bytes", "read_ns", "writes", "write_bytes", "write_ns"],
    }),
    locks: () => new Grid({
      title: "Locks", kind: "locks", activate, hasOwner: true,
      columns: ["object", "kind", "waits", "wait_ns", "max_wait_ns", "waiter_place", "holder_place", "waker_place"],
    }),
    waits: () => new Grid({
      title: "Longest Waits", kind: "waits", activate: goToRow, hasOwner: true, sparse: ["object", "holder_name", "holder_place"],
      columns: ["duration_ns", "kind", "name", "tid", "start_ns", "api", "object", "location", "waker_name", "holder_name", "holder_place"],
    }),
    spans: () => new Grid({
      title: "Spans", kind: "spans", hasOwner: true, sparse: [...STATE_COLUMNS, "queued_ns", "name", "cut"],
      choice: { name: "by", options: isOffline() ? [] : [["format", "By format"], ["text", "By text"], ["thread", "By thread"]] },
      columns: ["kind_of_span", "name", "count", "cut", "total_ns", "median_ns", "p99_ns", "max_ns", "states", ...STATE_COLUMNS, "queued_ns"],
      activate: ({ guid, series, format, type, example_thread: thread, example_ns: start_ns, example_duration_ns: duration_ns, example_text: text }) =>
        goToMarker(recording, { guid, series, format, type, thread, start_ns, duration_ns, text }, { tab: "span" }),
    }),
    path: () => new Grid({
      title: "Critical Path", kind: "critical-path", activate: goToRow, hasOwner: true,
      columns: ["name", "tid", "state", "start_ns", "duration_ns", "api", "object", "location"],
    }),
    markers: () => new Grid({
      title: "Markers", kind: "markers", hasOwner: true, activate: (row) => goToMarker(recording, /** @type {import("../input/pick.js").Marker} */ (row)),
      columns: ["text", "type", "start_ns", "duration_ns", "tid", "provider", "series", "category", "importance", "value", "cut"], sparse: ["value", "cut"],
    }),
  };
  return new Map(Object.entries(makers).map(([name, make]) => [name, memo(make)]));
});

/** @param {Recording} recording */
export function reportTab(recording) {
  const reports = reportsOf(recording);
  const report = /** @type {() => Grid | CallTree} */ (reports.get(address.report) ?? reports.get("threads"));
  return report().render({ ...viewport.range, ...arrange(recording).scope, ...(address.report === "path" ? pathScope() : null) });
}
