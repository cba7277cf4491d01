/** Turns the tree of processes into lanes, as far as it is unfolded. */

import { channelName, commandOf, counted, formatNumber, processId, threadId, threadName } from "../format.js";
import { familyOf, groupBy } from "./process-tree.js";
import { bottomOf } from "./stage.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Thread} Thread
 * @typedef {import("../api.js").Track} Track
 * @typedef {import("./process-tree.js").Process} Process
 * @typedef {{track: Track, offset: number, height: number}} TrackRow
 * @typedef {object} Contents
 * @property {Thread} [thread]
 * @property {Process} [process] of a heading
 * @property {Lane} [heading] of the process that it belongs to
 * @property {string} [fold] the key that folds or unfolds it
 * @property {number[]} [summed] the threads whose states it sums
 * @property {Process[]} [packed]
 * @property {Track} [channel] one of its channel's tracks
 * @property {TrackRow[]} [rows]
 * @property {boolean} [isPinned]
 * @property {import("../api.js").Counter} [counter]
 * @typedef {import("./stage.js").Lane & Contents} Lane
 * @typedef {object} Folding
 * @property {(key: string, isOpenByDefault: boolean) => boolean} isOpen
 * @property {Set<number>} out
 * @property {Set<number>} pinned
 * @property {Map<number, number>} charts the rows of each flame chart that is open
 * @property {boolean} gathers
 */

export const HEIGHTS = { disk: 17, process: 20, thread: 22, counter: 36, spans: 18, instants: 22, gap: 2, sums: 40, packed: 20, overlaps: 40, frame: 16 };

/** With more threads than this, pools begin folded. */
const MANY_THREADS = 32;

/** Deeper processes are not indented further. */
const DEEPEST = 6;

/**
 * A key is a letter, a thread's number, and for some a number that stands for a name.
 * @param {string} letter
 * @param {Thread} thread
 * @param {string} [name]
 */
export function foldKey(letter, { thread }, name) {
  return `${letter}${thread}${name === undefined ? "" : `.${[...name].reduce((sum, part) => (sum * 31 + part.charCodeAt(0)) % 1e9, 7)}`}`;
}

class Layout {
  /** @type {Lane[]} */
  lanes = [];

  /** @type {Map<number, Lane>} a thread's own lane */
  laneOf = new Map();

  /** @type {Map<number, Lane>} for a thread without one, the lane that stands for it */
  homeOf = new Map();

  /** @type {Pick<Lane, "heading" | "isPinned">} what the next lanes get */
  within = {};

  /**
   * @param {Recording} recording
   * @param {Folding} folding
   */
  constructor(recording, folding) {
    this.recording = recording;
    this.folding = folding;
    this.tracksOf = groupBy(recording.tracks, (track) => track.thread);
    this.countersOf = groupBy(recording.counters, processId);
  }

  /**
   * @param {Omit<Lane, "top" | "id"> & {id?: string}} contents
   * @param {number} depth
   */
  add(contents, depth) {
    const lane = { id: "", ...this.within, ...contents, top: bottomOf(this.lanes), depth: Math.min(depth, DEEPEST) };
    this.lanes.push(lane);
    return lane;
  }

  /**
   * @param {Omit<Lane, "top" | "height">} contents
   * @param {Thread[]} threads
   * @param {number} depth
   */
  addSums(contents, threads, depth) {
    const lane = this.add({ ...contents, height: HEIGHTS.sums, summed: threads.map(({ thread }) => thread) }, depth);
    for (const { thread } of threads) this.homeOf.set(thread, lane);
    return lane;
  }

  /**
   * @param {Thread} thread
   * @param {number} depth
   * @param {string} id
   */
  addChannels(thread, depth, id) {
    for (const tracks of groupBy(this.tracksOf.get(thread.thread) ?? [], (track) => track.channel).values()) {
      const [channel] = tracks;
      const fold = tracks.filter(({ spans }) => spans).length > this.recording.most_span_rows ? foldKey("c", thread, channel.guid + channel.series) : undefined;
      const isOpen = fold ? this.folding.isOpen(fold, false) : undefined;
      let height = 0;
      const rows = tracks.filter(({ spans }) => isOpen !== false || !spans).map((track) => {
        const row = { track, offset: height, height: track.spans ? HEIGHTS.spans : HEIGHTS.instants };
        height += row.height;
        return row;
      });
      height += HEIGHTS.gap + (isOpen === false ? HEIGHTS.overlaps : 0);
      this.add({ kind: "channel", name: channelName(channel), id, thread, channel, rows, fold, isOpen, height }, depth);
    }
  }

  /**
   * @param {Thread} thread
   * @param {number} depth
   */
  addThread(thread, depth) {
    const rows = this.folding.charts.get(thread.thread);
    const contents = { kind: "thread", name: threadName(thread), id: threadId(thread), thread, fold: foldKey("f", thread), isOpen: rows !== undefined, height: HEIGHTS.thread };
    this.laneOf.set(thread.thread, this.add(contents, depth));
    if (rows !== undefined) this.add({ kind: "chart", name: "Stacks", thread, height: rows * HEIGHTS.frame + HEIGHTS.gap }, depth + 1);
    if (!this.folding.gathers) this.addChannels(thread, depth + 1, "");
  }

