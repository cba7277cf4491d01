/**
 * web/offline: the routes for an exported page, which has no server. The file holds the selection's
 * data as compressed JSON (server/offline/data.c), merged only as far as it must be to fit.
 *
 * Answers have the same shapes as the server's, so the views are the same code. Lanes merge further
 * here to suit the pixels, and tables are only picked from (tables.js). The page makes no request to
 * the network.
 */

import { parseSet } from "../address.js";
import { STATES } from "../draw/palette.js";
import { answerReport } from "./tables.js";

/**
 * @typedef {import("../api.js").Item} Item
 * @typedef {import("../api.js").Cluster} Cluster
 * @typedef {import("../api.js").Slice & {stack_id: number, other_stack_id: number}} Slice
 * @typedef {import("../api.js").Row & import("../api.js").Range & {pixel: number, hidden: Set<number>}} Question
 * @typedef {{recording: import("../api.js").Recording, scenarios: Cluster[][],
 *   cores: import("../api.js").Cores, disks: Record<string, import("../api.js").Transfers[]>,
 *   slices: Map<number, Slice[]>, clusters: Map<number, Cluster[]>, samples: number[][],
 *   nodes: Map<number, number[]>, frames: Map<number, import("../api.js").Frame>,
 *   counters: import("../api.js").Point[][], flows: import("../api.js").Flow[],
 *   path: (Item & {thread: number})[], manual: Record<string, string>, names: [string, string][],
 *   durations: import("../api.js").Durations, explanations: Record<string, import("../api.js").Row[]>,
 *   overlaps: Record<string, import("../api.js").Overlap[]>, charts: Map<number, import("../api.js").Chart>,
 *   steps: import("../api.js").Table[], step_processes: import("../api.js").Table[],
 *   reports: Record<string, import("./tables.js").Report>}} Data
 */

const RANKS = ["low", "normal", "high", "critical"];

/** @param {Item} item */
function endOf({ start_ns, duration_ns }) {
  return start_ns + duration_ns;
}

/**
 * The items in range. Those that begin and end within `resolution` become one, as on the server.
 * @template {Item} T
 * @param {T[]} items
 * @param {import("../api.js").Range} range
 * @param {number} resolution
 * @param {(members: T[]) => Partial<T>} combine
 */
function merge(items, { from, to }, resolution, combine) {
  /** @type {T[][]} */
  const groups = [];
  for (const item of items) {
    if (endOf(item) < from || item.start_ns > to) continue;
    const last = groups.at(-1);
    if (last && endOf(item) <= last[0].start_ns + resolution) last.push(item);
    else groups.push([item]);
  }
  return groups.map((members) => {
    const [first] = members;
    const duration_ns = endOf(members[members.length - 1]) - first.start_ns;
    return members.length === 1 ? first : { ...first, ...combine(members), start_ns: first.start_ns, duration_ns, count: members.reduce((sum, { count }) => sum + count, 0) };
  });
}

/**
 * @template K
 * @param {[K, number][]} amounts
 */
function sumByKey(amounts) {
  /** @type {Map<K, number>} */
  const sums = new Map();
  for (const [key, amount] of amounts) sums.set(key, (sums.get(key) ?? 0) + amount);
  return [...sums];
}

/**
 * @param {Cluster[]} markers
 * @param {Question} question
 */
function mergeMarkers(markers, question) {
  const rank = (/** @type {Cluster} */ { type, importance }) => (type === "alert" ? RANKS.length : RANKS.indexOf(importance));
  const pixels = ["span", "scenario"].includes(markers[0]?.type) ? 3 : 32;
  return merge(markers, question, question.pixel * pixels, (members) => {
    const best = members.reduce((chosen, marker) => (rank(marker) > rank(chosen) ? marker : chosen));
    return { ...best, own: best.own ?? /** @type {[number, number]} */ ([best.start_ns, best.duration_ns]) };
  });
}

/**
 * Stacks the threads' slices in columns of two pixels.
 * @param {Slice[][]} lanes
 * @param {Question} question
 */
function stack(lanes, { from, to, pixel }) {
  const step = Math.ceil(2 * pixel);
  const columns = Array.from({ length: Math.ceil((to - from) / step) }, (_, i) =>
    ({ start_ns: from + i * step, duration_ns: Math.min(step, to - from - i * step), states: Object.fromEntries(Object.keys(STATES).map((state) => [state, 0])) }));
  for (const slice of lanes.flat()) {
    for (let i = Math.max(Math.floor((slice.start_ns - from) / step), 0); i < columns.length && columns[i].start_ns < endOf(slice); i++) {
      const { start_ns, duration_ns, states } = columns[i];
      const share = (Math.min(start_ns + duration_ns, endOf(slice)) - Math.max(start_ns, slice.start_ns)) / slice.duration_ns;
      for (const state in slice.states) states[state] += share * slice.states[state];
    }
  }
  return columns.flatMap((column) => {
    const parts = Object.entries(column.states).filter(([, ns]) => ns > 0);
    const count = Math.max(Math.round(parts.reduce((sum, [, ns]) => sum + ns, 0) / column.duration_ns), 1);
    return parts.length > 0 ? [{ ...column, count, states: Object.fromEntries(parts) }] : [];
  });
}

/**
 * @param {Data} data
 * @param {number} node
 */
function stackOf({ nodes, frames }, node) {
  const stack = [];
  for (let found = nodes.get(node); found; found = nodes.get(found[0])) stack.push(frames.get(found[1]));
  return stack;
}

/** @param {string} list */
function numbers(list) {
  return list ? list.split(",").map(Number) : [];
}

