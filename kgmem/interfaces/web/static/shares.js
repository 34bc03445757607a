// Each signal's share of a hit, grouped into a few families so that colours can tell them apart.

import { el } from "./dom.js";
import { plain } from "./words.js";

// The first pattern that fits a signal's name gives its family.
const FAMILIES = [
  ["context", "Conversation", /turn|session|answers|nearby|before/],
  ["meaning", "Meaning", /vector|like_words/],
  ["words", "Words", /keyword|coverage|exact/],
  ["graph", "Graph", /bridge|fact|graph|replaces/],
  ["frame", "Who and when", /speaker|role|said|period|latest|when/],
  ["other", "Other", /^/],
];

const percent = (share) => (share < 0.005 ? "<1%" : `${Math.round(100 * share)}%`);

function families(shares) {
  const found = new Map();
  for (const [signal, share] of Object.entries(shares)) {
    const [id, name] = FAMILIES.find(([, , pattern]) => pattern.test(signal));
    if (!found.has(id)) found.set(id, { id, name, share: 0, signals: [] });
    found.get(id).share += share;
    found.get(id).signals.push(`${plain(signal)} ${percent(share)}`);
  }
  return [...found.values()].sort((a, b) => b.share - a.share);
}

/** A bar as long as the score, divided by the shares. */
export function shareBar(shares, score) {
  const parts = families(shares).map(({ id, name, share }) =>
    el("span", { "data-family": id, "--part": share * score, title: `${name} ${percent(share)}` }),
  );
  return el("span.shares", { "aria-hidden": "true" }, parts);
}

export function shareTable(shares) {
  const row = ({ id, name, share, signals }) =>
    el(
      "tr",
      { "data-family": id },
      el("th", { scope: "row" }, name),
      el("td.share", percent(share)),
      el("td.signals", signals.join(" · ")),
    );
  return el("table.families", { "aria-label": "Each signal's share" }, el("tbody", families(shares).map(row)));
}
