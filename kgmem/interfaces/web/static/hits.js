// The ranked hits. The chosen one unfolds to show what raised it, and what lowered it.

import { button, dotted, el, own } from "./dom.js";
import { open } from "./place.js";
import { shareBar, shareTable } from "./shares.js";
import { day, direction, kindName } from "./words.js";

const OPEN = { message: "Open in its session", fact: "See its evidence" };

/** A rank counts from 1, and 0 is no hit. */
export function hitList(hits, namespace, { onChoose, onNeighbours }) {
  let chosen = null;
  const items = hits.map((hit, index) =>
    el(
      "li.hit",
      { "data-kind": hit.kind },
      button("face", face(hit, index, namespace), () => onChoose(chosen === index + 1 ? 0 : index + 1)),
      el("div.why", shareTable(hit), actions(hit, onNeighbours)),
    ),
  );

  function choose(rank) {
    items.forEach((item, index) => {
      item.lastChild.hidden = index + 1 !== rank;
      item.firstChild.ariaExpanded = String(index + 1 === rank);
    });
    if (rank > 1 && rank !== chosen) items[rank - 1]?.scrollIntoView({ block: "nearest" });
    chosen = rank;
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = items.indexOf(event.target.closest(".hit")) + step;
    if (!items[next]) return;
    event.preventDefault();
    items[next].firstChild.focus();
    onChoose(next + 1);
  }

  return { element: el("ol.hits.card", { onkeydown }, items), choose };
}

function face(hit, index, namespace) {
  const [speaker, title] = [hit.speaker ?? hit.role, hit.title ?? hit.session_title];
  return [
    el("span.rank", index + 1),
    el("span.text", { dir: direction(hit) }, hit.passage ?? hit.text),
    el("span.score", { title: "Score, from 0 to 1" }, hit.score.toFixed(2)),
    el(
      "span.about",
      el("span.kind", kindName(hit.kind)),
      el("span.said", dotted(speaker && own(speaker), hit.at && day(hit.at), title && own(title))),
      hit.namespace !== namespace && el("span.badge", "from ", own(hit.namespace)),
      hit.outdated_by ? el("span.badge.ended", "outdated") : hit.updated_by && el("span.badge", "may be outdated"),
      hit.cited && el("span.badge.held", "cited"),
    ),
    shareBar(hit.groups, hit.score),
  ];
}

function actions(hit, onNeighbours) {
  const change = { namespace: hit.namespace, kind: "fact", id: hit.outdated_by ?? hit.updated_by };
  return el(
    "div.actions",
    button("outlined", OPEN[hit.kind] ?? "Open", () => open(hit)),
    button("outlined", "Neighbours", () => onNeighbours(hit)),
    change.id && button("outlined", "What changed", () => open(change)),
  );
}
