/**
 * web: the viewer's page, as plain ES modules that are compiled into cvviz. main.js starts it.
 *
 * The URL's fragment holds what the user looks at (address.js). An input (input/) changes it and
 * asks for a frame, and one function (frame.js) draws the view in front (views/, draw/) and its
 * panel (panels/). A frame never waits: it draws the latest answers, and a new answer asks for
 * another frame. Figures come from the server, which merges what is smaller than a pixel.
 *
 * The HTML export rewrites imports as text (server/offline), so a module is imported only as
 * "./NAME" or "../NAME", and folders are one level deep.
 *
 * This file: one recording's page: the views, and the frame that draws the one in front.
 */

import { address, change } from "./address.js";
import { showCores } from "./views/cores.js";
import { byId, element } from "./dom.js";
import { drawWith } from "./frame.js";
import { refreshTooltip, watchGestures } from "./input/gestures.js";
import { showRecording } from "./views/header.js";
import { watchKeys } from "./input/keys.js";
import { chooseOnly, watchLanes } from "./input/lane-actions.js";
import { drawNavigator, watchNavigator } from "./views/navigator.js";
import { useRecording } from "./panels/context.js";
import { watchPanel } from "./panels/panel.js";
import { attention, pickedMarker, pickedPlace } from "./input/pick.js";
import { watchSearch } from "./input/search.js";
import { prepareStage, watchStage } from "./views/stage.js";
import { showSummary } from "./views/summary.js";
import { showThreads } from "./views/threads.js";
import { showToolbar, watchToolbar } from "./views/toolbar.js";
import { hideTooltip } from "./input/tooltip.js";
import { showUtilization } from "./views/utilization.js";
import { viewport } from "./views/viewport.js";

/** @typedef {import("./api.js").Recording} Recording */

/** @type {{id: string, label: string, show?: (recording: Recording, height: number) => void}[]} */
const VIEWS = [
  { id: "summary", label: "Summary" },
  { id: "utilization", label: "Utilization", show: showUtilization },
  { id: "threads", label: "Threads", show: showThreads },
  { id: "cores", label: "Cores", show: showCores },
];

/** @param {Recording} recording */
function render(recording) {
  const view = VIEWS.find(({ id }) => id === address.view) ?? VIEWS[0];
  [...byId("views").children].forEach((button, i) => (button.ariaCurrent = `${VIEWS[i] === view}`));
  byId("workspace").hidden = !view.show;
  byId("page").hidden = Boolean(view.show);
  viewport.followAddress();
  if (!view.show) {
    hideTooltip();
    showSummary(recording, byId("page"));
    return;
  }
  showToolbar(recording);
  const height = prepareStage(recording);
  drawNavigator(recording);
  view.show(recording, height);
  refreshTooltip(recording.flows > 0);
}

/**
 * After a reload or Back, the picked lane is scrolled to, unless the address says where to scroll.
 * @param {Recording} recording
 */
function attendToPick(recording) {
  const place = pickedPlace(recording);
  attention.wanted = address.scroll ? null : (place?.thread ?? pickedMarker());
  if (place) chooseOnly(place.thread);
}

/** @param {Recording} recording */
export function startApp(recording) {
  viewport.bounds = { from: recording.from_ns, to: recording.to_ns };
  showRecording(recording);
  useRecording(recording);
  const open = (/** @type {string} */ view) => {
    change({ view });
    requestAnimationFrame(() => byId("scroller").focus());
  };
  byId("views").append(...VIEWS.map(({ id, label }, i) => element("button", { title: `${label} (${i + 1})`, onclick: () => open(id) }, label)));
  for (const watch of [watchStage, watchNavigator, watchPanel, watchToolbar]) watch();
  watchGestures(recording);
  watchLanes(recording);
  watchSearch(recording);
  watchKeys(recording, VIEWS.map(({ id }) => id));
  addEventListener("popstate", () => attendToPick(recording));
  attendToPick(recording);
  drawWith(() => render(recording));
}