  /** @param {Thread[]} threads */
  pulledOut(threads) {
    return threads.filter(({ thread }) => this.folding.out.has(thread));
  }

  /**
   * @param {Process} process
   * @param {import("./process-tree.js").Pool} pool
   * @param {number} depth
   */
  addPool({ first }, { name, threads }, depth) {
    if (threads.length === 1) return this.addThread(threads[0], depth);
    const fold = foldKey("g", first, name);
    const isOpen = this.folding.isOpen(fold, this.recording.threads.length <= MANY_THREADS);
    this.addSums({ kind: "pool", name, id: counted(threads.length, "thread"), fold, isOpen }, threads, depth);
    return (isOpen ? threads : this.pulledOut(threads)).forEach((thread) => this.addThread(thread, depth + 1));
  }

  /**
   * @param {import("./process-tree.js").Pack} pack
   * @param {number} depth
   */
  addPack({ isWaiting, rows }, depth) {
    const processes = rows.flat();
    const fold = foldKey("s", processes[0].first);
    const isOpen = this.folding.isOpen(fold, !isWaiting);
    const { within } = this;
    const name = `Short-lived, ${isWaiting ? "waiting" : "working"}`;
    this.addSums({ kind: "pack", name, id: formatNumber(processes.length), fold, isOpen }, processes.flatMap(({ threads }) => threads), depth);
    for (const packed of isOpen ? rows : []) {
      const lane = this.add({ kind: "packed", name: "", packed, height: HEIGHTS.packed }, depth);
      for (const { threads } of packed) for (const { thread } of threads) this.homeOf.set(thread, lane);
    }
    for (const process of processes.filter(({ threads }) => this.pulledOut(threads).length > 0)) this.addProcess(process, depth + 1);
    this.within = within;
  }

  /**
   * @param {Process} process
   * @param {number} depth
   * @param {Process[]} family what it stands for when it is folded
   */
  addOwnLanes(process, depth, family) {
    const { first } = process;
    const fold = foldKey("p", first);
    const isOpen = this.folding.isOpen(fold, true);
    const contents = { kind: "process", name: commandOf(first), id: first.pid ? `pid ${processId(first)}` : "", command: first.command ?? undefined, thread: first, process, fold, isOpen, heading: undefined };
    const threads = isOpen ? [] : family.flatMap((member) => member.threads);
    this.within = { ...this.within, heading: isOpen ? this.add({ ...contents, height: HEIGHTS.process }, depth) : this.addSums(contents, threads, depth) };
    for (const thread of this.pulledOut(threads)) this.addThread(thread, depth);
    if (!isOpen) return false;
    for (const counter of this.countersOf.get(processId(first)) ?? []) {
      this.add({ kind: "counter", name: counter.name, id: `${formatNumber(counter.min)} to ${formatNumber(counter.max)}`, counter, height: HEIGHTS.counter }, depth);
    }
    for (const pool of process.pools) this.addPool(process, pool, depth);
    return true;
  }

  /**
   * @param {Process} process
   * @param {number} depth
   */
  addProcess(process, depth) {
    const isPinned = this.folding.pinned.has(process.first.thread);
    if (isPinned || this.addOwnLanes(process, depth, familyOf(process))) this.addDescendants(process, isPinned ? depth : depth + 1);
  }

  /**
   * @param {Process} process
   * @param {number} depth
   */
  addDescendants({ packs, children }, depth) {
    const { within } = this;
    for (const pack of packs.filter(({ isWaiting }) => !isWaiting)) this.addPack(pack, depth);
    for (const child of children) this.addProcess(child, depth);
    this.within = within;
    for (const pack of packs.filter(({ isWaiting }) => isWaiting)) this.addPack(pack, depth);
  }
}

/**
 * @param {Recording} recording
 * @param {Process} root
 * @param {Folding} folding
 */
export function layOut(recording, root, folding) {
  const layout = new Layout(recording, folding);
  const all = familyOf(root).slice(1);
  layout.within = { isPinned: true };
  for (const process of all.filter(({ first }) => folding.pinned.has(first.thread))) layout.addOwnLanes(process, 0, [process]);
  layout.within = {};
  if (recording.core_lanes > 0 && recording.sees_others) for (const name of ["Disk reads", "Disk writes"]) layout.add({ kind: "disk", name, height: HEIGHTS.disk }, 0);
  if (folding.gathers) for (const thread of all.flatMap(({ threads }) => threads)) layout.addChannels(thread, 0, threadId(thread));
  layout.addDescendants(root, 0);
  return { lanes: layout.lanes, laneOf: layout.laneOf, homeOf: layout.homeOf };
}
