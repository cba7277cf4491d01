/** The Span tab: why the picked span took as long as it did. */

import { address, formatSet } from "../address.js";
import { getReport, isOffline } from "../api.js";
import { stateBar } from "./columns.js";
import { switchPath } from "../draw/critical-path.js";
import { element } from "../dom.js";
import { formatDuration, formatPercent } from "../format.js";
import { memo, query } from "../frame.js";
import { STATES } from "../draw/palette.js";
import { noticeTab } from "./panel.js";
import { attention, goToSegment } from "../input/pick.js";
import { makeTable } from "./table.js";
import { rangeOf, viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 * @typedef {import("../input/pick.js").Marker} Marker
 * @typedef {{span: Marker, states: Row[], kind?: Row, waits: Row[], hottest?: Row}} Study
 */

const SLOW_FACTOR = 1.3;
const MOST_WAITS = 5;

const kinds = memo(() => getReport("spans", {}));

/**
 * @param {Marker} span
 * @param {string} hide all other threads
 * @returns {Promise<Study>}
 */
async function study(span, hide) {
  const scope = { ...viewport.clip(rangeOf(span)), hide };
  const ask = async (/** @type {string} */ kind, /** @type {import("../api.js").Parameters} */ more) => (isOffline() ? [] : (await getReport(kind, { ...scope, ...more })).rows);
  const { rows: states } = await getReport("states", scope);
  const offCore = states.filter(({ state, total_ns }) => state !== "execution" && total_ns > 0);
  const [all, functions, ...waits] = await Promise.all([kinds(), ask("execution", { my_code: 1, noise: 30 }),
    ...offCore.map(({ state }) => ask("segments", { state, sort: "-duration_ns", limit: MOST_WAITS }))]);
  return {
    span, states, hottest: functions.at(-1),
    kind: all.rows.find(({ guid, series, format }) => guid === span.guid && series === span.series && format === span.format),
    waits: waits.flat().sort((a, b) => b.duration_ns - a.duration_ns).slice(0, MOST_WAITS),
  };
}

const studies = query(study);

/** @param {Row} wait */
function describeWait({ state, duration_ns, api, object, place, waker_name, preemptor_name }) {
  const parts = state === "preemption" ? [preemptor_name && `displaced by ${preemptor_name}`]
    : [api && `in ${api}`, object && `on ${object}`, place && `at ${place}`, waker_name && `until ${waker_name} ended it`];
  return [` The longest stretch is ${formatDuration(duration_ns)}`, ...parts.filter(Boolean)].join(" ") + ".";
}

/**
 * A slow span is explained by what it has more of than the others of its kind.
 * @param {Study} found
 */
function verdictOf({ span, states, kind, waits, hottest }) {
  const isSlow = kind && kind.count > 2 && span.duration_ns > SLOW_FACTOR * kind.median_ns;
  const usual = (/** @type {Row} */ { state, total_ns }) => (isSlow ? (kind[`${state}_ns`] - total_ns) / (kind.count - 1) : 0);
  const most = states.reduce((best, row) => (row.total_ns - usual(row) > best.total_ns - usual(best) ? row : best));
  const { label } = STATES[most.state];
  const comparison = kind && kind.count > 2 ? `, ${(span.duration_ns / Math.max(kind.median_ns, 1)).toFixed(1)} times the median of its ${kind.count} like spans` : "";
  const cause = isSlow ? `The extra time is mostly ${label}: ${formatDuration(most.total_ns)}, against ${formatDuration(Math.max(usual(most), 0))} in the others.`
    : `Most of it is ${label}: ${formatPercent(most.percent)}.`;
  const wait = waits.find(({ state }) => state === most.state);
  const detail = wait ? describeWait(wait) : most.state === "execution" && hottest ? ` It runs mostly in ${hottest.function}.` : "";
  return `${span.cut ? "Its start was overwritten. What is left of it" : "It"} took ${formatDuration(span.duration_ns)}${comparison}. ${cause}${detail}`;
}

const contents = memo((/** @type {Recording} */ recording, /** @type {Study | undefined} */ found, /** @type {string} */ path) => {
  if (!found) return noticeTab("");
  const { span, states, waits } = found;
  const bar = stateBar(Object.fromEntries(states.map(({ state, total_ns }) => [`${state}_ns`, total_ns])));
  const pathButton = element("button", { hidden: isOffline(), ariaPressed: `${path !== ""}`, onclick: switchPath }, "Its critical path");
  const longest = makeTable(waits, {
    kind: "segments", columns: ["state", "duration_ns", "api", "object", "waker_name", "preemptor_name", "location"],
    activate: (row) => goToSegment(recording, row.thread, rangeOf({ start_ns: row.start_ns, duration_ns: row.duration_ns })),
  });
  return element("div", "tab", element("div", "tools", element("h2", "note", span.text || (span.cut ? "(text overwritten)" : "")), bar, pathButton),
    element("div", "contents", element("p", "verdict", verdictOf(found)), waits.length > 0 ? longest : ""));
});

const nothing = memo(() => noticeTab("Click a span, or a row of the Spans report, to see why it took as long as it did."));
const othersThan = memo((/** @type {Recording} */ { threads }, /** @type {number} */ own) =>
  formatSet(new Set(threads.map(({ thread }) => thread).filter((thread) => thread !== own))));

/** @param {Recording} recording */
export function spanTab(recording) {
  const span = attention.marker;
  return span?.duration_ns ? contents(recording, studies(span, othersThan(recording, span.thread)), address.path) : nothing();
}
