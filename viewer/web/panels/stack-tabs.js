/** The tabs Current Stack and Unblocking Stack, for the picked segment. */

import { element, factList, swatch } from "../dom.js";
import { segmentFacts } from "../draw/segments.js";
import { formatTime, lastPart, processTitle, threadTitle } from "../format.js";
import { inTurn, memo, whileBusy } from "../frame.js";
import { STATES, stateBackground } from "../draw/palette.js";
import { noticeTab } from "./panel.js";
import { hasLaneForOther, jumpToWaker } from "../input/pick.js";
import { showSource } from "./source.js";
import { makeTable } from "./table.js";
import { knownFacts } from "../input/tooltip.js";

/**
 * @typedef {import("../api.js").Frame} Frame
 * @typedef {import("../api.js").Segment} Segment
 */

const NOTHING_PICKED = "Click a segment in a thread's lane, or choose a lane with the arrow keys and press Enter.";

/** @param {Frame[]} frames */
function copyButton(frames) {
  const lines = frames.map(({ function: name, file, line, module }) => `${name}${file ? ` at ${file}:${line}` : ""}${module ? ` (${lastPart(module)})` : ""}\n`);
  const button = element("button", { disabled: frames.length === 0 }, "Copy");
  button.onclick = () => whileBusy(navigator.clipboard.writeText(lines.join("")).then(() => (button.textContent = "Copied")));
  return button;
}

/**
 * @param {(Node | string)[]} heading
 * @param {import("../draw/scene.js").Description["facts"]} facts
 * @param {Frame[]} frames
 * @param {string} why there are none
 */
function stackTab(heading, facts, frames, why) {
  const rows = frames.map((frame) => ({ ...frame, function: frame.function + (frame.inlined ? " [inlined]" : ""), module: frame.module && lastPart(frame.module) }));
  const stack = rows.length > 0 ? makeTable(rows, { kind: "stack", columns: ["function", "place", "module"], open: showSource }) : element("p", "", why);
  return element("div", "tab", element("div", "tools", ...heading, copyButton(frames)), factList(knownFacts(facts), "segment-facts"), element("div", "contents", stack));
}

export const currentStackTab = memo((/** @type {?Segment} */ segment) => {
  if (!segment) return noticeTab(NOTHING_PICKED);
  const { state, thread, start_ns, sample_ns, woke } = segment;
  if (segment.count > 1) return noticeTab(`This page has merged ${segment.count} segments here. Open the recording with cvviz view to see each.`);
  const heading = [swatch(stateBackground(state)), element("h2", "", STATES[state].label), element("span", "note", threadTitle(thread))];
  const why = state === "execution" ? "No sample fell in this segment. To take more, record with a higher --frequency." : "No stack was captured for this segment.";
  const sample = sample_ns === null ? null : formatTime(sample_ns, 1000);
  return stackTab(heading, [["Start", formatTime(start_ns, 1000)], ...segmentFacts({ ...segment, function: null }), ["Sample at", sample], ["Stack as it woke", woke && threadTitle(woke)]], segment.stack, why);
});

/** @param {Segment} segment */
function whyNoWaker({ state, cause, other }) {
  if (other && cause === "displaced") return `This thread was not blocked: ${threadTitle(other)} took its core.`;
  if (other && cause === "held") return `This wait never ended: ${threadTitle(other)} still held the lock at the end of the recording.`;
  if (other) return other.role === "target" ? "The waker's stack was not captured." : "The waker is not part of the program, and so has no stack.";
  if (state === "execution" || state === "preemption" || cause === "yielded") return "This thread was not blocked, so nothing woke it.";
  return cause ? `No thread ended this wait, but ${cause === "interrupt" ? "an" : "a"} ${cause}.` : "Nothing was seen to end this wait.";
}

export const unblockingStackTab = memo((/** @type {import("../api.js").Recording} */ recording, /** @type {?Segment} */ segment) => {
  if (!segment) return noticeTab(NOTHING_PICKED);
  const { other, cause, start_ns, duration_ns } = segment;
  if (segment.count > 1) return currentStackTab(segment);
  if (!other) return noticeTab(whyNoWaker(segment));
  const jump = element("button", { id: "jump", disabled: !hasLaneForOther(recording, segment), onclick: () => inTurn(() => jumpToWaker(recording)) }, "Go to it (J)");
  const title = `${cause === "displaced" ? "Displaced" : cause === "held" ? "Held" : "Woken"} by ${threadTitle(other)}`;
  /** @type {import("../draw/scene.js").Description["facts"]} */
  const facts = [["At", formatTime(start_ns + (cause === "displaced" ? 0 : duration_ns), 1000)], ["Process", processTitle(other)]];
  return stackTab([element("h2", "", title), element("span", "note"), jump], facts, segment.other_stack, whyNoWaker(segment));
});
