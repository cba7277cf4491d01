/** The findings, as the summary and the Hints tab show them. */

import { change } from "../address.js";
import { getReport } from "../api.js";
import { element } from "../dom.js";
import { counted, formatDuration, formatPercent } from "../format.js";
import { memo, query } from "../frame.js";
import { fullNamesIn } from "./full-names.js";
import { explained } from "../input/glossary.js";
import { chooseOnly } from "../input/lane-actions.js";
import { manualLink } from "./manual.js";
import { noticeTab } from "./panel.js";
import { attention, pick, revealing } from "../input/pick.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 */

/** The evidence for these is in who had the cores, and not in one thread. */
const OF_THE_MACHINE = ["cpu-competition", "cpu-throttling"];

/** They are of the whole recording, so that going to one keeps the others in the list. */
export const findings = query(() => getReport("findings", {}));

/**
 * @param {Recording} recording
 * @param {Row} finding
 */
function goToEvidence(recording, { pattern, thread, from_ns: from, to_ns: to, format }) {
  if (pattern === "tail-latency") return change({ view: "threads", tab: "latency", like: format, chosen: "" });
  const isShown = recording.threads.some((known) => known.thread === thread);
  const place = { ...(isShown ? revealing(recording, thread, { from, to }) : {}), ...viewport.addressAround({ from, to }), tab: "hints" };
  if (isShown && ["deadlock", "hang"].includes(pattern)) return pick(thread, to - 1, place);
  if (isShown) chooseOnly((attention.wanted = thread));
  return change({ ...place, pick: "", view: OF_THE_MACHINE.includes(pattern) ? "utilization" : "threads" });
}

/**
 * @param {Recording} recording
 * @param {Row} finding
 */
export function findingCard(recording, finding) {
  const { pattern, subject, lost_ns, percent, gain_ns, evidence, advice } = finding;
  const cost = explained(element("span", "cost", pattern === "tail-latency" ? `${formatDuration(lost_ns)} in the slowest spans` : `${formatDuration(lost_ns)}, ${formatPercent(percent)} of the cores' time`), "cost");
  const head = element("div", "finding-head", element("button", { title: "Zoom to the evidence" }, pattern), element("code", { title: fullNamesIn(subject) }, subject), cost);
  const gain = gain_ns === null ? "" : element("p", "", element("strong", "", `Fixing this saves about ${formatDuration(gain_ns)}.`));
  const card = element("li", "finding", head, gain, element("p", { title: fullNamesIn(evidence) }, evidence), element("p", "", element("strong", "", "Advice: "), `${advice} `, manualLink(pattern, "About this pattern")));
  card.onclick = ({ target }) => {
    if (!(target instanceof HTMLAnchorElement) && getSelection()?.isCollapsed !== false) goToEvidence(recording, finding);
  };
  return card;
}

export const hintsTab = memo((/** @type {Recording} */ recording, /** @type {import("../api.js").Table | undefined} */ table) => {
  if (!table) return noticeTab("Looking for findings…");
  const caveats = table.warnings.filter((text) => !recording.warnings.includes(text));
  if (table.rows.length === 0) return noticeTab(caveats.join(" ") || "No known fault shows in this recording. The summary says what to try next.");
  const list = element("ul", { ariaLabel: counted(table.rows.length, "finding") }, ...table.rows.map((finding) => findingCard(recording, finding)));
  return element("div", "tab", element("div", "contents", list, ...caveats.map((text) => element("p", "", text))));
});

/**
 * @param {Recording} recording
 * @returns {import("./panel.js").Tab}
 */
export function hints(recording) {
  const table = findings();
  return { id: "hints", label: table?.rows.length ? `Hints (${table.rows.length})` : "Hints", render: () => hintsTab(recording, table) };
}
