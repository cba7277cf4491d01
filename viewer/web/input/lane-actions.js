/** Choosing thread lanes by their names, and the menu that moves and hides them. */

import { address, change, formatSet } from "../address.js";
import { arrange, moveThreads } from "../views/arrangement.js";
import { byId, element, followDrag, styled } from "../dom.js";
import { processId } from "../format.js";
import { invalidate } from "../frame.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../views/arrangement.js").Lane} Lane
 * @typedef {{label: string, keys: string[], run: () => void, isPossible: boolean}} Action
 */

/** `current` is where a range of lanes begins, and the arrow keys go on from. */
export const choice = { /** @type {Set<number>} */ threads: new Set(), current: -1, dropOn: -1 };

/** @param {number} thread */
export function chooseOnly(thread) {
  Object.assign(choice, { threads: new Set([thread]), current: thread });
  invalidate();
}

/**
 * @param {Recording} recording
 * @returns {Action[]}
 */
export function laneActions(recording) {
  const { hidden } = arrange(recording);
  const chosen = new Set([...choice.threads].filter((thread) => !hidden.has(thread)));
  const others = () => new Set(recording.threads.map(({ thread }) => thread).filter((thread) => !chosen.has(thread)));
  /** @type {(label: string, key: string, run: () => void) => Action} */
  const onChosen = (label, key, run) => ({ label, keys: [key], run, isPossible: chosen.size > 0 });
  return [
    onChosen("Hide", "H", () => change({ hide: formatSet(new Set([...hidden, ...chosen])) })),
    onChosen("Hide the others", "Shift+H", () => change({ hide: formatSet(others()) })),
    { label: "Show all", keys: ["U"], run: () => change({ hide: "" }), isPossible: hidden.size > 0 },
    onChosen("Move to the top", "Alt+Home", () => moveThreads(recording, chosen, () => 0)),
    onChosen("Move up", "Alt+Up", () => moveThreads(recording, chosen, (_, place) => place - 1)),
    onChosen("Move down", "Alt+Down", () => moveThreads(recording, chosen, (_, place) => place + 1)),
    onChosen("Move to the bottom", "Alt+End", () => moveThreads(recording, chosen, () => Infinity)),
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
  styled(menu, { left: `${at?.x ?? left}px`, top: `${Math.min(at?.y ?? bottom, innerHeight - menu.offsetHeight)}px` });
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

/**
 * @param {Recording} recording
 * @param {MouseEvent} event
 */
function laneAt(recording, { clientY }) {
  const y = clientY - byId("labels").getBoundingClientRect().y;
  return address.view === "threads" ? arrange(recording).lanes.find(({ top, height }) => y >= top && y < top + height) : undefined;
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
  const own = /** @type {import("../api.js").Thread} */ (lane.thread);
  const { thread } = own;
  if (shiftKey) return chooseUpTo(recording, thread);
  const members = lane.kind === "process" ? recording.threads.filter((member) => processId(member) === processId(own)).map((member) => member.thread) : [thread];
  if (!ctrlKey && !metaKey) choice.threads.clear();
  const wasChosen = choice.threads.has(thread);
  for (const member of members) choice.threads[wasChosen ? "delete" : "add"](member);
  choice.current = thread;
  return invalidate();
}

/**
 * @param {Recording} recording
 * @param {PointerEvent} press
 */
function onPress(recording, press) {
  const lane = laneAt(recording, press);
  const held = lane?.thread;
  if (!held || press.button !== 0) return;
  const showDrop = (/** @type {number} */ thread) => {
    choice.dropOn = thread;
    invalidate();
  };
  followDrag(press, {
    move(event) {
      const under = laneAt(recording, event)?.thread;
      if (!choice.threads.has(held.thread)) chooseOnly(held.thread);
      showDrop(under && processId(under) === processId(held) && !choice.threads.has(under.thread) ? under.thread : -1);
    },
    end(event) {
      const onto = choice.dropOn;
      showDrop(-1);
      if (onto < 0) return;
      moveThreads(recording, choice.threads, (staying, place) => {
        const found = staying.findIndex(({ thread }) => thread === onto);
        return found < 0 ? place : found + (event.clientY > press.clientY ? 1 : 0);
      });
    },
    click: () => choose(recording, lane, press),
    cancel: () => showDrop(-1),
  });
}

/** @param {Recording} recording */
export function watchLanes(recording) {
  byId("labels").addEventListener("pointerdown", (press) => onPress(recording, press));
  byId("scroller").addEventListener("contextmenu", (event) => {
    const lane = laneAt(recording, event);
    if (!lane?.thread) return;
    event.preventDefault();
    if (!choice.threads.has(lane.thread.thread)) choose(recording, lane, event);
    openLaneMenu(recording, event);
  });
  byId("lane-menu-button").onclick = () => openLaneMenu(recording);
  byId("lane-menu").addEventListener("focusout", ({ relatedTarget }) => {
    if (!(relatedTarget instanceof Node && byId("lane-menu").contains(relatedTarget))) closeMenu();
  });
}
