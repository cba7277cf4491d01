/** The server's routes, and the shapes of their answers. Times are whole nanoseconds. */

/**
 * @typedef {{from: number, to: number}} Range
 * @typedef {{thread: number, pid: number, tid: number, life: number, name: string,
 *   parent_pid: ?number, command: ?string, short_command: ?string,
 *   process: string, process_life: number, role: string, start_ns: number, end_ns: number,
 *   states?: Record<string, number>}} Thread
 * @typedef {{provider: string, guid: string, series: string}} Source
 * @typedef {Source & {track: number, channel: number, thread: number, spans: boolean}} Track
 * @typedef {{enabled: boolean, importance: string, categories: string, skip_series: string[]}} Rule
 * @typedef {{directory: string, command: ?string, capture: string, cores: number,
 *   machine_cores: number, core_lanes: number, offline_cores: number[], lost_events: number, scenario_rows: number,
 *   from_ns: number, to_ns: number, warnings: string[], threads: Thread[], tracks: Track[],
 *   sees_others: boolean, has_program: boolean, most_span_rows: number,
 *   markers_from_ns: number, counters: Counter[], flows: number,
 *   series: (Source & Rule & {markers: number})[], other_providers: Rule}} Recording
 * @typedef {{name: string, link: string, command: ?string, started: ?string,
 *   started_unix: ?number, duration_ns: ?number, bytes: number}} FolderEntry
 * @typedef {{state: "loading" | "ready" | "failed" | "folder" | "live", running: boolean, in_folder: boolean, read_ns: number,
 *   duration_ns: ?number, error: ?string, directory: string, recordings: FolderEntry[]}} Status
 * @typedef {{start_ns: number, duration_ns: number, count: number}} Item
 * @typedef {{core?: ?number, api?: ?string, object?: ?string, function?: ?string, cause?: ?string,
 *   other?: Thread}} Cause
 * @typedef {Item & Cause & {states: Record<string, number>}} Slice
 * @typedef {Item & {type: string, importance: string, category: number, text: string,
 *   format: string, open: boolean, cut: boolean, own?: [start: number, duration: number]}} Cluster
 * @typedef {Item & {own: [start: number, duration: number], type: string, text: string}} Overlap
 * @typedef {{boxes: [row: number, start: number, duration: number, frame: number, state: number][],
 *   frames: Frame[], rows: number}} Chart
 * @typedef {Item & {shares: [number, number][], estimated: boolean}} Runs
 * @typedef {{cores: Runs[][], threads: Thread[], gaps: (Item & {core: ?number})[]}} Cores
 * @typedef {Item & {bytes: number, thread: number, device: ?string, file: ?string}} Transfers
 * @typedef {Source & {counter: number, pid: number, name: string, min: number, max: number,
 *   process_life: number, end_ns: number}} Counter
 * @typedef {Item & {min: number, max: number, value: number}} Point
 * @typedef {Item & {thread: number, receiver: number, text: string}} Flow
 * @typedef {{function: string, module: ?string, file: ?string, line: ?number, inlined: boolean,
 *   own: boolean}} Frame
 * @typedef {Item & Cause & {thread: Thread, state: string, sample_ns: ?number, stack: Frame[],
 *   other_stack: Frame[], woke?: Thread}} Segment with `woke`, the stack is the one in which it woke that thread
 * @typedef {Source & {like: string, format: string, type: string, count: number, median_ns: number, p99_ns: number,
 *   edges_ns: number[], counts: number[], cells: [column: number, bin: number, count: number][]}} Kind
 * @typedef {{from_ns: number, step_ns: number, columns: number, kinds: Kind[], total_kinds: number}} Durations
 * @typedef {Record<string, any>} Row
 * @typedef {{rows: Row[], total_rows?: number, from_ns: number, to_ns: number, warnings: string[],
 *   total?: number, fixed?: boolean}} Table
 * @typedef {Record<string, string | number>} Parameters
 * @typedef {(route: string, parameters: Parameters) => Promise<any>} Backend
 */

/** Of a running recording, the update that all answers are from. Otherwise 0. */
export let update = 0;

/** @param {number} number */
export function useUpdate(number) {
  update = number;
}

/** @type {Backend} */
async function askServer(route, parameters) {
  // A download has the full names, as the command's CSV does.
  const given = Object.entries({ update: update || "", ...parameters, names: parameters.format ? "" : "short" }).filter(([, value]) => value !== "");
  const search = new URLSearchParams(given.map(([key, value]) => [key, `${value}`]));
  const response = await fetch(`api/${route}?${search}`).catch(() => {
    throw new Error("cvviz does not answer. Run cvviz view again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return parameters.format ? response.text() : response.json();
}

let backend = askServer;

/** @param {Backend} answer stands in for the server */
export function useBackend(answer) {
  backend = answer;
}

export function isOffline() {
  return backend !== askServer;
}

/**
 * @param {string} route
 * @param {Parameters} [parameters] one that is empty is left out
 */
export function get(route, parameters = {}) {
  return backend(route, parameters);
}

/**
 * @param {string} kind
 * @param {Parameters} parameters
 * @returns {Promise<Table>}
 */
export function getReport(kind, parameters) {
  return get(`report/${kind}`, parameters);
}

/** @param {{thread: number, start_ns: number, duration_ns: number}} span */
export function spanId({ thread, start_ns, duration_ns }) {
  return `${thread}:${start_ns}:${duration_ns}`;
}

/**
 * @param {number} thread
 * @param {number} at
 * @returns {Promise<?Segment>}
 */
export function getSegment(thread, at) {
  return get("segment", { thread, at });
}
