// Showing values: any JSON, Markdown, and the difference between two texts.

import { call } from "./api.js";
import { fill, fold, h, notice } from "./dom.js";
import { count, reason } from "./format.js";
import { isObject } from "./json.js";

const SHORT_CHARS = 500;
const ITEMS_AT_ONCE = 100;
const MAX_DIFF_CELLS = 1_000_000;

/** @param {string} text */
export const plain = (text) => h("div", { class: "text", dir: "auto" }, text);

/** @param {unknown} value @param {boolean} isWhole whether nothing may be folded away @returns {Child} */
export function showValue(value, isWhole = false) {
  if (typeof value === "string" && value) {
    if (isWhole || value.length <= SHORT_CHARS) return plain(value);
    return fold(h("span", { class: "excerpt" }, `${value.slice(0, 160)}…`), () => plain(value));
  }
  if (value === "" || value === null || (isObject(value) && !Object.keys(value).length)) {
    return h("span", { class: "muted" }, value === null ? "none" : "empty");
  }
  if (!isObject(value)) return h("code", {}, JSON.stringify(value));
  if (!Array.isArray(value)) return showPairs(Object.entries(value), isWhole);
  const render = () => showItems(value, 0, isWhole);
  return isWhole || JSON.stringify(value).length <= SHORT_CHARS
    ? render()
    : fold(count(value.length, "item"), render);
}

/** @param {[string, unknown][]} pairs */
export const showPairs = (pairs, isWhole = false) =>
  h(
    "dl",
    { class: "pairs" },
    pairs.map(([key, value]) => [h("dt", {}, key), h("dd", {}, showValue(value, isWhole))]),
  );

/** @param {unknown[]} items @param {number} from @param {boolean} isWhole @returns {Child} */
function showItems(items, from, isWhole) {
  const to = isWhole ? items.length : from + ITEMS_AT_ONCE;
  const shown = items.slice(from, to).map((item) => h("li", {}, showValue(item, isWhole)));
  return [
    h("ol", { class: "items", start: from + 1 }, shown),
    to < items.length && fold(`${items.length - to} more`, () => showItems(items, to, isWhole)),
  ];
}

/** @param {Prose} node @returns {Child} */
function toElement(node) {
  if (typeof node === "string") return node;
  const { tag, children, href, start } = node;
  const away = href ? { href, title: href, target: "_blank", rel: "noopener noreferrer" } : {};
  return h(tag, { class: node.class, start, ...away }, children.map(toElement));
}

/** The text as it is, until the server has parsed it.
 * @param {string} text */
export function showMarkdown(text) {
  const element = h("div", { class: "prose", dir: "auto" }, plain(text));
  call("page/markdown", { text }).then(
    (/** @type {Prose[]} */ nodes) => fill(element, nodes.map(toElement)),
    (error) => element.prepend(notice("info", `Shown as plain text: ${reason(error)}`)),
  );
  return element;
}

/** The lines that went and came, by their longest common subsequence.
 * @param {string} before @param {string} after */
export function showDifference(before, after) {
  const [old, now] = [before.split("\n"), after.split("\n")];
  if (old.length * now.length > MAX_DIFF_CELLS) return showValue(after);
  const width = now.length + 1;
  const table = new Uint32Array((old.length + 1) * width);
  const common = (/** @type {number} */ i, /** @type {number} */ j) => table[i * width + j] ?? 0;
  for (let i = old.length - 1; i >= 0; i--) {
    for (let j = now.length - 1; j >= 0; j--) {
      table[i * width + j] =
        old[i] === now[j] ? common(i + 1, j + 1) + 1 : Math.max(common(i + 1, j), common(i, j + 1));
    }
  }
  const lines = [];
  for (let [i, j] = [0, 0]; i < old.length || j < now.length; ) {
    if (old[i] === now[j]) [i, j] = [i + 1, j + 1];
    else if (i < old.length && common(i + 1, j) >= common(i, j)) lines.push(h("del", {}, old[i++]));
    else lines.push(h("ins", {}, now[j++]));
  }
  return lines.length ? h("div", { class: "difference" }, lines) : h("span", { class: "muted" }, "unchanged");
}
