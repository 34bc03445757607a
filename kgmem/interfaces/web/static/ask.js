// The Ask view: a question, its hits beside their graph, and the LLM's answer if one is wanted.

import { answerCard } from "./answer.js";
import { button, el, fill, isolated, own, select } from "./dom.js";
import { hitList } from "./hits.js";
import { reflect } from "./lists.js";
import { NO_WALK, graphPanel } from "./panel.js";
import { adjust, go, here, oneOf, whole } from "./place.js";
import { abandon, edition, empty, load, notice } from "./states.js";
import { counted, day } from "./words.js";

const SCOPES = [
  ["all", "Everything"],
  ["session", "Conversations"],
  ["knowledge", "Knowledge"],
];
const STEPS = [
  ["1", "1 look-up"],
  ["3", "Up to 3 look-ups"],
  ["6", "Up to 6 look-ups"],
];
const MOST_WORDS = 12;

export function askView({ namespace, llm }) {
  const input = el("input", {
    type: "search",
    "aria-label": "Question",
    placeholder: "Ask what is remembered",
    autocomplete: "off",
    dir: "auto",
  });
  const scope = select("Scope", SCOPES, () => input.value && form.requestSubmit());
  const steps = select("Look-ups for an answer", STEPS);
  const answerButton = button("outlined", "Answer", answer);
  answerButton.title = `Ask ${isolated(llm)}`;
  const results = el("div.results");
  const controls = [input, scope, el("button.primary", "Recall"), llm && [answerButton, steps]];
  const form = el("form.toolbar", { role: "search", onsubmit: recall }, controls);
  let showChoice = null;
  // The question that the model was asked. An answer costs tokens, so it is not in the address, and only its
  // button asks for one. A reload, a link or a change to the memory gives a plain recall.
  let answering = null;

  const question = ({ q, scope: chosen }) => ({ namespace, query: q, scope: oneOf(SCOPES, chosen) });
  const keyOf = (place) => JSON.stringify([question(place), edition]);
  const isAnswering = (place) => keyOf(place) === answering;
  const typed = () => ({ q: input.value.trim(), scope: scope.value === "all" ? null : scope.value });

  function recall(event) {
    event?.preventDefault();
    answering = null;
    abandon(results);
    go({ ...typed(), hit: null, ...NO_WALK });
  }

  function answer({ detail: clicks }) {
    const asked = typed();
    if (clicks > 1 || !asked.q || (results.ariaBusy && isAnswering(asked))) return;
    answering = keyOf(asked);
    showChoice = null;
    abandon(results);
    fill(results, thinking(llm, recall));
    load(results, "answer", { ...question(asked), steps: Number(steps.value) }, showReply, null);
    go({ ...asked, hit: null, ...NO_WALK });
  }

  function showReply(reply) {
    showChoice = showResults(results, namespace, reply);
    showChoice?.(here());
  }

  function show(place) {
    reflect(input, place.q);
    reflect(scope, oneOf(SCOPES, place.scope));
    if (!place.q) {
      abandon(results);
      showChoice = answering = null;
      fill(
        results,
        empty("Ask it something", "See what a question brings back from this memory, and why. Nothing is stored."),
      );
      return input.focus();
    }
    if (!isAnswering(place)) {
      answering = null;
      load(results, "recall", question(place), showReply);
    }
    if (!results.ariaBusy) showChoice?.(place);
  }

  return { element: el("div.view", form, results), show };
}

function thinking(llm, cancel) {
  const words = el("p", own(llm), " is reading what was recalled. A slow model can take minutes.");
  return el(
    "div.state.waiting",
    { role: "status" },
    el("h2", "Asking the model"),
    words,
    button("outlined", "Cancel", cancel),
  );
}

/** Gives the function that shows the hit and the node that a place names. */
function showResults(region, namespace, { hits, graph, explanation, words, answer }) {
  const notes = explanation?.notes.map((note) => notice(own(note)));
  if (!hits.length) {
    const why = answer ? "Nothing was recalled for the model to read." : explanation.why_empty;
    fill(region, notes, empty(answer ? "No answer" : "Nothing was recalled", why));
    return null;
  }
  const onChoose = (rank) => (here().node ? go : adjust)({ hit: String(rank), ...NO_WALK });
  const panel = graphPanel(namespace, graph, hits, onChoose);
  const list = hitList(hits, namespace, { onChoose, onNeighbours: panel.walkTo });
  const head = answer ? answerCard(answer, hits) : reading(explanation, words, hits.length);
  fill(
    region,
    el("div.split", el("section.found", { "aria-label": "Hits" }, notes, head, list.element), panel.element),
  );
  return (place) => {
    const rank = whole(place.hit, answer ? 0 : 1);
    list.choose(rank);
    panel.show(place, hits[rank - 1] ? [hits[rank - 1].route] : (answer?.lit ?? []));
  };
}

function reading({ speakers, periods }, words, count) {
  // A period's end is exclusive.
  const spans = periods.map(([from, to]) => `from ${day(from)}, before ${day(to)}`);
  const parts = [...words.slice(0, MOST_WORDS).map(own), ...speakers.map((name) => ["said by ", own(name)]), ...spans];
  const chips = parts.length > 0 && ["for", parts.map((part) => el("span.term", part))];
  return el("p.reading", { role: "status" }, el("strong", counted(count, "hit")), chips);
}
