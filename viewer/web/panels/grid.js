/** A report of flat rows, which the server searches, sorts and pages. */

import { get, getReport, isOffline } from "../api.js";
import { columnOf } from "./columns.js";
import { changeSetting, ownerColumn, remarksOn, settingOf } from "./context.js";
import { download, element, refill } from "../dom.js";
import { counted } from "../format.js";
import { invalidate, memo, query, whileBusy } from "../frame.js";
import { makeTable } from "./table.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Table} Table
 * @typedef {import("./table.js").TableOptions & {title: string, sparse?: string[],
 *   choice?: {name: string, options: string[][]}, absence?: string, hasOwner?: boolean}} GridOptions
 *   a `sparse` column is left out while it has only zeros; with `hasOwner`, a row belongs to a process
 */

const PAGE_ROWS = 100;
export const NONE = "There is none in the range in view.";

/** @param {string} table */
export function searchBox(table) {
  const box = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the report" });
  box.oninput = () => changeSetting(table, "search", box.value, true);
  return box;
}

/**
 * Leaves alone a box that shows this already, so that its caret stays.
 * @param {HTMLInputElement} box
 * @param {string} value
 */
export function showValue(box, value) {
  if (box.value !== value) box.value = value;
}

/**
 * The sort that the address has for a table, if it is by one of its columns.
 * @param {string} table
 * @param {import("./table.js").TableOptions} options
 */
export function sortOf(table, { kind, columns }) {
  const sort = settingOf(table, "sort");
  return columns.some((name) => [name, `-${name}`].includes(sort) && columnOf(kind, name).isSortable) ? sort : "";
}

/**
 * @param {string} kind
 * @param {() => Parameters} parameters
 */
export function csvButton(kind, parameters) {
  const save = async () => download(`${kind}.csv`, await get(`report/${kind}`, { ...parameters(), format: "csv" }));
  return element("button", { title: isOffline() ? "Save the whole export's rows as CSV" : "Save all rows as CSV", onclick: () => whileBusy(save()) }, "CSV");
}

/**
 * An exported page has its reports only for all of its range and threads.
 * @param {Table} table
 */
export function scopeNote({ fixed }) {
  return fixed ? `of the whole export${viewport.duration < viewport.whole ? ", not the range in view" : ""}` : "";
}

export class Grid {
  /** @param {GridOptions} options */
  constructor(options) {
    const { kind, title, choice } = options;
    this.options = options;
    this.offset = 0;
    /** @type {Parameters} */
    this.parameters = {};
    this.table = query((/** @type {Parameters} */ parameters) => getReport(kind, parameters));
    this.showOnce = memo(this.show.bind(this));

    this.note = element("span", "note");
    this.pagers = [-1, 1].map((step) => element("button", {
      ariaLabel: step < 0 ? "Previous rows" : "Next rows",
      onclick: () => this.turnTo(this.offset + step * PAGE_ROWS),
    }, step < 0 ? "‹" : "›"));
    this.contents = element("div", "contents");
    const choices = (choice?.options ?? []).map(([value, label]) => element("option", { value }, label));
    this.choice = element("select", { ariaLabel: "Group the rows", hidden: choices.length === 0, onchange: () => changeSetting(kind, "choice", this.choice.value) }, ...choices);
    this.search = searchBox(kind);
    const tools = element("div", "tools", element("h2", "", title), this.note, ...this.pagers, this.choice, this.search, csvButton(kind, () => this.parameters));
    this.element = element("div", "tab", tools, this.contents);
  }

  /** @param {number} offset */
  turnTo(offset) {
    this.offset = offset;
    this.contents.scrollTop = 0;
    invalidate();
  }

  /** @param {import("../api.js").Row[]} rows */
  columnsFor(rows) {
    const { columns, sparse, hasOwner } = this.options;
    const shown = columns.filter((name) => !sparse?.includes(name) || rows.some((row) => row[name]));
    const place = Math.max(shown.indexOf("tid"), shown.indexOf("name"), 0) + 1;
    const isOwned = hasOwner && rows.some((row) => row.thread !== null);
    return [...shown.slice(0, place), ...(isOwned ? ownerColumn() : []), ...shown.slice(place)];
  }

  /**
   * @param {Table | undefined} table
   * @param {string} _selection a change of it draws the rows again
   * @param {string} remark
   */
  show(table, _selection, remark) {
    if (!table) return;
    const { rows, total_rows: total = rows.length } = table;
    const { kind, absence = NONE } = this.options;
    const part = total > rows.length ? `${this.offset + 1} to ${this.offset + rows.length} of ` : "";
    this.note.textContent = `${part}${counted(total, "row")} ${remark}${scopeNote(table)}`;
    Object.assign(this.pagers[0], { hidden: !part, disabled: this.offset === 0 });
    Object.assign(this.pagers[1], { hidden: !part, disabled: this.offset + rows.length >= total });
    const onSort = (/** @type {string} */ sort) => {
      changeSetting(kind, "sort", sort);
      this.turnTo(0);
    };
    const remarks = remarksOn(table, this.search.value ? "No row matches the search." : absence);
    refill(this.contents, ...remarks, makeTable(rows, { ...this.options, columns: this.columnsFor(rows), sort: sortOf(kind, this.options), onSort }));
  }

  /**
   * @param {Parameters} scope
   * @param {string} [selection] stands for what `isSelected` depends on
   * @param {string} [remark] follows the number of rows
   */
  render(scope, selection = "", remark = "") {
    const { kind, choice } = this.options;
    showValue(this.search, settingOf(kind, "search"));
    this.choice.selectedIndex = Math.max(choice?.options.findIndex(([value]) => value === settingOf(kind, "choice")) ?? 0, 0);
    const parameters = { ...scope, sort: sortOf(kind, this.options), search: this.search.value, ...(choice ? { [choice.name]: this.choice.value } : {}) };
    if (JSON.stringify(parameters) !== JSON.stringify(this.parameters)) this.offset = 0;
    this.parameters = parameters;
    this.showOnce(this.table({ ...parameters, offset: this.offset, limit: PAGE_ROWS }), selection, remark);
    return this.element;
  }
}
