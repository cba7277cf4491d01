/** The list of the recordings in a folder. */

import { comparing } from "../panels/columns.js";
import { byId, element, refill } from "../dom.js";
import { counted } from "../format.js";
import { showTitle } from "./header.js";
import { makeTable } from "../panels/table.js";

/**
 * @param {import("../api.js").Status} folder
 * @param {string} [sort]
 */
export function showFolder(folder, sort = "-started") {
  const rows = [...folder.recordings];
  showTitle(folder.directory);
  refill(byId("page"), element("h1", "", counted(rows.length, "recording")), makeTable(rows.sort(comparing(sort.replace("started", "started_unix"))), {
    kind: "folder", columns: ["name", "command", "started", "duration_ns", "bytes"], sort,
    onSort: (order) => showFolder(folder, order),
    activate: ({ link }) => location.assign(link),
  }));
}
