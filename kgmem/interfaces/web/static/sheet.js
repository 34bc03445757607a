// The side sheet, which opens one thing in full. Links inside it stack, and Back unwinds them.

import { call } from "./api.js";
import { beliefSheet } from "./belief.js";
import { button, el, fill } from "./dom.js";
import { load } from "./states.js";
import { transcript } from "./transcript.js";
import { day, kindName } from "./words.js";

const dialog = document.getElementById("sheet");
let trail = [];

dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());

export const closeSheet = () => dialog.close();

/** `target` has a namespace, a kind and an id. */
export function openSheet(target) {
  trail = dialog.open ? [...trail, target] : [target];
  show();
}

function show() {
  const { namespace, kind, id } = trail.at(-1);
  const title = el("h2", { id: "sheet-title", tabindex: -1 }, kindName(kind));
  const body = el("div.sheet-body", { tabindex: 0 });
  const back = button("outlined", "Back", () => {
    trail.pop();
    show();
  });
  const actions = el("div.actions", trail.length > 1 && back, button("outlined", "Close", closeSheet));
  fill(dialog, el("header", title, actions), body);
  if (!dialog.open) dialog.showModal();
  title.focus();

  const open = (other) => openSheet({ ...other, namespace });
  load(body, () => call(kind === "session" ? "session" : "item", { namespace, id }), (reply) => {
    const { item } = reply;
    if (item.kind === "message") {
      fill(title, "Session", el("small", item.session_id));
      fill(body, transcript(namespace, reply, kind === "message"));
      body.querySelector(".turn:last-of-type").scrollIntoView();
      body.querySelector("[aria-current]")?.scrollIntoView({ block: "center" });
    } else {
      fill(body, item.kind === "fact" ? beliefSheet(namespace, reply, open, changed) : textSheet(item, open));
    }
  });
}

function changed() {
  dispatchEvent(new Event("beliefchange"));
  if (dialog.open) show();
}

function textSheet({ title, text, at, source, session_id }, open) {
  return [
    title && el("h3.headline", { dir: "auto" }, title),
    el("small", [at && day(at), source].filter(Boolean).join(" · ")),
    el("p.text", { dir: "auto" }, text),
    session_id && el("div.actions", button("outlined", "Open its session", () => open({ kind: "session", id: session_id }))),
  ];
}
