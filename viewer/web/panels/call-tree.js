/** An execution or blocking profile, as a call tree or as a flame graph. */

import { address, change } from "../address.js";
import { getReport, isOffline } from "../api.js";
import { comparing } from "./columns.js";
import { element, refill, styled } from "../dom.js";
import { makeFlameGraph } from "./flame-graph.js";
import { invalidate, memo, query } from "../frame.js";
import { explained } from "../input/glossary.js";
import { csvButton, scopeNote, searchBox } from "./grid.js";
import { showSource } from "./source.js";
import { makeTable } from "./table.js";
import { clamp } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Row} Row
 * @typedef {Row & {key: string, children: Node[]}} Node `key` is its path, and outlasts a change of range
 * @typedef {{title: string, kind: string, state: string, columns: string[], colour: string,
 *   absence: string, activate: (row: Row) => void}} TreeOptions the second column is the weight
 */

/** These settings apply to every profile. */
const settings = { noise: 2, myCode: false };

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

/**
 * The nodes that match, with their callers and all that they call.
 * @param {Node[]} nodes
 * @param {string} part in lower case
 * @returns {Node[]}
 */
function matching(nodes, part) {
  return nodes.flatMap((node) => {
    if (node.function.toLowerCase().includes(part)) return [node];
    const children = matching(node.children, part);
    return children.length > 0 ? [{ ...node, children }] : [];
  });
}

export class CallTree {
  /** @param {TreeOptions} options */
  constructor(options) {
    this.options = options;
    /** What the user did to it. A new object draws it again. */
    this.view = { sort: "", search: "", folded: /** @type {string[]} */ ([]), root: "" };
    /** @type {Parameters} */
    this.parameters = {};
    this.table = query((/** @type {Parameters} */ parameters) => getReport(options.kind, parameters));
    this.showOnce = memo(this.show.bind(this));

    this.note = element("span", "note");
    this.shapes = ["Call tree", "Flame graph"].map((label, i) => element("button", { onclick: () => change({ flame: i ? "1" : "" }) }, label));
    this.noise = element("input", { type: "number", min: "0", max: "100", step: "any", oninput: () => this.readSettings() });
    this.myCode = element("input", { type: "checkbox", oninput: () => this.readSettings() });
    this.contents = element("div", "contents");
    const tools = element("div", "tools", element("h2", "", options.title), this.note, ...this.shapes,
      explained(element("label", "", "Noise %", this.noise), ["Noise", "A function with less than this share of the profile is left out."]),
      explained(element("label", { hidden: isOffline() }, this.myCode, "My code"), "my-code"),
      searchBox((search) => this.alter({ search })), csvButton(options.kind, () => this.parameters));
    this.element = element("div", "tab", tools, this.contents);
  }

  readSettings() {
    Object.assign(settings, { noise: clamp(this.noise.valueAsNumber || 0, 0, 100), myCode: this.myCode.checked });
    invalidate();
  }

  /** @param {Partial<CallTree["view"]>} changes */
  alter(changes) {
    this.view = { ...this.view, ...changes };
    invalidate();
  }

  /**
   * @param {Node[]} nodes
   * @returns {Node[]}
   */
  flatten(nodes) {
    const { sort, folded } = this.view;
    return (sort ? [...nodes].sort(comparing(sort)) : nodes).flatMap((node) => [node, ...(folded.includes(node.key) ? [] : this.flatten(node.children))]);
  }

  /** @param {Node[]} roots */
  makeTree(roots) {
    const { sort, search, folded } = this.view;
    const expand = (/** @type {Row} */ { key }, /** @type {boolean} */ isOpen) =>
      this.alter({ folded: [...folded.filter((other) => other !== key), ...(isOpen ? [] : [key])] });
    const decorate = (/** @type {Row} */ node) => {
      const isFolded = folded.includes(node.key);
      const twisty = element("span", "twisty", node.children.length === 0 ? "" : isFolded ? "▸" : "▾");
      twisty.ondblclick = (event) => event.stopPropagation();
      twisty.onclick = (event) => {
        event.stopPropagation();
        expand(node, isFolded);
      };
      return styled(twisty, { marginLeft: `${node.depth * 9}px` });
    };
    const rows = this.flatten(matching(roots, search.toLowerCase()));
    return makeTable(rows, { ...this.options, sort, onSort: (order) => this.alter({ sort: order }), decorate, expand, open: showSource });
  }

  /**
   * @param {import("../api.js").Table | undefined} table
   * @param {CallTree["view"]} view
   * @param {boolean} isFlame
   */
  show(table, view, isFlame) {
    this.shapes.forEach((button, i) => (button.ariaPressed = `${Boolean(i) === isFlame}`));
    if (!table) return;
    const roots = nest(table.rows);
    const { columns: [, weight], colour } = this.options;
    this.note.textContent = scopeNote(table);
    if (roots.length === 0) refill(this.contents, element("p", "", this.options.absence));
    else refill(this.contents, isFlame ? makeFlameGraph(roots, { ...view, weight, colour, zoom: (root) => this.alter({ root }) }) : this.makeTree(roots));
  }

  /** @param {Parameters} scope */
  render(scope) {
    if (document.activeElement !== this.noise) this.noise.valueAsNumber = settings.noise;
    this.myCode.checked = settings.myCode;
    this.parameters = { ...scope, state: this.options.state, noise: settings.noise, my_code: settings.myCode ? 1 : "" };
    this.showOnce(this.table(this.parameters), this.view, address.flame !== "");
    return this.element;
  }
}
