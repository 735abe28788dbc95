// The threads of one status, kept up to date.

import { call, follow } from "./api.js";
import { button, h, notice, update } from "./dom.js";
import { age, count, facts, moment, reason, STATUSES } from "./format.js";
import { link, route } from "./route.js";

const PAGE = 100;
/** The least time between two listings, however fast threads change. */
const PACE_MS = 400;
/** For what no event tells of: ages, a hidden tab's title, and other servers on the same store. */
const POLL_MS = 30_000;
/** The statuses that need a person. */
const COUNTED = ["paused", "failed"];

/** @param {Graph} graph @param {AbortSignal} signal ends it */
export function inboxView(graph, signal) {
  const [filters, list] = [h("div", { class: "filters" }), h("div", { class: "rows" })];
  const alerts = h("div", { class: "connection", role: "alert" });
  /** @type {Record<string, string>} */
  const counts = {};
  let listing = { status: "", rows: /** @type {Row[]} */ ([]), hasMore: false };
  let [pages, isLoading, isStale, problem] = [1, false, false, ""];
  const chosen = () => Object.keys(STATUSES).find((status) => status === route().get("status")) ?? "paused";

  async function load() {
    const status = chosen();
    const rows = [];
    /** @type {string | null} */
    let after = null;
    for (let page = 0; page < pages && (page === 0 || after); page++) {
      const query = new URLSearchParams({ status, limit: `${PAGE}`, ...(after && { after }) });
      /** @type {Listing} */
      const found = await call(`${graph.api}/inbox?${query}`);
      rows.push(...found.threads);
      after = found.next_after;
    }
    // What has waited longest comes first. Of the rest, the latest does.
    rows.sort((a, b) => (Date.parse(a.updated) - Date.parse(b.updated)) * (status === "paused" ? 1 : -1));
    listing = { status, rows, hasMore: after !== null };
    if (!signal.aborted) draw();
    for (const counted of COUNTED) {
      /** @type {Listing} */
      const { threads, next_after } = await call(`${graph.api}/threads?status=${counted}&limit=${PAGE - 1}`);
      counts[counted] = `${threads.length || ""}${next_after ? "+" : ""}`;
    }
  }

  async function refresh() {
    isStale = true;
    if (isLoading) return;
    isLoading = true;
    while (isStale && !signal.aborted) {
      isStale = false;
      problem = await load().then(() => "", reason);
      if (!signal.aborted) draw();
      await new Promise((resolve) => setTimeout(resolve, PACE_MS));
    }
    isLoading = false;
  }

  function showMore() {
    pages++;
    refresh();
  }

  function draw() {
    const status = chosen();
    document.title = `${counts.paused ? `(${counts.paused}) ` : ""}${graph.name}`;
    update(alerts, problem, () => problem && notice("error", problem));
    update(filters, [counts, location.hash], () =>
      Object.entries(STATUSES).map(([name, label]) => {
        const props = {
          id: `filter ${name}`,
          href: link({ status: name }),
          "aria-current": name === status && "true",
        };
        return h(
          "a",
          props,
          label,
          counts[name] && h("span", { class: "badge", "data-status": name }, counts[name]),
        );
      }),
    );
    const { rows, hasMore } = listing;
    const none = status === "paused" ? "Nothing waits for you." : `No thread is ${status}.`;
    update(
      list,
      [listing, location.hash, rows.map((row) => age(row.updated))],
      () =>
        listing.status === status && [
          rows.length ? rows.map(showRow) : h("p", { class: "empty" }, none),
          hasMore && button("Show more", showMore, { id: "more", class: "quiet" }),
        ],
    );
  }

  /** Call it when the address changes. */
  function show() {
    draw();
    if (listing.status === chosen()) return;
    pages = 1;
    refresh();
  }

  follow(() => `${graph.api}/events`, signal, refresh);
  const poll = setInterval(refresh, POLL_MS);
  signal.addEventListener("abort", () => clearInterval(poll));
  return { elements: [filters, list], alerts, show };
}

/** @param {Row} row */
function showRow({ thread, next, updated, preview }) {
  const isOpen = route().get("thread") === thread;
  return h(
    "a",
    { id: `row ${thread}`, class: "row", href: link({ thread }), "aria-current": isOpen && "true" },
    h("strong", { dir: "auto" }, preview?.title || thread),
    h("time", { datetime: updated, title: moment(updated) }, age(updated)),
    facts(preview?.questions ? count(preview.questions, "question") : next, preview?.title && thread),
    preview?.error && h("span", { class: "bad" }, preview.error),
  );
}
