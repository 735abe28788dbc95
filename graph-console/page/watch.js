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
  /** The step of the person's own last change. The stream may still bring older news. */
  #floor = 0;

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
  act = async (seen, verb, bodies = () => []) => {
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
      const reply = await post(bodies());
      const latest = this.latest && this.latest.step >= reply.step ? this.latest : reply;
      this.#floor = reply.step;
      this.shown = reply;
      this.#receive(latest);
      return true;
    } catch (error) {
      this.refusal = reason(error);
      return false;
    } finally {
      this.isBusy = false;
      this.onChange();
    }
  };

  /** @param {Step} step */
  #addStep(step) {
    // Another thread has taken the id.
    if (step.step <= (this.steps.at(-1)?.step ?? 0)) this.steps.length = this.#floor = 0;
    this.steps.push(step);
  }

  /** @param {Thread} thread */
  #receive(thread) {
    if (thread.step < this.#floor) return;
    const { shown } = this;
    const isWaiting = shown && (shown.at_pause || (shown.status === "paused" && !shown.active));
    const hasMoved = () =>
      JSON.stringify([thread.step, thread.state]) !== JSON.stringify([shown?.step, shown?.state]);
    if (!isWaiting || !hasMoved()) this.shown = thread;
    this.latest = thread;
    this.isGone = false;
    this.trouble = "";
  }

  #forget() {
    this.shown = this.latest = undefined;
    this.steps.length = this.#floor = 0;
    this.isGone = true;
  }
}
