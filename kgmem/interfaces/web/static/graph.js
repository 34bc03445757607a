// Draws a small graph. Its nodes are real buttons, so that they take the keyboard, the theme and any script.

import { el, svg } from "./dom.js";
import { layOut } from "./layout.js";
import { direction, kindName } from "./words.js";

const SMALLEST_SCALE = 0.92; // below this the text is under 11 px, so the graph scrolls instead

/** `ranks` numbers the nodes that are hits, by their place. */
export function drawGraph(graph, ranks, onNode) {
  let layouts = null;
  const nodes = graph.nodes.map((node) => nodeElement(node, ranks.get(node.place), onNode));
  const lines = graph.edges.map(({ label }) => svg(label === null ? "path.edge.aside" : "path.edge"));
  const labels = graph.edges.map(({ start, end, reading }) =>
    el("span.way", { hidden: !reading, "data-start": start, "data-end": end }, reading),
  );
  const stage = el("div.stage", svg("svg", { "aria-hidden": "true" }, arrow("plain"), arrow("lit"), lines));
  stage.append(...labels, ...nodes);
  const element = el("div.graph", stage);

  function fit() {
    if (!element.offsetWidth) return;
    // Measured once they are on the page, since the font is the system's.
    const sizes = { nodes: nodes.map(sizeOf), labels: labels.map(sizeOf) };
    layouts ??= [layOut(graph, sizes, "LR"), layOut(graph, sizes, "TB")];
    const scale = ({ width, height }) => Math.min(element.offsetWidth / width, element.offsetHeight / height, 1);
    const layout = scale(layouts[1]) > scale(layouts[0]) ? layouts[1] : layouts[0];
    place(stage, { width: layout.width, height: layout.height });
    stage.style.zoom = Math.max(0.99 * scale(layout), SMALLEST_SCALE);
    layout.boxes.forEach(({ x, y }, index) => place(nodes[index], { left: x, top: y }));
    layout.lines.forEach(({ x = 0, y = 0, path }, index) => {
      lines[index].setAttribute("d", path);
      place(labels[index], { left: x, top: y });
    });
    reveal();
  }

  function light(routes) {
    const walked = new Set(routes.flatMap((route) => route.slice(1).map((end, index) => key(route[index], end))));
    nodes.forEach((node, index) => node.classList.toggle("lit", routes.flat().includes(index)));
    graph.edges.forEach(({ start, end }, index) => {
      for (const part of [lines[index], labels[index]]) part.classList.toggle("lit", walked.has(key(start, end)));
    });
    reveal();
  }

  /** Scrolls the graph, and not the page, to the middle of what is lit. */
  function reveal() {
    const boxes = [...stage.querySelectorAll(".node.lit")].map((node) => node.getBoundingClientRect());
    if (!boxes.length) return;
    const frame = element.getBoundingClientRect();
    const offset = (near, far) =>
      (Math.min(...boxes.map((box) => box[near])) + Math.max(...boxes.map((box) => box[far]))) / 2 -
      (frame[near] + frame[far]) / 2;
    element.scrollBy(offset("left", "right"), offset("top", "bottom"));
  }

  new ResizeObserver(fit).observe(element, { box: "border-box" });
  return { element, light };
}

const sizeOf = ({ offsetWidth: width, offsetHeight: height }) => ({ width, height });
const key = (a, b) => `${Math.min(a, b)}-${Math.max(a, b)}`;

function place(element, pixels) {
  for (const [name, value] of Object.entries(pixels)) element.style[name] = `${value}px`;
}

function arrow(id) {
  const frame = { markerWidth: 7, markerHeight: 8, markerUnits: "userSpaceOnUse", refX: 7, refY: 4, orient: "auto" };
  return svg("marker", { id: `arrow-${id}`, ...frame }, svg("path", { d: "M0 0 7 4 0 8z" }));
}

function nodeElement(node, rank, onNode) {
  const stored = Boolean(node.namespace);
  return el(
    stored ? "button.node" : "div.node",
    {
      "data-kind": node.kind,
      "data-standing": node.standing,
      title: node.text,
      onclick: stored && (() => onNode(node)),
    },
    el("span.kind", node.kind !== "entity" && kindName(node.kind), rank && el("span.rank", `hit ${rank}`)),
    el("span.text", { dir: direction(node) }, node.text),
    node.standing && node.standing !== "held" && el("span.standing", node.standing),
  );
}
