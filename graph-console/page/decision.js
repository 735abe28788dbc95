// What a person can do about a thread. Each control acts on the thread as it was drawn.

import { attempt } from "./attempt.js";
import { dialog } from "./dialog.js";
import { button, h } from "./dom.js";
import { sendWithEdits } from "./field.js";
import { facts, moment, place } from "./format.js";
import { asText, isObject, parse } from "./json.js";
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
  const box = { name: "feedback", hint: "What to change?", key: "r" };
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

/** What an answer may mean, likeliest first. Only the node that asked knows which it takes.
 * @param {string} text */
function meanings(text) {
  const word = /^\s*(?:(y|yes)|n|no)\s*$/i.exec(text);
  return [attempt(() => parse(text)), text, word ? Boolean(word[1]) : undefined].filter(
    (one) => one !== undefined,
  );
}

/** @param {Review} review @param {Thread} seen @param {Question} question */
export function questionCard(review, seen, question) {
  const { id, key, prompt, deadline } = question;
  const send = (/** @type {unknown[]} */ ...answers) =>
    review.act(seen, "answer", () => answers.map((answer) => ({ question: id, answer })));
  const name = `answer ${id}`;
  const isToolCall =
    key === "approve" && isObject(prompt) && `${Object.keys(prompt).sort()}` === "arguments,tool";
  const controls = isToolCall
    ? [
        reply(review, { name, hint: "Why not?", key: "r" }, "Deny", (deny) => send(deny ? { deny } : false)),
        button("Allow", () => send(true), { class: "primary", "data-acts": true, "data-key": "a" }),
      ]
    : reply(
        review,
        { name, hint: "Your answer", key: "a" },
        "Answer",
        (text) => send(...meanings(text)),
        "primary",
      );
  return h(
    "section",
    { class: "card question" },
    h(
      "h2",
      {},
      `${place(question)} asks`,
      isToolCall && [" to run ", h("code", {}, asText(prompt.tool))],
      facts(!isToolCall && key, deadline && `until ${moment(deadline)}`),
    ),
    showValue(isToolCall ? prompt.arguments : prompt, true),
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
      run: () => act(seen, "cancel", () => [status === "running" ? { step: undefined } : {}]),
    });
  return [
    status === "failed" && button("Retry", () => act(seen, "recover"), { class: "primary", ...props }),
    status === "running" && !active && button("Run", () => act(seen, "recover"), props),
    status !== "done" &&
      status !== "cancelled" &&
      button("Cancel…", confirmCancel, { class: "quiet", ...props }),
  ];
}
