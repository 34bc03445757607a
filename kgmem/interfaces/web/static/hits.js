// The ranked hits. The chosen one unfolds to show what raised it.

import { button, el } from "./dom.js";
import { openSheet } from "./sheet.js";
import { shareBar, shareTable } from "./shares.js";
import { day, kindName } from "./words.js";

const OPEN = { message: "Open in its session", fact: "See its evidence" };

export function hitList(hits, namespace, { onChoose, onNeighbours }) {
  let chosen = null;
  const items = hits.map((hit, index) =>
    el(
      "li.hit",
      { "data-kind": hit.kind },
      button("face", face(hit, index, namespace), () => choose(hit === chosen ? null : hit)),
      el("div.why", shareTable(hit.groups), actions(hit, onNeighbours)),
    ),
  );

  function choose(hit) {
    chosen = hit;
    items.forEach((item, index) => {
      item.lastChild.hidden = hits[index] !== hit;
      item.firstChild.ariaExpanded = String(hits[index] === hit);
    });
    onChoose(hit);
    if (hit !== hits[0]) items[hits.indexOf(hit)]?.scrollIntoView({ block: "nearest" });
  }

  function onkeydown(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const next = items.indexOf(event.target.closest(".hit")) + step;
    if (!items[next]) return;
    event.preventDefault();
    items[next].firstChild.focus();
    choose(hits[next]);
  }

  return { element: el("ol.hits.card", { onkeydown }, items), choose };
}

function face(hit, index, namespace) {
  const said = [hit.speaker ?? hit.role, hit.at && day(hit.at)].filter(Boolean).join(" · ");
  return [
    el("span.rank", index + 1),
    el("span.text", { dir: "auto" }, hit.passage ?? hit.text),
    el("span.score", { title: "Score, from 0 to 1" }, hit.score.toFixed(2)),
    el(
      "span.about",
      el("span.kind", kindName(hit.kind)),
      el("span.said", said),
      hit.namespace !== namespace && el("span.badge", `from ${hit.namespace}`),
      hit.outdated_by && el("span.badge.ended", "outdated"),
      hit.cited && el("span.badge.held", "cited"),
    ),
    shareBar(hit.groups, hit.score),
  ];
}

function actions(hit, onNeighbours) {
  const change = { namespace: hit.namespace, kind: "fact", id: hit.outdated_by };
  return el(
    "div.actions",
    button("outlined", OPEN[hit.kind] ?? "Open", () => openSheet(hit)),
    button("outlined", "Neighbours", () => onNeighbours(hit)),
    hit.outdated_by && button("outlined", "What changed", () => openSheet(change)),
  );
}
