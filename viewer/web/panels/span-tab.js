/** The Span tab: why the picked span took as long as it did. */

import { address } from "../address.js";
import { getReport, isOffline, spanId } from "../api.js";
import { barOf } from "./columns.js";
import { caveatsOf } from "./context.js";
import { switchPath } from "../draw/critical-path.js";
import { element } from "../dom.js";
import { backgroundOf, explanationOf } from "./explanation.js";
import { memo, query } from "../frame.js";
import { noticeTab } from "./panel.js";
import { goToSegment, pickedMarker } from "../input/pick.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 * @typedef {import("../input/pick.js").Marker} Marker
 */

const LEFT_OUT = "An exported page explains only the slowest spans of each kind, and this is not among them. Open the recording with cvviz view.";

const studies = query(async (/** @type {Marker} */ span) => ({ span, table: await getReport("latency", { span: spanId(span) }) }));

const contents = memo((/** @type {Recording} */ recording, /** @type {ReturnType<typeof studies>} */ found, /** @type {string} */ path) => {
  if (!found) return noticeTab("");
  const { span, table: { rows, warnings } } = found;
  if (rows.length === 0) return noticeTab(LEFT_OUT);
  const bar = barOf(rows.map((row) => ({ ns: row.slow_ns, background: backgroundOf(row) })));
  const pathButton = element("button", { hidden: isOffline(), ariaPressed: `${path !== ""}`, onclick: switchPath }, "Its critical path");
  const activate = (/** @type {Row} */ { longest_thread, longest_ns: from, longest_duration_ns }) => {
    if (recording.threads.some(({ thread }) => thread === longest_thread)) goToSegment(recording, longest_thread, { from, to: from + longest_duration_ns });
  };
  const caveats = caveatsOf({ warnings }).map((text) => element("p", "", text));
  return element("div", "tab", element("div", "tools", element("h2", "note", span.text || (span.cut ? "(text overwritten)" : "")), bar, pathButton),
    element("div", "contents", ...explanationOf(rows, activate), ...caveats));
});

const nothing = memo(() => noticeTab("Click a span, or a row of the Spans report, to see why it took as long as it did."));

/** @param {Recording} recording */
export function spanTab(recording) {
  const span = pickedMarker();
  return span?.duration_ns ? contents(recording, studies(span), address.path) : nothing();
}
