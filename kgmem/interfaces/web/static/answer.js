// The model's answer. One that rests on nothing must not look like one that does.

import { el, own } from "./dom.js";

export function answerCard({ text, cut_off, declined, steps }, hits) {
  const cited = hits.some((hit) => hit.cited);
  const caution = "The model cited nothing from the memory, so this may be its own guess.";
  const body = declined
    ? [el("h2.eyebrow", "No answer"), el("p", "The model found no answer in what was recalled.")]
    : [
        el("h2.eyebrow", cited ? "Answer" : "Unsupported answer", cut_off && ", cut short"),
        el("p.text", { dir: "auto" }, text),
        !cited && el("small", caution),
      ];
  return el(
    cited ? "div.answer" : "div.answer.doubtful",
    { role: "status" },
    body,
    steps.length > 0 && el("ol", steps.map(step)),
  );
}

function step({ note, sums, query, used }) {
  return el(
    used ? "li" : "li.unused",
    el("div.text", { dir: "auto" }, [note, ...sums].join("\n")),
    el("small", "Looked up “", own(query), "”", !used && " · not used"),
  );
}
