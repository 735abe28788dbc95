// Where a graph's boxes and lines go: in rows from START down to END. An edge to the next row is
// direct. One that goes back takes a lane on the right, and one that skips rows a lane on the left,
// unless the other side is freer.

const [HEIGHT, ROW, GAP, LANE, CHARACTER] = [30, 58, 14, 18, 7.3];

/** @typedef {{ name: string, row: number, x: number, y: number, width: number, height: number }} Box `x` and `y` are its centre. */
/** @typedef {{ from: Box, to: Box, label: string }} Link */
/** @typedef {[number, number]} Point */

/** @param {Shape} shape */
export function layOut({ nodes, edges }) {
  /** @param {string} name @returns {Box} */
  const box = (name) => ({ name, row: 0, x: 0, y: 0, width: name.length * CHARACTER + 30, height: HEIGHT });
  const [start, end, inner] = [box("START"), box("END"), nodes.map((node) => box(node.name))];
  const boxAt = (/** @type {Endpoint} */ at) =>
    at === "start" ? start : at === "end" ? end : (inner[at.node] ?? end);
  /** @type {Link[]} */
  const links = [];
  const overflows = nodes.flatMap(({ limit }, node) =>
    limit?.otherwise ? [{ from: { node }, to: limit.otherwise, label: "max_visits" }] : [],
  );
  for (const edge of [...edges, ...overflows]) {
    const [from, to] = [boxAt(edge.from), boxAt(edge.to)];
    const twin = links.find((link) => link.from === from && link.to === to);
    if (twin) twin.label += ` | ${edge.label}`;
    else links.push({ from, to, label: edge.label });
  }
  const boxes = assignRows(start, end, links);
  for (const row of new Set(boxes.map((box) => box.row))) {
    const members = boxes.filter((box) => box.row === row);
    let left = -members.reduce((sum, box) => sum + box.width + GAP, -GAP) / 2;
    for (const box of members) {
      Object.assign(box, { x: left + box.width / 2, y: row * ROW });
      left += box.width + GAP;
    }
  }
  const lines = route(boxes, links);
  const xs = [
    ...lines.flatMap((line) => line.points.map(([x]) => x)),
    ...boxes.flatMap((box) => [side(box, -1), side(box, 1)]),
  ];
  const [left, right] = [Math.min(...xs) - LANE, Math.max(...xs) + LANE];
  return { boxes, lines, frame: { x: left, y: -HEIGHT / 2, width: right - left, height: end.y + HEIGHT } };
}

/** Puts each box below all that lead to it, leaving out the edges that close a loop.
 * @param {Box} start @param {Box} end @param {Link[]} links */
function assignRows(start, end, links) {
  const [order, visited] = [/** @type {Box[]} */ ([end]), new Set([end])];
  const after = (/** @type {Box} */ box) => links.filter((link) => link.from === box).map((link) => link.to);
  (function visit(box) {
    visited.add(box);
    for (const next of after(box).reverse()) if (!visited.has(next)) visit(next);
    order.unshift(box);
  })(start);
  for (const [index, box] of order.entries()) {
    const later = [...after(box), end].filter((next) => order.indexOf(next) > index);
    for (const next of later) next.row = Math.max(next.row, box.row + 1);
  }
  return order;
}

/** @param {Box} box @param {number} direction -1 for left, 1 for right */
const side = (box, direction) => box.x + (direction * box.width) / 2;

/** @param {Box[]} boxes @param {Link[]} links */
function route(boxes, links) {
  /** @type {{ direction: number, top: number, bottom: number, reach: number }[]} */
  const lanes = [];
  const span = (/** @type {Link} */ link) => Math.abs(link.to.row - link.from.row);
  /** @param {Box} box @param {number} direction */
  const isHemmedIn = (box, direction) =>
    boxes.some((other) => other.row === box.row && direction * (other.x - box.x) > 0);
  // Short ones first, so that they get the inner lanes.
  return links
    .toSorted((a, b) => span(a) - span(b))
    .map((link) => {
      const { from, to } = link;
      if (to.row === from.row + 1) {
        /** @type {Point[]} */
        const points = [
          [from.x, from.y + HEIGHT / 2],
          [to.x, to.y - HEIGHT / 2],
        ];
        return { ...link, points };
      }
      const usual = to.row > from.row ? -1 : 1;
      const obstacles = (/** @type {number} */ direction) =>
        [from, to].filter((box) => isHemmedIn(box, direction)).length;
      const direction = obstacles(-usual) < obstacles(usual) ? -usual : usual;
      const [top, bottom] = [Math.min(from.row, to.row), Math.max(from.row, to.row)];
      const passed = boxes.filter((box) => box.row >= top && box.row <= bottom);
      const beside = lanes.filter(
        (lane) => lane.direction === direction && lane.top <= bottom && lane.bottom >= top,
      );
      const reach =
        LANE +
        Math.max(
          ...passed.map((box) => direction * side(box, direction)),
          ...beside.map((lane) => lane.reach),
        );
      lanes.push({ direction, top, bottom, reach });

      /** From a box to the lane: straight, or through the gap below (1) or above (-1) its neighbours.
       * @param {Box} box @param {number} gap @returns {Point[]} */
      const toLane = (box, gap) => {
        const isDetour = isHemmedIn(box, direction);
        const [x, y] = isDetour
          ? [box.x + direction * GAP, box.y + (gap * ROW) / 2]
          : [side(box, direction), box.y + gap * 5];
        /** @type {Point[]} */
        const across = [
          [x, y],
          [direction * reach, y],
        ];
        return isDetour ? [[x, box.y + (gap * HEIGHT) / 2], ...across] : across;
      };
      return { ...link, points: [...toLane(from, 1), ...toLane(to, -1).reverse()] };
    });
}
