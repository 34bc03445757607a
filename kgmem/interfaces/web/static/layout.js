// Places a graph's nodes with dagre, and bends its edges between them.

const MARGIN = 12;

/** `direction` is "LR" or "TB". `sizes` has one for each node and each label. Nodes keep their order; x and y are centres. */
export function layOut({ nodes, edges }, sizes, direction) {
  const graph = new dagre.graphlib.Graph();
  graph.setGraph({ rankdir: direction, nodesep: 10, edgesep: 8, ranksep: 26, marginx: MARGIN, marginy: MARGIN });
  for (const { place } of nodes) graph.setNode(`n${place}`, { ...sizes.nodes[place] });
  edges.forEach(({ start, end, reading }, index) => {
    const label = reading && { ...sizes.labels[index], labelpos: "c" };
    graph.setEdge(`n${start}`, `n${end}`, { weight: reading === null ? 1 : 3, ...label });
  });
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
