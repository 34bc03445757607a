// The turns round a message, and a long text, which both grow in either direction on request.

import { button, el, fill } from "./dom.js";
import { marked, who } from "./lists.js";
import { open } from "./place.js";
import { load } from "./states.js";
import { number } from "./words.js";

const GLIMPSE = 1200; // characters of a turn other than the one that was opened

/** With `changes`, the reply's own message is the one that was opened, and they go under it. */
export function transcript(namespace, reply, changes, may) {
  const { item, before, after, earlier, later } = reply;
  const turn = (message) => otherTurn(message, may.edit || may.forget);
  const current = changes
    ? el("li.turn", { "aria-current": "true" }, who(item), longText(namespace, reply), changes)
    : turn(item);
  const list = el("ol.turns", before.map(turn), current, after.map(turn));

  /** Reading goes on at the nearest of the new turns, so none is skipped. */
  function more(label, edge, side, goesOn) {
    const region = el("div.more");
    const extend = () =>
      load(region, "item", { namespace, id: edge.id }, (next) => {
        const added = next[side].map(turn);
        list[side === "before" ? "prepend" : "append"](...added);
        edge = next[side].at(side === "before" ? 0 : -1);
        fill(region, next[goesOn] && control);
        const nearest = added.at(side === "before" ? -1 : 0);
        nearest?.focus({ preventScroll: true });
        nearest?.scrollIntoView({ block: "center" });
      });
    const control = button("outlined", label, extend);
    return fill(region, control);
  }

  return [
    earlier && more("Earlier turns", before[0], "before", "earlier"),
    list,
    later && more("Later turns", after.at(-1), "after", "later"),
  ];
}

function otherTurn(message, changeable) {
  const letters = [...message.text];
  const isLong = letters.length > GLIMPSE;
  const text = isLong ? `${letters.slice(0, GLIMPSE).join("")}…` : message.text;
  const head = who(message);
  if (changeable) head.append(button("link", "Change", () => open(message)));
  return el(
    "li.turn",
    { "data-role": message.role, tabindex: -1 },
    head,
    text ? el("span.text", { dir: "auto" }, text) : el("small", "No text"),
    isLong &&
      el(
        "div",
        button("link", "Read it all", () => open(message)),
      ),
  );
}

/** A text from its excerpt, with the passage that matched marked. */
export function longText(namespace, { item, excerpt }) {
  let { start, end } = excerpt;
  const { length, step } = excerpt;
  const text = el("div.text", { dir: "auto" }, length ? marked(excerpt.parts) : el("small", "No text"));
  const [above, below] = [el("div.more"), el("div.more")];

  function offer() {
    const earlier = () => read(above, Math.max(start - step, 0), start);
    const later = () => read(below, end, Math.min(end + step, length));
    fill(above, start > 0 && button("outlined", `Show what comes before (${number(start)} characters)`, earlier));
    fill(below, end < length && button("outlined", `Read on (${number(length - end)} more characters)`, later));
  }

  function read(region, from, to) {
    load(region, "text", { namespace, id: item.id, start: from, end: to }, (reply) => {
      const part = el("span", { tabindex: -1 }, reply.text);
      text[region === above ? "prepend" : "append"](part);
      [start, end] = [Math.min(start, from), Math.max(end, to)];
      offer();
      part.focus({ preventScroll: true });
      const sheet = text.closest(".sheet-body");
      const seam = part.getBoundingClientRect()[region === above ? "bottom" : "top"];
      sheet?.scrollBy(0, seam - sheet.getBoundingClientRect().top - sheet.clientHeight / 2);
    });
  }

  offer();
  return [above, text, below];
}
