// What a person can do about a thread. Each control acts on the thread as it was drawn.

import { attempt } from "./attempt.js";
import { dialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { sendWithEdits } from "./field.js";
import { facts, moment, place } from "./format.js";
import { isObject, parse } from "./json.js";
import { showValue } from "./value.js";

/** A box, and a button that sends its text and clears it once it is accepted.
 * @param {Review} review @param {{ name: string, hint: string, key: string }} box
 * @param {string} label @param {(text: string) => Promise<boolean>} send @param {string} [style] */
function reply({ unsent, redraw }, { name, hint, key }, label, send, style) {
  const box = unsent.box(name, { placeholder: hint, "aria-label": hint, "data-key": key });
  async function submit() {
    const text = box.value;
    if (!(await send(text))) return;
    unsent.forget(name, text);
    // The box may have been drawn anew since.
    const current = document.getElementById(name);
    if (current instanceof HTMLTextAreaElement && current.value === text) current.value = "";
    redraw();
  }
  return [box, button(label, submit, { class: style, "data-acts": true, "data-submits": name })];
}

/** @param {Review} review @param {Thread} seen @param {import("./field.js").FieldView[]} fields */
export function verdict(review, seen, fields) {
  /** @param {string} verb @param {object} [body] */
  const send = (verb, body) => sendWithEdits(review.act, seen, verb, fields, body);
  const box = { name: "feedback", hint: "What should change?", key: "r" };
  const label = fields.some((field) => field.isEdited()) ? "Approve with edits" : "Approve";
  return [
    review.graph.review.can_reject &&
      reply(review, box, "Reject", (feedback) => send("reject", { feedback })),
    button(label, () => send("approve"), {
      id: "approve",
      class: "primary",
      "data-acts": true,
      "data-key": "a",
    }),
  ];
}

/** @param {Review} review @param {Thread} seen @param {Question} question */
export function questionCard(review, seen, question) {
  const { id, key, prompt, deadline } = question;
  const send = (/** @type {unknown} */ answer) =>
    review.act(seen, "answer", () => ({ question: id, answer }));
  /** Only the node knows the type, so text that could be JSON is tried as both.
   * @param {string} text */
  function sendTyped(text) {
    const value = attempt(() => parse(text));
    if (value === undefined || typeof value === "string") return send(text);
    return review.act(seen, "answer", () => ({ question: id, answer: value }), {
      question: id,
      answer: text,
    });
  }
  const name = `answer ${id}`;
  const isToolCall = key === "approve" && isObject(prompt) && "tool" in prompt;
  const controls = isToolCall
    ? [
        reply(review, { name, hint: "Why not?", key: "r" }, "Deny", (deny) => send(deny ? { deny } : false)),
        button("Allow", () => send(true), { class: "primary", "data-acts": true, "data-key": "a" }),
      ]
    : reply(review, { name, hint: "Your answer", key: "a" }, "Answer", sendTyped, "primary");
  return h(
    "section",
    { class: "card question" },
    h("h2", {}, `${place(question)} asks`, facts(key, deadline && `until ${moment(deadline)}`)),
    showValue(prompt, true),
    h("div", { class: "actions" }, controls),
  );
}

/** @param {Review} review @param {Thread} seen */
export function threadActions({ act }, seen) {
  const { status, active } = seen;
  const props = { "data-acts": true };
  const confirmCancel = () =>
    dialog("Cancel this thread?", h("p", {}, "Its run stops. Its state and history stay."), {
      label: "Cancel thread",
      // A run moves on while the person reads this, and they mean to stop it wherever it is.
      run: () => act(seen, "cancel", () => (status === "running" ? { step: undefined } : {})),
    });
  return [
    status === "failed" && button("Retry", () => act(seen, "recover"), { class: "primary", ...props }),
    status === "running" && !active && button("Run", () => act(seen, "recover"), props),
    status !== "done" &&
      status !== "cancelled" &&
      button("Cancel…", confirmCancel, { class: "quiet", ...props }),
  ];
}
