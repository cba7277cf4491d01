/**
 * The reports of an exported page. cvviz made each for the whole export. Those that are plain sums
 * follow the range in view and the hidden threads here, and the others say that they do not.
 */

import { comparing } from "../panels/columns.js";
import { USERS } from "../draw/utilization.js";
import { STATES } from "../draw/palette.js";

/**
 * @typedef {import("../api.js").Row} Row
 * @typedef {import("./offline.js").Data} Data
 * @typedef {import("./offline.js").Question} Question
 */

/**
 * @param {Row} item
 * @param {import("../api.js").Range} range
 */
function overlap({ start_ns, duration_ns }, { from, to }) {
  return Math.max(Math.min(start_ns + duration_ns, to) - Math.max(start_ns, from), 0);
}

/**
 * @param {Row[]} rows a call tree
 * @param {number} percent
 */
function withoutNoise(rows, percent) {
  const weight = (/** @type {Row} */ row) => row.inclusive_ns ?? row.inclusive_samples;
  const total = rows.reduce((sum, row) => sum + (row.depth === 0 ? weight(row) : 0), 0);
  return rows.filter((row) => weight(row) >= (total * percent) / 100);
}

/** @type {Record<string, (rows: Row[], question: Question, data: Data) => Row[]>} */
const FOLLOWERS = {
  states(rows, question, { slices }) {
    const totals = Object.fromEntries(Object.keys(STATES).map((state) => [state, 0]));
    for (const [thread, items] of slices) {
      if (!question.hidden.has(thread)) for (const item of items) totals[Object.keys(item.states)[0]] += overlap(item, question);
    }
    const all = Object.values(totals).reduce((sum, ns) => sum + ns, 0) || 1;
    return rows.map(({ state }) => ({ state, total_ns: totals[state], percent: (100 * totals[state]) / all }));
  },
  utilization(rows, question) {
    const interval = parseInt(question.interval, 10);
    const steps = [];
    for (let from = question.from, i = 0; from < question.to; from += interval) {
      const to = Math.min(from + interval, question.to);
      /** @type {Row} */
      const step = { start_ns: from, duration_ns: to - from };
      while (i + 1 < rows.length && rows[i + 1].start_ns <= from) i++;
      for (let j = i; j < rows.length && rows[j].start_ns < to; j++) {
        for (const user of USERS) step[user] = rows[j][user] === null ? null : (step[user] ?? 0) + (rows[j][user] * overlap(rows[j], { from, to })) / (to - from);
      }
      steps.push(step);
    }
    return steps;
  },
  processes(_rows, question, { cores, slices }) {
    const times = new Map(cores.threads.map(({ thread }) => [thread, 0]));
    for (const run of cores.cores.flat()) times.set(run.shares[0][0], (times.get(run.shares[0][0]) ?? 0) + overlap(run, question));
    /** @type {Map<string, Row>} */
    const processes = new Map();
    for (const { thread, pid, name, process, process_life, role: own } of cores.threads.filter((known) => times.get(known.thread))) {
      const role = slices.has(thread) ? "target" : own === "target" ? "other" : own;
      const key = `${pid} ${process_life} ${role} ${process || name}`;
      const { threads = 0, execution_ns = 0 } = processes.get(key) ?? {};
      const total = execution_ns + times.get(thread);
      processes.set(key, { pid: pid || null, name: process || name, role, threads: threads + 1, execution_ns: total, cores: total / (question.to - question.from), process_life: pid ? process_life : null });
    }
    return [...processes.values()].sort(comparing("-execution_ns"));
  },
  latency(rows, { span, like }, { explanations, durations }) {
    if (span) return explanations[span] ?? [];
    const kind = durations.kinds.find((one) => one.like === like);
    return rows.filter(({ guid, series, format, type }) => guid === kind?.guid && series === kind?.series && format === kind?.format && type === kind?.type);
  },
  markers: (rows, { from, to, hidden, text = "" }, { recording }) => rows.filter((row) =>
    !hidden.has(row.thread) && row.text.toLowerCase().includes(text.toLowerCase()) &&
    (row.duration_ns > 0 ? overlap(row, { from, to }) > 0 : row.start_ns >= from && (row.start_ns < to || to === recording.to_ns))),
};

/**
 * @param {Data} data
 * @param {string} kind
 * @param {Question} question
 */
export function answerReport(data, kind, question) {
  const { state, format, search = "", sort, noise = 0, offset = 0, limit = Infinity } = question;
  const { table, csv } = data.reports[state ? `${kind}:${state}` : kind];
  if (format) return csv;
  let rows = FOLLOWERS[kind]?.(table.rows, question, data) ?? (noise > 0 ? withoutNoise(table.rows, noise) : table.rows);
  const holds = (/** @type {[string, unknown]} */ [name, value]) =>
    name !== "guid" && (typeof value === "string" ? value.toLowerCase().includes(search.toLowerCase()) : `${value}` === search);
  if (search) rows = rows.filter((row) => Object.entries(row).some(holds));
  if (sort) rows = [...rows].sort(comparing(sort));
  return { ...table, rows: rows.slice(offset, offset + limit), total_rows: rows.length, fixed: !FOLLOWERS[kind] };
}
