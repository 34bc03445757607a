// The lists of sessions, documents and entities.

import { button, dotted, el, field, fill, own } from "./dom.js";
import { dateBox, filterBox, heading, loadPage, reflect, rows } from "./lists.js";
import { dateIn, linkTo, open } from "./place.js";
import { empty } from "./states.js";
import { counted, day, plural } from "./words.js";

const INGEST = () => ["Import some with ", el("code", "kgmem ingest PATH"), "."];

function listView({ namespace }, { noun, explanation, placeholder, row, advice, dated }) {
  const name = plural(noun);
  const filter = filterBox(`Filter ${name}`, placeholder);
  const date = dated && dateBox(() => ({ page: null }));
  const results = el("div.results");

  function show(place) {
    const body = { namespace, containing: place.filter, on: dated && dateIn(place.date) };
    reflect(filter, body.containing);
    if (date) reflect(date, body.on);
    loadPage(results, name, body, { place }, ({ items, total }, paging) => {
      const count = el("p.count", { role: "status" }, counted(total, noun));
      if (total) fill(results, count, rows(items, row, paging));
      else if (body.containing || body.on) fill(results, empty(`No ${noun} matches`, "Try a wider filter."));
      else fill(results, empty(`No ${name} yet`, advice));
    });
  }

  const toolbar = el("div.toolbar", { role: "search" }, filter, date && field("Up to", date));
  return { element: el("div.view.narrow", heading(name, explanation), toolbar, results), show };
}

const lines = (title, ...below) => el("span.lines", el("span.title", own(title)), below);

export function sessionRow(session) {
  const about = dotted(counted(session.message_count, "message"), !session.complete && "only partly imported");
  const label = [
    lines(session.title ?? session.id, el("small", about)),
    el("small", session.at ? day(session.at) : "undated"),
  ];
  return button("row", label, () => open(session), session.id);
}

function documentRow(document) {
  const opening = el("small.opening", { dir: "auto" }, document.text);
  const label = lines(document.title ?? document.id, opening, document.source && el("small", own(document.source)));
  return button("row", label, () => open(document), document.id);
}

export function entityLabel({ name, facts, mentions }) {
  const counts = dotted(facts > 0 && counted(facts, "belief"), mentions > 0 && counted(mentions, "mention"));
  return [lines(name), el("small", counts)];
}

const entityRow = (entity) => el("a.row", { href: linkTo({ view: "entity", id: entity.id }) }, entityLabel(entity));

export const sessionsView = (overview) =>
  listView(overview, {
    noun: "session",
    explanation: "The conversations that are stored, word for word. The newest come first.",
    placeholder: "Filter by title",
    row: sessionRow,
    advice: INGEST(),
    dated: true,
  });

export const documentsView = (overview) =>
  listView(overview, {
    noun: "document",
    explanation: "Notes and files that are stored. A long file is kept as one document for each section.",
    placeholder: "Filter by title or file",
    row: documentRow,
    advice: INGEST(),
  });

export const entitiesView = (overview) =>
  listView(overview, {
    noun: "entity",
    explanation: "The people, places and things that have been named. Those named most come first.",
    placeholder: "Filter by name",
    row: entityRow,
    advice: "They are found in the messages and documents that are stored.",
  });
