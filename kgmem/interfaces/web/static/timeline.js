// Beliefs as periods on one axis of time, with a slider that shows which of them held on a date.

import { el, fill } from "./dom.js";
import { day, moment, number, period, plain, standing } from "./words.js";

const MINUTE = 60_000;
const DAY = 1440 * MINUTE;
const LABEL = 0.16; // the part of the axis kept for a belief's name, however short its period
const TICKS = 5;

export function timeline(facts, chosen, { onSlide, onFact }) {
  const axis = axisOf(facts);
  const bars = new Map(facts.map((fact) => [fact, bar(fact, axis, onFact)]));
  const summary = el("output");
  const slider = el("input", {
    type: "range",
    "aria-label": "Date",
    min: axis.start,
    max: axis.end,
    step: axis.step,
    oninput: () => slideTo(slider.valueAsNumber),
  });
  const picker = el("input", {
    type: "date",
    "aria-label": "Exact date",
    // A date stands for its end, so that what began on it holds.
    oninput: () => picker.value && slideTo(picker.valueAsNumber + DAY - 1),
  });
  const ticks = Array.from({ length: TICKS }, (_, index) => axis.start + (index * (axis.end - axis.start)) / (TICKS - 1));
  const element = el(
    "section.timeline.card",
    { "aria-label": "Timeline", "--reach": axis.at(axis.end) },
    el(
      "header",
      el("div.when", picker, summary),
      el("div.axis", slider, ticks.map((time) => el("small", { "--from": axis.at(time) }, axis.name(time)))),
    ),
    el("div.subjects", el("div.cursor"), subjects(facts, bars, axis)),
  );

  function show(time) {
    slider.value = time;
    slider.ariaValueText = axis.name(time);
    if (document.activeElement !== picker) picker.valueAsNumber = time;
    element.style.setProperty("--cursor", axis.at(Math.min(time, axis.end)));
    for (const [fact, button] of bars) {
      button.dataset.standing = standing(fact, time);
      button.ariaLabel = `${fact.text}, ${period(fact)}, ${button.dataset.standing}`;
    }
    const held = facts.filter((fact) => standing(fact, time) === "held").length;
    fill(summary, `${number(held)} of ${number(facts.length)} held`);
  }

  function slideTo(time) {
    onSlide(time);
    show(time);
  }

  show(chosen ?? Date.now());
  return element;
}

/** From just before the first change to now, or to the last change if that is later. */
function axisOf(facts) {
  const times = facts.flatMap((fact) => [fact.valid_from, fact.valid_to]).filter(Boolean).map(Date.parse);
  const [first, last] = [Math.min(Date.now(), ...times), Math.max(Date.now(), ...times)];
  const step = last - first > 10 * DAY ? DAY : MINUTE;
  // The slider stops at the last instant of each step.
  const stop = (time) => (Math.floor(time / step) + 1) * step - 1;
  const [start, end] = [stop(first - Math.max((last - first) / 25, 4 * step)), stop(last)];
  const at = (time) => Math.min(Math.max(((1 - LABEL) * (time - start)) / (end - start), 0), 1);
  const span = (fact) => [
    fact.valid_from ? at(Date.parse(fact.valid_from)) : 0,
    fact.valid_to ? at(Date.parse(fact.valid_to)) : 1,
  ];
  return { start, end, step, at, span, name: step === DAY ? day : moment };
}

function subjects(facts, bars, axis) {
  const sorted = (items, name) =>
    [...Map.groupBy(items, (fact) => fact[name].toLowerCase())].sort(([a], [b]) => a.localeCompare(b));
  const row = ([, same]) =>
    el(
      "div.predicate",
      el("h3", { title: same[0].predicate }, plain(same[0].predicate)),
      el("div", lanes(same, axis).map((lane) => el("div.lane", lane.map((fact) => bars.get(fact))))),
    );
  return sorted(facts, "subject").map(([, own]) =>
    el("section.subject", el("h2", own[0].subject), sorted(own, "predicate").map(row)),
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

function bar(fact, axis, onFact) {
  const [from, to] = axis.span(fact);
  const room = Math.max(to - from, LABEL);
  return el(
    fact.valid_to ? "button.belief" : "button.belief.open",
    {
      type: "button",
      title: `${fact.text}, ${period(fact)}`,
      "--from": from,
      "--room": room,
      "--filled": (to - from) / room,
      onclick: () => onFact(fact),
    },
    el("span", { dir: "auto" }, fact.value),
  );
}
