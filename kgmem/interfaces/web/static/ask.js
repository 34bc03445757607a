// The Ask view: a question, its hits beside their graph, and the LLM's answer if one is wanted.

import { call } from "./api.js";
import { button, el, fill, select } from "./dom.js";
import { hitList } from "./hits.js";
import { graphPanel } from "./panel.js";
import { go } from "./place.js";
import { openSheet } from "./sheet.js";
import { abandon, empty, load } from "./states.js";
import { counted, day } from "./words.js";

const SCOPES = [["all", "Everything"], ["session", "Conversations"], ["knowledge", "Knowledge"]];
const STEPS = [["1", "1 look-up"], ["3", "Up to 3 look-ups"], ["6", "Up to 6 look-ups"]];

export function askView(overview) {
  const { namespace, llm } = overview;
  const input = el("input", {
    type: "search",
    "aria-label": "Question",
    placeholder: "Ask what is remembered",
    autocomplete: "off",
  });
  const scope = select("Scope", SCOPES, "all", () => input.value && form.requestSubmit());
  const steps = select("Look-ups for an answer", STEPS, "1");
  const results = el("div.results");
  const form = el(
    "form.toolbar",
    { role: "search", onsubmit: submit },
    input,
    scope,
    el("button.primary", "Recall"),
    llm && [el("button.outlined", { value: "answer", title: `Ask ${llm}` }, "Answer"), steps],
  );
  let asked = null;
  // An answer costs tokens, so only its button asks for one: never a reload or a link.
  let wantsAnswer = false;

  function submit(event) {
    event.preventDefault();
    wantsAnswer = event.submitter?.value === "answer";
    go({ q: input.value.trim(), scope: scope.value === "all" ? null : scope.value });
  }

  function show(place) {
    input.value = place.q ?? "";
    scope.value = SCOPES.some(([name]) => name === place.scope) ? place.scope : "all";
    asked = input.value ? { namespace, query: input.value, scope: scope.value } : null;
    refresh();
    if (!asked) input.focus();
  }

  function refresh() {
    const [action, body] = wantsAnswer ? ["answer", { ...asked, steps: +steps.value }] : ["recall", asked];
    wantsAnswer = false;
    if (asked) return load(results, () => call(action, body), (reply) => showResults(results, namespace, reply));
    abandon(results);
    fill(results, start(overview));
  }

  return { element: el("div.view", form, results), show, refresh };
}

function showResults(region, namespace, { hits, graph, explanation, answer }) {
  const head = answer ? answerCard(answer) : reading(explanation, hits.length);
  if (!hits.length) {
    const why = answer ? "Nothing was recalled for the model to read." : explanation.why_empty;
    return fill(region, explanation?.notes.map(notice), empty(answer ? "No answer" : "Nothing was recalled", why));
  }
  const panel = graphPanel(graph, hits, (hit) => list.choose(hit));
  const list = hitList(hits, namespace, {
    onChoose: (hit) => panel.light(hit ? [hit.route] : (answer?.lit ?? [])),
    onNeighbours: panel.showNeighbours,
  });
  fill(region, el("div.split", el("section.found", { "aria-label": "Hits" }, head, list.element), panel.element));
  list.choose(answer ? null : hits[0]);
}

const notice = (text) => el("p.notice", text);

function reading({ terms, speakers, periods, notes }, count) {
  // A period's end is exclusive.
  const spans = periods.map(([from, to]) => `from ${day(from)}, before ${day(to)}`);
  const parts = [...terms.slice(0, 12), ...speakers.map((name) => `said by ${name}`), ...spans];
  return [
    notes.map(notice),
    el(
      "p.reading",
      { role: "status" },
      el("strong", counted(count, "hit")),
      parts.length > 0 && ["for", parts.map((part) => el("span.term", part))],
    ),
  ];
}

function answerCard({ text, cut_off, steps }) {
  const stepItem = (step) =>
    el(
      step.used ? "li" : "li.unused",
      el("span.text", [step.note, ...step.sums].join("\n")),
      el("small", `Looked up “${step.query}”${step.used ? "" : " · not used"}`),
    );
  return el(
    "div.answer",
    { role: "status" },
    el("h2.eyebrow", cut_off ? "Answer, cut short" : "Answer"),
    el("p.text", text),
    steps.length > 0 && el("ol", steps.map(stepItem)),
  );
}

function start({ namespace, sessions, counts, shared }) {
  if (!sessions.length) {
    if (counts.documents || counts.facts || shared.length) {
      return empty("No conversations here", "Ask a question to search the documents and beliefs.");
    }
    const advice = ["Pick another namespace, import something with ", el("code", "kgmem ingest PATH")];
    return empty("Nothing is remembered here yet", advice, ", or try ", el("code", "kgmem demo"), ".");
  }
  const row = (session) => {
    const label = [
      el("span.title", session.title ?? session.id),
      el("small", counted(session.message_count, "message")),
      el("small", session.at ? day(session.at) : "undated"),
    ];
    return el("li", button("row", label, () => openSheet({ namespace, kind: "session", id: session.id })));
  };
  return el("section.recent", el("h2.eyebrow", "Latest sessions"), el("ul.card", sessions.map(row)));
}
