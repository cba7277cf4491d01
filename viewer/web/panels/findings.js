/** The findings, as the summary and the Hints tab show them. */

import { change } from "../address.js";
import { getReport, update } from "../api.js";
import { caveatsOf } from "./context.js";
import { element } from "../dom.js";
import { counted, formatDuration, formatPercent } from "../format.js";
import { memo, query } from "../frame.js";
import { fullNamesIn } from "./full-names.js";
import { explained } from "../input/glossary.js";
import { choice } from "../input/lane-actions.js";
import { manualLink } from "./manual.js";
import { noticeTab } from "./panel.js";
import { UNPICKED, attention, pick, showing } from "../input/pick.js";
import { withSourceLinks } from "./source.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 */

/** The evidence for these is in who had the cores, and not in one thread. */
const OF_THE_MACHINE = ["cpu-competition", "cpu-throttling"];

export const findings = query((/** @type {import("../api.js").Range} */ range) => getReport("findings", range));

/**
 * Shows the wait that is its example, with the lock's holder and other waiters; or else its thread over its time.
 * @param {Recording} recording
 * @param {Row} finding
 */
function goToEvidence(recording, { pattern, thread, from_ns, to_ns, format, example_ns, example_duration_ns: length, example_thread, involved_threads }) {
  if (pattern === "tail-latency") return change({ view: "threads", tab: "latency", like: format, chosen: "" });
  const threads = [thread, ...involved_threads.map(Number)].filter((number) => recording.threads.some((known) => known.thread === number));
  const hasExample = example_thread === thread && threads.includes(thread) && length > 0;
  const range = hasExample ? { from: example_ns - length, to: example_ns + 2 * length } : { from: from_ns, to: to_ns };
  const place = { ...showing(recording, threads), ...viewport.addressAround(range), tab: "hints" };
  if (hasExample) pick(thread, example_ns + Math.floor(length / 2), place);
  else if (threads.includes(thread) && ["deadlock", "hang"].includes(pattern)) pick(thread, to_ns - 1, place);
  else change({ ...place, ...UNPICKED, view: OF_THE_MACHINE.includes(pattern) ? "utilization" : "threads" });
  attention.wanted = threads.at(0) ?? null;
  return Object.assign(choice, { threads: new Set(threads), current: threads.at(0) ?? -1, heading: "" });
}

/**
 * @param {Recording} recording
 * @param {Row} finding
 */
export function findingCard(recording, finding) {
  const { pattern, subject, lost_ns, percent, gain_ns, evidence, advice } = finding;
  const cost = explained(element("span", "cost", pattern === "tail-latency" ? `${formatDuration(lost_ns)} in the slowest spans` : `${formatDuration(lost_ns)}, ${formatPercent(percent)} of the cores' time`), "cost");
  const head = element("div", "finding-head", element("button", { title: "Zoom to the evidence" }, pattern), element("code", { title: fullNamesIn(subject) }, ...withSourceLinks(subject)), cost);
  const gain = gain_ns === null ? "" : element("p", "", element("strong", "", `Fixing this saves about ${formatDuration(gain_ns)}.`));
  const card = element("li", "finding", head, gain, element("p", { title: fullNamesIn(evidence) }, ...withSourceLinks(evidence)), element("p", "", element("strong", "", "Advice: "), `${advice} `, manualLink(pattern, "About this pattern")));
  card.onclick = ({ target }) => {
    if (!(target instanceof HTMLAnchorElement) && getSelection()?.isCollapsed !== false) goToEvidence(recording, finding);
  };
  return card;
}

export const hintsTab = memo((/** @type {Recording} */ recording, /** @type {import("../api.js").Table | undefined} */ table) => {
  if (!table) return noticeTab("Looking for findings…");
  const caveats = caveatsOf(table);
  if (table.rows.length === 0) return noticeTab(caveats.join(" ") || `No known fault shows in ${update ? "the range in view" : "this recording"}. The summary says what to try next.`);
  const list = element("ul", { ariaLabel: counted(table.rows.length, "finding") }, ...table.rows.map((finding) => findingCard(recording, finding)));
  return element("div", "tab", element("div", "contents", list, ...caveats.map((text) => element("p", "", text))));
});

/**
 * They are of the whole recording, so that going to one keeps the others in the list. While it runs, they are of the range in view.
 * @param {Recording} recording
 * @returns {import("./panel.js").Tab}
 */
export function hints(recording) {
  const table = findings(update ? viewport.range : viewport.bounds);
  return { id: "hints", label: table?.rows.length ? `Hints (${table.rows.length})` : "Hints", render: () => hintsTab(recording, table) };
}
