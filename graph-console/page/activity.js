// What the running nodes report. It is live only: the server stores none of it.

import { h, update } from "./dom.js";
import { place } from "./format.js";
import { asText, isObject } from "./json.js";

const SHOWN = 6;
const TAIL_CHARS = 400;

export function activityView() {
  const element = h("div", { class: "activity" });
  /** @type {Map<string, { node: string, text: string }>} */
  const running = new Map();

  /** @param {Activity} activity */
  function add(activity) {
    const { node, calls, kind, value } = activity;
    const name = [...calls, place(activity)].join(" › ");
    if (kind === "finished" || kind === "failed") return void running.delete(name);
    const token = isObject(value) && value.token;
    let text = kind === "started" ? "" : asText(value);
    if (kind === "retrying") text = `Trying again after: ${text}\n`;
    if (typeof token === "string") text = (running.get(name)?.text ?? "") + token;
    running.set(name, { node, text: text.slice(-TAIL_CHARS) });
  }

  /** Gives the nodes that are at work. */
  function show() {
    const shown = [...running].slice(0, SHOWN);
    update(element, [shown, running.size], () => [
      shown.map(([name, { text }]) =>
        h("p", { class: "text" }, h("strong", {}, name), " ", text || "working…"),
      ),
      running.size > SHOWN && h("p", {}, `and ${running.size - SHOWN} more`),
    ]);
    return [...running.values()].map(({ node }) => node);
  }

  return { element, add, show, clear: () => running.clear() };
}
