/** The visible time range, and its mapping to pixels. */

const NARROWEST_NS = 200;

export class Viewport {
  /** @param {import("./api.js").Range} bounds */
  constructor(bounds) {
    this.bounds = bounds;
    this.from = bounds.from;
    this.to = bounds.to;
    this.width = 1;
  }

  get duration() {
    return Math.max(this.to - this.from, 1);
  }

  get range() {
    return { from: this.from, to: this.to };
  }

  /** @param {number} time */
  x(time) {
    return ((time - this.from) / this.duration) * this.width;
  }

  /** @param {number} x */
  time(x) {
    return this.from + (x / this.width) * this.duration;
  }

  /**
   * Shows as much of this range as the recording has.
   * @param {number} from
   * @param {number} duration
   */
  show(from, duration) {
    const length = Math.round(Math.min(Math.max(duration, NARROWEST_NS), this.bounds.to - this.bounds.from));
    this.from = Math.round(Math.min(Math.max(from, this.bounds.from), this.bounds.to - length));
    this.to = this.from + length;
  }

  showAll() {
    this.show(this.bounds.from, Infinity);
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
