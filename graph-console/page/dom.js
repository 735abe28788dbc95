// Building elements. A string only ever becomes a text node or an attribute's value.

/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => unknown)>} Props */

/** @param {Child} child @returns {(Node | string)[]} */
const flatten = (child) => (Array.isArray(child) ? child.flatMap(flatten) : child ? [child] : []);

/** @template {Element} E @param {E} element @param {Props} props @param {Child} children */
function build(element, props, children) {
  for (const [name, value] of Object.entries(props)) {
    if (typeof value === "function") element.addEventListener(name.slice("on".length), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : `${value}`);
  }
  for (const child of flatten(children)) element.append(child);
  return element;
}

/** @template {keyof HTMLElementTagNameMap} T @param {T} tag @param {Props} props @param {Child[]} children */
export const h = (tag, props = {}, ...children) => build(document.createElement(tag), props, children);

/** @param {string} tag @param {Props} props @param {Child[]} children */
export const svg = (tag, props, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);

/**
 * The second half of a double click is dropped: it may land on what the first half brought up.
 * @param {string} label @param {() => unknown} action @param {Props} props
 */
export const button = (label, action, props = {}) =>
  h("button", { type: "button", onclick: (event) => event.detail > 1 || action(), ...props }, label);

/** Replaces the children, and gives the focus to the successor of the one that had it.
 * @param {Element} parent @param {Child[]} children */
export function fill(parent, ...children) {
  const focused = parent.contains(document.activeElement) && document.activeElement?.id;
  parent.replaceChildren();
  build(parent, {}, children);
  if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/** Fills it only if `inputs` have changed, so that a caret, a selection or an open fold stays.
 * @param {Element} parent @param {unknown} inputs @param {() => Child} render */
export function update(parent, inputs, render) {
  const signature = JSON.stringify([inputs]);
  if (drawnFrom.get(parent) === signature) return;
  drawnFrom.set(parent, signature);
  fill(parent, render());
}

/** A fold whose content is built when it is first opened.
 * @param {Child} summary @param {() => Child} render @param {Props} props */
export function fold(summary, render, props = {}) {
  const details = h("details", props, h("summary", {}, summary));
  details.addEventListener("toggle", () => build(details, {}, render()), { once: true });
  return details;
}

/** @param {"info" | "warning" | "error"} tone @param {Child[]} children */
export const notice = (tone, ...children) => h("div", { class: `notice ${tone}` }, children);
