// The side sheet, which opens in full the one thing that the address names.

import { beliefSheet } from "./belief.js";
import { editing, forgetting } from "./changes.js";
import { button, dotted, el, fill, own } from "./dom.js";
import { keepNewsIn } from "./news.js";
import { NO_SHEET, go, here, open, whole } from "./place.js";
import { abandon, load } from "./states.js";
import { longText, transcript } from "./transcript.js";
import { counted, day, kindName } from "./words.js";

const KINDS = ["message", "session", "document", "summary", "fact"];

const dialog = document.getElementById("sheet");
const [title, actions, body] = ["h2", ".actions", ".sheet-body"].map((selector) => dialog.querySelector(selector));
const close = () => go(NO_SHEET);
let shown = null;

// Selecting text may end outside the sheet, and that is no click on the backdrop.
let pressed = null;
dialog.addEventListener("pointerdown", ({ target }) => (pressed = target));
dialog.addEventListener("pointerup", ({ target }) => target === dialog || (pressed = null));
dialog.addEventListener("click", () => pressed === dialog && close());
dialog.addEventListener("close", () => !dialog.open && shown && here().open && close());

export function showSheet(place, overview) {
  keepNewsIn(place.open ? dialog : document.body);
  if (!place.open) {
    shown = null;
    abandon(body);
    return dialog.close();
  }
  const [namespace, kind] = [place.in ?? overview.namespace, KINDS.includes(place.as) ? place.as : "message"];
  const [start, end] = (place.mark ?? "").split("-").map((part) => whole(part));
  const asked = { namespace, id: place.open, ...(kind !== "session" && { start, end }) };
  const key = JSON.stringify([kind, asked]);
  if (key !== shown) begin(kind);
  shown = key;
  load(body, kind === "session" ? "session" : "item", asked, (reply) => draw(reply, kind, namespace, overview.may));
}

function begin(kind) {
  const back = history.state?.overSheet && button("outlined", "Back", () => history.back());
  fill(title, el("span.name", kindName(kind)));
  fill(actions, back, button("outlined", "Close", close));
  fill(body);
  if (!dialog.open) dialog.showModal();
  title.focus();
}

function draw(reply, kind, namespace, may) {
  const { item, session } = reply;
  if (item.kind === "message") {
    fill(title, own(session.title ?? session.id), el("small", counted(session.message_count, "message")));
    const wholeSession = may.forget && forgetting({ namespace, kind: "session", id: session.id });
    const changes = kind === "message" && el("div.changes", textChanges(reply, namespace, may), wholeSession);
    fill(body, transcript(namespace, reply, changes, may), kind === "session" && el("div.changes", wholeSession));
  } else if (item.kind === "fact") {
    fill(body, beliefSheet(namespace, reply, may));
  } else {
    fill(body, textSheet(namespace, reply, may));
  }
  reveal(kind, item);
  if (!dialog.contains(document.activeElement)) title.focus();
}

/** The start of what matters comes a little below the top, however long it is. A session opens at its end. */
function reveal(kind, item) {
  const target = item.kind !== "fact" && (body.querySelector("mark") ?? body.querySelector("[aria-current]"));
  body.scrollTop = kind === "session" ? body.scrollHeight : 0;
  if (target)
    body.scrollTop = target.getBoundingClientRect().top - body.getBoundingClientRect().top - body.clientHeight / 4;
}

function textChanges(reply, namespace, may) {
  const { kind, id } = reply.item;
  return [may.edit && editing(namespace, reply), may.forget && forgetting({ namespace, kind, id })];
}

function textSheet(namespace, reply, may) {
  const { kind, title: name, at, source, session_id } = reply.item;
  const session = () => open({ kind: "session", id: session_id });
  return [
    name && el("h3.headline", own(name)),
    el("small", dotted(at && day(at), source && own(source))),
    reply.excerpt && longText(namespace, reply),
    session_id && el("div.actions", button("outlined", "Open its session", session)),
    kind === "document" && el("div.changes", textChanges(reply, namespace, may)),
  ];
}
