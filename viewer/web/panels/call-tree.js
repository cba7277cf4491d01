/** An execution or blocking profile, as a call tree or as a flame graph. The server shapes and searches it. */

import { address, change } from "../address.js";
import { getReport, isOffline } from "../api.js";
import { comparing } from "./columns.js";
import { changeSetting, remarksOn, settingOf } from "./context.js";
import { element, refill } from "../dom.js";
import { makeFlameGraph } from "./flame-graph.js";
import { invalidate, memo, query } from "../frame.js";
import { fullNameOf } from "./full-names.js";
import { explained } from "../input/glossary.js";
import { NONE, csvButton, scopeNote, searchBox, showValue, sortOf } from "./grid.js";
import { showSource } from "./source.js";
import { indentOf, makeTable } from "./table.js";
import { clamp } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Row} Row
 * @typedef {Row & {key: string, children: Node[]}} Node `key` is its path, and outlasts a change of range
 * @typedef {{title: string, kind: string, state: string, columns: string[], colour: string,
 *   activate: (row: Row) => void}} TreeOptions the second column is the weight
 */

/** The table in the address whose settings apply to every profile. */
const SHARED = "profile";

/** More rows would make the page slow. */
const MOST_ROWS = 3000;

/** @type {[name: string, label: string, help: string][]} */
const SWITCHES = [
  ["bottom_up", "Bottom-up", "Begins with the innermost functions, and has their callers below them."],
  ["fold", "Fold", "Shows a function that calls itself once, and a chain of calls within a library as its first."],
  ["my_code", "My code", "Keeps only the program's own functions, and those that they call directly."],
];

/** @param {Row[]} rows callers first, each with its depth */
function nest(rows) {
  /** @type {Node[]} */
  const path = [{ key: "", children: [] }];
  for (const row of rows) {
    const parent = path[row.depth];
    path[row.depth + 1] = { ...row, key: `${parent.key}\n${row.module}\n${row.function}`, children: [] };
    parent.children.push(path[row.depth + 1]);
  }
  return path[0].children;
}

/** @param {Row} row */
function focusOn(row) {
  if (!isOffline()) changeSetting(SHARED, "focus", row.function);
}

/** @param {Row} row */
function focusButton(row) {
  const button = element("button", { className: "row-button", tabIndex: -1, title: "Show only this function" }, "Focus");
  button.onclick = (event) => {
    event.stopPropagation();
    focusOn(row);
  };
  return button;
}

export class CallTree {
  /** @param {TreeOptions} options */
  constructor(options) {
    this.options = options;
    this.name = `${options.kind}${options.state && `:${options.state}`}`;
    /** What the user did to its nodes. A new object draws it again. */
    this.view = { folded: /** @type {string[]} */ ([]), root: "" };
    /** @type {Parameters} */
    this.parameters = {};
    this.table = query((/** @type {Parameters} */ parameters) => getReport(options.kind, parameters));
    this.showOnce = memo(this.show.bind(this));

    this.note = element("span", "note");
    this.focus = element("button", { className: "focus", ariaPressed: "true", title: "Show all functions again", onclick: () => changeSetting(SHARED, "focus", "") });
    this.shapes = ["Call tree", "Flame graph"].map((label, i) => element("button", { onclick: () => change({ flame: i ? "1" : "" }) }, label));
    this.noise = element("input", { type: "number", min: "0", max: "100", step: "any", oninput: () => changeSetting(SHARED, "noise", `${this.noise.valueAsNumber || 0}`, true) });
    this.switches = SWITCHES.map(([name], i) => element("input", { type: "checkbox", oninput: () => changeSetting(SHARED, name, this.switches[i].checked ? "1" : "") }));
    this.search = searchBox(this.name);
    this.contents = element("div", "contents");
    const tools = element("div", "tools", element("h2", "", options.title), this.note, this.focus, ...this.shapes,
      ...SWITCHES.map(([, label, help], i) => explained(element("label", { hidden: isOffline() && i > 0 }, this.switches[i], label), [label, help])),
      explained(element("label", "", "Noise %", this.noise), ["Noise", "A function with less than this share of the profile is left out, unless the search finds it."]),
      this.search, csvButton(options.kind, () => this.parameters));
    this.element = element("div", "tab", tools, this.contents);
  }

