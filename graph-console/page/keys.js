// Keyboard shortcuts. A control names its own with `data-key`.

import { dialog } from "./dialog.js";
import { h } from "./dom.js";

const HELP = {
  "j k": "Open the next or the previous thread",
  a: "Go to Approve, Allow or the answer",
  r: "Go to the feedback for a rejection",
  e: "Edit the draft",
  l: "Show the latest, when a thread has moved on",
  t: "Go to the timeline",
  i: "Go to the inbox",
  "Ctrl Enter": "Send what you are typing",
  Esc: "Leave a text box, keeping its text",
  "?": "Show these keys",
};

export function showKeys() {
  const rows = Object.entries(HELP).map(([keys, does]) => [
    h(
      "dt",
      {},
      keys.split(" ").map((key) => h("kbd", {}, key)),
    ),
    h("dd", {}, does),
  ]);
  dialog("Keys", h("dl", { class: "pairs" }, rows));
}

/** @param {string} selector @returns {HTMLElement[]} */
const all = (selector) =>
  [...document.querySelectorAll(selector)].filter((found) => found instanceof HTMLElement);

/** @param {number} offset */
function openNeighbour(offset) {
  const rows = all(".row");
  const open = rows.findIndex((row) => row.ariaCurrent);
  const row = rows[open < 0 ? 0 : open + offset];
  row?.scrollIntoView({ block: "nearest" });
  row?.click();
}

/** @param {KeyboardEvent} event */
export function onKey(event) {
  const { key, target, ctrlKey, metaKey, altKey, repeat, isComposing } = event;
  // A key that is held down must not decide about whatever comes up next.
  if (key === "Enter" && repeat && (ctrlKey || metaKey || target instanceof HTMLButtonElement))
    return event.preventDefault();
  if (isComposing || document.querySelector("dialog[open]")) return;
  if (target instanceof HTMLTextAreaElement) {
    if (key === "Escape") target.blur();
    if (key === "Enter" && (ctrlKey || metaKey)) all(`[data-submits="${CSS.escape(target.id)}"]`)[0]?.click();
    return;
  }
  if (ctrlKey || metaKey || altKey || target instanceof HTMLSelectElement) return;
  const control = all(`[data-key="${CSS.escape(key)}"]`).find((found) => found.checkVisibility());
  if (key === "j" || key === "k") openNeighbour(key === "j" ? 1 : -1);
  else if (key === "?") showKeys();
  else if (key === "i" && !control) (all(".row[aria-current]")[0] ?? all(".row, .filters a")[0])?.focus();
  else if (!control) return;
  // No single key decides: it only leads to the control that does.
  else if (control.matches("a, button:not([data-acts])")) control.click();
  else control.focus();
  event.preventDefault();
}
