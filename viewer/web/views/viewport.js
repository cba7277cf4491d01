/** The visible time range, which the three views share, and its mapping to pixels. */

import { address, changeGradually } from "../address.js";

/** @typedef {import("../api.js").Range} Range */

const NARROWEST_NS = 200;

/**
 * @param {number} value
 * @param {number} least
 * @param {number} most
 */
export function clamp(value, least, most) {
  return Math.min(Math.max(value, least), most);
}

export class Scale {
  /**
   * @param {Range} range
   * @param {number} width
   */
  constructor({ from, to }, width) {
    this.from = from;
    this.to = to;
    this.width = width;
  }

  get duration() {
    return Math.max(this.to - this.from, 1);
  }

  get range() {
    return { from: this.from, to: this.to };
  }

  /** The nanoseconds in a pixel. */
  get pixel() {
    return this.duration / this.width;
  }

  /** @param {number} time */
  x(time) {
    return (time - this.from) / this.pixel;
  }

  /** @param {number} x */
  time(x) {
    return this.from + x * this.pixel;
  }
}

class Viewport extends Scale {
  bounds = { from: 0, to: 0 };

  get whole() {
    return this.bounds.to - this.bounds.from;
  }

  /** From 0, for the whole recording, to 1. */
  get depth() {
    return this.whole > NARROWEST_NS ? Math.log(this.whole / this.duration) / Math.log(this.whole / NARROWEST_NS) : 0;
  }

  set depth(depth) {
    this.zoom(this.duration / (this.whole * (NARROWEST_NS / this.whole) ** depth));
  }

  /**
   * As much of a range as the recording has.
   * @param {number} from
   * @param {number} duration
   */
  fit(from, duration) {
    const length = Math.round(clamp(duration, NARROWEST_NS, this.whole));
    const start = Math.round(clamp(from, this.bounds.from, this.bounds.to - length));
    return { from: start, to: start + length };
  }

  /**
   * The same, as the address holds it.
   * @param {number} from
   * @param {number} duration
   */
  addressOf(from, duration) {
    const range = this.fit(from, duration);
    return range.to - range.from === this.whole ? { from: "", to: "" } : { from: `${range.from}`, to: `${range.to}` };
  }

  /** @param {Range} range gets a small margin */
  addressAround({ from, to }) {
    return this.addressOf(from - (to - from) / 20, (to - from) * 1.1);
  }

  /**
   * The least change that brings a range into view, wide enough to see.
   * @param {Range} range
   */
  addressRevealing({ from, to }) {
    const duration = to > from && to - from < 6 * this.pixel ? (to - from) * 12 : this.duration;
    const isInView = duration === this.duration && from <= this.to && to >= this.from;
    return this.addressOf(isInView ? this.from : from - Math.max(duration - (to - from), duration / 5) / 2, duration);
  }

  /** @param {Range} range is cut to the recording */
  clip({ from, to }) {
    const [start, end] = [from, to].map((time) => clamp(time, this.bounds.from, this.bounds.to));
    return { from: start, to: end };
  }

  followAddress() {
    const from = Number(address.from) || 0;
    Object.assign(this, this.fit(from, Number(address.to) - from > 0 ? Number(address.to) - from : Infinity));
  }

  /**
   * @param {number} from
   * @param {number} duration
   */
  show(from, duration) {
    changeGradually(this.addressOf(from, duration));
    this.followAddress();
  }

  /**
   * @param {number} factor above 1 to zoom in
   * @param {number} [x] the point that stays where it is
   */
  zoom(factor, x = this.width / 2) {
    const duration = Math.max(this.duration / factor, NARROWEST_NS);
    this.show(this.time(x) - (x / this.width) * duration, duration);
  }

  /** @param {number} pixels */
  pan(pixels) {
    this.show(this.time(pixels), this.duration);
  }
}

export const viewport = new Viewport({ from: 0, to: 0 }, 1);

/**
 * @param {{start_ns: number, duration_ns: number}} item
 * @returns {Range}
 */
export function rangeOf({ start_ns, duration_ns }) {
  return { from: start_ns, to: start_ns + duration_ns };
}
