// One belief: what it rests on, what came before and after it, and the ways to put it right.

import { beliefChanges } from "./changes.js";
import { button, el, own, wording } from "./dom.js";
import { badge, beliefRow, quoteRow } from "./lists.js";
import { open } from "./place.js";
import { counted, day, isStatement, period, standing } from "./words.js";

const section = (title, ...parts) => el("section", el("h3.eyebrow", title), parts);
const list = (items, row) =>
  el(
    "ol.card",
    items.map((item) => el("li", row(item))),
  );

export function beliefSheet(namespace, { item: fact, evidence, sources, history, update }, may) {
  const details = [
    ["About", own(fact.subject)],
    [isStatement(fact) ? "When" : "True", period(fact)],
    ["Stored", day(fact.asserted_at)],
    ["Confidence", `${Math.round(100 * fact.confidence)}%`],
    ["Retracted", fact.retracted_at && day(fact.retracted_at)],
    ["Reason", fact.reason && own(fact.reason)],
  ].filter(([, value]) => value);
  const part = sources > evidence.length && `: the last ${evidence.length} of ${counted(sources, "source")}`;
  return [
    el("h3.headline", wording(fact), badge(standing(fact))),
    el(
      "dl",
      details.map(([name, value]) => [el("dt", name), el("dd", value)]),
    ),
    section(
      ["Where it came from", part],
      sources ? list(evidence, quoteRow) : el("small", "No stored message says it."),
    ),
    update &&
      section(
        "A later belief seems to update it",
        list([update], (later) => beliefRow(later)),
      ),
    history.length > 1 &&
      section(
        "History",
        list(history, (other) => version(other, fact)),
      ),
    section("Put it right", el("div.changes", beliefChanges(namespace, fact, may))),
  ];
}

/** It wraps, since what tells one version from another is at the end. */
function version(other, fact) {
  const label = [
    el("span.lines", el("span.title", wording(other)), el("small", period(other))),
    badge(standing(other)),
  ];
  if (other.id === fact.id) return el("div.row", { "aria-current": "true" }, label);
  return button("row", label, () => open(other));
}
