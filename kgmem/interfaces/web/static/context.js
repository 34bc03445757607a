// The Context view: the very text that a model would be given for a turn.

import { button, el, field, fill, own, wording } from "./dom.js";
import { heading, reflect } from "./lists.js";
import { go, open, whole } from "./place.js";
import { abandon, empty, load } from "./states.js";
import { counted, number } from "./words.js";

const TOKENS = 1500;
const LINE = /^(\[(m\d+)\] |> )?(.*)$/s;
// The date and the name that kgmem puts before someone's words.
const OPENING = /^((?:\([^()]*\) )*)([^:]{1,60}: )?(.*)$/s;

export function contextView({ namespace }) {
  const turn = el("input", {
    type: "search",
    "aria-label": "Turn",
    placeholder: "Something you might say",
    dir: "auto",
  });
  const tokens = el("input", { type: "number", min: 1, max: 100_000, required: true });
  const results = el("div.results");

  function onsubmit(event) {
    event.preventDefault();
    abandon(results);
    go({ q: turn.value.trim(), tokens: tokens.valueAsNumber === TOKENS ? null : tokens.valueAsNumber });
  }

  function show(place) {
    const budget = whole(place.tokens, TOKENS);
    reflect(turn, place.q);
    reflect(tokens, String(budget));
    if (place.q) {
      const body = { namespace, text: place.q, max_tokens: budget };
      return load(results, "context", body, (reply) => fill(results, prompt(reply, budget)));
    }
    abandon(results);
    fill(
      results,
      empty("Type a turn", "For example, “What shall I cook tonight?”. Nothing is stored, and no model is called."),
    );
  }

  const explanation =
    "Before a model replies to you, it is handed a note from this memory. See that note for any turn.";
  const form = el("form.toolbar", { onsubmit }, turn, field("Token limit", tokens), el("button.primary", "Show"));
  return { element: el("div.view.narrow", heading("What the model would get", explanation), form, results), show };
}

function prompt({ text, tokens, items, labels }, budget) {
  if (!text)
    return empty("The model would get nothing", "Nothing that is remembered bears on this turn, or fits its limit.");
  const meter = el("meter", { value: tokens, max: budget, "aria-hidden": "true" });
  const cost = [el("strong", counted(tokens, "token")), ` of ${number(budget)}, for ${counted(items, "item")}`];
  const lines = text.split("\n").map((line, index) => [index > 0 && "\n", promptLine(line, labels)]);
  return [el("p.count", { role: "status" }, el("span", cost), meter), el("pre.prompt.card", lines)];
}

function promptLine(line, labels) {
  const [, start, label, rest] = LINE.exec(line);
  if (!start) return el(line.startsWith("#") ? "strong" : "span.frame", own(line));
  const [, dates, name, words] = OPENING.exec(rest);
  const link = labels[label] ? [button("label", start.trim(), () => open(labels[label]), label), " "] : start;
  return [link, dates, name && [own(name.slice(0, -2)), ": "], wording(labels[label] ?? {}, words)];
}
