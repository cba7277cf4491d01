/** The reports' columns: the heading of each, what it means, and how its values are written. */

import { element, styled } from "../dom.js";
import { formatBytes, formatDuration, formatNumber, formatPercent, formatTime, lastPart, processId } from "../format.js";
import { ownerOf } from "./context.js";
import { sourceLink, withSourceLinks } from "./source.js";
import { GLOSSARY } from "../input/glossary.js";
import { QUEUED, STATES, stateBackground } from "../draw/palette.js";

/**
 * @typedef {import("../api.js").Row} Row
 * @typedef {{label: string, help: string, isNumber: boolean, show: (row: Row) => string | Node,
 *   isSortable: boolean}} Column
 */

/**
 * A name in this table may have a report's kind and a dot before it.
 * @type {Record<string, import("../input/glossary.js").Explanation>}
 */
const MEANINGS = {
  ...Object.fromEntries(Object.keys(STATES).map((state) => [`${state}_ns`, GLOSSARY[state]])),
  name: ["Thread", "The thread's name, as the kernel last had it. Set one with pthread_setname_np."],
  tid: ["TID", "The kernel's id of the thread."],
  pid: ["PID", "The kernel's id of the process. If the id was reused, the second process with it has #2 after it."],
  process: ["Process", "The name of the thread's process."],
  owner: ["Process", "The command and the id of the process that the row belongs to."],
  parent_pid: ["Parent", "The id of the process that started it."],
  role: ["Role", "Whose it is: the recorded program (target), another process, the kernel (system), or cvviz and LTTng (tracer)."],
  states: ["States", "The thread's life in the range in view, split by state."],
  switches: ["Switches", "How often the thread left a core."],
  migrations: ["Cross-core switches", "How often the thread went on running on another core than its last one, whose caches do not hold its data."],
  migration_percent: ["Cross-core share", "Cross-core switches as a share of all of the thread's switches."],
  "processes.name": ["Process", "The name of the process."],
  threads: ["Threads", "How many of its threads ran in the range in view."],
  cores: ["Mean cores", "Its time on cores, divided by the length of the range in view."],

  function: ["Function", "A function, below the one that called it. Double-click for its source."],
  inclusive_samples: ["Inclusive samples", "The samples taken in this function or in anything that it called."],
  exclusive_samples: ["Exclusive samples", "The samples taken in this function's own code."],
  inclusive_ns: ["Inclusive time", "The time that threads waited in this function or in anything that it called."],
  exclusive_ns: ["Exclusive time", "The time that threads waited with this function innermost."],
  instances: ["Instances", "How many separate segments make up this row."],
  api: ["API", "The call that the thread waited in."],
  module: ["Module", "The program or library that has the code."],
  place: ["Source", "The file and line, where the code has debug information. Click to see it."],
  focus: ["", "Shows only this function, with what it calls, or bottom-up, with its callers."],
  marks: ["Note", "Whether these threads are deadlocked, or hold a lock that another thread waits for."],
  "waits.kind": ["Kind", "What the wait was for. Those that hold up work come first: lock, disk, paging, blocking and collector."],
  "waits.duration_ns": ["Duration", "How long the wait lasts within the range in view."],
  holder_name: ["Held by", "The thread that had the lock for most of the wait."],

  "preemption.name": ["Core taken by", "The thread that got the core. There is none for time in the queue after a wake-up."],
  cause: ["Cause", "displaced: the scheduler took the core away. queued: the thread was woken, and waited for a core."],
  total_ns: ["Total", "The sum over all instances."],
  max_ns: ["Longest", "The longest instance. A click on the row goes to it."],

  device: ["Device", "The block device."],
  file: ["File", "The file that was read or written, where that is known."],
  reads: ["Reads", "The read requests that reached the device."],
  read_bytes: ["Read", "The bytes of those read requests."],
  read_ns: ["Read time", "From each read request's issue to its completion, summed."],
  writes: ["Writes", "The write requests that reached the device."],
  write_bytes: ["Written", "The bytes of those write requests."],
  write_ns: ["Write time", "From each write request's issue to its completion, summed."],

  object: ["Object", "The lock, file or thread that is waited for."],
  "locks.object": ["Lock", "The variable's name where the lock is a global, and otherwise its address."],
  kind: ["Kind", "The kind of lock, from the call that waited for it."],
  waits: ["Waits", "How often a thread blocked on it. Taking a free lock is no wait."],
  wait_ns: ["Waited", "The time that threads were blocked on it, summed."],
  max_wait_ns: ["Longest", "The longest wait. A click on the row goes to it."],
  waiter_place: ["Waits at", "Where in the program's own code most of the waiting was."],
  holder_place: ["Held at", "Where in the program's own code the lock's holder spent most of the time that others waited."],
  waker_place: ["Woken from", "Where in the program's own code most of the waiting was ended."],

  type: ["Type", "The kind of marker, such as span, flag, message, alert or scenario."],
  text: ["Text", "The marker's text."],
  start_ns: ["Start", "The time since the recording began."],
  duration_ns: ["Duration", "From the span's enter to its leave, or for one that was never left, to its process's end."],
  provider: ["Provider", "The writer that the marker came from."],
  series: ["Series", "The marker's series within its provider."],
  value: ["Value", "The value that a counter was set to."],
  category: ["Category", "The number that the program gave the marker. It chooses the colour."],
  cut: ["Cut", "The span began before the snapshot's markers do. Its start and duration are those of what is left."],
  "spans.cut": ["Cut", "How many of these spans began before the snapshot's markers do. Only what is left of them counts."],
  importance: ["Importance", "low, normal, high or critical."],

  kind_of_span: ["Span", "The format or the text that these spans share. A click goes to the longest."],
  count: ["Count", "How many spans, or threads, the row stands for."],
  median_ns: ["Median", "Half of these spans took no longer than this."],
  p99_ns: ["p99", "99 in 100 of these spans took no longer than this."],
  "spans.states": ["States", "Where these spans' wall time went, by the state of the threads that had their work."],
  queued_ns: ["Queued", "The time between two threads: handed over by one, and not yet taken up by the other."],
  description: ["Where the time went", "The cause, with the thread, lock, file or function behind it."],
  extra_ns: ["Extra", "How much more of it there is than in the spans around the median. The rows sum to the whole difference."],
  "latency.percent": ["Share", "The row's share of the extra time, or where there is nothing to compare with, of all the time."],
  slow_ns: ["Time", "In this span, or on average in these spans."],
  typical_ns: ["Typical", "On average in the spans of this kind around the median."],
  example_text: ["Example", "The span that has most of it. A click on the row goes there."],
  state: ["State", "What the thread is doing."],
  "segments.duration_ns": ["Duration", "How long the segment lasts."],
  "critical-path.duration_ns": ["Duration", "How much of the segment is on the path."],
  waker_name: ["Woken by", "The thread that ended the wait."],
  preemptor_name: ["Core taken by", "The thread that got the core."],
  location: ["Location", "The innermost frame in the program's own code."],
  label: ["Who", "The threads, or the open spans, whose stacks go through this function."],
  status: ["Status", "running, runnable but without a core, waiting, or deadlocked. A flow that has not been picked up is scheduled."],
  age_ns: ["Age", "How long the span has been open at this instant."],
  "scaling.cause": ["Cause", "What the cores did, or why they stood idle. The rows sum to the allowed cores times the duration."],
  core_ns: ["Core time", "Time, summed over the cores."],
  percent: ["Share", "The row's share of all core time."],
  subject: ["Subject", "The lock, for a row of one."],

  "folder.name": ["Recording", "The recording's directory."],
  command: ["Command", "What was recorded, or what a process of the program runs. One that ended at once has none."],
  started: ["Date", "When the recording began, in the time zone of its machine."],
  "folder.duration_ns": ["Duration", "How long the recording lasts. It is unknown for one that was not finished."],
  bytes: ["Size", "The recording's size on disk."],
};

