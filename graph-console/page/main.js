// The page's frame: shows the graph and the thread that the address names.

import { call } from "./api.js";
import { button, fill, h, notice } from "./dom.js";
import { reason } from "./format.js";
import { graphView } from "./graph.js";
import { inboxView } from "./inbox.js";
import { onKey, showKeys } from "./keys.js";
import { link, route } from "./route.js";
import { threadView } from "./thread.js";
import { takeTokenFromLink } from "./token.js";

/** @param {string | null} name @returns {Promise<Graph>} */
async function loadGraph(name) {
  /** @type {Graph} */
  const own = await call("api/graph");
  const prefix = name === null ? "" : own.graphs.find((graph) => graph.name === name)?.prefix;
  if (prefix === undefined) throw new Error(`This server has no graph named "${name}".`);
  const api = `.${prefix}/api`;
  return { ...(prefix ? await call(`${api}/graph`) : own), api };
}

/** @param {Graph} graph */
function masthead({ name, graphs }) {
  const options = graphs.map((graph) => h("option", { selected: graph.name === name }, graph.name));
  const picker = h("select", { "aria-label": "Graph" }, options);
  picker.addEventListener("change", () => {
    location.hash = link({ graph: picker.value, thread: null });
  });
  const logo = h("img", { src: "page/icon.svg", alt: "", width: 22, height: 22 });
  return h(
    "header",
    {},
    logo,
    graphs.length > 1 ? picker : h("strong", {}, name),
    button("Keys", showKeys, { class: "quiet" }),
  );
}

/** @param {Graph} graph */
const overview = ({ name, about, shape }) =>
  h(
    "main",
    { class: "overview" },
    h("h1", {}, name),
    h("p", { class: "muted" }, about),
    graphView(shape).element,
  );

/** Shows the graph, and gives the function that opens one of its threads, or none.
 * @param {Graph} graph @param {AbortSignal} signal ends it */
function showGraph(graph, signal) {
  const [inbox, stage] = [inboxView(graph, signal), h("div", { class: "stage" })];
  fill(
    document.body,
    h("nav", { "aria-label": "Inbox" }, masthead(graph), inbox.elements),
    stage,
    inbox.alerts,
  );
  /** @type {{ id?: string | null, end?: AbortController }} */
  let open = {};
  return (/** @type {string | null} */ id) => {
    inbox.show();
    if (open.id === id) return;
    open.end?.abort();
    const end = new AbortController();
    open = { id, end };
    const view = id ? threadView(graph, id, AbortSignal.any([signal, end.signal])) : null;
    fill(stage, view?.element ?? overview(graph));
    view?.title.focus();
  };
}

/** @type {{ name: string | null, end: AbortController, ready: Promise<(id: string | null) => void> } | undefined} */
let current;

async function navigate() {
  takeTokenFromLink();
  const name = route().get("graph");
  if (current?.name !== name) {
    current?.end.abort();
    const end = new AbortController();
    const ready = loadGraph(name).then((graph) =>
      end.signal.aborted ? () => {} : showGraph(graph, end.signal),
    );
    current = { name, end, ready };
  }
  try {
    (await current.ready)(route().get("thread"));
  } catch (error) {
    fill(
      document.body,
      h("main", { class: "overview" }, notice("error", reason(error)), h("a", { href: "./" }, "Start again")),
    );
  }
}

addEventListener("hashchange", navigate);
addEventListener("keydown", onKey);
navigate();
