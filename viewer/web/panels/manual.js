/** The manual's page for a pattern. cvviz carries these, so the link needs no network. */

import { get } from "../api.js";
import { element, showDialog } from "../dom.js";
import { whileBusy } from "../frame.js";

/**
 * The pages use little of Markdown: code, and links, of which only the text is kept.
 * @param {string} text
 */
function inline(text) {
  return text.replace(/\[([^\]]*)\]\([^)]*\)/g, "$1").split("`").map((part, i) => (i % 2 ? element("code", "", part) : part));
}

/** @param {string} block */
function render(block) {
  if (block.startsWith("```")) return element("pre", "", block.split("\n").slice(1, -1).join("\n"));
  if (block.startsWith("## ")) return element("h3", "", block.slice(3));
  if (block.startsWith("- ")) return element("ul", "", ...block.slice(2).split("\n- ").map((item) => element("li", "", ...inline(item))));
  return element("p", "", ...inline(block));
}

/** @param {string} name */
async function showPage(name) {
  const [title, ...blocks] = /** @type {string} */ ((await get("manual", { page: name })).text).trim().split("\n\n");
  const text = blocks.filter((block) => !block.startsWith("![")).map(render);
  showDialog(title.replace(/^# /, ""), element("div", { className: "manual", tabIndex: 0 }, ...text, element("p", "faint", `This is docs/patterns/${name}.md.`)));
}

/**
 * @param {string} name of a pattern
 * @param {string} label
 */
export function manualLink(name, label) {
  const link = element("a", { href: `${name}.md` }, label);
  link.onclick = (event) => {
    event.preventDefault();
    whileBusy(showPage(name));
  };
  return link;
}
