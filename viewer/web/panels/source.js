/** A frame's source file, at its line. */

import { get } from "../api.js";
import { element, showDialog } from "../dom.js";
import { whileBusy } from "../frame.js";

/** How many lines are shown before and after. More would make the page slow. */
const LINES_AROUND = 1500;

/**
 * @param {string} file
 * @param {number} line
 */
async function showFile(file, line) {
  /** @type {{path: string, text: ?string, problem: ?string, newer: boolean}} */
  const { path, text, problem, newer } = await get("source", { file });
  if (text === null) return showDialog(`${file}:${line}`, element("p", "", problem ?? ""));
  const first = Math.max(line - LINES_AROUND, 1);
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/).slice(first - 1, line + LINES_AROUND).map((code, i) => {
    const shown = element("div", { ariaCurrent: first + i === line ? "true" : null }, code);
    shown.dataset.line = `${first + i}`;
    return shown;
  });
  const listing = element("pre", { className: "source", tabIndex: 0 }, ...lines);
  const caution = element("p", { className: "faint", hidden: !newer }, "This file was changed or copied after the recording, so the line may be off.");
  showDialog(`${path}:${line}`, caution, listing);
  listing.focus();
  return lines[line - first]?.scrollIntoView({ block: "center" });
}

/** @param {import("../api.js").Row} frame */
export function showSource({ function: name, file, line }) {
  if (file) whileBusy(showFile(file, line ?? 1));
  else showDialog(name, element("p", "", "This frame has no source line. Build the code with -g, or install its debug symbols, and record again."));
}
