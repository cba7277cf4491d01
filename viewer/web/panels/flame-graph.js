/** A call tree as nested bars, callers at the top, each as wide as its weight. */

import { formatValue } from "./columns.js";
import { element, styled, watchClicks } from "../dom.js";
import { formatPercent } from "../format.js";
import { fullNameOf } from "./full-names.js";
import { explained } from "../input/glossary.js";
import { showSource } from "./source.js";

/**
 * @typedef {import("./call-tree.js").Node} Node
 * @typedef {{weight: string, colour: string, search: string, root: string, total: number,
 *   zoom: (root: string) => void, focus: (node: Node) => void}} FlameOptions `root` is the key of the node that fills the width
 */

const ROW_HEIGHT = 18;

/** @type {import("../input/glossary.js").Explanation} */
const HELP = ["Flame graph", "Each bar is a function, below the one that called it, and as wide as its share of the profile. Left to right is not time. Click a bar to widen it, double-click for its source, and right-click to focus on its function."];

/**
 * A tint of the state's colour, which varies with the name so that neighbours differ.
 * @param {string} colour
 * @param {string} name
 */
function tint(colour, name) {
  const hash = [...name].reduce((sum, letter) => (sum * 31 + letter.charCodeAt(0)) % 1009, 7);
  const white = `rgb(255 255 255 / ${45 + (hash % 30)}%)`;
  return `linear-gradient(${white}, ${white}), ${colour}`;
}

/**
 * @param {Node[]} roots
 * @param {FlameOptions} options
 */
export function makeFlameGraph(roots, { weight, colour, search, root, total, zoom, focus }) {
  const graph = explained(element("div", "flame"), HELP);
  let rows = 0;
  /** @type {(node: Node, depth: number, left: number, width: number) => void} */
  const place = (node, depth, left, width) => {
    const title = `${fullNameOf(node.function) || node.function}: ${formatValue(weight, node[weight])}${weight.endsWith("_ns") ? "" : " samples"}, ${formatPercent((100 * node[weight]) / total)}`;
    const className = node.function.toLowerCase().includes(search.toLowerCase()) ? "" : "unmatched";
    const bar = element("button", { className, title }, node.function);
    watchClicks(bar, () => zoom(node.key), () => showSource(node));
    bar.oncontextmenu = (event) => {
      event.preventDefault();
      if (depth > 0) focus(node);
    };
    graph.append(styled(bar, { top: `${depth * ROW_HEIGHT}px`, left: `${left}%`, width: `${width}%`, background: tint(colour, node.function) }));
    rows = Math.max(rows, depth + 1);

    const onPath = node.children.find(({ key }) => `${root}\n`.startsWith(`${key}\n`));
    if (onPath) return place(onPath, depth + 1, left, width);
    for (const child of node.children) {
      const share = (width * child[weight]) / node[weight];
      place(child, depth + 1, left, share);
      left += share;
    }
    return undefined;
  };
  place({ key: "", function: "all", [weight]: total, children: roots }, 0, 0, 100);
  return styled(graph, { height: `${rows * ROW_HEIGHT}px` });
}
