/** Choosing thread lanes by their names, and the menu that moves and hides them. */

import { address, change, formatSet } from "../address.js";
import { arrange, moveProcess, moveThreads, toggled } from "../views/arrangement.js";
import { byId, element, followDrag, styled } from "../dom.js";
import { processId } from "../format.js";
import { invalidate } from "../frame.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../views/lane-layout.js").Lane} Lane
 * @typedef {{label: string, keys: string[], run: () => void, isPossible: boolean}} Action
 */

/**
 * `current` is where a range of lanes begins, and the arrow keys go on from. `heading` is the fold key of
 * the process, pool or channel that was chosen as a whole.
 */
export const choice = { /** @type {Set<number>} */ threads: new Set(), current: -1, heading: "", dropOn: "" };

/** @type {Lane[]} those on screen as they were last drawn, the topmost last */
let drawnLanes = [];

/** @param {Lane[]} lanes */
export function noteDrawn(lanes) {
  drawnLanes = lanes;
}

/** @param {string[]} keys */
export function flip(keys) {
  change({ flip: toggled(address.flip, keys) });
}

/** @param {number} thread */
export function chooseOnly(thread) {
  Object.assign(choice, { threads: new Set([thread]), current: thread, heading: "" });
  invalidate();
}

/**
 * @param {Recording} recording
 * @returns {Action[]}
 */
export function laneActions(recording) {
  const { hidden, lanes, laneOf } = arrange(recording);
  const process = lanes.find(({ fold }) => fold === choice.heading)?.process;
  /** @type {(placeOf: Parameters<typeof moveThreads>[2]) => void} */
  const move = (placeOf) => (process ? moveProcess(recording, process.first.thread, placeOf) : moveThreads(recording, chosen, placeOf));
  const owner = (process ?? laneOf.get(choice.current)?.heading?.process)?.first.thread;
  const isPinned = address.pin.split(",").includes(`${owner}`);
  const chosen = new Set([...choice.threads].filter((thread) => !hidden.has(thread)));
  const others = () => new Set(recording.threads.map(({ thread }) => thread).filter((thread) => !chosen.has(thread)));
  /** @type {(label: string, key: string, run: () => void) => Action} */
  const onChosen = (label, key, run) => ({ label, keys: [key], run, isPossible: chosen.size > 0 });
  return [
    onChosen("Hide", "H", () => change({ hide: formatSet(new Set([...hidden, ...chosen])) })),
    onChosen("Hide the others", "Shift+H", () => change({ hide: formatSet(others()) })),
    { label: "Show all", keys: ["U"], run: () => change({ hide: "" }), isPossible: hidden.size > 0 },
    onChosen("Move to the top", "Alt+Home", () => move(() => 0)),
    onChosen("Move up", "Alt+Up", () => move((_, place) => place - 1)),
    onChosen("Move down", "Alt+Down", () => move((_, place) => place + 1)),
    onChosen("Move to the bottom", "Alt+End", () => move(() => Infinity)),
    { label: `${isPinned ? "Unpin" : "Pin"} the process`, keys: ["I"], run: () => change({ pin: toggled(address.pin, [`${owner}`]) }), isPossible: owner !== undefined },
    onChosen(choice.heading ? "Fold or unfold" : "Show or hide the flame chart", "E", () => flip(choice.heading ? [choice.heading] : [...chosen].map((thread) => `f${thread}`))),
    { label: address.unfold ? "Fold as at first" : "Unfold all", keys: ["Shift+E"], run: () => change({ unfold: address.unfold ? "" : "1", flip: "", out: "" }), isPossible: true },
    {
      label: address.gather ? "Markers under their threads" : "Markers at the top",
      keys: ["G"], run: () => change({ gather: address.gather ? "" : "1" }), isPossible: recording.tracks.length > 0,
    },
  ];
}

function closeMenu() {
  byId("lane-menu").hidden = true;
}

/**
 * @param {Recording} recording
 * @param {{x: number, y: number}} [at] by default, below its button
 */
export function openLaneMenu(recording, at) {
  const menu = byId("lane-menu");
  const items = laneActions(recording).map(({ label, keys, run, isPossible }) => {
    const onclick = () => {
      byId("scroller").focus();
      run();
    };
    return element("button", { role: "menuitem", disabled: !isPossible, onclick }, label, element("span", "faint", keys[0]));
  });
  menu.replaceChildren(...items);
  menu.hidden = false;
  const { left, bottom } = byId("lane-menu-button").getBoundingClientRect();
  styled(menu, { left: `${Math.min(at?.x ?? left, innerWidth - menu.offsetWidth)}px`, top: `${Math.min(at?.y ?? bottom, innerHeight - menu.offsetHeight)}px` });
  const enabled = items.filter((item) => !item.disabled);
  menu.tabIndex = -1;
  (enabled[0] ?? menu).focus();
  menu.onkeydown = (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) enabled.at((enabled.findIndex((item) => item === document.activeElement) + step) % enabled.length)?.focus();
    if (event.key === "Escape") byId("scroller").focus();
    event.stopPropagation();
  };
}

