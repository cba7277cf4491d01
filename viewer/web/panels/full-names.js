/** The full names of the functions that the page shows by their short ones. */

import { get } from "../api.js";

/** @type {Map<string, string>} */
let fullNames = new Map();

export async function loadFullNames() {
  fullNames = new Map(await get("names"));
}

/**
 * The full name for a function or a place, as "Cache<…>::get (cache.h:7)"; or "".
 * @param {string} text
 */
export function fullNameOf(text) {
  return fullNames.get(text) ?? fullNames.get(text.replace(/ (\([^()]*:\d+\)|\[inlined\])$/, "")) ?? "";
}

/**
 * The full names of those in a sentence, one on each line.
 * @param {string} text
 */
export function fullNamesIn(text) {
  const isWhole = (/** @type {string} */ name) => [" ", ".", ",", ";"].some((end) => ` ${text} `.includes(` ${name}${end}`));
  return [...fullNames].filter(([name]) => text.includes(name) && isWhole(name)).map(([, full]) => full).join("\n");
}
