/** What stands above every view: the recording's facts and its warnings. */

import { byId, element } from "../dom.js";
import { counted, formatDuration } from "../format.js";
import { explained } from "../input/glossary.js";

/** @param {string} text */
function showWarning(text) {
  const list = byId("warnings");
  if (![...list.children].some((item) => item.textContent === text)) list.append(element("li", "", text));
}

/**
 * They come before the recording's warnings. An item that stays is left alone, or a screen reader
 * would say it again.
 * @param {string[]} messages all that hold now
 */
export function showFailures(messages) {
  const list = byId("warnings");
  const added = new Set(messages);
  for (const item of list.querySelectorAll(".failure")) if (!added.delete(item.textContent ?? "")) item.remove();
  list.prepend(...[...added].map((message) => element("li", "failure", message)));
}

/** @param {string} title */
export function showTitle(title) {
  document.title = `${title} – cvviz`;
  Object.assign(byId("command"), { textContent: title, title });
}

/** @param {import("../api.js").Recording} recording */
export function showRecording({ command, directory, from_ns, to_ns, threads, cores, capture, lost_events, warnings }) {
  showTitle(command ?? directory);
  byId("facts").replaceChildren(
    [formatDuration(to_ns - from_ns), counted(threads.length, "thread"), counted(cores, "core")].join(" · "),
    explained(element("span", capture === "full" ? "" : "caution", `capture: ${capture}`), "capture"),
    lost_events > 0 ? explained(element("span", "caution", `${counted(lost_events, "event")} lost`), "lost") : "",
  );
  warnings.forEach(showWarning);
  if (threads.length === 0) showWarning("There is no thread to show: none was recorded, or the selection hides all.");
}
