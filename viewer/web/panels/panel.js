/**
 * web/panels: the tabs below the lanes, and the dialogs that they open. Most tabs show one of the
 * server's reports, as a grid (grid.js) or a call tree (call-tree.js).
 *
 * The server searches, sorts and pages a grid, so the page holds only the rows that it shows.
 * columns.js has each column's heading, meaning and format. Text from a recording is always added
 * as text, and never as markup.
 *
 * This file: the panel below the lanes, with a view's legend or profile, and its tabs.
 */

import { address, change, isMoving } from "../address.js";
import { byId, element, followDrag, refill, styled } from "../dom.js";
import { memo } from "../frame.js";
import { clamp } from "../views/viewport.js";

/** @typedef {{id: string, label: string, render: () => HTMLElement}} Tab */

const LEAST_HEIGHT = 28;
const ROOM_ABOVE = 240;

const showSide = memo((/** @type {Node[]} */ nodes) => refill(byId("side"), ...nodes));
const showContents = memo((/** @type {HTMLElement} */ contents) => refill(byId("tab"), contents));
const showTabs = memo((/** @type {string} */ json, /** @type {string} */ current) => {
  const buttons = /** @type {Tab[]} */ (JSON.parse(json)).map(({ id, label }) =>
    element("button", { role: "tab", ariaSelected: `${id === current}`, onclick: () => change({ tab: id }) }, label));
  refill(byId("tabs"), ...buttons);
});

/**
 * Only the tab in front is rendered. The page changes only where an element is a new one.
 * To lay out a table takes several frames, so the tab waits for a pause in panning and zooming.
 * @param {Node[]} side
 * @param {Tab[]} tabs
 */
export function showPanel(side, tabs) {
  const current = tabs.find(({ id }) => id === address.tab) ?? tabs[0];
  showSide(side);
  showTabs(JSON.stringify(tabs), current.id);
  if (!isMoving()) showContents(current.render());
}

/** @param {string} text */
export function noticeTab(text) {
  return element("div", "tab", element("div", "contents", element("p", "", text)));
}

/** @param {number} height */
function resize(height) {
  const fitting = clamp(height, LEAST_HEIGHT, innerHeight - ROOM_ABOVE);
  styled(byId("panel"), { height: `${fitting}px` });
  byId("splitter").ariaValueNow = `${Math.round((100 * fitting) / innerHeight)}`;
}

export function foldPanel() {
  if (byId("panel").offsetHeight > LEAST_HEIGHT) resize(0);
  else styled(byId("panel"), { height: "" });
}

export function watchPanel() {
  const splitter = byId("splitter");
  splitter.addEventListener("dblclick", foldPanel);
  splitter.addEventListener("pointerdown", (press) => {
    const height = byId("panel").offsetHeight;
    press.preventDefault();
    followDrag(press, { move: ({ clientY }) => resize(height + press.clientY - clientY), cancel: () => resize(height) });
  });
  splitter.addEventListener("keydown", ({ key }) => {
    const step = { ArrowUp: 40, ArrowDown: -40 }[key];
    if (step) resize(byId("panel").offsetHeight + step);
  });
}
