/** Finds out what there is to show: a folder, a recording that is being read or still runs, or an export. */

import { address, watchAddress } from "./address.js";
import { get, useBackend } from "./api.js";
import { startApp } from "./app.js";
import { byId, element } from "./dom.js";
import { showFolder } from "./views/folder.js";
import { formatDuration } from "./format.js";
import { whileBusy } from "./frame.js";
import { loadFullNames } from "./panels/full-names.js";
import { watchHelp } from "./input/help.js";
import { awaitFirstUpdate, follow, offerFollowing } from "./live.js";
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

/** @param {string} problem */
function showWaiting(problem) {
  byId("page").replaceChildren(element("h1", "", "Waiting for the recorder"), element("progress", ""), element("p", "faint", problem));
}

async function awaitStatus() {
  /** @type {Status} */
  let status = await get("status", address.whole ? { again: 1 } : { follow: 1 });
  if (status.state === "live" && (await awaitFirstUpdate(showWaiting))) return status;
  // The server holds back each answer for a moment while it reads, so this does not spin.
  while (status.state === "loading" || status.state === "live") {
    if (status.state === "loading") showProgress(status);
    status = await get("status");
  }
  return status;
}

async function start() {
  const exported = document.getElementById("offline-data");
  if (exported) useBackend(await openOffline(exported.textContent ?? ""));
  const status = await awaitStatus();
  byId("page").replaceChildren();
  byId("to-folder").hidden = !status.in_folder;
  byId("show-keys").hidden = status.state === "failed" || status.state === "folder";
  if (status.state === "failed") throw new Error(`The recording cannot be shown: ${status.error}`);
  if (status.state === "folder") return showFolder(status);
  const [recording] = await Promise.all([get("recording"), loadFullNames()]);
  startApp(recording);
  if (status.state === "live") follow(recording).catch((error) => whileBusy(Promise.reject(error)));
  else if (status.running) offerFollowing();
  return undefined;
}

watchAddress();
watchTheme();
watchHelp(topicAt);
whileBusy(start());
