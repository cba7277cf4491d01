/** Rows as an HTML table that the pointer and the keyboard can work. */

import { fullNameOf } from "./full-names.js";
import { columnOf } from "./columns.js";
import { element, styled, watchClicks } from "../dom.js";
import { explained } from "../input/glossary.js";

/**
 * @typedef {import("../api.js").Row} Row
 * @typedef {object} TableOptions
 * @property {string} kind
 * @property {string[]} columns
 * @property {string} [sort]
 * @property {(sort: string) => void} [onSort]
 * @property {(row: Row) => Node} [decorate] gives what stands before the first cell's text
 * @property {(row: Row) => boolean} [isSelected]
 * @property {(row: Row) => void} [activate] for a click or Enter
 * @property {(row: Row) => void} [open] for a double click, or Enter with Shift or with no `activate`
 * @property {(row: Row) => void} [focus] for the space bar
 * @property {(row: Row, isOpen: boolean) => void} [expand] for the right and left arrows
 */

/** A deeper row begins at the left again, with its depth beside it. */
const MOST_INDENTS = 24;

/**
 * What stands before a function in a tree.
 * @param {number} depth
 * @param {string} [sign]
 */
export function indentOf(depth, sign = "") {
  const indent = styled(element("span", "twisty", sign), { marginLeft: `${(depth % MOST_INDENTS) * 9}px` });
  if (depth >= MOST_INDENTS) indent.dataset.depth = `${depth}`;
  return indent;
}

/**
 * @param {string} name
 * @param {TableOptions} options
 */
function heading(name, { kind, sort, onSort }) {
  const { label, help, isNumber, isSortable } = columnOf(kind, name);
  const [first, second] = isNumber ? [`-${name}`, name] : [name, `-${name}`];
  const onclick = () => isSortable && onSort?.(sort === first ? second : first);
  const ariaSort = sort === name ? "ascending" : sort === `-${name}` ? "descending" : null;
  return explained(element("th", { className: isNumber ? "number" : "", scope: "col", ariaSort }, element("button", { onclick }, label)), [label, help]);
}

/**
 * @param {HTMLTableRowElement} line
 * @param {Row} row
 * @param {TableOptions} options
 */
function watchRow(line, row, { activate, open, expand, focus: narrow }) {
  if (open) watchClicks(line, () => activate?.(row), () => open(row));
  else line.onclick = () => activate?.(row);
  line.onkeydown = (event) => {
    if (event.target !== line) return;
    const focus = (/** @type {?Element} */ other) => other instanceof HTMLElement && other.focus();
    const work = {
      Enter: () => (event.shiftKey || !activate ? open : activate)?.(row),
      " ": narrow && (() => narrow(row)),
      ArrowDown: () => focus(line.nextElementSibling),
      ArrowUp: () => focus(line.previousElementSibling),
      ArrowRight: () => expand?.(row, true),
      ArrowLeft: () => expand?.(row, false),
    }[event.key];
    if (work) event.preventDefault();
    work?.();
  };
}

/**
 * @param {Row[]} rows
 * @param {TableOptions} options
 */
export function makeTable(rows, options) {
  const columns = options.columns.map((name) => columnOf(options.kind, name));
  const lines = rows.map((row, i) => {
    const cells = columns.map(({ show, isNumber }) => {
      const value = show(row);
      const text = typeof value === "string" ? value : (value.textContent ?? "");
      const title = fullNameOf(text) || (text.length > 50 ? text : "");
      return element("td", { className: isNumber ? "number" : "", title }, value);
    });
    if (options.decorate) cells[0].prepend(options.decorate(row));
    const line = element("tr", { className: row.own ? "own" : "", ariaSelected: options.isSelected ? `${options.isSelected(row)}` : null }, ...cells);
    if (options.activate || options.open) {
      line.tabIndex = i === 0 ? 0 : -1;
      watchRow(line, row, options);
    }
    return line;
  });
  const head = element("tr", "", ...options.columns.map((name) => heading(name, options)));
  return element("table", "", element("thead", "", head), element("tbody", "", ...lines));
}
