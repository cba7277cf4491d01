/** Says what is under the pointer. */

import { byId, element, factList, styled } from "../dom.js";

/**
 * @param {import("../draw/scene.js").Description["facts"]} facts
 * @returns {[string, string][]}
 */
export function knownFacts(facts) {
  return facts.filter(([, value]) => (value ?? null) !== null).map(([term, value]) => [term, `${value}`]);
}

export function hideTooltip() {
  byId("tooltip").hidden = true;
}

/**
 * @param {import("../draw/scene.js").Description} description
 * @param {{clientX: number, clientY: number}} pointer
 */
export function showTooltip({ title, facts }, { clientX, clientY }) {
  const tooltip = styled(byId("tooltip"), { left: "0", top: "0" });
  tooltip.hidden = false;
  tooltip.replaceChildren(element("strong", "", title), factList(knownFacts(facts)));
  const { width, height } = tooltip.getBoundingClientRect();
  const left = clientX + 14 + width < innerWidth ? clientX + 14 : clientX - 14 - width;
  const top = clientY + 16 + height < innerHeight ? clientY + 16 : clientY - 10 - height;
  styled(tooltip, { left: `${Math.max(left, 0)}px`, top: `${Math.max(top, 0)}px` });
}
