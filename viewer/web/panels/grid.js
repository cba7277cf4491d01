/** A report of flat rows, which the server searches, sorts and pages. */

import { get, getReport } from "../api.js";
import { download, element, refill } from "../dom.js";
import { counted } from "../format.js";
import { invalidate, memo, query, whileBusy } from "../frame.js";
import { makeTable } from "./table.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Table} Table
 * @typedef {import("./table.js").TableOptions & {title: string, sparse?: string[],
 *   choice?: {name: string, options: string[][]}, absence?: string}} GridOptions
 *   a `sparse` column is left out while it has only zeros
 */

const PAGE_ROWS = 100;
const NONE = "There is none in the range in view.";

/** @param {(text: string) => void} onSearch */
export function searchBox(onSearch) {
  const box = element("input", { type: "search", placeholder: "Search", ariaLabel: "Search the report" });
  box.oninput = () => {
    onSearch(box.value);
    invalidate();
  };
  return box;
}

/**
 * @param {string} kind
 * @param {() => Parameters} parameters
 */
export function csvButton(kind, parameters) {
  const save = async () => download(`${kind}.csv`, await get(`report/${kind}`, { ...parameters(), format: "csv" }));
  return element("button", { title: "Save all rows as CSV", onclick: () => whileBusy(save()) }, "CSV");
}

/**
 * An exported page has some reports only for all of its range and threads.
 * @param {Table & {fixed?: boolean}} table
 */
export function scopeNote({ fixed }) {
  return fixed ? `of the whole export${viewport.duration < viewport.whole ? ", not the range in view" : ""}` : "";
}

/**
 * What a report of scheduler events says when it has no rows.
 * @param {import("../api.js").Recording} recording
 */
export function absenceIn({ core_lanes }) {
  return core_lanes > 0 ? NONE : "This recording has no scheduler events, so this is unknown.";
}

export class Grid {
  /** @param {GridOptions} options */
  constructor(options) {
    this.options = options;
    this.sort = "";
    this.search = "";
    this.offset = 0;
    /** @type {Parameters} */
    this.parameters = {};
    this.table = query((/** @type {Parameters} */ parameters) => getReport(options.kind, parameters));
    this.showOnce = memo(this.show.bind(this));

    this.note = element("span", "note");
    this.pagers = [-1, 1].map((step) => element("button", {
      ariaLabel: step < 0 ? "Previous rows" : "Next rows",
      onclick: () => this.turnTo(this.offset + step * PAGE_ROWS),
    }, step < 0 ? "‹" : "›"));
    this.contents = element("div", "contents");
    const choices = (options.choice?.options ?? []).map(([value, label]) => element("option", { value }, label));
    this.choice = element("select", { ariaLabel: "Group the rows", hidden: choices.length === 0, onchange: invalidate }, ...choices);
    const search = searchBox((text) => (this.search = text));
    const tools = element("div", "tools", element("h2", "", options.title), this.note, ...this.pagers, this.choice, search, csvButton(options.kind, () => this.parameters));
    this.element = element("div", "tab", tools, this.contents);
  }

  /** @param {number} offset */
  turnTo(offset) {
    this.offset = offset;
    this.contents.scrollTop = 0;
    invalidate();
  }

  /**
   * @param {Table | undefined} table
   * @param {string} _selection a change of it draws the rows again
   */
  show(table, _selection) {
    if (!table) return;
    const { rows, total_rows: total = rows.length } = table;
    const part = total > rows.length ? `${this.offset + 1} to ${this.offset + rows.length} of ` : "";
    this.note.textContent = `${part}${counted(total, "row")} ${scopeNote(table)}`;
    Object.assign(this.pagers[0], { hidden: !part, disabled: this.offset === 0 });
    Object.assign(this.pagers[1], { hidden: !part, disabled: this.offset + rows.length >= total });
    const onSort = (/** @type {string} */ sort) => {
      this.sort = sort;
      this.turnTo(0);
    };
    const columns = this.options.columns.filter((name) => !this.options.sparse?.includes(name) || rows.some((row) => row[name]));
    const empty = element("p", "", this.search ? "No row matches the search." : (this.options.absence ?? NONE));
    refill(this.contents, makeTable(rows, { ...this.options, columns, sort: this.sort, onSort }), total > 0 ? "" : empty);
  }

  /**
   * @param {Parameters} scope
   * @param {string} [selection] stands for what `isSelected` depends on
   */
  render(scope, selection = "") {
    const parameters = { ...scope, sort: this.sort, search: this.search, ...(this.options.choice ? { [this.options.choice.name]: this.choice.value } : {}) };
    if (JSON.stringify(parameters) !== JSON.stringify(this.parameters)) this.offset = 0;
    this.parameters = parameters;
    this.showOnce(this.table({ ...parameters, offset: this.offset, limit: PAGE_ROWS }), selection);
    return this.element;
  }
}
