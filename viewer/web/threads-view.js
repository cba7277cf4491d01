/** The Threads view: fetches and draws the lanes that are on screen, once a frame. */

import { fetchContents, fetchShares } from "./api.js";
import { beginDrawing, byId, element } from "./dom.js";
import { drawAxis, drawGrid } from "./draw-axis.js";
import { drawLane } from "./draw-lanes.js";
import { formatDuration, formatTime } from "./format.js";
import { showLegend, showWarning } from "./header.js";
import { between, bottomOf, layOutLanes } from "./lanes.js";
import { Viewport } from "./viewport.js";

/** @param {import("./lanes.js").Lane} lane */
function labelFor({ kind, name, id, top, height }) {
  const label = element("div", `lane ${kind}`, element("span", "name", name), element("span", "id", id));
  Object.assign(label, { title: name, role: "listitem" });
  Object.assign(label.style, { top: `${top}px`, height: `${height}px` });
  return label;
}

/**
 * Runs `load` for the latest request, one at a time, and passes over those in between.
 * @template T
 * @param {(request: T) => Promise<void>} load
 * @returns {(request: T) => boolean} says whether an answer is awaited
 */
function latestOnly(load) {
  let started = "";
  let isBusy = false;
  return (request) => {
    const key = JSON.stringify(request);
    if (isBusy || key === started) return isBusy;
    started = key;
    isBusy = true;
    load(request)
      .catch((error) => showWarning(`cvviz does not answer (${error.message}). Run cvviz view again.`))
      .finally(() => {
        isBusy = false;
        dispatchEvent(new Event("loaded"));
      });
    return true;
  };
}

export class ThreadsView {
  /** @param {import("./api.js").Recording} recording */
  constructor(recording) {
    this.viewport = new Viewport({ from: recording.from_ns, to: recording.to_ns });
    this.lanes = layOutLanes(recording);
    this.scroller = byId("scroller");
    this.canvas = byId("timeline");
    /** @type {import("./api.js").Contents} */
    this.contents = { slices: new Map(), clusters: new Map() };
    /** @type {import("./draw-lanes.js").Target[]} */
    this.targets = [];
    this.hasFrame = false;

    this.loadContents = latestOnly(async (/** @type {Parameters<typeof fetchContents>} */ request) => {
      this.contents = await fetchContents(...request);
    });
    this.loadLegend = latestOnly(async (/** @type {import("./api.js").Range} */ range) => {
      showLegend(await fetchShares(range));
    });
    byId("labels").style.height = `${bottomOf(this.lanes)}px`;
    new ResizeObserver(() => this.invalidate()).observe(this.scroller);
    this.scroller.addEventListener("scroll", () => this.invalidate());
    addEventListener("loaded", () => this.invalidate());
  }

  invalidate() {
    this.scroller.ariaBusy = "true";
    if (this.hasFrame) return;
    this.hasFrame = true;
    requestAnimationFrame(() => {
      this.hasFrame = false;
      this.render();
    });
  }

  /** Until new contents come, the old ones are drawn at the new scale. */
  render() {
    const { viewport, scroller } = this;
    const { scrollTop, clientHeight } = scroller;
    viewport.width = Math.max(scroller.clientWidth - byId("labels").offsetWidth, 1);
    const lanes = between(this.lanes, scrollTop, scrollTop + clientHeight);
    byId("labels").replaceChildren(...lanes.map(labelFor));
    this.drawScale();

    const context = beginDrawing(this.canvas, viewport.width, clientHeight);
    drawGrid(context, viewport, clientHeight);
    context.translate(0, -scrollTop);
    this.targets = [];
    for (const lane of lanes) drawLane({ context, viewport, targets: this.targets }, lane, this.contents);

    const threads = lanes.filter((lane) => lane.kind === "thread").map((lane) => lane.thread.thread);
    const tracks = lanes.flatMap((lane) => lane.rows.map((row) => row.track.track));
    const awaited = [this.loadContents([viewport.range, viewport.width, threads, tracks]), this.loadLegend(viewport.range)];
    scroller.ariaBusy = `${awaited.includes(true)}`;
  }

  drawScale() {
    const { viewport } = this;
    const axis = byId("axis");
    drawAxis(beginDrawing(axis, viewport.width, axis.offsetHeight), viewport, axis.offsetHeight);
    const [from, to] = [viewport.from, viewport.to].map((time) => formatTime(time, viewport.duration / 100, viewport.to));
    const range = byId("range");
    range.textContent = `${from} to ${to} (${formatDuration(viewport.duration)})`;
    Object.assign(range.dataset, viewport.range);
  }

  /**
   * What is drawn at a point of the canvas, or failing that, within two pixels of it.
   * @param {number} x
   * @param {number} y
   */
  targetAt(x, y) {
    const top = y + this.scroller.scrollTop;
    const row = this.targets.filter((target) => top >= target.y && top < target.y + target.height).reverse();
    const near = (/** @type {number} */ slack) => row.find((target) => x >= target.x - slack && x < target.x + target.width + slack);
    return near(0) ?? near(2);
  }
}
