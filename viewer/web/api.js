/** The server's routes, and the shapes of their answers. Times are whole nanoseconds. */

/**
 * @typedef {{from: number, to: number}} Range
 * @typedef {{thread: number, pid: number, tid: number, life: number, name: string,
 *   process: string, role: string}} Thread
 * @typedef {{track: number, channel: number, thread: number, provider: string, series: string,
 *   spans: boolean}} Track
 * @typedef {{directory: string, command: ?string, capture: string, cores: number, from_ns: number,
 *   to_ns: number, warnings: string[], threads: Thread[], tracks: Track[]}} Recording
 * @typedef {{start_ns: number, duration_ns: number, count: number}} Item
 * @typedef {Item & {states: Record<string, number>, core?: ?number, api?: ?string,
 *   object?: ?string, function?: ?string, cause?: ?string, other?: Thread}} Slice
 * @typedef {Item & {type: string, importance: string, category: number, text: string,
 *   open: boolean}} Cluster
 * @typedef {{slices: Map<number, Slice[]>, clusters: Map<number, Cluster[]>}} Contents
 */

/**
 * @param {string} route
 * @param {Record<string, string | number>} [query]
 * @returns {Promise<any>}
 */
async function get(route, query = {}) {
  const search = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, `${value}`]));
  const response = await fetch(`api/${route}?${search}`);
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/** @returns {Promise<Recording>} */
export function fetchRecording() {
  return get("recording");
}

/**
 * @param {Range} range
 * @param {number} pixels
 * @param {number[]} threads
 * @param {number[]} tracks
 * @returns {Promise<Contents>}
 */
export async function fetchContents(range, pixels, threads, tracks) {
  const answer = await get("lanes", { ...range, pixels, threads: threads.join(), tracks: tracks.join() });
  return {
    slices: new Map(threads.map((thread, i) => [thread, answer.threads[i]])),
    clusters: new Map(tracks.map((track, i) => [track, answer.tracks[i]])),
  };
}

/**
 * The share of each state that occurs in a range, in percent.
 * @param {Range} range
 * @returns {Promise<[string, number][]>}
 */
export async function fetchShares(range) {
  /** @type {{rows: {section: string, item: string, percent: number}[]}} */
  const { rows } = await get("report/summary", range);
  return rows.filter((row) => row.section === "thread_time").map((row) => [row.item.replace(/_ns$/, ""), row.percent]);
}
