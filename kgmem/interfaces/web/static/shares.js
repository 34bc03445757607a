// Each signal's share of a hit, in the groups that the server gives.

import { el } from "./dom.js";
import { plain } from "./words.js";

const percent = (share) => `${share < 0.005 ? Math.max(100 * share, 0.1).toFixed(1) : Math.round(100 * share)}%`;

/** A bar as long as the score, divided by the shares. */
export function shareBar(groups, score) {
  const parts = groups.map(({ id, label, share }) =>
    el("span", { "data-family": id, "--part": share * score, title: `${label} ${percent(share)}` }),
  );
  return el("span.shares", { "aria-hidden": "true" }, parts);
}

function signalShare([name, label, share], index) {
  return el("span", { title: label }, `${index ? " · " : ""}${plain(name)} ${percent(share)}`);
}

function loweredRow(lowered) {
  const part = lowered.reduce((sum, [, , share]) => sum + share, 0);
  const reasons = lowered.map(([, label, share], index) => `${index ? " · " : ""}${label} −${percent(share)}`);
  return el(
    "tr.lowered",
    el("th", { scope: "row" }, "Lowered by"),
    el("td.share", `−${percent(part)}`),
    el("td.signals", reasons),
  );
}

export function shareTable({ groups, lowered }) {
  const row = ({ id, label, share, signals }) =>
    el(
      "tr",
      { "data-family": id },
      el("th", { scope: "row" }, label),
      el("td.share", percent(share)),
      el("td.signals", signals.map(signalShare)),
    );
  const rows = [groups.map(row), lowered.length > 0 && loweredRow(lowered)];
  return el("table.families", { "aria-label": "Each signal's share" }, el("tbody", rows));
}
