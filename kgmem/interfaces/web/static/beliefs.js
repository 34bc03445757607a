// The Beliefs view: one page of beliefs, and the controls that choose it.

import { call } from "./api.js";
import { button, el, fill } from "./dom.js";
import { openSheet } from "./sheet.js";
import { empty, load } from "./states.js";
import { timeline } from "./timeline.js";
import { number } from "./words.js";

const TYPING_PAUSE = 250;

export function beliefsView({ namespace }) {
  let [skip, timer] = [0, 0];
  let time = null; // the date slid to, which outlasts a new page or a retraction
  const filter = el("input", {
    type: "search",
    "aria-label": "Filter beliefs",
    placeholder: "Filter by subject, predicate or value",
    oninput() {
      clearTimeout(timer);
      timer = setTimeout(turnTo, TYPING_PAUSE, 0);
    },
  });
  const results = el("div.results");

  function turnTo(first) {
    skip = first;
    load(results, () => call("beliefs", { namespace, containing: filter.value, skip }), showPage);
  }

  function showPage({ facts, total, page }) {
    if (!total) return fill(results, nothing(filter.value));
    if (!facts.length) return turnTo(0);
    const pager = el(
      "div.pager.actions",
      el("small", `${number(skip + 1)} to ${number(skip + facts.length)} of ${number(total)}, the latest first`),
      skip > 0 && button("outlined", "Later", () => turnTo(skip - page)),
      skip + page < total && button("outlined", "Earlier", () => turnTo(skip + page)),
    );
    const chart = timeline(facts, time, {
      onSlide: (chosen) => (time = chosen),
      onFact: (fact) => openSheet({ namespace, kind: "fact", id: fact.id }),
    });
    fill(results, total > page && pager, chart);
  }

  const refresh = () => turnTo(skip);
  return { element: el("div.view", el("div.toolbar", { role: "search" }, filter), results), show: refresh, refresh };
}

function nothing(filter) {
  if (filter.trim()) return empty("No belief matches", "Try fewer words, or a part of a name.");
  return empty(
    "No beliefs yet",
    "They are drawn from what people say, such as “I moved to Ghent”, or stated with ",
    el("code", "kgmem assert"),
    ".",
  );
}