/** @type {Record<string, (data: Data, question: Question) => unknown>} */
const ROUTES = {
  status: () => ({ state: "ready", in_folder: false }),
  recording: ({ recording }) => recording,
  names: ({ names }) => names,
  durations: ({ durations }) => durations,
  source: () => ({ text: null, problem: "An exported page holds no source code. Open the recording with cvviz view." }),
  counters: ({ recording, counters }, question) => numbers(question.counters).map((number) => {
    const points = counters[recording.counters.findIndex(({ counter }) => counter === number)];
    const from = points.reduce((latest, { start_ns }) => (start_ns <= question.from ? start_ns : latest), 0);
    return merge(points, { from, to: question.to }, question.pixel, (members) => members.reduce((all, point) =>
      ({ ...point, min: Math.min(all.min, point.min), max: Math.max(all.max, point.max) })));
  }),
  flows({ flows }, { from, to, hidden, near, limit }) {
    const [thread, first, last] = near?.split(":").map(Number) ?? [];
    const isNear = (/** @type {number} */ own, /** @type {number} */ time) => own === thread && time >= first && time <= last;
    return flows.filter((flow) => endOf(flow) > from && flow.start_ns < to && !hidden.has(flow.thread) && !hidden.has(flow.receiver) &&
      (!near || isNear(flow.thread, flow.start_ns) || isNear(flow.receiver, endOf(flow)))).slice(0, limit);
  },
  manual: ({ manual }, { page }) => ({ text: manual[`${page}.md`] }),
  path: ({ path }, { from, to }) => path.filter((item) => endOf(item) >= from && item.start_ns <= to),
  scenarios: ({ scenarios }, question) => scenarios.map((row) => mergeMarkers(row, question)),
  lanes: ({ slices, clusters }, question) => ({
    threads: numbers(question.threads).map((thread) => merge(slices.get(thread) ?? [], question, question.pixel, (members) =>
      ({ states: Object.fromEntries(sumByKey(members.flatMap(({ states }) => Object.entries(states))).sort()) }))),
    tracks: numbers(question.tracks).map((track) => mergeMarkers(clusters.get(track) ?? [], question)),
  }),
  cores: ({ cores }, question) => ({
    ...cores,
    cores: cores.cores.slice(question.first, question.first + question.count).map((runs) =>
      merge(runs, question, question.pixel, (members) => ({ shares: sumByKey(members.flatMap(({ shares }) => shares)) }))),
  }),
  disks: ({ disks }, question) => Object.fromEntries(Object.entries(disks).map(([lane, items]) => [lane,
    merge(items.filter(({ thread }) => !question.hidden.has(thread)).sort((a, b) => a.start_ns - b.start_ns), question, question.pixel * 3, (members) => ({
      ...members.reduce((longest, item) => (item.duration_ns > longest.duration_ns ? item : longest)),
      bytes: members.reduce((sum, { bytes }) => sum + bytes, 0),
    }))])),
  sums: ({ recording, slices }, question) => /** @type {string} */ (question.groups).split(";").map((group) =>
    stack([...parseSet(group, recording.threads)].map((thread) => slices.get(thread) ?? []), question)),
  overlaps: ({ overlaps }, { channels }) => numbers(channels).map((channel) => overlaps[channel]),
  charts: ({ charts }, { threads }) => numbers(threads).map((thread) => charts.get(thread)),
  segment(data, { thread, at, until = at + 1, state: wanted }) {
    const [slice] = (data.slices.get(thread) ?? []).filter((item) => item.start_ns < until && at < endOf(item)).sort((a, b) => (b.states[wanted] ?? 0) - (a.states[wanted] ?? 0));
    if (!slice) return null;
    const [state] = Object.keys(slice.states);
    const [sample] = data.samples.filter(([owner, time]) => state === "execution" && owner === thread && time >= slice.start_ns && time <= endOf(slice))
      .sort((a, b) => Math.abs(a[1] - at) - Math.abs(b[1] - at));
    return {
      ...slice, state, thread: data.recording.threads.find((known) => known.thread === thread), sample_ns: sample?.[1] ?? null,
      stack: stackOf(data, sample?.[2] ?? slice.stack_id), other_stack: stackOf(data, slice.other_stack_id),
    };
  },
};

/**
 * @param {string} encoded JSON, compressed with zlib, in Base64
 * @returns {Promise<import("../api.js").Backend>}
 */
export async function openOffline(encoded) {
  const bytes = Uint8Array.from(atob(encoded), (letter) => letter.charCodeAt(0));
  const raw = await new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
  /** @type {import("../api.js").Recording} */
  const { threads, tracks, from_ns, to_ns } = raw.recording;
  if (raw.coarseness) raw.recording.warnings.push(raw.coarseness);
  /** @type {Data} */
  const data = {
    ...raw,
    slices: new Map(threads.map(({ thread }, i) => [thread, raw.slices[i]])),
    clusters: new Map(tracks.map(({ track }, i) => [track, raw.clusters[i]])),
    charts: new Map(threads.map(({ thread }, i) => [thread, raw.charts[i]])),
    nodes: new Map(raw.nodes.map((/** @type {number[]} */ [node, ...rest]) => [node, rest])),
    frames: new Map(raw.frames),
  };
  return async (route, parameters) => {
    const { from = from_ns, to = to_ns, pixels = 1000, hide = "" } = /** @type {import("../api.js").Row} */ (parameters);
    const question = { ...parameters, from, to, pixel: (to - from) / pixels, hidden: parseSet(hide, threads) };
    return route.startsWith("report/") ? answerReport(data, route.slice("report/".length), question) : ROUTES[route](data, question);
  };
}
