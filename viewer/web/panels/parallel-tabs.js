/** The tabs Parallel Stacks and Parallel Tasks, for the picked instant or the middle of the view. */

import { address } from "../address.js";
import { getReport } from "../api.js";
import { arrange } from "../views/arrangement.js";
import { changeSetting, settingOf } from "./context.js";
import { element, refill } from "../dom.js";
import { formatTime } from "../format.js";
import { memo, query } from "../frame.js";
import { explained } from "../input/glossary.js";
import { Grid, csvButton } from "./grid.js";
import { theme } from "../draw/palette.js";
import { goToMarker, pick, pickedPlace, showing } from "../input/pick.js";
import { fillBox } from "../draw/scene.js";
import { showSource } from "./source.js";
import { indentOf, makeTable } from "./table.js";
import { clamp, viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Row} Row
 */

/** @param {Recording} recording */
function instantOf(recording) {
  const { from, to } = viewport.bounds;
  return clamp(pickedPlace(recording)?.time ?? Math.round((viewport.from + viewport.to) / 2), from, to);
}

/** @param {Recording} recording */
function sayInstant(recording) {
  return `at ${formatTime(instantOf(recording), 1000)}, ${pickedPlace(recording) ? "the picked instant" : "the middle of the view"}`;
}

/** @param {Recording} recording */
function parametersOf(recording) {
  return { ...arrange(recording).scope, at: `${instantOf(recording)}ns` };
}

/**
 * @param {import("../draw/scene.js").Scene} scene
 * @param {Recording} recording
 * @param {{top: number, height: number}} screen
 */
export function drawInstant(scene, recording, { top, height }) {
  if (["stacks", "tasks"].includes(address.tab)) fillBox(scene, { x: viewport.x(instantOf(recording)) - 1, y: top, width: 2, height }, theme.accent);
}

const stacks = query((/** @type {import("../api.js").Parameters} */ parameters) => getReport("stacks", parameters));

const stacksParts = memo((/** @type {Recording} */ recording) => {
  const by = element("select", { ariaLabel: "Merge the stacks of", onchange: () => changeSetting("stacks", "by", by.value) }, element("option", { value: "thread" }, "By thread"), element("option", { value: "span" }, "By open span"));
  const myCode = element("input", { type: "checkbox", onchange: () => changeSetting("stacks", "my_code", myCode.checked ? "1" : "") });
  const parameters = () => ({ ...parametersOf(recording), by: by.value, my_code: myCode.checked ? 1 : "" });
  const [note, contents] = [element("span", "note"), element("div", "contents")];
  const tools = element("div", "tools", element("h2", "", "Parallel Stacks"), note, by, explained(element("label", "", myCode, "My code"), "my-code"), csvButton("stacks", parameters));
  return { parameters, by, myCode, note, contents, tab: element("div", "tab", tools, contents) };
});

const showStacks = memo((/** @type {Recording} */ recording, /** @type {Row[] | undefined} */ rows) => {
  const table = makeTable(rows ?? [], {
    kind: "stacks", columns: ["function", "marks", "count", "label", "state", "api", "object", "place"], open: showSource,
    decorate: ({ depth }) => indentOf(depth),
    activate: ({ example_thread }) => pick(example_thread, instantOf(recording), showing(recording, [example_thread])),
  });
  refill(stacksParts(recording).contents, rows?.length === 0 ? element("p", "", "There is none at this instant. Click in a lane to choose another.") : table);
});

/** @param {Recording} recording */
export function stacksTab(recording) {
  const { parameters, by, myCode, note, tab } = stacksParts(recording);
  by.value = settingOf("stacks", "by") === "span" ? "span" : "thread";
  myCode.checked = settingOf("stacks", "my_code") !== "";
  note.textContent = sayInstant(recording);
  showStacks(recording, stacks(parameters())?.rows);
  return tab;
}

const tasksOf = memo((/** @type {Recording} */ recording) => new Grid({
  title: "Parallel Tasks", kind: "tasks", absence: "No span is open at this instant. Click in a lane to choose another.",
  columns: ["text", "status", "name", "tid", "age_ns", "api", "object", "location"], sparse: ["text", "age_ns"], hasOwner: true, open: showSource,
  activate: (row) => row.type === "thread" ? pick(row.thread, instantOf(recording), showing(recording, [row.thread])) : goToMarker(recording, { .../** @type {import("../input/pick.js").Marker} */ (row), thread: row.entered_thread }, { pick: address.pick }),
}));

/** @param {Recording} recording */
export function tasksTab(recording) {
  return tasksOf(recording).render(parametersOf(recording), "", sayInstant(recording));
}
