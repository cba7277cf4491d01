/** A source file at a line, with what each line cost in the range in view, and the links that open it. */

import { address } from "../address.js";
import { get, isOffline } from "../api.js";
import { element, showDialog, styled } from "../dom.js";
import { formatDuration } from "../format.js";
import { whileBusy } from "../frame.js";
import { viewport } from "../views/viewport.js";

/** How many lines are shown before and after. More would make the page slow. */
const LINES_AROUND = 1500;

/** As "(cache.h:7)" follows a function's name. */
const PLACE = /(?<= \()([^()]+:\d+)(?=\))/;

/**
 * @param {string} samples
 * @param {string} wait
 * @param {string} line
 */
function marginOf(samples, wait, line) {
  return `${samples.padStart(8)}${wait.padStart(11)}${line.padStart(7)}`;
}

/**
 * @param {string} file
 * @param {number} line
 */
async function showFile(file, line) {
  const scope = address.view === "summary" ? {} : viewport.range;
  /** @type {{path: string, text: ?string, problem: ?string, newer: boolean, lines: number[][]}} */
  const { path, text, problem, newer, lines: costs } = await get("source", { ...scope, file });
  if (text === null) return showDialog(`${file}:${line}`, element("p", "", problem ?? ""));
  const costOf = new Map(costs.map(([number, ...rest]) => [number, rest]));
  const most = costs.reduce((highest, [, samples]) => Math.max(highest, samples), 1);
  const first = Math.max(line - LINES_AROUND, 1);
  const lines = text.replace(/^\uFEFF/, "").split(/\r\n?|\n/).slice(first - 1, line + LINES_AROUND).map((code, i) => {
    const [samples = 0, waited = 0] = costOf.get(first + i) ?? [];
    const shown = element("div", { ariaCurrent: first + i === line ? "true" : null }, code);
    shown.dataset.margin = marginOf(samples ? samples.toLocaleString("en") : "", waited ? formatDuration(waited) : "", `${first + i}`);
    return styled(shown, { backgroundSize: `${(8 * samples) / most}ch 100%` });
  });
  const head = element("div", "source-head");
  head.dataset.margin = marginOf("Samples", "Waited", "Line");
  const listing = element("pre", { className: "source", tabIndex: 0 }, head, ...lines);
  const caution = newer ? " This file was changed or copied after the recording, so the line may be off." : "";
  showDialog(`${path}:${line}`, element("p", "faint wide", `A line's figures are of the range in view, and include what it calls.${caution}`), listing);
  listing.focus();
  return lines[line - first]?.scrollIntoView({ block: "center" });
}

/**
 * @param {string} label
 * @param {() => Promise<unknown>} open
 */
function link(label, open) {
  if (isOffline()) return label;
  const onclick = (/** @type {MouseEvent} */ event) => {
    event.preventDefault();
    event.stopPropagation();
    whileBusy(open());
  };
  return element("a", { href: "source", className: "place", title: "Show the source", onclick }, label);
}

/**
 * @param {string} label
 * @param {string} file
 * @param {number} line
 */
export function sourceLink(label, file, line) {
  return link(label, () => showFile(file, line));
}

/**
 * A place has only the last part of its file's path, so the server says which file it is.
 * @param {string} text up to the place's end
 * @param {string} place
 */
async function showPlace(text, place) {
  const line = Number(place.slice(place.lastIndexOf(":") + 1));
  const files = /** @type {string[]} */ (await get("place", { text }));
  if (files.length === 1) return showFile(files[0], line);
  const choices = files.map((file) => element("li", "", sourceLink(file, file, line)));
  return showDialog(place, element("p", "", files.length > 0 ? "Several files have this function at this line:" : "No stack of the recording has this line."), element("ul", "", ...choices));
}

/** @param {string} text */
export function withSourceLinks(text) {
  const parts = text.split(PLACE);
  return parts.map((part, i) => (i % 2 ? link(part, () => showPlace(`${parts.slice(0, i + 1).join("")})`, part)) : part));
}

/** @param {import("../api.js").Row} frame */
export function showSource({ function: name, file, line }) {
  if (file) whileBusy(showFile(file, line ?? 1));
  else showDialog(name, element("p", "", "This frame has no source line. Build the code with -g, or install its debug symbols, and record again."));
}
