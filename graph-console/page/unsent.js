// What a person has typed stays in the browser until the server has it, or they discard it.

import { attempt } from "./attempt.js";
import { h } from "./dom.js";

/** @typedef {{ text: string, base?: string }} Typed `base` is the value that an edit began from. */

/** What the storage refused. It lasts as long as the tab.
 * @type {Map<string, string>} */
const unstored = new Map();
addEventListener("beforeunload", (event) => unstored.size && event.preventDefault());

/** One thread's unsent texts, by name. */
export class Unsent {
  /** @param {Graph} graph @param {string} thread */
  constructor(graph, thread) {
    this.prefix = JSON.stringify([graph.name, thread]);
  }

  names() {
    const keys = new Set([...unstored.keys(), ...(attempt(() => Object.keys(localStorage)) ?? [])]);
    return [...keys].filter((key) => key.startsWith(this.prefix)).map((key) => key.slice(this.prefix.length));
  }

  /** @param {string} name @returns {Typed | null} */
  get(name) {
    const key = this.prefix + name;
    return JSON.parse(unstored.get(key) ?? attempt(() => localStorage.getItem(key)) ?? "null");
  }

  /** @param {string} name @param {Typed | null} typed */
  set(name, typed) {
    const [key, value] = [this.prefix + name, JSON.stringify(typed)];
    unstored.delete(key);
    const isStored = attempt(() => {
      if (typed) localStorage.setItem(key, value);
      else localStorage.removeItem(key);
      return true;
    });
    if (typed && !isStored) unstored.set(key, value);
  }

  /** Forgets a text, unless more has been typed since, here or in another tab.
   * @param {string} name @param {string} text */
  forget(name, text) {
    if (this.get(name)?.text === text) this.set(name, null);
  }

  /** A text box that keeps what is typed under `name`.
   * @param {string} name @param {import("./dom.js").Props} props @param {string} [base] */
  box(name, props, base) {
    const box = h("textarea", { id: name, dir: "auto", rows: 1, ...props });
    const typed = this.get(name);
    box.value = typed?.text ?? base ?? "";
    box.addEventListener("input", () => {
      const isUntouched = box.value === (base ?? "");
      this.set(name, isUntouched ? null : { text: box.value, base });
    });
    return box;
  }
}
