// Places a graph's nodes with dagre, and bends its edges between them.

import { wayName } from "./words.js";

const MARGIN = 16;
const LETTER = 6.2; // about how wide a letter is, in pixels

function sizeOf({ kind, text }) {
  if (kind === "entity") return { width: Math.min(44 + 7.4 * text.length, 170), height: 30 };
  const [width, most] = kind === "question" ? [124, 5] : [164, 3];
  const lines = Math.min(Math.ceil((1.2 * LETTER * text.length) / (width - 20)), most);
  return { width, height: 30 + 16.5 * lines };
}

/** `direction` is "LR" or "TB". Nodes keep their order; x and y are centres. */
export function layOut({ nodes, edges }, direction) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: direction, nodesep: 14, edgesep: 10, ranksep: 36, marginx: MARGIN, marginy: MARGIN });
  for (const node of nodes) graph.setNode(`n${node.place}`, sizeOf(node));
  for (const { start, end, label } of edges) {
    const size = label ? { width: LETTER * wayName(label).length + 8, height: 16, labelpos: "c" } : {};
    graph.setEdge(`n${start}`, `n${end}`, { weight: label === null ? 1 : 3, ...size });
  }
  dagre.layout(graph);

  const boxes = nodes.map((node) => graph.node(`n${node.place}`));
  const lines = edges.map(({ start, end }) => {
    const { points, x, y } = graph.edge(`n${start}`, `n${end}`);
    return { x, y, path: curve(boxes[start], points.slice(1, -1), boxes[end], direction) };
  });
  return { width: graph.graph().width, height: graph.graph().height, boxes, lines };
}

/** A path that leaves one box and meets the other squarely, at the middle of a side. */
function curve(from, bends, to, direction) {
  const [axis, extent] = direction === "LR" ? ["x", "width"] : ["y", "height"];
  const side = (box, sign) => ({ x: box.x, y: box.y, [axis]: box[axis] + (sign * box[extent]) / 2 });
  const onward = Math.sign(to[axis] - from[axis]);
  const points = [side(from, onward), ...bends, side(to, -onward)];
  const pair = ({ x, y }) => `${x} ${y}`;
  const segments = points.slice(1).map((end, index) => {
    const start = points[index];
    const half = { [axis]: (start[axis] + end[axis]) / 2 };
    return `C ${pair({ ...start, ...half })} ${pair({ ...end, ...half })} ${pair(end)}`;
  });
  return `M ${pair(points[0])} ${segments.join(" ")}`;
}