const TEXTS = new Set(["name", "process", "role", "states", "function", "api", "module", "place", "cause", "device", "file", "object",
  "kind", "waiter_place", "waker_place", "holder_place", "type", "text", "provider", "series", "importance", "command", "started",
  "kind_of_span", "state", "waker_name", "preemptor_name", "location", "label", "status", "subject", "description", "example_text",
  "owner", "focus", "marks", "holder_name"]);

/** @param {{ns: number, background: string}[]} parts */
export function barOf(parts) {
  return element("div", "bar", ...parts.filter(({ ns }) => ns > 0).map(({ ns, background }) => styled(element("span", ""), { flex: `${ns} 0 0`, background })));
}

/** @param {Row} row has a `STATE_ns` for each state */
export function stateBar(row) {
  const parts = Object.keys(STATES).filter((state) => row[`${state}_ns`] > 0);
  return barOf([...parts.map((state) => ({ ns: row[`${state}_ns`], background: stateBackground(state) })), { ns: row.queued_ns, background: QUEUED }]);
}

/** @param {?string} text may name places in the code */
function linked(text) {
  const parts = withSourceLinks(text ?? "–");
  return parts.every((part) => typeof part === "string") ? parts.join("") : element("span", "", ...parts);
}

/**
 * Cells that are made from several fields.
 * @type {Record<string, (row: Row) => string | Node>}
 */
