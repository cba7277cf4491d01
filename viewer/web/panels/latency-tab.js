/** The Latency tab: how the durations of one kind of span are spread, and why some are slow. */

import { address, change } from "../address.js";
import { get, getReport, isOffline } from "../api.js";
import { arrange } from "../views/arrangement.js";
import { caveatsOf } from "./context.js";
import { beginDrawing, element, followDrag, refill } from "../dom.js";
import { DurationPlot } from "../draw/durations.js";
import { explanationOf } from "./explanation.js";
import { channelName, counted } from "../format.js";
import { invalidate, memo, query } from "../frame.js";
import { noticeTab } from "./panel.js";
import { goToMarker } from "../input/pick.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Durations} Durations
 * @typedef {import("../api.js").Kind} Kind
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 */

/** They are of the whole recording, so that going to an example changes nothing here. */
const durations = query((/** @type {Parameters} */ scope) => /** @type {Promise<Durations>} */ (get("durations", scope)));
const explanations = query((/** @type {Parameters} */ parameters) => getReport("latency", parameters));
const marks = query((/** @type {Parameters} */ parameters) => /** @type {Promise<(import("../api.js").Item & {thread: number})[]>} */ (get("chosen", parameters)));

/** @type {{plot: ?DurationPlot, dragged: ?import("../draw/durations.js").Part}} */
const drawn = { plot: null, dragged: null };

/**
 * A choice is of the kind that the URL names, and of no other.
 * @param {Recording} recording
 */
function findKind(recording) {
  const all = durations(arrange(recording).scope);
  const named = all?.kinds.find(({ like, format }) => [like, format].includes(address.like));
  return { all, kind: named ?? all?.kinds.at(0), chosen: named && !isOffline() && /^\d{1,18}(:\d{1,18}){3}$/.test(address.chosen) ? address.chosen : "" };
}

/**
 * The chosen spans that are in view, each with what finds its lane.
 * @param {Recording} recording
 */
export function chosenSpans(recording) {
  const { kind, chosen } = address.chosen ? findKind(recording) : {};
  if (!kind || !chosen) return [];
  const found = marks({ ...viewport.range, pixels: viewport.width, ...arrange(recording).scope, like: kind.like, chosen }) ?? [];
  return found.map((item) => ({ ...item, guid: kind.guid, series: kind.series }));
}

/**
 * @param {PointerEvent} press
 * @param {HTMLCanvasElement} canvas
 */
function choose(press, canvas) {
  const { plot } = drawn;
  if (!plot || isOffline() || press.button !== 0) return;
  const { left, top } = canvas.getBoundingClientRect();
  const partTo = (/** @type {PointerEvent} */ event) =>
    plot.partBetween({ x: press.clientX - left, y: press.clientY - top }, { x: event.clientX - left, y: event.clientY - top });
  const show = (/** @type {typeof drawn.dragged} */ part) => {
    drawn.dragged = part;
    invalidate();
  };
  const end = (/** @type {PointerEvent} */ event) => {
    show(null);
    change({ like: plot.kind.like, chosen: plot.format(partTo(event)) });
  };
  press.preventDefault();
  followDrag(press, { move: (event) => show(partTo(event)), end, click: () => end(press), cancel: () => show(null) });
}

const parts = memo(() => {
  const kinds = element("select", { ariaLabel: "The kind of span", onchange: () => change({ like: kinds.value, chosen: "" }) });
  const canvas = element("canvas", { role: "img", ariaLabel: "A histogram of durations, and a plot of duration over time", onpointerdown: (press) => choose(press, canvas) });
  const clear = element("button", { onclick: () => change({ chosen: "" }) }, "Back to the slowest");
  const [note, picture, contents] = [element("span", "note"), element("div", "picture", canvas), element("div", "contents")];
  new ResizeObserver(invalidate).observe(picture);
  const tab = element("div", "tab", element("div", "tools", element("h2", "", "Latency"), kinds, note, clear), element("div", "latency", picture, contents));
  return { kinds, canvas, clear, note, picture, contents, tab };
});

const showKinds = memo((/** @type {Durations} */ { kinds, total_kinds }) => {
  const options = kinds.map((kind) => element("option", { value: kind.like }, `${kind.format} (${channelName(kind)}, ${counted(kind.count, kind.type)})`));
  const rest = total_kinds - kinds.length;
  parts().kinds.replaceChildren(...options, rest > 0 ? element("option", { disabled: true }, `${rest} more with less time, which cvviz report latency has`) : "");
});

const showRows = memo((/** @type {Recording} */ recording, /** @type {import("../api.js").Table | undefined} */ table) => {
  const activate = (/** @type {Row} */ { guid, series, type, example_thread: thread, example_ns: start_ns, example_duration_ns: duration_ns, example_text: text }) =>
    goToMarker(recording, { guid, series, type, thread, start_ns, duration_ns, text });
  if (!table?.rows.length) return refill(parts().contents, element("p", "", table ? "There is no span in that part." : ""));
  const caveats = caveatsOf(table).map((text) => element("p", "", text));
  return refill(parts().contents, ...explanationOf(table.rows, activate, ["example_text"]), ...caveats);
});

const waiting = memo(() => noticeTab(""));
const nothing = memo(() => noticeTab("There are no two finished spans of one kind. Put cv_span_enter and cv_span_leave around each request or frame."));

/** @param {Recording} recording */
export function latencyTab(recording) {
  const { all, kind, chosen } = findKind(recording);
  if (!all || !kind) return all ? nothing() : waiting();
  const { kinds, canvas, clear, note, picture, tab } = parts();
  showKinds(all);
  kinds.value = kind.like;
  clear.hidden = !chosen;
  note.textContent = isOffline() ? "To choose other spans, open the recording with cvviz view." : "Drag over either picture to explain and mark those spans.";
  const { clientWidth: width, clientHeight: height } = picture;
  drawn.plot = new DurationPlot(all, kind, width, height);
  if (width > 0) drawn.plot.draw(beginDrawing(canvas, width, height), drawn.dragged ?? (chosen ? drawn.plot.parse(chosen) : null));
  showRows(recording, explanations({ ...arrange(recording).scope, like: kind.like, chosen }));
  return tab;
}
