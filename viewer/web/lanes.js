/** The order and geometry of lanes: processes, their threads, and each thread's channels. */

/**
 * @typedef {import("./api.js").Thread} Thread
 * @typedef {import("./api.js").Track} Track
 * @typedef {{kind: "process" | "thread" | "channel", name: string, id: string, thread: Thread,
 *   rows: Row[], top: number, height: number}} Lane
 * @typedef {{track: Track, top: number, height: number}} Row within a channel's lane
 */

const HEIGHTS = { process: 24, thread: 30, spans: 21, instants: 27, gap: 3 };

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => number} keyOf
 */
function groupBy(items, keyOf) {
  /** @type {Map<number, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const group = groups.get(keyOf(item));
    if (group) group.push(item);
    else groups.set(keyOf(item), [item]);
  }
  return groups;
}

/** @param {Track} track */
export function channelName({ provider, series }) {
  return series ? `${provider} / ${series}` : provider;
}

/** @param {Thread} thread */
export function threadId({ tid, life }) {
  return life > 1 ? `${tid}#${life}` : `${tid}`;
}

/** @param {Thread} thread */
export function threadName({ name, pid, tid, role }) {
  const note = role === "tracer" ? " (tracer)" : pid === tid ? " (main)" : "";
  return `${name || "thread"}${note}`;
}

/**
 * @param {Thread} thread
 * @param {Track[]} tracks
 * @param {number} top
 * @returns {Lane}
 */
function channelLane(thread, tracks, top) {
  let height = 0;
  const rows = tracks.map((track) => {
    const row = { track, top: top + height, height: track.spans ? HEIGHTS.spans : HEIGHTS.instants };
    height += row.height;
    return row;
  });
  return { kind: "channel", name: channelName(tracks[0]), id: "", thread, rows, top, height: height + HEIGHTS.gap };
}

/**
 * @param {import("./api.js").Recording} recording
 * @returns {Lane[]}
 */
export function layOutLanes({ threads, tracks }) {
  const tracksOf = groupBy(tracks, (track) => track.thread);
  /** @type {Lane[]} */
  const lanes = [];
  for (const members of groupBy(threads, (thread) => thread.pid).values()) {
    const [first] = members;
    const name = first.process || "process";
    const id = first.pid ? `pid ${first.pid}` : "";
    lanes.push({ kind: "process", name, id, thread: first, rows: [], top: bottomOf(lanes), height: HEIGHTS.process });
    for (const thread of members) {
      const label = { name: threadName(thread), id: threadId(thread) };
      lanes.push({ kind: "thread", ...label, thread, rows: [], top: bottomOf(lanes), height: HEIGHTS.thread });
      for (const channel of groupBy(tracksOf.get(thread.thread) ?? [], (track) => track.channel).values()) {
        lanes.push(channelLane(thread, channel, bottomOf(lanes)));
      }
    }
  }
  return lanes;
}

/** @param {Lane[]} lanes */
export function bottomOf(lanes) {
  const last = lanes.at(-1);
  return last ? last.top + last.height : 0;
}

/**
 * @template {{top: number, height: number}} T
 * @param {T[]} bands
 * @param {number} top
 * @param {number} bottom
 */
export function between(bands, top, bottom) {
  return bands.filter((band) => band.top <= bottom && band.top + band.height > top);
}
