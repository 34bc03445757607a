// The card that holds a graph: the way to the hits, or one node's neighbours.

import { call } from "./api.js";
import { button, el, fill } from "./dom.js";
import { drawGraph } from "./graph.js";
import { openSheet } from "./sheet.js";
import { abandon, load } from "./states.js";
import { kindName } from "./words.js";

export function graphPanel(graph, hits, onHit) {
  const [title, actions, body] = [el("h2", { tabindex: -1 }), el("div.actions"), el("div.canvas")];
  const element = el("section.panel.card", { "aria-label": "Graph" }, el("header", title, actions), body);
  const ranks = new Map(hits.map((hit, index) => [hit.route.at(-1), index + 1]));
  const ways = drawGraph(graph, ranks, (node) =>
    ranks.has(node.place) ? onHit(hits[ranks.get(node.place) - 1]) : showNeighbours(node),
  );

  function showWays() {
    abandon(body);
    fill(title, "How they were found");
    fill(actions, el("small", "Choose a node to follow it"));
    if (body.firstChild !== ways.element) fill(body, ways.element);
  }

  function showNeighbours(node) {
    if (node.kind === "session") return openSheet(node);
    const back = button("outlined", "Back to the hits", () => {
      showWays();
      title.focus();
    });
    fill(actions, node.kind !== "entity" && button("outlined", "Open", () => openSheet(node)), back);
    fill(title, `Next to this ${kindName(node.kind)}`).focus();
    load(body, () => call("neighbourhood", { namespace: node.namespace, id: node.id }), (reply) => {
      const star = drawGraph(reply.graph, new Map(), showNeighbours);
      star.light([[0]]);
      fill(body, star.element);
      if (reply.more) title.append(el("small", `the first ${reply.graph.nodes.length - 1}`));
    });
  }

  function light(routes) {
    showWays();
    ways.light(routes);
  }

  return { element, light, showNeighbours };
}
