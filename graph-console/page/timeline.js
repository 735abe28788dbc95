// A thread's steps, the latest first.

import { call, threadPath } from "./api.js";
import { dialog } from "./dialog.js";
import { button, fold, h, notice } from "./dom.js";
import { count, duration, facts, meters, moment, reason } from "./format.js";
import { link } from "./route.js";
import { showDifference, showPairs, showValue } from "./value.js";

const STEPS_AT_ONCE = 50;

/** @type {Record<string, string>} */
const KINDS = {
  input: "Started",
  resume: "Reviewed",
  edit: "Edited",
  route: "Routed",
  restart: "Step restarted",
  cancel: "Cancelled",
  origin: "History begins",
};

/** @param {Graph} graph @param {string} thread @param {Step[]} steps which the caller adds to */
export function timelineView(graph, thread, steps) {
  const list = h("ol", { class: "timeline" });
  const earlier = button("Show earlier steps", showEarlier, { class: "quiet", hidden: true });
  let limit = STEPS_AT_ONCE;
  /** @type {Map<Step, HTMLElement>} */
  const drawn = new Map();

  function showEarlier() {
    limit += STEPS_AT_ONCE;
    show();
  }

  /** Rows that are there stay put, so that one that is open stays open. */
  function show() {
    const wanted = new Set(steps.slice(-limit).reverse());
    for (const [step, row] of drawn) {
      if (wanted.has(step) || (row.querySelector("details[open]") && steps.includes(step))) continue;
      row.remove();
      drawn.delete(step);
    }
    let place = list.firstElementChild;
    for (const step of wanted) {
      if (drawn.has(step)) place = drawn.get(step)?.nextElementSibling ?? null;
      else
        drawn.set(
          step,
          list.insertBefore(
            h(
              "li",
              {},
              fold(headline(step, graph), () => details(step)),
            ),
            place,
          ),
        );
    }
    earlier.hidden = steps.length <= limit;
  }

  /** @param {Step} step @param {Step["update"][number]} write */
  function change(step, { field, reducer, value }) {
    const writes = steps.filter((other) => other.step < step.step).flatMap((other) => other.update);
    const before = writes.findLast((write) => write.field === field);
    if (reducer !== "set" || before?.reducer !== "set") return showValue(value);
    const isLong =
      typeof value === "string" && typeof before.value === "string" && before.value.includes("\n");
    return isLong ? showDifference(`${before.value}`, value) : showValue(value);
  }

  /** @param {Step} step */
  const details = (step) =>
    h(
      "div",
      { class: "step" },
      facts(moment(step.time), step.next && `then ${step.next}`),
      step.retries.map((error, index) => notice("warning", `Attempt ${index + 1}: ${error}`)),
      step.error && notice("error", step.error),
      step.answers.map(({ key, answer }) =>
        h("div", {}, h("h3", {}, key, facts("answer")), showValue(answer)),
      ),
      step.update.map((write) =>
        h("div", {}, h("h3", {}, write.field, facts(write.reducer)), change(step, write)),
      ),
      h(
        "div",
        { class: "actions" },
        button("Show state", () => showState(step)),
        button("Fork from here", () => fork(step)),
      ),
    );

  /** @param {Step} step */
  async function showState({ step }) {
    const content = await call(`${threadPath(graph, thread)}?step=${step}`).then(
      (/** @type {Thread} */ { state }) =>
        showPairs(graph.fields.map(({ name }) => [name, state[name] ?? null])),
      (error) => notice("error", reason(error)),
    );
    dialog(`State after step ${step}`, content);
  }

  /** @param {Step} step */
  function fork({ step }) {
    const input = h("input", { placeholder: "Leave empty to have one made" });
    const about = h(
      "p",
      {},
      "The new thread starts from this step's state. You can edit it before it goes on.",
    );
    async function run() {
      const id = input.value.trim() || undefined;
      /** @type {Thread} */
      const forked = await call(`${threadPath(graph, thread)}/fork`, { step, thread: id });
      location.hash = link({ thread: forked.thread });
    }
    dialog(`Fork from step ${step}`, [about, h("label", {}, "Its id", input)], { label: "Fork", run });
  }

  return { element: h("div", {}, list, earlier), show };
}

/** @param {Step} step @param {Graph} graph */
function headline(
  { step, kind, node, duration_ms, update, retries, error, meters: totals },
  { first_state },
) {
  // An input also resets fields, which is no news.
  const written = update.filter(
    ({ field, value }) => kind !== "input" || JSON.stringify(value) !== JSON.stringify(first_state[field]),
  );
  const isWork = !(kind in KINDS);
  return [
    h("span", { class: "number" }, `${step}`),
    h("strong", {}, isWork ? (node ?? kind) : KINDS[kind]),
    h("span", { class: "muted" }, isWork && duration(duration_ms)),
    facts(
      error && h("span", { class: "bad" }, kind === "failure" ? "failed" : "fell back"),
      retries.length > 0 && h("span", { class: "warn" }, count(retries.length, "failed attempt")),
      [...new Set(written.map((write) => write.field))].join(", "),
      meters(totals),
    ),
  ];
}