  /** @param {Partial<CallTree["view"]>} changes */
  alter(changes) {
    this.view = { ...this.view, ...changes };
    invalidate();
  }

  /**
   * @param {Node[]} nodes
   * @param {string} sort
   * @returns {Node[]}
   */
  flatten(nodes, sort) {
    return (sort ? [...nodes].sort(comparing(sort)) : nodes).flatMap((node) => [node, ...(this.view.folded.includes(node.key) ? [] : this.flatten(node.children, sort))]);
  }

  /**
   * @param {Node[]} roots
   * @param {string} sort
   */
  makeTree(roots, sort) {
    const { folded } = this.view;
    const expand = (/** @type {Row} */ { key }, /** @type {boolean} */ isOpen) =>
      this.alter({ folded: [...folded.filter((other) => other !== key), ...(isOpen ? [] : [key])] });
    const decorate = (/** @type {Row} */ node) => {
      const isFolded = folded.includes(node.key);
      const twisty = indentOf(node.depth, node.children.length === 0 ? "" : isFolded ? "▸" : "▾");
      twisty.ondblclick = (event) => event.stopPropagation();
      twisty.onclick = (event) => {
        event.stopPropagation();
        expand(node, isFolded);
      };
      return twisty;
    };
    const rows = this.flatten(roots, sort).map((node) => ({ ...node, focus: focusButton(node) }));
    const [first, ...rest] = this.options.columns;
    const columns = [first, ...(isOffline() ? [] : ["focus"]), ...rest];
    const onSort = (/** @type {string} */ order) => changeSetting(this.name, "sort", order);
    return makeTable(rows, { ...this.options, columns, sort, onSort, decorate, expand, open: showSource, focus: focusOn });
  }

  /**
   * @param {import("../api.js").Table | undefined} table
   * @param {CallTree["view"]} view
   * @param {boolean} isFlame
   * @param {string} sort
   */
  show(table, view, isFlame, sort) {
    this.shapes.forEach((button, i) => (button.ariaPressed = `${Boolean(i) === isFlame}`));
    if (!table) return;
    const roots = nest(table.rows.slice(0, MOST_ROWS));
    const { columns: [, weight], colour } = this.options;
    const search = this.search.value;
    this.note.textContent = `${table.rows.length > MOST_ROWS ? `the first ${MOST_ROWS} rows; the CSV has all ` : ""}${scopeNote(table)}`;
    const flame = { root: view.root, search, total: table.total ?? 0, weight, colour, zoom: (/** @type {string} */ root) => this.alter({ root }), focus: focusOn };
    const absence = !table.total ? NONE : search && !isFlame ? "No function matches the search." : "Each function is under the noise threshold.";
    refill(this.contents, ...remarksOn(table, absence), roots.length === 0 ? "" : isFlame ? makeFlameGraph(roots, flame) : this.makeTree(roots, sort));
  }

  /** @param {Parameters} scope */
  render(scope) {
    const noise = clamp(Number(settingOf(SHARED, "noise") || 2) || 0, 0, 100);
    const focus = isOffline() ? "" : settingOf(SHARED, "focus");
    const isFlame = address.flame !== "";
    if (document.activeElement !== this.noise) this.noise.valueAsNumber = noise;
    showValue(this.search, settingOf(this.name, "search"));
    Object.assign(this.focus, { hidden: !focus, textContent: `✕ ${focus}` });
    const switches = SWITCHES.map(([name]) => [name, settingOf(SHARED, name) ? 1 : ""]);
    switches.forEach(([, value], i) => (this.switches[i].checked = value !== ""));
    this.parameters = { ...scope, ...Object.fromEntries(switches), state: this.options.state, noise, focus: fullNameOf(focus) || focus, text: this.search.value };
    this.showOnce(this.table({ ...this.parameters, unmatched: isFlame ? 1 : "" }), this.view, isFlame, sortOf(this.name, this.options));
    return this.element;
  }
}
