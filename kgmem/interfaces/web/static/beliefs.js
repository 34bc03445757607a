// The Beliefs view: a timeline of what changed, and a page of all beliefs as they stood on a date.

import { adding } from "./changes.js";
import { el, field, fill, select } from "./dom.js";
import { beliefRow, dateBox, filterBox, heading, loadPage, reflect, rows } from "./lists.js";
import { adjust, dateIn, here, oneOf } from "./place.js";
import { empty } from "./states.js";
import { timeline } from "./timeline.js";
import { day, endOf, number } from "./words.js";

const KINDS = [
  ["", "Every kind"],
  ["state", "How things are"],
  ["preference", "Preferences"],
  ["event", "Events"],
  ["plan", "Plans"],
  ["instruction", "Instructions"],
];
const EXPLANATION =
  "What has been concluded from what was said. One that stopped being true has ended; one that never was true is retracted.";

export function beliefsView(overview) {
  const { namespace, may } = overview;
  const filter = filterBox("Filter beliefs", "Filter by any words");
  const kind = select("Kind", KINDS, () => adjust({ kind: kind.value, page: null }));
  // Another date gives other pages only when the list is of those that held.
  const withDate = () => (here().only ? { page: null } : {});
  const date = dateBox(withDate);
  const only = el("input", { type: "checkbox", onchange: () => adjust({ only: only.checked && "held", page: null }) });
  const [chart, results] = [el("div.chart"), el("div.results")];
  let drawn = {};

  /** A timeline that is already there is kept, since its slider may be in the user's hand. */
  function showChanges({ changes, ended }, on) {
    const key = JSON.stringify([changes, ended]);
    if (key !== drawn.key) {
      const onSlide = (chosen) => adjust({ date: chosen, ...withDate() });
      drawn = { key, ...(changes.length > 0 && timeline(changes, ended, onSlide)) };
      fill(chart, drawn.element);
    }
    drawn.show?.(endOf(on));
  }

  function show(place) {
    const on = dateIn(place.date);
    const chosen = { containing: place.filter, kind: oneOf(KINDS, place.kind) || undefined };
    only.checked = place.only === "held";
    reflect(filter, chosen.containing);
    reflect(kind, chosen.kind);
    reflect(date, on);
    const body = { namespace, ...chosen, on, only_held: only.checked };
    const total = (reply) => (body.only_held ? reply.held : reply.total);
    loadPage(results, "beliefs", body, { place, total }, (reply, paging) => {
      showChanges(reply, on);
      if (!reply.total) return fill(results, nothing(chosen.containing || chosen.kind));
      const when = on ? `at the end of ${day(on)}, UTC` : "now";
      const count = el("p.count", { role: "status" }, `${number(reply.held)} of ${number(reply.total)} held ${when}`);
      const row = (fact) => beliefRow(fact, { time: endOf(on) });
      fill(results, count, reply.facts.length > 0 && rows(reply.facts, row, paging));
    });
  }

  const controls = [filter, kind, field("On", date), el("label.field", only, el("span", "Only those that held"))];
  const toolbar = el("div.toolbar", { role: "search" }, controls);
  const add = may.edit && el("div.changes", adding(overview));
  return { element: el("div.view.medium", heading("Beliefs", EXPLANATION), toolbar, add, chart, results), show };
}

function nothing(filtered) {
  if (filtered) return empty("No belief matches", "Try fewer words, or a part of a name.");
  return empty("No beliefs yet", "They are drawn from what people say, such as “I moved to Ghent”.");
}
