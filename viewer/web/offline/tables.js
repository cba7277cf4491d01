/**
 * The reports of an exported page. cvviz made each for the whole export (server/offline/tables.c), and
 * no figure is worked out here: rows are only picked and ordered, by keys that came with them.
 */

/**
 * @typedef {import("../api.js").Row} Row
 * @typedef {import("../api.js").Table} Table
 * @typedef {import("./offline.js").Data} Data
 * @typedef {import("./offline.js").Question} Question
 * @typedef {{table: Table, keys: string[], ranks: Record<string, number[]>, csv: string}} Report
 */

/**
 * As Unicode folds the case of letters.
 * @param {string} text
 */
function fold(text) {
  return text.toUpperCase().toLowerCase().replaceAll("ς", "σ");
}

/**
 * A whole number must equal the search, and a text contain it.
 * @param {string} key
 * @param {string} part folded
 */
function matches(key, part) {
  return key.split("\n").some((cell) => (/^=-?\d+$/.test(cell) ? cell === `=${part}` : cell.includes(part)));
}

/**
 * The nodes above the noise; with a search, the matches with their callers, and what they call.
 * @param {Report} report
 * @param {Question} question
 */
function pickNodes({ table: { rows, total = 0 }, keys }, { noise = 0, text = "", unmatched }) {
  const kept = new Set();
  /** @type {{index: number, isWanted: boolean}[]} */
  const path = [];
  rows.forEach((row, index) => {
    const isMatch = text !== "" && matches(keys[index], fold(text));
    const isWanted = path[row.depth - 1]?.isWanted ?? (text === "" || Boolean(unmatched));
    path.splice(row.depth, Infinity, { index, isWanted: isWanted || isMatch });
    if (isMatch) for (const node of path) kept.add(node.index);
    if (isWanted && (row.inclusive_ns ?? row.inclusive_samples) >= (total * noise) / 100) kept.add(index);
  });
  return rows.filter((_, index) => kept.has(index));
}

/**
 * @param {Row} row
 * @param {Question} question
 * @param {number} end of the export
 */
function isMarkerWanted({ thread, text, start_ns, duration_ns }, question, end) {
  const { from, to, hidden, text: part = "" } = question;
  const isInside = duration_ns > 0 ? start_ns < to && start_ns + duration_ns > from : start_ns >= from && (start_ns < to || to === end);
  return isInside && !hidden.has(thread) && fold(text).includes(fold(part));
}

/**
 * @param {Report} report
 * @param {Question} question
 * @param {(row: Row) => boolean} isWanted
 */
function pickRows({ table: { rows }, keys, ranks }, { search = "", sort = "" }, isWanted) {
  const [sign, name] = sort.startsWith("-") ? [-1, sort.slice(1)] : [1, sort];
  const valueOf = (/** @type {number} */ index) => ranks[name]?.[index] ?? rows[index][name];
  const isUnknown = (/** @type {number} */ index) => Number(rows[index][name] === null);
  const picked = [...rows.keys()].filter((index) => isWanted(rows[index]) && matches(keys[index], fold(search)));
  return (sort ? picked.sort((a, b) => isUnknown(a) - isUnknown(b) || sign * (valueOf(a) - valueOf(b))) : picked).map((index) => rows[index]);
}

/**
 * The steps in range, of the coarsest table that is as fine as was asked for, or else of the finest.
 * @param {Table[]} levels
 * @param {Question} question
 */
function pickSteps(levels, { from, to, interval }) {
  const table = levels.find(({ rows }) => rows[0]?.duration_ns <= parseInt(interval, 10)) ?? levels[levels.length - 1];
  return { ...table, rows: table.rows.filter(({ start_ns, duration_ns }) => start_ns < to && start_ns + duration_ns > from) };
}

/**
 * @param {Data} data
 * @param {string} kind
 * @param {Question} question
 */
export function answerReport(data, kind, question) {
  const { state, bottom_up, format, span, like, offset = 0, limit = Infinity } = question;
  if (kind === "utilization" && !question.mean) return pickSteps(data.steps, question);
  if (question.step) return { ...data.step_processes.find(({ to_ns }) => to_ns > (question.from + question.to) / 2), fixed: true };
  const report = data.reports[[kind, state, bottom_up && "bottom_up"].filter(Boolean).join(":")];
  if (format) return report.csv;
  if (report.table.total !== undefined) return { ...report.table, rows: pickNodes(report, question), fixed: true };
  if (span) return { ...report.table, rows: data.explanations[span] ?? [] };
  const wanted = /** @type {Row | undefined} */ (data.durations.kinds.find((one) => one.like === like));
  const rows = pickRows(report, question, (row) =>
    kind === "markers" ? isMarkerWanted(row, question, data.recording.to_ns) : kind !== "latency" || ["guid", "series", "format", "type"].every((name) => row[name] === wanted?.[name]));
  return { ...report.table, rows: rows.slice(offset, offset + limit), total_rows: rows.length, fixed: kind !== "markers" };
}
