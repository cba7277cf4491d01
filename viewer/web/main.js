/** Finds out what there is to show: a folder, a recording that is still being read, or an export. */

import { get, useBackend } from "./api.js";
import { startApp } from "./app.js";
import { byId, element } from "./dom.js";
import { showFolder } from "./views/folder.js";
import { formatDuration } from "./format.js";
import { whileBusy } from "./frame.js";
import { loadFullNames } from "./panels/full-names.js";
import { watchHelp } from "./input/help.js";
import { openOffline } from "./offline/offline.js";
import { topicAt } from "./views/stage.js";
import { watchTheme } from "./theme.js";

/** @typedef {import("./api.js").Status} Status */

/** @param {Status} status */
function showProgress({ read_ns, duration_ns }) {
  const bar = element("progress", duration_ns ? { max: duration_ns, value: read_ns } : {});
  const amount = `${formatDuration(read_ns)}${duration_ns ? ` of ${formatDuration(duration_ns)}` : ""} read.`;
  byId("page").replaceChildren(element("h1", "", "Reading the recording"), bar, element("p", "faint", amount));
}

async function start() {
  const exported = document.getElementById("offline-data");
  if (exported) useBackend(await openOffline(exported.textContent ?? ""));

  /** @type {Status} */
  let status;
  // The server holds back each answer for a moment while it reads, so this does not spin.
  while ((status = await get("status")).state === "loading") showProgress(status);
  byId("page").replaceChildren();
  byId("to-folder").hidden = !status.in_folder;
  byId("show-keys").hidden = status.state !== "ready";
  if (status.state === "failed") throw new Error(`The recording cannot be shown: ${status.error}`);
  if (status.state === "folder") showFolder(status);
  else startApp((await Promise.all([get("recording"), loadFullNames()]))[0]);
}

watchTheme();
watchHelp(topicAt);
whileBusy(start());
