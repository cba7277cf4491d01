/** The shown threads in a tree of processes, with pools of threads and packs of short-lived processes. */

/**
 * @typedef {import("../api.js").Thread} Thread
 * @typedef {{name: string, threads: Thread[]}} Pool one thread, or several whose names differ only in their numbers
 * @typedef {{isWaiting: boolean, rows: Process[][]}} Pack the processes of a row follow each other
 * @typedef {object} Process
 * @property {Thread} first its thread with the lowest number, which names it in the address
 * @property {Thread[]} threads
 * @property {Pool[]} pools
 * @property {Process[]} children those with lanes of their own
 * @property {Pack[]} packs its other descendants
 * @property {number} start
 * @property {number} end
 */

/** Up to this many threads or processes are simply listed. */
const FEW = 8;
const SMALLEST_PACK = 4;

/** A thread without markers is idle if it runs, and is kept from running, for less of the time than these. */
const IDLE_SHARE = 0.01;
const STARVED_SHARE = 0.2;

/**
 * @template T, K
 * @param {Iterable<T>} items
 * @param {(item: T) => K} keyOf
 */
export function groupBy(items, keyOf) {
  /** @type {Map<K, T[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/**
 * @param {Thread[]} threads
 * @param {string} state
 */
function timeIn(threads, state) {
  return threads.reduce((sum, { states }) => sum + (states?.[state] ?? 0), 0);
}

/**
 * @param {Thread[]} threads
 * @returns {Pool[]}
 */
function findPools(threads) {
  const nameOf = (/** @type {Thread} */ { name }) => name.replace(/\d+/g, "*") || "thread";
  const alike = groupBy(threads.filter(({ pid, tid }) => pid !== tid), nameOf);
  return threads.flatMap((thread) => {
    const members = thread.pid === thread.tid ? [] : (alike.get(nameOf(thread)) ?? []);
    if (members.length < FEW) return [{ name: thread.name, threads: [thread] }];
    return members[0] === thread ? [{ name: nameOf(thread), threads: members }] : [];
  });
}

/**
 * Each process goes into the first row that is free.
 * @param {Process[]} processes
 */
function packRows(processes) {
  /** @type {Process[][]} */
  const rows = [];
  for (const process of [...processes].sort((a, b) => a.start - b.start)) {
    const row = rows.find((others) => others[others.length - 1].end <= process.start);
    if (row) row.push(process);
    else rows.push([process]);
  }
  return rows;
}

/**
 * It and all below it, the packed ones too.
 * @param {Process} process
 */
export function familyOf(process) {
  const family = [process];
  for (const { children, packs } of family) for (const member of [children, ...packs.flatMap(({ rows }) => rows)].flat()) family.push(member);
  return family;
}

/**
 * A compiler's driver only waits for its children, and would hide how many of those work at once.
 * @param {Process} parent
 * @param {(process: Process) => boolean} isShort
 */
function packChildren(parent, isShort) {
  const brief = parent.children.map(familyOf).filter((family) => family.every(isShort));
  const members = brief.flat();
  if (members.length < SMALLEST_PACK) return;
  const packed = new Set(members);
  parent.children = parent.children.filter((child) => !packed.has(child));
  for (const member of members) member.children = [];
  const groups = groupBy(members, ({ threads, start, end }) => timeIn(threads, "execution") + timeIn(threads, "preemption") < (end - start) / 3);
  parent.packs = [false, true].filter((isWaiting) => groups.has(isWaiting)).map((isWaiting) => ({ isWaiting, rows: packRows(groups.get(isWaiting) ?? []) }));
}

/**
 * Pids are reused, so the parent is the last with its pid that began before the child.
 * @param {Process[]} processes
 * @param {Process} root
 */
function link(processes, root) {
  const byPid = groupBy([...processes].sort((a, b) => b.first.thread - a.first.thread), ({ first }) => first.pid);
  for (const process of processes) {
    const { parent_pid, thread } = process.first;
    (byPid.get(parent_pid ?? -1)?.find(({ first }) => first.thread < thread) ?? root).children.push(process);
  }
}

/**
 * @template T
 * @param {T[]} items
 * @param {(item: T) => boolean} isIdle
 */
function idleLast(items, isIdle) {
  const groups = groupBy(items, isIdle);
  return [...(groups.get(false) ?? []), ...(groups.get(true) ?? [])];
}

/**
 * The result stands above all processes, and is none itself.
 * @param {Thread[][]} groups each process's shown threads, in the order that is asked for
 * @param {import("../api.js").Range} bounds
 * @param {?Set<number>} marked the threads with markers; null to leave idle lanes where they are
 */
export function buildTree(groups, { from, to }, marked) {
  /** @type {(threads: Thread[]) => Process} */
  const make = (threads) => ({
    first: threads.reduce((least, thread) => (thread.thread < least.thread ? thread : least), threads[0]),
    threads, pools: findPools(threads), children: [], packs: [],
    start: Math.max(threads.reduce((least, { start_ns }) => Math.min(least, start_ns), to), from),
    end: Math.min(threads.reduce((most, { end_ns }) => Math.max(most, end_ns), from), to),
  });
  const [root, processes] = [make([]), groups.map(make)];
  link(processes, root);
  const isIdle = (/** @type {Thread[]} */ threads) => timeIn(threads, "execution") < (to - from) * IDLE_SHARE && timeIn(threads, "preemption") < (to - from) * STARVED_SHARE && !threads.some(({ thread }) => marked?.has(thread));
  const movesIdle = marked && groups.flat().length > FEW;
  const parents = [root];
  for (const parent of parents) {
    if (processes.length > FEW) packChildren(parent, ({ start, end }) => end - start < (to - from) / 2);
    if (movesIdle) {
      parent.pools = idleLast(parent.pools, ({ threads }) => isIdle(threads));
      parent.children = idleLast(parent.children, (child) => isIdle(familyOf(child).flatMap(({ threads }) => threads)));
    }
    for (const child of parent.children) parents.push(child);
  }
  return root;
}
