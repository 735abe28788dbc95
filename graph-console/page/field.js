// One field of the state, and its editor.

import { dialog } from "./dialog.js";
import { button, fill, fold, h, notice, update } from "./dom.js";
import { reason } from "./format.js";
import { asText, parse } from "./json.js";
import { showDifference, showMarkdown, showValue } from "./value.js";

/** @typedef {ReturnType<typeof fieldView>} FieldView */

/** @param {Review} review @param {Field} field */
export function fieldView({ graph, unsent, act, redraw }, { name, docs, type_name }) {
  const key = `edit of ${name}`;
  const isDocument = name === graph.review.document;
  const [tools, warning, body, preview] = [h("div", { class: "actions" }), h("div"), h("div"), h("div")];
  const heading = h(isDocument ? "h2" : "h3", { title: `${type_name}\n${docs}`.trim() }, name);
  const content = h("div", { class: "content" }, warning, body, preview);
  const element = h("section", { class: isDocument ? "card document" : "field" }, heading, tools, content);
  /** @type {{ box: HTMLTextAreaElement, base: string } | undefined} */
  let editor;
  /** @type {Thread} */
  let seen;

  const value = () => seen.state[name] ?? null;
  const isText = () =>
    isDocument || [value(), graph.first_state[name]].every((one) => typeof one === "string");
  // A text box turns every line break into "\n".
  const source = () =>
    isText() ? asText(value() ?? "").replace(/\r\n?/g, "\n") : JSON.stringify(value(), null, 2);
  const isEdited = () => editor !== undefined && editor.box.value !== source();
  const render = (/** @type {unknown} */ shown) =>
    isDocument && typeof shown === "string" && shown ? showMarkdown(shown) : showValue(shown);

  function open() {
    const base = unsent.get(key)?.base ?? source();
    const props = { class: "editor", "aria-label": `Edit ${name}`, spellcheck: `${isDocument}`, oninput };
    editor = { base, box: unsent.box(key, props, base) };
    return editor.box;
  }

  function oninput() {
    fill(preview);
    redraw();
  }

  function close() {
    if (editor) unsent.forget(key, editor.box.value);
    editor = undefined;
    fill(preview);
    show(seen);
    redraw();
  }

  function discard() {
    if (isEdited()) dialog(`Discard your edit of ${name}?`, null, { label: "Discard edit", run: close });
    else close();
  }

  function edit() {
    const box = open();
    show(seen);
    box.setSelectionRange(0, 0);
    box.focus();
  }

  /** What the open editor writes, and what to call once the server has that. */
  function pending() {
    const text = editor?.box.value ?? "";
    const sent = () => editor?.box.value === text && close();
    try {
      return { set: isEdited() ? { [name]: isText() ? text : parse(text) } : {}, sent };
    } catch (error) {
      throw new Error(`${name} is not JSON: ${reason(error)}`);
    }
  }

  async function save() {
    if (!isEdited()) return close();
    await sendWithEdits(act, seen, "edit", [{ pending }]);
  }

  function togglePreview() {
    fill(preview, !preview.hasChildNodes() && render(editor?.box.value));
    preview.scrollIntoView({ block: "nearest" });
  }

  /** @param {Thread} thread */
  function show(thread) {
    const isFirst = !seen;
    seen = thread;
    if (isFirst && unsent.get(key)) open();
    // An editor that holds nothing of the person's must not hide a newer value.
    if (editor && editor.base !== source() && editor.box.value === editor.base) editor = undefined;
    const [id, label] = [`change ${name}`, `Edit ${name}`];
    update(tools, !editor, () =>
      editor
        ? [
            isDocument && button("Preview", togglePreview, { class: "quiet" }),
            button("Discard", discard, { class: "quiet" }),
            button("Save", save, { id, "data-acts": true, "data-submits": key }),
          ]
        : button("Edit", edit, { id, class: "quiet", "aria-label": label, "data-key": isDocument && "e" }),
    );
    const base = editor && editor.base !== source() ? editor.base : null;
    update(warning, base !== null && [base, source()], () => base !== null && overtaken(base, source()));
    update(body, editor ? "editor" : [value()], () => editor?.box ?? render(value()));
  }

  return { element, isDocument, show, isEdited, pending };
}

/** @param {string} base @param {string} now */
const overtaken = (base, now) =>
  notice(
    "warning",
    "This has changed since you began to edit. Your text would replace it.",
    fold("What changed", () => showDifference(base, now)),
  );

/**
 * Makes a change that carries the fields' edits, and closes their editors if it is accepted.
 * @param {Review["act"]} act @param {Thread} seen @param {string} verb
 * @param {{ pending(): { set: object, sent(): unknown } }[]} fields @param {object} body
 */
export async function sendWithEdits(act, seen, verb, fields, body = {}) {
  /** @type {{ set: object, sent(): unknown }[]} */
  let edits = [];
  const isAccepted = await act(seen, verb, () => {
    edits = fields.map((field) => field.pending());
    return [{ ...body, set: Object.assign({}, ...edits.map((edit) => edit.set)) }];
  });
  if (isAccepted) for (const edit of edits) edit.sent();
  return isAccepted;
}
