/** The Providers tab. Its controls make a provider file, and the server filters by that. */

import { address, change } from "../address.js";
import { get } from "../api.js";
import { arrange } from "../views/arrangement.js";
import { download, element } from "../dom.js";
import { memo, whileBusy } from "../frame.js";
import { explained } from "../input/glossary.js";
import { noticeTab } from "./panel.js";

/**
 * @typedef {import("../api.js").Recording} Recording
 * @typedef {import("../api.js").Rule} Rule
 * @typedef {Rule & {name: string, guid: string}} Section
 */

/** @type {import("../input/glossary.js").Explanation[]} */
const HEADINGS = [
  ["Provider", "A writer of markers. Switching it off hides them all, except scenarios."],
  ["Least importance", "Markers of less importance are hidden."],
  ["Categories", "The categories to keep, such as 0,1,100-200. Alerts pass a list only if it has \"alert\". Empty keeps all."],
  ["Series", "The provider's series, each with the number of its markers in the recording."],
];

/** @param {Section} section */
function writeSection({ name, guid, enabled, importance, categories, skip_series }) {
  const escape = (/** @type {string} */ series) => series.replace(/[^!#$&-~ ]|^ | $/gu, (letter) => encodeURIComponent(letter));
  return [
    `[${name}]`,
    ...(guid ? [`guid = ${guid}`] : []),
    `enabled = ${enabled ? "yes" : "no"}`,
    `importance = ${importance}`,
    `categories = ${categories.replace(/\s/g, " ").trim() || "all"}`,
    ...skip_series.map((series) => `skip_series = "${escape(series)}"`),
    "",
  ].join("\n");
}

/**
 * A section for each provider, matched by GUID, under a name that a file can hold.
 * @param {Recording} recording
 */
function sectionsOf({ series }) {
  /** @type {Map<string, Section>} */
  const sections = new Map();
  const names = new Set(["", "*"]);
  for (const entry of series) {
    if (sections.has(entry.guid)) continue;
    const plain = entry.provider.replace(/[\p{C}\p{Z}\]]/gu, " ").trim();
    const name = names.has(plain) || new Blob([plain]).size > 200 ? `${[...plain].slice(0, 40).join("")} ${entry.guid}`.trim() : plain;
    names.add(name);
    sections.set(entry.guid, { ...entry, name });
  }
  return [...sections.values()];
}

/**
 * @param {Section} section is changed by the controls
 * @param {Recording["series"]} series
 * @param {(control: HTMLElement) => void} apply
 */
function providerRow(section, series, apply) {
  /** @type {<T extends HTMLElement>(control: T, read: (control: T) => Partial<Rule>) => T} */
  const bound = (control, read) => {
    control.onchange = () => {
      Object.assign(section, read(control));
      apply(control);
    };
    return control;
  };
  const enabled = bound(element("input", { type: "checkbox", checked: section.enabled }), ({ checked }) => ({ enabled: checked }));
  const levels = ["low", "normal", "high", "critical"].map((level) => element("option", { selected: level === section.importance }, level));
  const importance = bound(element("select", { ariaLabel: "Least importance" }, ...levels), ({ value }) => ({ importance: value }));
  const value = section.categories === "all" ? "" : section.categories;
  const categories = bound(element("input", { type: "text", value, placeholder: "all", ariaLabel: "Categories" }), (box) => ({ categories: box.value }));
  const switches = series.map(({ series: name, markers }) => {
    const box = bound(element("input", { type: "checkbox", checked: !section.skip_series.includes(name) }), ({ checked }) =>
      ({ skip_series: [...section.skip_series.filter((other) => other !== name), ...(checked ? [] : [name])] }));
    return element("label", "", box, name || "(unnamed)", element("span", "faint", ` ${markers.toLocaleString("en")}`));
  });
  const cells = [[element("label", { title: section.guid }, enabled, section.name)], [importance], [categories], switches.flatMap((label) => [label, " "])];
  return element("tr", "", ...cells.map((cell) => element("td", "", ...cell)));
}

/** The file that the controls on the page stand for. They are made anew only for another one. */
let shown = { file: "", version: 0 };

/** The controls can hold a mistake that the address never got. */
function resetControls() {
  shown = { file: "", version: shown.version + 1 };
  change({ providers: "" });
}

const controls = memo((/** @type {number} */ _version, /** @type {() => Recording} */ latest) => {
  const recording = latest();
  if (recording.series.length === 0) return noticeTab("This recording has no markers. A program writes them with libcvmarkers.");
  const sections = sectionsOf(recording);
  const file = () => [...sections, { ...recording.other_providers, name: "*", guid: "" }].map(writeSection).join("\n");
  const note = element("span", { className: "note", role: "status" });
  const save = element("button", { id: "download-providers", title: "It keeps no more than the file that the recording was made with." }, "Download as a provider file");
  /** Gives the text to save, or null if the controls have a mistake or have changed meanwhile. */
  const check = async () => {
    const providers = file();
    const { problem, text } = await get("providers", { file: providers });
    if (providers !== file()) return null;
    Object.assign(note, { textContent: problem ?? "", title: problem ?? "", className: problem ? "note problem" : "note" });
    save.disabled = problem !== null;
    return /** @type {?string} */ (text);
  };
  save.onclick = () => whileBusy(check().then((text) => text !== null && download("cvviz.providers", text)));
  const apply = async (/** @type {HTMLElement} */ control) => {
    const providers = file();
    const text = await check();
    control.ariaInvalid = `${save.disabled}`;
    if (text === null) return;
    shown.file = providers;
    change({ providers });
  };
  const rows = sections.map((section) => providerRow(section, recording.series.filter(({ guid }) => guid === section.guid), (control) => whileBusy(apply(control))));
  const head = element("tr", "", ...HEADINGS.map((help) => explained(element("th", { tabIndex: 0 }, help[0]), help)));
  const reset = element("button", { onclick: resetControls }, "Reset");
  return element("div", "tab", element("div", "tools", element("h2", "", "Providers"), note, reset, save),
    element("div", "contents", element("table", "providers", element("thead", "", head), element("tbody", "", ...rows))));
});

const latestOf = memo((/** @type {Recording} */ recording) => () => arrange(recording).markers.recording);

/** @param {Recording} recording */
export function providersTab(recording) {
  const { providers } = arrange(recording).markers;
  if (providers === address.providers && providers !== shown.file) shown = { file: providers, version: shown.version + 1 };
  return controls(shown.version, latestOf(recording));
}
