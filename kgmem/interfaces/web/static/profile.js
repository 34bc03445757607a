// The first page: what is believed of a person, where each line came from, and what changed lately.

import { adding } from "./changes.js";
import { button, dotted, el, fill, own, wording } from "./dom.js";
import { beliefRow, heading, marked } from "./lists.js";
import { linkTo, open } from "./place.js";
import { empty, load } from "./states.js";
import { day, isStatement, period } from "./words.js";

const GROUPS = {
  instructions: "How to reply",
  health: "Health and safety",
  about: "The basics",
  people: "People and pets",
  tastes: "Likes and dislikes",
  requests: "Requests on record",
  plans: "Plans",
  events: "Things that happened",
};
const HINTS = {
  instructions: "A model is told to follow these.",
  requests: "A model may see these, but is not told to follow them.",
};

export function profileView(overview) {
  const { namespace, may } = overview;
  const results = el("div.results");

  function showProfile(asked, { subject, groups, others, begun, over }) {
    const title = ["What it knows about ", asked ? own(subject) : "me"];
    const named = !asked && subject !== "user" && ["You are ", own(subject), " here. "];
    const explanation = [named, "Choose a line to see the words that it came from, or to put it right."];
    const profile = groups.length ? el("div.groups", groups.map(groupCard)) : nobody(overview, others, asked);
    const news = [lately("Changed lately", over, changeRow), lately("Newest", begun, (fact) => beliefRow(fact))];
    const aside = (begun.length > 0 || over.length > 0) && el("aside", news);
    const all = el("a", { href: linkTo({ view: "beliefs" }) }, "Beliefs");
    const rest = groups.length > 0 && el("p.rest", "These are the lines that matter most. ", all, " has every one.");
    const column = el("div.profile", profile, rest, may.edit && el("div.changes", adding(overview, subject)));
    fill(results, heading(title, groups.length > 0 && explanation), el(aside ? "div.beside" : "div", column, aside));
  }

  const show = ({ subject }) =>
    load(results, "profile", { namespace, subject }, (reply) => showProfile(subject, reply));
  return { element: el("div.view.medium", results), show };
}

function groupCard({ id, lines }) {
  return el(
    "section.group",
    { "data-group": id },
    el("h3", GROUPS[id], HINTS[id] && el("small", HINTS[id])),
    el(
      "ul.card",
      lines.map((fact) => el("li", line(fact))),
    ),
  );
}

/** A sentence is its own quotation. Any other belief comes with the words that it was drawn from. */
function line(fact) {
  const { source } = fact;
  const quote = source && !isStatement(fact) && el("small.opening", el("q", { dir: "auto" }, marked(source.quote)));
  const when = source?.at ? `said ${day(source.at)}` : period(fact);
  const about = dotted(when, !source && "no message behind it", fact.updated_by && "may be outdated");
  const text = isStatement(fact) ? el("q", { dir: "auto" }, fact.value) : wording(fact);
  return button("row", el("span.lines", el("span.title", text), quote, el("small", about)), () => open(fact), fact.id);
}

function lately(title, facts, row) {
  return (
    facts.length > 0 &&
    el(
      "section.group",
      el("h3", title),
      el(
        "ul.card",
        facts.map((fact) => el("li", row(fact))),
      ),
    )
  );
}

function changeRow(fact) {
  const { retracted_at, valid_to, successor, reason } = fact;
  const why = successor && !retracted_at ? ["then ", wording(successor)] : reason && own(reason);
  return beliefRow(fact, { detail: dotted(day(retracted_at ?? valid_to), why) });
}

function nobody({ counts }, others, asked) {
  if (others.length) {
    const links = others.map((name, index) => [
      index > 0 && ", ",
      el("a", { href: linkTo({ subject: name }) }, own(name)),
    ]);
    const advice = !asked && [" To say who you are, call ", el("code", "configure(user_name=…)"), "."];
    return empty(
      asked ? "Nothing is believed of them now" : "Nothing is believed of you now",
      "There are beliefs about ",
      links,
      ".",
      advice,
    );
  }
  if (counts.messages || counts.documents) {
    return empty(
      "Nothing is believed yet",
      "Beliefs are drawn from what people say of themselves. What is stored can still be found under Ask.",
    );
  }
  const advice = ["Pick another namespace, import something with ", el("code", "kgmem ingest PATH")];
  return empty("Nothing is remembered here yet", advice, ", or try ", el("code", "kgmem demo"), ".");
}
