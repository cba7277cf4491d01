/** "What is this?": the next click explains what it lands on, and does nothing else. */

import { byId, element, showDialog } from "../dom.js";
import { GLOSSARY } from "./glossary.js";

/** @param {boolean} isOn */
export function setExplaining(isOn) {
  document.body.classList.toggle("explaining", isOn);
  byId("explain").ariaPressed = `${isOn}`;
}

/**
 * @param {?EventTarget} target
 * @returns {import("./glossary.js").Explanation | undefined}
 */
function explanationOf(target) {
  const { help, helpText } = /** @type {?HTMLElement} */ (target instanceof Element ? target.closest("[data-help]") : null)?.dataset ?? {};
  if (!help) return undefined;
  return helpText ? [help, helpText] : GLOSSARY[help];
}

/** @param {import("./glossary.js").Explanation} explanation */
export function explain([title, text]) {
  showDialog(title, element("p", "", text));
}

/** For the keyboard: explains what has the focus, or else waits for a click. */
export function explainFocus() {
  const explanation = explanationOf(document.activeElement);
  if (explanation) explain(explanation);
  else setExplaining(true);
}

/** @param {(event: MouseEvent) => string | undefined} topicOnCanvas */
export function watchHelp(topicOnCanvas) {
  const isOn = () => document.body.classList.contains("explaining");
  byId("explain").onclick = () => setExplaining(true);
  addEventListener("pointerdown", (event) => isOn() && event.stopPropagation(), { capture: true });
  addEventListener("click", (event) => {
    if (!isOn()) return;
    event.stopPropagation();
    event.preventDefault();
    setExplaining(false);
    const topic = topicOnCanvas(event);
    const explanation = topic ? GLOSSARY[topic] : explanationOf(event.target);
    if (explanation) explain(explanation);
  }, { capture: true });
}
