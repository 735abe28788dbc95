// The open thread: puts its parts together, and draws them when it changes.

import { activityView } from "./activity.js";
import { questionCard, threadActions, verdict } from "./decision.js";
import { button, h, notice, update } from "./dom.js";
import { fieldView } from "./field.js";
import { facts, meters, moment, STATUSES } from "./format.js";
import { graphView } from "./graph.js";
import { link } from "./route.js";
import { timelineView } from "./timeline.js";
import { Unsent } from "./unsent.js";
import { plain } from "./value.js";
import { Watch } from "./watch.js";

const TITLE_CHARS = 160;

/** @param {Graph} graph @param {string} id @param {AbortSignal} signal ends it */
export function threadView(graph, id, signal) {
  let frame = 0;
  function redraw() {
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(() => signal.aborted || draw());
  }
  const [watch, unsent] = [new Watch(graph, id, redraw), new Unsent(graph, id)];
  /** @type {Review} */
  const review = { graph, unsent, act, redraw };
  /** @type {Review["act"]} */
  function act(seen, verb, bodies) {
    const wouldSkipEdit = ["answer", "recover"].includes(verb) && fields.some((field) => field.isEdited());
    const refuse = () => {
      throw new Error("Save or discard your edit first.");
    };
    return watch.act(seen, verb, wouldSkipEdit ? refuse : bodies);
  }
  const fields = graph.fields.map((field) => fieldView(review, field));
  const [drawing, activity, timeline] = [
    graphView(graph.shape),
    activityView(),
    timelineView(graph, id, watch.steps),
  ];

  const title = h("h1", { tabindex: -1, dir: "auto" });
  const [status, actions, controls] = [
    h("div", { role: "status" }),
    h("div", { class: "actions" }),
    h("div", { class: "actions" }),
  ];
  const [remarks, questions, leftovers, alerts] = [h("div"), h("div"), h("div"), h("div", { role: "alert" })];
  const back = h("a", { class: "back", href: link({ thread: null }), "data-key": "i" }, "‹ Inbox");
  const elements = (/** @type {boolean} */ isDocument) =>
    fields.filter((field) => field.isDocument === isDocument).map((field) => field.element);
  const state = h(
    "div",
    {},
    elements(true),
    h("section", { class: "card state" }, h("h2", {}, "State"), elements(false)),
  );
  const progress = h(
    "section",
    { class: "progress", "aria-label": "Progress" },
    [h("h2", {}, "Graph"), drawing.element, activity.element],
    [h("h2", { tabindex: -1, "data-key": "t" }, "Timeline"), timeline.element],
  );
  const element = h(
    "main",
    { class: "thread" },
    h(
      "div",
      { class: "work" },
      h("header", {}, back, title, status, actions),
      remarks,
      leftovers,
      questions,
      state,
    ),
    progress,
    h("div", { class: "decision" }, alerts, controls),
  );

  function draw() {
    const { shown, latest, isGone, isBusy, isHeld, refusal, trouble } = watch;
    const hadFocus = element.contains(document.activeElement);
    update(title, shown ? titleOf(graph, shown) : id, () => (shown ? titleOf(graph, shown) : id));
    state.hidden = progress.hidden = !shown;
    const about = latest && [latest.status, latest.next, latest.step, latest.active, latest.meters];
    update(status, about, () => latest && statusLine(latest));
    // A button that is replaced at each step of a run could not be clicked.
    update(
      actions,
      shown && [shown.status, (shown.status === "running" && shown.active) || shown.step],
      () => shown && threadActions(review, shown),
    );
    const remarked = shown && [shown.summary, shown.error, shown.limit_hit, shown.deadline];
    update(remarks, [remarked, isGone, trouble], () => [
      trouble ? notice("error", trouble) : isGone && notice("error", "This thread has been deleted."),
      shown && remarksOn(shown),
    ]);
    if (shown && latest) {
      for (const field of fields) field.show(shown);
      drawing.show(latest, watch.steps, activity.show());
      timeline.show();
    }
    const asked = shown?.questions.length && [shown.step, shown.questions];
    update(questions, asked, () => shown?.questions.map((question) => questionCard(review, shown, question)));
    const isEdited = fields.some((field) => field.isEdited());
    update(
      controls,
      shown?.at_pause && [shown.step, isEdited],
      () => shown?.at_pause && verdict(review, shown, fields),
    );
    const isOvertaken = isHeld && !isBusy;
    update(alerts, [refusal, isOvertaken && shown?.step], () => [
      refusal && notice("error", refusal),
      isOvertaken &&
        notice(
          "warning",
          `This thread has moved on. You are reading step ${shown?.step}.`,
          button("Show the latest", () => watch.showLatest(), { "data-key": "l" }),
        ),
    ]);
    if (shown || isGone) drawLeftovers();
    element.ariaBusy = `${isBusy}`;
    for (const control of element.querySelectorAll("[data-acts]"))
      control.toggleAttribute("disabled", isOvertaken);
    if (hadFocus && !element.contains(document.activeElement)) title.focus({ preventScroll: true });
  }

  /** Texts whose box has gone, as when someone else answered first. */
  function drawLeftovers() {
    const names = unsent.names().filter((name) => watch.isGone || !document.getElementById(name));
    update(leftovers, names, () =>
      names.map((name) => {
        const discard = button("Discard", () => {
          unsent.set(name, null);
          redraw();
        });
        const what = name.replace(/^answer .*/s, "answer");
        return notice(
          "info",
          h("strong", {}, `Your ${what} was not sent`),
          discard,
          plain(unsent.get(name)?.text ?? ""),
        );
      }),
    );
  }

  watch.start(signal, activity);
  draw();
  return { element, title };
}

/** Its first text that is not the default, as in the inbox.
 * @param {Graph} graph @param {Thread} thread */
function titleOf({ fields, first_state }, { thread, state }) {
  const field = fields.find(
    ({ name }) => typeof state[name] === "string" && state[name] !== first_state[name],
  );
  const text = (field && `${state[field.name]}`.trim()) || thread;
  return text.length > TITLE_CHARS ? `${text.slice(0, TITLE_CHARS)}…` : text;
}

/** @param {Thread} thread */
const statusLine = ({ thread, status, next, step, active, meters: totals }) => [
  h(
    "span",
    { class: "badge", "data-status": status },
    status === "running" && !active ? "Ready" : STATUSES[status],
  ),
  facts(next && `at ${next}`, `step ${step}`, meters(totals), h("code", {}, thread)),
];

/** @param {Thread} thread */
const remarksOn = ({ error, limit_hit, deadline, summary }) => [
  error && notice("error", error),
  limit_hit && notice("warning", `${limit_hit} reached its limit of visits.`),
  deadline && notice("info", `It goes on by itself at ${moment(deadline)}.`),
  summary && notice("info", plain(summary)),
];