/** @param {MouseEvent} event */
function laneAt({ clientY }) {
  const y = clientY - byId("labels").getBoundingClientRect().y;
  return address.view === "threads" ? [...drawnLanes].reverse().find(({ top, height }) => y >= top && y < top + height) : undefined;
}

/**
 * Extends the choice from the current lane to another.
 * @param {Recording} recording
 * @param {number} thread
 */
export function chooseUpTo(recording, thread) {
  const shown = /** @type {number[]} */ ([...arrange(recording).laneOf.keys()]);
  const ends = [shown.indexOf(thread), Math.max(shown.indexOf(choice.current), 0)].sort((a, b) => a - b);
  Object.assign(choice, { threads: new Set([...choice.threads, ...shown.slice(ends[0], ends[1] + 1)]), current: thread });
  invalidate();
}

/**
 * @param {Recording} recording
 * @param {Lane} lane
 * @param {MouseEvent} event
 */
function choose(recording, lane, { ctrlKey, metaKey, shiftKey }) {
  const members = lane.summed ?? lane.process?.threads.map(({ thread }) => thread) ?? (lane.thread ? [lane.thread.thread] : []);
  const [thread] = members;
  if (thread === undefined) return undefined;
  if (shiftKey) return chooseUpTo(recording, thread);
  if (!ctrlKey && !metaKey) choice.threads.clear();
  const wasChosen = choice.threads.has(thread);
  for (const member of members) choice.threads[wasChosen ? "delete" : "add"](member);
  Object.assign(choice, { current: thread, heading: lane.kind === "thread" || ctrlKey || metaKey ? "" : (lane.fold ?? "") });
  return invalidate();
}

/**
 * A thread drops on another of its process, and a process on another's heading.
 * @param {Lane} held
 * @param {Lane | undefined} under
 */
function findDrop(held, under) {
  if (held.process) return (under?.process ? under : under?.heading)?.fold;
  const isSibling = held.thread && under?.thread && !under.process && processId(under.thread) === processId(held.thread);
  return isSibling && !choice.threads.has(under.thread?.thread ?? -1) ? `f${under.thread?.thread}` : "";
}

/**
 * @param {Recording} recording
 * @param {PointerEvent} press
 */
function onPress(recording, press) {
  const lane = laneAt(press);
  if (!lane || press.button !== 0) return;
  const { thread, process, fold, kind } = lane;
  const isTwisty = press.target instanceof Element && press.target.matches(".twisty");
  const showDrop = (key = "") => {
    choice.dropOn = key;
    invalidate();
  };
  followDrag(press, {
    move(event) {
      if (thread && !process && !choice.threads.has(thread.thread)) chooseOnly(thread.thread);
      showDrop(findDrop(lane, laneAt(event)));
    },
    end(event) {
      const onto = Number(choice.dropOn.slice(1) || -1);
      /** @type {Parameters<typeof moveThreads>[2]} */
      const placeOf = (staying, place) => {
        const found = staying.findIndex((other) => other.thread === onto);
        return found < 0 ? place : found + (event.clientY > press.clientY ? 1 : 0);
      };
      showDrop("");
      if (onto >= 0 && process) moveProcess(recording, process.first.thread, placeOf);
      else if (onto >= 0) moveThreads(recording, choice.threads, placeOf);
    },
    click: () => (fold && (isTwisty || !["thread", "process"].includes(kind)) ? flip([fold]) : choose(recording, lane, press)),
    cancel: () => showDrop(""),
  });
}

/** @param {Recording} recording */
export function watchLanes(recording) {
  for (const id of ["labels", "fixed-labels"]) byId(id).addEventListener("pointerdown", (press) => onPress(recording, press));
  byId("scroller").addEventListener("contextmenu", (event) => {
    const lane = laneAt(event);
    if (!lane?.thread && !lane?.summed) return;
    event.preventDefault();
    if (lane.kind !== "thread" || !choice.threads.has(lane.thread?.thread ?? -1)) choose(recording, lane, event);
    openLaneMenu(recording, event);
  });
  byId("lane-menu-button").onclick = () => openLaneMenu(recording);
  byId("lane-menu").addEventListener("focusout", ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Node && byId("lane-menu").contains(relatedTarget))) closeMenu();
  });
}
