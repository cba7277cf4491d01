/** What stands above every view: the recording's facts and its warnings. */

import { byId, element } from "../dom.js";
import { counted, formatDuration, lastPart } from "../format.js";
import { explained } from "../input/glossary.js";

/** @param {string[]} texts an item that stays is left alone, or a screen reader would say it again */
function showWarnings(texts) {
  const added = new Set(texts);
  for (const item of byId("warnings").querySelectorAll("li:not(.failure)")) if (!added.delete(item.textContent ?? "")) item.remove();
  byId("warnings").append(...[...added].map((text) => element("li", "", text)));
}

/**
 * They come before the recording's warnings.
 * @param {string[]} messages all that hold now
 */
export function showFailures(messages) {
  const list = byId("warnings");
  const added = new Set(messages);
  for (const item of list.querySelectorAll(".failure")) if (!added.delete(item.textContent ?? "")) item.remove();
  list.prepend(...[...added].map((message) => element("li", "failure", message)));
}

/**
 * @param {string} path
 * @param {?string} [command] two recordings of one command differ only in their paths
 */
export function showTitle(path, command) {
  const title = command ? `${lastPart(path.replace(/\/+$/, ""))}: ${command}` : path;
  document.title = `${title} – cvviz`;
  Object.assign(byId("command"), { textContent: title, title: `${path}\n${command ?? ""}` });
}

/** @param {import("../api.js").Recording} recording */
export function showRecording({ command, directory, from_ns, to_ns, threads, cores, capture, lost_events, warnings }) {
  showTitle(directory, command);
  byId("facts").replaceChildren(
    [formatDuration(to_ns - from_ns), counted(threads.length, "thread"), counted(cores, "core")].join(" · "),
    explained(element("span", capture === "full" ? "" : "caution", `capture: ${capture}`), "capture"),
    lost_events > 0 ? explained(element("span", "caution", `${counted(lost_events, "event")} lost`), "lost") : "",
  );
  showWarnings([...warnings, ...(threads.length === 0 ? ["There is no thread to show: none was recorded, or the selection hides all."] : [])]);
}
