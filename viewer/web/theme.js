/** Light or dark: the user's choice, or else the system's. */

import { byId } from "./dom.js";
import { invalidate } from "./frame.js";
import { readTheme } from "./draw/palette.js";

const system = matchMedia("(prefers-color-scheme: dark)");

/** @param {?string} name */
function apply(name) {
  const isDark = name ? name === "dark" : system.matches;
  document.documentElement.dataset.theme = isDark ? "dark" : "light";
  byId("theme").textContent = isDark ? "Light" : "Dark";
  readTheme();
  invalidate();
}

/**
 * A browser may refuse storage, and the choice then lasts as long as the page.
 * @param {string} [choice]
 */
function remembered(choice) {
  try {
    if (choice) localStorage.setItem("cvviz-theme", choice);
    return localStorage.getItem("cvviz-theme");
  } catch {
    return choice ?? null;
  }
}

export function switchTheme() {
  apply(remembered(document.documentElement.dataset.theme === "dark" ? "light" : "dark"));
}

export function watchTheme() {
  system.addEventListener("change", () => apply(remembered()));
  byId("theme").onclick = switchTheme;
  apply(remembered());
}
