// The turns round a message, which grow in either direction on request.

import { call } from "./api.js";
import { button, el, fill } from "./dom.js";
import { load } from "./states.js";
import { moment } from "./words.js";

export function transcript(namespace, { item, before, after, earlier, later }, marked) {
  const turns = [...before, item, ...after];
  const list = el("ol.turns", turns.map((message) => turn(message, marked && message === item)));

  function more(label, edge, side, goesOn, add) {
    const region = el("div.more");
    const extend = () =>
      load(region, () => call("item", { namespace, id: edge.id }), (reply) => {
        list[add](...reply[side].map((message) => turn(message)));
        edge = reply[side].at(side === "before" ? 0 : -1);
        fill(region, reply[goesOn] && control).firstChild?.focus();
      });
    const control = button("outlined", label, extend);
    return fill(region, control);
  }

  return [
    earlier && more("Earlier turns", turns[0], "before", "earlier", "prepend"),
    list,
    later && more("Later turns", turns.at(-1), "after", "later", "append"),
  ];
}

export function turnParts({ speaker, role, at, text }) {
  return [
    el("span.who", el("strong", speaker ?? role), at && el("small", moment(at))),
    text ? el("span.text", { dir: "auto" }, text) : el("small", "No text"),
  ];
}

function turn(message, current = false) {
  return el("li.turn", { "data-role": message.role, "aria-current": current && "true" }, turnParts(message));
}
