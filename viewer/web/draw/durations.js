/**
 * Draws one kind of span as two pictures that share an axis of duration: a histogram on its side,
 * and a plot of duration over time.
 */

import { formatDuration, formatTime } from "../format.js";
import { theme } from "./palette.js";

/**
 * @typedef {import("../api.js").Durations} Durations
 * @typedef {import("../api.js").Kind} Kind
 * @typedef {{bins: [number, number], columns: ?[number, number]}} Part both ends count; without columns, all do
 */

const LABEL_WIDTH = 62;
const HISTOGRAM_WIDTH = 90;
const GAP = 10;
const TOP = 16;
const BOTTOM = 16;

export class DurationPlot {
  /**
   * @param {Durations} durations
   * @param {Kind} kind
   * @param {number} width
   * @param {number} height
   */
  constructor(durations, kind, width, height) {
    this.durations = durations;
    this.kind = kind;
    this.width = width;
    this.bottom = height - BOTTOM;
    this.left = LABEL_WIDTH + HISTOGRAM_WIDTH + GAP;
    this.binHeight = (this.bottom - TOP) / kind.counts.length;
    this.columnWidth = (width - this.left - 4) / durations.columns;
  }

  /** @param {number} bin the result is its lower edge */
  y(bin) {
    return this.bottom - bin * this.binHeight;
  }

  /** @param {number} ns */
  binOf(ns) {
    return Math.max(this.kind.edges_ns.slice(0, -1).filter((edge) => edge <= ns).length - 1, 0);
  }

  /**
   * What a drag covers. One that begins in the histogram chooses by duration alone.
   * @param {{x: number, y: number}} start
   * @param {{x: number, y: number}} end
   * @returns {Part}
   */
  partBetween(start, end) {
    /** @type {(one: number, other: number, count: number) => [number, number]} */
    const ends = (one, other, count) => {
      const within = (/** @type {number} */ place) => Math.min(Math.max(Math.floor(place), 0), count - 1);
      return [within(Math.min(one, other)), within(Math.max(one, other))];
    };
    return {
      bins: ends((this.bottom - start.y) / this.binHeight, (this.bottom - end.y) / this.binHeight, this.kind.counts.length),
      columns: start.x < this.left ? null : ends((start.x - this.left) / this.columnWidth, (end.x - this.left) / this.columnWidth, this.durations.columns),
    };
  }

  /** @param {Part} part the result is as the URL and the server have it */
  format({ bins, columns }) {
    const { from_ns, step_ns, columns: count } = this.durations;
    const [first, last] = columns ?? [0, count - 1];
    return [this.kind.edges_ns[bins[0]], this.kind.edges_ns[bins[1] + 1] - 1, first > 0 ? from_ns + first * step_ns : 0, from_ns + (last + 1) * step_ns - 1].join(":");
  }

  /**
   * @param {string} chosen
   * @returns {Part}
   */
  parse(chosen) {
    const [shortest, longest, ...starts] = chosen.split(":").map(Number);
    const [first, last] = starts.map((time) => Math.max(Math.floor((time - this.durations.from_ns) / this.durations.step_ns), 0));
    return { bins: [this.binOf(shortest), this.binOf(longest)], columns: first === 0 && last >= this.durations.columns - 1 ? null : [first, last] };
  }

  /** @param {CanvasRenderingContext2D} context */
  drawAxes(context) {
    const { edges_ns, counts, median_ns, p99_ns } = this.kind;
    const { from_ns, step_ns, columns } = this.durations;
    const end = from_ns + columns * step_ns;
    for (let bin = 0; bin <= counts.length; bin += counts.length / 4) {
      Object.assign(context, { fillStyle: theme.grid }).fillRect(LABEL_WIDTH, this.y(bin), this.width, 1);
      Object.assign(context, { fillStyle: theme.faint, textAlign: "right" }).fillText(formatDuration(Number(edges_ns[bin].toPrecision(2))), LABEL_WIDTH - 6, this.y(bin));
    }
    context.fillText(formatTime(end, step_ns), this.width - 4, this.bottom + 9);
    context.textAlign = "left";
    context.fillText(formatTime(from_ns, step_ns, end), this.left, this.bottom + 9);
    context.fillText("Count (log)", LABEL_WIDTH, 7);
    context.fillText(`Median ${formatDuration(median_ns)}, p99 ${formatDuration(p99_ns)}`, this.left, 7);
    for (const ns of [median_ns, p99_ns]) context.fillRect(LABEL_WIDTH, Math.round(this.y(this.binOf(ns) + 0.5)), this.width, 0.6);
  }

  /**
   * One span is as visible as a tail needs it to be, so counts are on a log scale.
   * @param {CanvasRenderingContext2D} context
   * @param {?Part} part
   */
  draw(context, part) {
    const { counts, cells } = this.kind;
    if (part) {
      const [from, to] = part.columns ? [this.left + part.columns[0] * this.columnWidth, this.left + (part.columns[1] + 1) * this.columnWidth] : [LABEL_WIDTH, this.width - 1];
      const box = /** @type {const} */ ([from, this.y(part.bins[1] + 1), to - from, (part.bins[1] + 1 - part.bins[0]) * this.binHeight]);
      Object.assign(context, { fillStyle: theme.chosen, strokeStyle: theme.ink }).fillRect(...box);
      context.strokeRect(...box);
    }
    this.drawAxes(context);
    context.fillStyle = theme.accent;
    const highest = Math.log1p(Math.max(...counts));
    counts.forEach((count, bin) => context.fillRect(LABEL_WIDTH, this.y(bin + 1), (HISTOGRAM_WIDTH * Math.log1p(count)) / highest, Math.max(this.binHeight - 0.5, 1)));
    const fullest = Math.log1p(Math.max(...cells.map(([, , count]) => count)));
    for (const [column, bin, count] of cells) {
      context.globalAlpha = 0.4 + (0.6 * Math.log1p(count)) / fullest;
      context.fillRect(this.left + column * this.columnWidth, this.y(bin + 1), Math.max(this.columnWidth, 2), Math.max(this.binHeight, 2));
    }
    context.globalAlpha = 1;
  }
}
