// The graph's drawing, with a thread's way through it.

import { h, svg } from "./dom.js";
import { layOut } from "./layout.js";

/** @typedef {import("./layout.js").Point} Point */

const CORNER = 8;
const LABEL_CHARACTER = 5.6;

/** A path through the points, with round corners.
 * @param {Point[]} points */
function trace(points) {
  /** @param {Point} corner @param {Point} other */
  function towards([x, y], [otherX, otherY]) {
    const share = Math.min(0.5, CORNER / Math.hypot(otherX - x, otherY - y));
    return [x + (otherX - x) * share, y + (otherY - y) * share];
  }
  const parts = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before) return `M${point}`;
    return after ? `L${towards(point, before)} Q${point} ${towards(point, after)}` : `L${point}`;
  });
  return parts.join(" ");
}

/** As much of a condition as fits: beside a straight edge, or along a lane.
 * @param {string} label @param {Point[]} points */
function caption(label, points) {
  const lane = points.findIndex(
    ([x], index) => x === points[index + 1]?.[0] && (index > 0 || points.length === 2),
  );
  const [from, to] = [points[lane], points[lane + 1]];
  if (!from || !to) return null;
  const isDirect = points.length === 2;
  const room = isDirect ? 10 : Math.floor(Math.abs(to[1] - from[1]) / LABEL_CHARACTER);
  const short = label.replace(/\bstate\.|\b\w+::/g, "").replace(/^Some\((\w+)\)$/, "$1");
  const text = short.length > room ? `${short.slice(0, room - 1)}…` : short;
  const place = `translate(${from[0] + (isDirect ? 7 : 4)} ${(from[1] + to[1]) / 2})`;
  const props = isDirect ? { transform: place } : { transform: `${place} rotate(90)`, class: "along" };
  return room > 3 && svg("text", props, text);
}

/** @param {Shape} shape */
export function graphView(shape) {
  const { boxes, lines, frame } = layOut(shape);
  const nodeNamed = (/** @type {string | null} */ name) => shape.nodes.find((node) => node.name === name);
  const nodes = boxes.map(({ name, x, y, width, height }) => {
    const node = nodeNamed(name);
    const outline = { x: -width / 2, y: -height / 2, width, height, rx: node?.pause ? height / 2 : 6 };
    const visits = svg("text", { class: "visits", x: -8, y: -height / 2 - 6 });
    const element = svg(
      "g",
      { class: node ? "node" : "node terminal", transform: `translate(${x} ${y})`, "data-node": name },
      svg("title", {}, [node?.docs, ...(node?.attributes ?? [])].join("\n").trim()),
      shape.blocks[node?.block ?? -1]?.per_item && svg("rect", { ...outline, transform: "translate(4 4)" }),
      svg("rect", outline),
      svg("text", {}, name),
      visits,
    );
    return { name, element, visits };
  });
  const edges = lines.map(({ label, points }) =>
    svg(
      "g",
      { class: "edge" },
      svg("title", {}, label),
      svg("path", { d: trace(points), "marker-end": "url(#arrow)" }),
      caption(label, points),
    ),
  );
  const arrow = svg(
    "marker",
    { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 5, markerHeight: 5, orient: "auto" },
    svg("path", { d: "M0 0L8 4L0 8z" }),
  );
  const { x, y, width, height } = frame;
  const drawing = svg(
    "svg",
    { role: "img", "aria-label": "The graph", viewBox: `${x} ${y} ${width} ${height}`, width },
    arrow,
    edges,
    nodes.map((node) => node.element),
  );

  /** The node of that name, or all of the block that goes by it.
   * @param {string | null} name */
  function members(name) {
    const block = nodeNamed(name)?.block ?? null;
    return shape.nodes
      .filter((node) => (block === null ? node.name === name : node.block === block))
      .map((node) => node.name);
  }

  /** @param {Thread} thread @param {Step[]} steps @param {string[]} working the nodes that run now */
  function show(thread, steps, working) {
    const here = thread.status === "done" ? ["END"] : members(thread.next);
    const busy = here.filter(
      (name) => working.includes(name) || thread.questions.some(({ node }) => node === name),
    );
    const lit = busy.length ? busy : here;
    /** @type {Map<string | null, number>} */
    const runs = new Map();
    for (const { kind, node } of steps)
      if (kind === "node" || kind === "block") runs.set(node, (runs.get(node) ?? 0) + 1);
    const visitsOf = new Map(
      [...runs].flatMap(([name, times]) => members(name).map((member) => [member, times])),
    );
    for (const { name, element, visits } of nodes) {
      const times = visitsOf.get(name) ?? 0;
      element.classList.toggle("lit", lit.includes(name));
      element.classList.toggle("visited", times > 0);
      visits.textContent = times > 1 ? `×${times}` : "";
    }
    drawing.setAttribute("data-status", thread.status);
    drawing.setAttribute("aria-label", lit.length ? `The graph, at ${lit.join(" and ")}` : "The graph");
  }

  return { element: h("div", { class: "graph" }, drawing), show };
}
