/** The search over marker text, with next and previous. */

import { address, changeGradually } from "../address.js";
import { getReport } from "../api.js";
import { arrange } from "../views/arrangement.js";
import { byId, inputById } from "../dom.js";
import { inTurn, query } from "../frame.js";
import { goToMarker } from "./pick.js";
import { viewport } from "../views/viewport.js";

/**
 * @typedef {import("../api.js").Parameters} Parameters
 * @typedef {import("../api.js").Recording} Recording
 */

/** The match that was gone to last, and the search that it belongs to. */
let current = { search: "", index: 0 };

/** @param {Parameters} parameters */
async function count(parameters) {
  return (await getReport("markers", { ...parameters, limit: 0 })).total_rows ?? 0;
}

const total = query(count);

/** @param {Recording} recording */
function parametersOf(recording) {
  return { ...arrange(recording).scope, text: address.search };
}

/**
 * The first step goes on from the left edge of the view.
 * @param {Recording} recording
 * @param {number} direction
 */
async function step(recording, direction) {
  const parameters = parametersOf(recording);
  const search = JSON.stringify(parameters);
  const matches = address.search ? await count(parameters) : 0;
  if (matches === 0) return;
  const before = async () => (viewport.from > viewport.bounds.from ? count({ ...parameters, to: viewport.from }) : 0);
  const index = current.search === search ? current.index + direction : (await before()) - (direction < 0 ? 1 : 0);
  current = { search, index: (index + matches) % matches };
  const { rows } = await getReport("markers", { ...parameters, offset: current.index, limit: 1 });
  goToMarker(recording, /** @type {import("./pick.js").Marker} */ (rows[0]));
}

/**
 * @param {Recording} recording
 * @param {number} direction 1 or -1
 */
export function goToMatch(recording, direction) {
  inTurn(() => step(recording, direction));
}

/** @param {Recording} recording */
export function showSearch(recording) {
  const parameters = parametersOf(recording);
  const matches = address.search ? total(parameters) : undefined;
  const place = current.search === JSON.stringify(parameters) ? `${current.index + 1} of` : "";
  if (inputById("search").value !== address.search) inputById("search").value = address.search;
  byId("search-count").textContent = matches === undefined ? "" : place ? `${place} ${matches}` : `${matches} found`;
  for (const id of ["search-previous", "search-next"]) inputById(id).disabled = !matches;
}

/** @param {Recording} recording */
export function watchSearch(recording) {
  const box = inputById("search");
  box.oninput = () => changeGradually({ search: box.value });
  box.onkeydown = ({ key, shiftKey }) => key !== "Enter" || goToMatch(recording, shiftKey ? -1 : 1);
  byId("search-previous").onclick = () => goToMatch(recording, -1);
  byId("search-next").onclick = () => goToMatch(recording, 1);
}
