// The card that holds a graph: the way to the hits, or one node's neighbours.

import { button, el, fill } from "./dom.js";
import { drawGraph } from "./graph.js";
import { loadPage } from "./lists.js";
import { go, linkTo, open } from "./place.js";
import { abandon } from "./states.js";
import { counted, kindName } from "./words.js";

export const NO_WALK = { node: null, from: null, near: null, page: null };

export function graphPanel(namespace, graph, hits, onHit) {
  const [title, actions, body] = [el("h2", { tabindex: -1 }), el("div.actions"), el("div.canvas")];
  const element = el("section.panel.card", { "aria-label": "Graph" }, el("header", title, actions), body);
  const ranks = new Map(hits.map((hit, index) => [hit.route.at(-1), index + 1]));
  const ways = drawGraph(graph, ranks, (node) => (ranks.has(node.place) ? onHit(ranks.get(node.place)) : walkTo(node)));

  function walkTo(node) {
    if (node.kind === "session") return open(node);
    go({ ...NO_WALK, node: node.id, from: node.namespace === namespace ? null : node.namespace });
    title.focus();
  }

  function showWays(routes) {
    abandon(body);
    fill(title, "How they were found");
    fill(actions, el("small", "Choose a node to follow it"));
    if (body.firstChild !== ways.element) fill(body, ways.element);
    ways.light(routes);
  }

  function showNeighbours(place) {
    const asked = { namespace: place.from ?? namespace, id: place.node, kind: place.near };
    const back = button("outlined", "Back to the hits", () => {
      go(NO_WALK);
      title.focus();
    });
    if (body.firstChild === ways.element || !body.firstChild) {
      fill(title, "Neighbours");
      fill(actions, back);
      element.scrollIntoView({ block: "nearest" }); // on a phone it is under the hits
    }
    const total = ({ counts }) => counts[place.near] ?? 0;
    loadPage(body, "neighbourhood", asked, { place, total }, ({ graph: near, counts }, paging) => {
      const [centre] = near.nodes;
      const page = { view: "entity", id: centre.id, ...(place.from && { namespace: place.from }) };
      const opener =
        centre.kind === "entity"
          ? el("a.outlined", { href: linkTo(page) }, "Open its page")
          : button("outlined", "Open", () => open(centre));
      const star = drawGraph(near, new Map(), walkTo);
      star.light([[0]]);
      fill(title, `Next to this ${kindName(centre.kind)}`);
      fill(actions, opener, back);
      fill(body, el("div.kinds.actions", kindButtons(counts, place.near), paging()), star.element);
    });
  }

  const show = (place, routes) => (place.node ? showNeighbours(place) : showWays(routes));
  return { element, show, walkTo };
}

function kindButtons(counts, chosen) {
  const options = Object.entries(counts).map(([kind, count]) => [kind, counted(count, kindName(kind))]);
  return [[undefined, "Some of each"], ...options].map(([kind, label]) => {
    const control = button("outlined", label, () => go({ near: kind, page: null }), `near ${kind}`);
    control.ariaPressed = String(kind === chosen);
    return control;
  });
}
