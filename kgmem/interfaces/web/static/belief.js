// One belief: what it rests on, what came before and after it, and the way to take it back.

import { call } from "./api.js";
import { button, el, fill } from "./dom.js";
import { turnParts } from "./transcript.js";
import { counted, day, period, standing } from "./words.js";

const RETRACTING = "Retracting keeps it in the history, and reopens what it replaced.";
const REINSTATING = "Reinstating undoes the retraction.";

const badge = (fact) => el(`span.badge.${standing(fact)}`, standing(fact));
const section = (title, ...parts) => el("section", el("h3.eyebrow", title), parts);

export function beliefSheet(namespace, { item: fact, evidence, sources, history }, open, changed) {
  const details = [
    ["True", period(fact)],
    ["Learned", day(fact.asserted_at)],
    ["Confidence", fact.confidence.toFixed(2)],
    ["Retracted", fact.retracted_at && day(fact.retracted_at)],
    ["Reason", fact.reason],
  ].filter(([, value]) => value);
  const source = (item) => el("li", button("quote", turnParts({ role: item.kind, ...item }), () => open(item)));
  const version = (other) => {
    const label = [el("span.title", other.text), el("small", period(other)), badge(other)];
    if (other.id === fact.id) return el("li.row", { "aria-current": "true" }, label);
    return el("li", button("row", label, () => open(other)));
  };
  return [
    el("h3.headline", el("span", { dir: "auto" }, fact.text), badge(fact)),
    el("dl", details.map(([name, value]) => [el("dt", name), el("dd", value)])),
    section(
      sources > evidence.length ? `Evidence: ${evidence.length} of ${counted(sources, "source")}` : "Evidence",
      sources ? el("ul.card", evidence.map(source)) : el("small", "It was stated directly, with no source."),
    ),
    history.length > 1 && section("History", el("ol.card", history.map(version))),
    correction(namespace, fact, changed),
  ];
}

function correction(namespace, { id, retracted_at: retracted }, changed) {
  const reason = el("input", { type: "text", "aria-label": "Reason", placeholder: "Why is it wrong?", required: true });
  const submit = el(retracted ? "button.outlined" : "button.danger", retracted ? "Reinstate" : "Retract");
  const problem = el("p.problem", { role: "alert" });

  async function onsubmit(event) {
    event.preventDefault();
    submit.disabled = true;
    try {
      if (retracted) await call("reinstate", { namespace, id, undo: "retraction" });
      else await call("retract", { namespace, id, reason: reason.value });
      changed();
    } catch (error) {
      fill(problem, error.message);
      submit.disabled = false;
    }
  }

  return section(
    retracted ? "True after all?" : "Never true?",
    el("small", retracted ? REINSTATING : RETRACTING),
    el("form.toolbar", { onsubmit }, !retracted && reason, submit),
    problem,
  );
}
