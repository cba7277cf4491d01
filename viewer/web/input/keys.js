/** The keyboard: what each key does, and the list that says so. */

import { address, change } from "../address.js";
import { switchPath } from "../draw/critical-path.js";
import { byId, element, showDialog } from "../dom.js";
import { inTurn } from "../frame.js";
import { ZOOM_STEP, focusX } from "./gestures.js";
import { explainFocus, setExplaining } from "./help.js";
import { choice, laneActions, openLaneMenu } from "./lane-actions.js";
import { foldPanel } from "../panels/panel.js";
import { UNPICKED, jumpToWaker, stepInLanes, stepInTime, zoomToPicked } from "./pick.js";
import { goToMatch } from "./search.js";
import { overlay } from "../views/stage.js";
import { switchTheme } from "../theme.js";
import { switchRuler } from "../views/toolbar.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {{label: string, keys: string[], run: (key: number) => void, isPossible?: boolean}} Command
 *   `run` gets the key's place in `keys`
 */

const PAN_PIXELS = 100;

/** A focused control has a use of its own for these. */
const CONTROL_KEYS = /^(Shift\+)?(Enter|Up|Down|Left|Right)$/;

const GESTURES = [
  ["Wheel", "Zoom at the pointer; over the names, scroll"],
  ["Drag", "Zoom to a range; on the axis, measure"],
  ["Shift+drag", "Pan"],
  ["Click", "Pick a segment, or choose a lane by its name"],
  ["Double click", "Zoom to a segment or span; on a frame, see its source"],
  ["Right click", "Move, pin or hide lanes"],
];

function letGo() {
  Object.assign(overlay, { measured: null, zooming: null });
  choice.threads.clear();
  choice.heading = "";
  setExplaining(false);
  change(UNPICKED);
}

/**
 * @param {Recording} recording
 * @returns {Command[]}
 */
function threadCommands(recording) {
  return [
    { label: "Choose the lane above or below", keys: ["Up", "Down"], run: (key) => stepInLanes(recording, key ? 1 : -1, false) },
    { label: "Choose more lanes", keys: ["Shift+Up", "Shift+Down"], run: (key) => stepInLanes(recording, key ? 1 : -1, true) },
    { label: "Pick the previous or next segment", keys: [",", ".", "Enter"], run: (key) => inTurn(() => stepInTime(recording, key ? 1 : -1)) },
    { label: "Jump to the waker", keys: ["J"], run: () => inTurn(() => jumpToWaker(recording)) },
    { label: "Zoom to what is picked", keys: ["F"], run: () => inTurn(() => zoomToPicked(recording)) },
    { label: "Draw the critical path", keys: ["C"], run: switchPath },
    { label: "Search the markers", keys: ["/"], run: () => byId("search").focus() },
    { label: "The next or previous match", keys: ["N", "Shift+N"], run: (key) => goToMatch(recording, key ? -1 : 1) },
    { label: "The lanes' menu", keys: ["M"], run: () => openLaneMenu(recording) },
    ...laneActions(recording),
  ];
}

/**
 * @param {Recording} recording
 * @param {string[]} views
 * @returns {Command[]}
 */
function commands(recording, views) {
  /** @type {Command[]} */
  const onStage = [
    { label: "Zoom in", keys: ["W", "+", "="], run: () => viewport.zoom(ZOOM_STEP, focusX()) },
    { label: "Zoom out", keys: ["S", "-"], run: () => viewport.zoom(1 / ZOOM_STEP, focusX()) },
    { label: "Pan left", keys: ["A", "Left"], run: () => viewport.pan(-PAN_PIXELS) },
    { label: "Pan right", keys: ["D", "Right"], run: () => viewport.pan(PAN_PIXELS) },
    { label: "Show the whole recording", keys: ["0"], run: () => change({ from: "", to: "" }) },
    { label: "Measure by dragging", keys: ["R"], run: switchRuler },
    { label: "Fold or unfold the panel", keys: ["P"], run: foldPanel },
  ];
  const onlyIf = (/** @type {boolean} */ condition, /** @type {Command[]} */ list) => list.map((command) => (condition ? command : { ...command, isPossible: false }));
  return [
    { label: "Summary, Utilization, Threads, Cores", keys: views.map((_, i) => `${i + 1}`), run: (key) => change({ view: views[key] }) },
    ...onlyIf(address.view !== "summary", onStage),
    ...onlyIf(address.view === "threads", threadCommands(recording)),
    { label: "Let go of the pick and the ruler", keys: ["Escape"], run: letGo },
    { label: "Explain what has the focus", keys: ["?"], run: explainFocus },
    { label: "Pause or follow a running recording", keys: ["L"], run: () => byId("pause").click(), isPossible: !byId("pause").hidden },
    { label: "Light or dark", keys: ["T"], run: switchTheme },
    { label: "This list", keys: ["K"], run: () => showKeys(commands(recording, views)) },
  ];
}

/** @param {Command[]} list */
function showKeys(list) {
  const entries = [...GESTURES.map(([gesture, label]) => ({ keys: [gesture], label })), ...list].flatMap(({ keys, label }) =>
    [element("dt", "", ...keys.flatMap((key) => [" ", element("kbd", "", key)])), element("dd", "", label)]);
  showDialog("Keys and gestures", element("dl", "keys", ...entries));
}

/**
 * As the list writes it. A sign is the same key with or without Shift.
 * @param {KeyboardEvent} event
 */
function nameOf({ key, shiftKey, altKey }) {
  const isSign = !/^[a-z]/i.test(key);
  return `${altKey ? "Alt+" : ""}${shiftKey && !isSign ? "Shift+" : ""}${key.length === 1 ? key.toUpperCase() : key.replace("Arrow", "")}`;
}

/**
 * @param {Recording} recording
 * @param {string[]} views
 */
export function watchKeys(recording, views) {
  byId("show-keys").onclick = () => showKeys(commands(recording, views));
  addEventListener("keydown", (event) => {
    const name = nameOf(event);
    const target = event.target instanceof HTMLElement ? event.target : document.body;
    if (event.ctrlKey || event.metaKey || document.querySelector("dialog[open]")) return;
    // A list would take a letter for the start of one of its choices.
    if (target.matches("input:not([type=range], [type=checkbox])") || (target.matches("select") && event.key.length > 1)) {
      if (name === "Escape") byId("scroller").focus();
      return;
    }
    if (CONTROL_KEYS.test(name) && !target.matches("body, #scroller")) return;
    const command = commands(recording, views).find(({ keys, isPossible }) => keys.includes(name) && isPossible !== false);
    if (command) event.preventDefault();
    command?.run(command.keys.indexOf(name));
  });
}
