// Following one thread, and choosing which version of it a person sees.
//
// While it waits for them, what they read is held: a change from elsewhere is announced, not shown.

import { call, follow, Refusal, threadPath } from "./api.js";
import { reason } from "./format.js";

export class Watch {
  /** @type {Thread | undefined} */ shown;
  /** @type {Thread | undefined} */ latest;
  /** @type {Step[]} */ steps = [];
  /** Why the person's last change was refused. */
  refusal = "";
  /** Why the server cannot run or read the thread. */
  trouble = "";
  isGone = false;
  isBusy = false;
  /** The person's own last change. The stream may still bring older news.
   * @type {{ step: number, question?: unknown }} */
  #own = { step: 0 };

  /** @param {Graph} graph @param {string} id @param {() => void} onChange */
  constructor(graph, id, onChange) {
    this.path = () => threadPath(graph, id);
    this.onChange = onChange;
  }

  /** @param {AbortSignal} signal @param {{ add(activity: Activity): void, clear(): void }} activity */
  start(signal, activity) {
    const events = () => `${this.path()}/events?after=${this.steps.at(-1)?.step ?? 0}`;
    follow(events, signal, (name, data) => {
      if (name === "step") this.#addStep(data);
      if (name === "thread") this.#receive(data);
      if (name === "activity") activity.add(data);
      if (name === "connected" || (name === "thread" && !data.active && data.status !== "running"))
        activity.clear();
      if (name === "stalled" || name === "failure") this.trouble = data.error;
      if (name === "lost" && data instanceof Refusal) this.trouble = data.message;
      if (name === "deleted" || (name === "lost" && data.code === "not_found")) this.#forget();
      this.onChange();
    });
  }

  get isHeld() {
    return this.shown !== this.latest;
  }

  showLatest() {
    this.shown = this.latest;
    this.refusal = "";
    this.onChange();
  }

  /** @type {Review["act"]} */
  async act(seen, verb, bodies = () => []) {
    if (this.isBusy) return false;
    /** @param {object[]} keys @returns {Promise<Thread>} */
    const post = ([first, ...others]) =>
      call(`${this.path()}/${verb}`, { step: seen.step, ...first }).catch((error) => {
        if (others.length && error.code === "bad_answer") return post(others);
        throw error;
      });
    this.isBusy = true;
    this.refusal = "";
    this.onChange();
    try {
      const keys = bodies();
      const reply = await post(keys);
      const { latest } = this;
      this.#own = { step: reply.step, question: keys[0]?.question };
      this.shown = this.latest = reply;
      if (latest) this.#receive(latest);
      return true;
    } catch (error) {
      this.refusal = reason(error);
      return false;
    } finally {
      this.isBusy = false;
      this.onChange();
    }
  }

  /** @param {Step} step */
  #addStep(step) {
    // Another thread has taken the id.
    if (step.step <= (this.steps.at(-1)?.step ?? 0)) this.steps.length = this.#own.step = 0;
    this.steps.push(step);
  }

  /** @param {Thread} thread */
  #receive(thread) {
    const { step, question } = this.#own;
    if (thread.step < step || (thread.step === step && thread.questions.some(({ id }) => id === question)))
      return;
    if (!this.shown || !isWaiting(this.shown) || readsTheSame(this.shown, thread)) this.shown = thread;
    this.latest = thread;
    this.isGone = false;
    this.trouble = "";
  }

  #forget() {
    this.shown = this.latest = undefined;
    this.steps.length = this.#own.step = 0;
    this.isGone = true;
  }
}

/** @param {Thread} thread */
const isWaiting = ({ at_pause, status, active }) => at_pause || (status === "paused" && !active);

/** Further questions may come, but none may take the place of one that is being read.
 * @param {Thread} shown @param {Thread} next */
const readsTheSame = (shown, next) =>
  shown.step === next.step &&
  shown.questions.every(({ id }, index) => id === next.questions[index]?.id) &&
  JSON.stringify(shown.state) === JSON.stringify(next.state);
