/** The Visible Timeline Profile: each state's share of what is in view, and the way to each report. */

import { address, change } from "../address.js";
import { getReport, isOffline } from "../api.js";
import { arrange } from "../views/arrangement.js";
import { element, swatch } from "../dom.js";
import { formatPercent } from "../format.js";
import { memo, query } from "../frame.js";
import { explained } from "../input/glossary.js";
import { STATES, stateBackground } from "../draw/palette.js";
import { viewport } from "../views/viewport.js";

/** These have an entry only where they occur. */
const RARE = ["ui", "blocked", "unknown"];

const OTHER_REPORTS = [
  ["threads", "Per-Thread Summary", "Each shown thread's time in each state."],
  ["locks", "Locks", "The locks that the shown threads waited for, the costliest first."],
  ["waits", "Longest Waits", "The longest waits of each kind, first those that held up work."],
  ["disk", "Disk Operations", "Reads and writes that reached a device, by thread and file."],
  ["markers", "Markers", "Every shown marker in the range in view."],
  ["spans", "Spans", "Each kind of span: how long it takes, and in which states."],
  ["path", "Critical Path", "The segments that set the length of the picked span, or else of the run, as far as they are in view."],
];

const shares = query((/** @type {import("../api.js").Parameters} */ parameters) => getReport("states", parameters));

const entries = memo((/** @type {import("../api.js").Table | undefined} */ table, /** @type {string} */ current) => {
  const entry = (/** @type {string} */ report, /** @type {(Node | string)[]} */ children) =>
    element("button", { className: "entry", ariaPressed: `${report === current}`, onclick: () => change({ report, tab: "" }) }, ...children);
  const states = (table?.rows ?? []).filter(({ state, total_ns }) => total_ns > 0 || !RARE.includes(state)).map(({ state, percent }) => {
    const button = entry(state, [swatch(stateBackground(state)), STATES[state].label, element("span", "share", formatPercent(percent))]);
    button.classList.toggle("absent", percent === 0);
    return explained(button, state);
  });
  return [
    explained(element("h2", "", table?.fixed ? "Profile of the whole export" : "Visible Timeline Profile"), "profile"),
    ...states,
    element("div", "other-reports", ...OTHER_REPORTS.filter(([report]) => report !== "path" || !isOffline()).map(([report, label, help]) => explained(entry(report, [label]), [label, help]))),
  ];
});

/** @param {import("../api.js").Recording} recording */
export function profileEntries(recording) {
  const isInFront = address.tab === "" || address.tab === "report";
  return entries(shares({ ...viewport.range, hide: arrange(recording).scope.hide }), isInFront ? address.report : "");
}
