// Beliefs that changed, as periods on one axis of time, with a slider that chooses a date.

import { el, isolated, own } from "./dom.js";
import { afterPause } from "./lists.js";
import { open } from "./place.js";
import { counted, day, isStatement, number, period, plain, standing } from "./words.js";

const DAY = 86_400_000;
const LABEL = 0.16; // the part of the axis kept for a belief's name, however short its period
const TICKS = 5;

/** `ended` counts all the changes, of which `facts` may be only the latest. */
export function timeline(facts, ended, onSlide) {
  const axis = axisOf(facts);
  const bars = new Map(facts.map((fact) => [fact, bar(fact, axis)]));
  const slider = el("input", { type: "range", "aria-label": "Date", min: axis.start, max: axis.end, step: DAY });
  slider.addEventListener("input", () => show(slider.valueAsNumber));
  slider.addEventListener(
    "input",
    afterPause((time) => onSlide(new Date(Number(time)).toISOString().slice(0, 10))),
  );
  const drawn = facts.filter((fact) => fact.valid_to).length;
  const extent = drawn < ended ? `The latest ${number(drawn)} of ${number(ended)}` : counted(ended, "change");
  const ticks = Array.from(
    { length: TICKS },
    (_, index) => axis.start + (index * (axis.end - axis.start)) / (TICKS - 1),
  );
  const element = el(
    "section.timeline.card",
    { "aria-label": "Timeline", "--reach": axis.at(axis.end) },
    el(
      "header",
      el("div.when", el("h3", "What changed"), el("small", extent)),
      el(
        "div.axis",
        slider,
        ticks.map((time) => el("small", { "--from": axis.at(time) }, day(time))),
      ),
    ),
    el("div.subjects", el("div.cursor"), subjects(facts, bars, axis)),
  );

  function show(time) {
    slider.value = lastInstant(time);
    slider.ariaValueText = day(time);
    element.style.setProperty("--cursor", axis.at(Math.min(time, axis.end)));
    for (const [fact, button] of bars) {
      button.dataset.standing = standing(fact, time);
      button.ariaLabel = `${isolated(fact.text)}, ${period(fact)}, ${button.dataset.standing}`;
    }
  }

  return { element, show };
}

const lastInstant = (time) => (Math.floor(time / DAY) + 1) * DAY - 1;

/** From just before the first change to now, or to the last change if that is later. */
function axisOf(facts) {
  const times = facts
    .flatMap((fact) => [fact.valid_from, fact.valid_to])
    .filter(Boolean)
    .map(Date.parse);
  const [first, last] = [Math.min(Date.now(), ...times), Math.max(Date.now(), ...times)];
  const [start, end] = [lastInstant(first - Math.max((last - first) / 25, 4 * DAY)), lastInstant(last)];
  const at = (time) => Math.min(Math.max(((1 - LABEL) * (time - start)) / (end - start), 0), 1);
  const span = (fact) => [
    fact.valid_from ? at(Date.parse(fact.valid_from)) : 0,
    fact.valid_to ? at(Date.parse(fact.valid_to)) : 1,
  ];
  return { start, end, at, span };
}

function subjects(facts, bars, axis) {
  const sorted = (items, name) =>
    [...Map.groupBy(items, (fact) => fact[name].toLowerCase())].sort(([a], [b]) => a.localeCompare(b));
  const row = ([, same]) =>
    el(
      "div.predicate",
      el("h5", own(isStatement(same[0]) ? "said" : plain(same[0].predicate))),
      el(
        "div",
        lanes(same, axis).map((lane) =>
          el(
            "div.lane",
            lane.map((fact) => bars.get(fact)),
          ),
        ),
      ),
    );
  return sorted(facts, "subject").map(([, theirs]) =>
    el("section.subject", el("h4", own(theirs[0].subject)), sorted(theirs, "predicate").map(row)),
  );
}

/** Beliefs that follow one another share a lane. */
function lanes(facts, axis) {
  const rows = [];
  for (const fact of facts.toSorted((a, b) => axis.span(a)[0] - axis.span(b)[0])) {
    const [from, to] = axis.span(fact);
    let lane = rows.find((row) => row.end <= from);
    if (!lane) rows.push((lane = { facts: [] }));
    lane.facts.push(fact);
    lane.end = Math.max(to, from + LABEL);
  }
  return rows.map((row) => row.facts);
}

function bar(fact, axis) {
  const [from, to] = axis.span(fact);
  const room = Math.max(to - from, LABEL);
  return el(
    fact.valid_to ? "button.belief" : "button.belief.open",
    {
      type: "button",
      title: `${isolated(fact.text)}, ${period(fact)}`,
      "--from": from,
      "--room": room,
      "--filled": (to - from) / room,
      onclick: () => open(fact),
    },
    el("span", { dir: "auto" }, fact.value),
  );
}
