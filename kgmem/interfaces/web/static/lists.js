// What the lists share: a heading, filters that write to the address, rows and paging.

import { button, dotted, el, own, wording } from "./dom.js";
import { adjust, go, open, whole } from "./place.js";
import { load } from "./states.js";
import { isStatement, moment, number, period, standing } from "./words.js";

const TYPING_PAUSE = 250;
const MAX_FILTER = 200;

export const heading = (title, explanation) => el("header.heading", el("h2", title), el("p", explanation));

/** Calls `action` once the user has paused, if its control is still on the page. */
export function afterPause(action) {
  let timer = 0;
  return ({ target }) => {
    clearTimeout(timer);
    timer = setTimeout(() => target.isConnected && action(target.value), TYPING_PAUSE);
  };
}

/** Sets a control from the address, but never under the hands of someone who is typing into it. */
export function reflect(control, value = "") {
  if (control.dataset.shown !== value && control.value !== value) control.value = value;
  control.dataset.shown = value;
}

export function filterBox(label, placeholder) {
  const oninput = afterPause((filter) => adjust({ filter, page: null }));
  return el("input", { type: "search", "aria-label": label, placeholder, maxlength: MAX_FILTER, dir: "auto", oninput });
}

export function dateBox(changes) {
  // A year that is half typed is a date too.
  const oninput = afterPause((date) => (!date || date >= "1000") && adjust({ date, ...changes() }));
  return el("input", { type: "date", min: "1000-01-01", max: "8999-12-31", oninput });
}

/** The page that the address names, from 1. `name` tells apart the pages of two lists in one view. */
export const pageOf = (place, name = "page") => Math.max(whole(place[name], 1), 1);

/** Its buttons stay at either end, so that the keyboard's focus has somewhere to stay. */
export function pager(current, size, total, name = "page") {
  const turn = (label, to, possible) => {
    const control = button("outlined", label, () => possible && go({ [name]: to > 1 ? to : null }), `${name} ${label}`);
    control.ariaDisabled = possible ? null : "true";
    return control;
  };
  const span = `${number((current - 1) * size + 1)} to ${number(Math.min(current * size, total))} of ${number(total)}`;
  const turns = [turn("Previous", current - 1, current > 1), turn("Next", current + 1, current * size < total)];
  return total > size && el("div.pager.actions", el("small", span), turns);
}

/** Loads the page that the address names. One past the end gives way to the last. */
export function loadPage(region, action, body, { place, name = "page", total = (reply) => reply.total }, show) {
  const current = pageOf(place, name);
  load(region, action, { ...body, page: current }, (reply) => {
    const last = Math.max(Math.ceil(total(reply) / reply.page), 1);
    if (current > last) return adjust({ [name]: last > 1 ? last : null });
    show(reply, () => pager(current, reply.page, total(reply), name));
  });
}

export function rows(items, row, paging) {
  return [
    paging(),
    el(
      "ul.card",
      items.map((item) => el("li", row(item))),
    ),
    items.length > 10 && paging(),
  ];
}

export const badge = (state) => el(`span.badge.${state}`, state);

/** A row that opens an item. `time` is when its standing is judged; `detail` replaces its period. */
export function beliefRow(fact, { time, detail } = {}) {
  const state = standing(fact, time);
  const about = dotted(isStatement(fact) && own(fact.subject), detail ?? period(fact));
  const mark = state === "held" ? fact.updated_by && el("span.badge", "may be outdated") : badge(state);
  const label = [el("span.lines", el("span.title", wording(fact)), el("small", about)), mark];
  const row = button("row.belief-row", label, () => open(fact), fact.id);
  row.dataset.standing = state;
  return row;
}

export const marked = ([before, words, after]) => [before, words && el("mark", words), after];

export function who({ kind, speaker, role, title, at }) {
  return el("span.who", el("strong", own(speaker ?? role ?? title ?? kind)), at && el("small", moment(at)));
}

/** A message or a document by the words of it that matter, which it opens on. */
export function quoteRow(item) {
  const label = [who(item), el("span.text", { dir: "auto" }, marked(item.quote))];
  return button("quote", label, () => open(item), item.id);
}
