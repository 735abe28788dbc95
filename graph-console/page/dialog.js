import { button, fill, h, notice } from "./dom.js";
import { reason } from "./format.js";

/**
 * Shows a modal dialog until it is closed. If its action throws, it says why and stays open.
 * @param {string} title @param {Child} content
 * @param {{ label: string, run: () => unknown, isRequired?: boolean }} [action]
 * @returns {Promise<void>}
 */
export function dialog(title, content, action) {
  const problem = h("div", { role: "alert" });
  const submit = action && h("button", { class: "primary" }, action.label);
  /** @param {Event} event */
  async function onsubmit(event) {
    event.preventDefault();
    if (!submit) return;
    submit.disabled = true;
    try {
      await action.run();
      element.close();
    } catch (error) {
      fill(problem, notice("error", reason(error)));
    }
    submit.disabled = false;
  }
  const close = !action?.isRequired && button("Close", () => element.close());
  const form = h("form", { onsubmit }, h("h2", {}, title), content, problem);
  form.append(h("div", { class: "actions" }, close, submit));
  const element = h("dialog", { "aria-label": title }, form);
  document.body.append(element);
  element.showModal();
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.remove())));
}