const COMPOSED = {
  states: stateBar,
  kind_of_span: ({ text, format, cut }) => (text ?? format) || (cut ? "(start overwritten)" : ""),
  description: ({ description, cause }) => linked(description ?? (cause === "other" ? "everything else" : cause)),
  location: ({ location, place }) => linked(location ?? place),
  place: ({ file, line }) => (file ? sourceLink(`${lastPart(file)}:${line ?? ""}`, file, line ?? 1) : ""),
  owner: ownerOf,
  focus: ({ focus }) => focus,
  marks: ({ deadlocked, holds }) => element("strong", deadlocked ? "problem" : "", [deadlocked ? "deadlocked" : "", holds ? `holds ${holds}` : ""].filter(Boolean).join(", ")),
};

/**
 * @param {string} name
 * @param {any} value
 */
export function formatValue(name, value) {
  if ((value ?? null) === null) return "–";
  if (name === "started") return value.replace("T", " ").replace(/(?=[+-]\d\d:\d\d$)/, " ");
  if (typeof value === "boolean") return value ? "yes" : "";
  if (typeof value !== "number") return `${value}`;
  if (name === "start_ns") return formatTime(value, value < 1e6 ? 1 : 1e3);
  if (name.endsWith("_ns")) return formatDuration(value);
  if (name.endsWith("bytes")) return formatBytes(value);
  if (name.endsWith("percent")) return formatPercent(value);
  if (name === "value") return formatNumber(value);
  if (name.endsWith("id")) return `${value}`;
  return Number.isInteger(value) && name !== "cores" ? value.toLocaleString("en") : value.toFixed(2);
}

/**
 * @param {string} kind of report
 * @param {string} name
 * @returns {Column}
 */
export function columnOf(kind, name) {
  const [label, help] = MEANINGS[`${kind}.${name}`] ?? MEANINGS[name];
  const plain = (/** @type {Row} */ row) => formatValue(name, name === "pid" && row.pid ? processId({ pid: row.pid, process_life: row.process_life }) : row[name]);
  const show = COMPOSED[name] ?? (/_place$|^subject$/.test(name) ? (/** @type {Row} */ row) => linked(row[name]) : plain);
  return { label, help, show, isNumber: !TEXTS.has(name), isSortable: !COMPOSED[name] };
}

/**
 * As the server sorts: by a field, after a minus for the largest first, and the unknown last.
 * @param {string} sort
 * @returns {(a: Row, b: Row) => number}
 */
export function comparing(sort) {
  const [sign, name] = sort.startsWith("-") ? [-1, sort.slice(1)] : [1, sort];
  const { compare } = new Intl.Collator("en", { numeric: true });
  return ({ [name]: a = null }, { [name]: b = null }) => {
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return sign * (typeof a === "string" ? compare(a, b) : a - b);
  };
}
