// The ways to put a memory right. Each is a fold with a form, and says first what it will do.

import { call } from "./api.js";
import { entityLabel } from "./browse.js";
import { el, field, fill, own, select, wording } from "./dom.js";
import { afterPause } from "./lists.js";
import { tell, warn } from "./news.js";
import { NO_SHEET, adjust } from "./place.js";
import { abandon, load, outdate } from "./states.js";
import { isStatement, kindName, plain, standing, tally } from "./words.js";

const MAX_VALUE = 2000;
const LOST = ["message", "session", "document", "summary", "fact", "entity"];

const line = (attributes) =>
  el("input", { type: "text", required: true, maxlength: MAX_VALUE, dir: "auto", ...attributes });
const bringIntoView = (fold) => fold.open && fold.scrollIntoView({ block: "nearest" });
const dayBox = (min = "1000-01-01") => el("input", { type: "date", min, max: "8999-12-31" });

/**
 * `send` makes the call, and `next` says what changes in the address after it.
 * `done` is told on success. `failed` is told with the cause, if the form is out of sight by then.
 */
function change({ summary, hint, controls, verb, style = "primary", send, next, done, failed }) {
  const submit = el(`button.${style}`, verb);
  const problem = el("p.problem", { role: "alert" });
  const form = el("form", { onsubmit }, el("small", hint), controls, el("div.actions", submit), problem);
  const fold = el("details", { name: "change", ontoggle: () => bringIntoView(fold) }, el("summary", summary), form);

  async function onsubmit(event) {
    event.preventDefault();
    if (submit.ariaDisabled) return;
    const address = location.hash;
    submit.ariaDisabled = "true";
    fill(problem);
    try {
      const reply = await send();
      tell(done);
      form.reset();
      fold.open = false;
      outdate();
      adjust(location.hash === address ? next?.(reply) : {});
    } catch (error) {
      if (form.checkVisibility()) fill(problem, own(error.message));
      else warn(failed, " ", own(error.message));
    }
    submit.ariaDisabled = null;
  }

  return fold;
}

export function beliefChanges(namespace, fact, may) {
  const target = { namespace, id: fact.id };
  const forget = may.forget && forgetting({ ...target, kind: "fact" });
  if (fact.retracted_at) return [reinstating(target, "retraction"), forget];
  // A model follows only an instruction that the user gave in a conversation, so it cannot be reworded here.
  // Nor can what ended as it began, which has no period to give to another value.
  const momentary = fact.valid_to && fact.valid_to === fact.valid_from;
  const correctable = may.edit && fact.fact_kind !== "instruction" && !momentary;
  return [
    correctable && correcting(target, fact),
    may.edit && standing(fact) === "held" && ending(target, fact),
    fact.valid_to && !fact.superseded_by && reinstating(target, "ending"),
    retracting(target, fact),
    forget,
  ];
}

function retracting(target, fact) {
  const reason = line({ placeholder: "Why is it wrong?" });
  return change({
    summary: "It was never true",
    hint: "Retracting keeps it in the history, and reopens what it replaced. You can undo it.",
    controls: field("Reason", reason),
    verb: "Retract",
    style: "danger",
    send: () => call("retract", { ...target, reason: reason.value }),
    done: "Retracted.",
    failed: ["“", wording(fact), "” was not retracted."],
  });
}

function reinstating(target, undo) {
  return change({
    summary: undo === "ending" ? "It has not ended" : "It was true after all",
    hint: `Reinstating undoes the ${undo}.`,
    verb: "Reinstate",
    send: () => call("reinstate", { ...target, undo }),
    done: "Reinstated.",
    failed: "The belief was not reinstated.",
  });
}

function correcting(target, fact) {
  const text = line({ value: fact.value });
  return change({
    summary: "Correct it",
    hint: "The old wording is retracted, and yours takes its place. The message that it came from stays as it is.",
    controls: field(isStatement(fact) ? "Sentence" : [own(fact.subject), " ", own(plain(fact.predicate))], text),
    verb: "Correct",
    send: () => call("correct", { ...target, text: text.value }),
    next: ({ item }) => ({ open: item.id }),
    done: "Corrected.",
    failed: ["“", wording(fact), "” was not corrected."],
  });
}

function ending(target, fact) {
  const date = dayBox(fact.valid_from?.slice(0, 10));
  return change({
    summary: "It has ended",
    hint: "It was true, and no longer is. With no date, it ends now.",
    controls: field("Ended on", date),
    verb: "End",
    send: () => call("end", { ...target, on: date.value || null }),
    done: "Marked as ended.",
    failed: "The belief was not marked as ended.",
  });
}

export function adding({ namespace, predicates }, subject = "I") {
  const [about, value, since] = [line({ value: subject }), line(), dayBox()];
  const predicate = select("Relation", [
    ["statement", "says, in their own words"],
    ...predicates.map((name) => [name, plain(name)]),
  ]);
  return change({
    summary: "Add a belief",
    hint: "Where only one value can hold, as for “lives in”, a new one ends the one before. With no date, it holds from now.",
    controls: el(
      "div.fields",
      field("Who", about),
      field("Relation", predicate),
      field("What", value),
      field("Since", since),
    ),
    verb: "Add",
    send: () =>
      call("believe", {
        namespace,
        subject: about.value,
        predicate: predicate.value,
        value: value.value,
        since: since.value || null,
      }),
    next: ({ item }) => ({ ...NO_SHEET, open: item.id, as: "fact" }),
    done: "Added.",
    failed: "The belief was not added.",
  });
}

export function editing(namespace, { item, excerpt }) {
  const summary = `Edit this ${item.kind}`;
  if (excerpt.end - excerpt.start < excerpt.length) {
    const advice = ["It is too long to edit here. Use ", el("code", "Memory.update"), "."];
    return el("details", { name: "change" }, el("summary", summary), el("small", advice));
  }
  const text = el("textarea", { required: true, rows: 5, dir: "auto" }, excerpt.parts.join(""));

  async function send() {
    const { problems } = await call("edit", { namespace, id: item.id, text: text.value });
    if (problems.length) warn("The text is saved, but has yet to be read again. ", own(problems[0]));
  }

  return change({
    summary,
    hint: "The old words are erased for good. The beliefs that came from them follow the new ones.",
    controls: field("Text", text),
    verb: "Save",
    send,
    next: () => ({ mark: null }),
    done: "Saved.",
    failed: `The ${item.kind} was not changed.`,
  });
}

export function merging(namespace, entity) {
  const choices = el("div.choices");
  const choice = (other) =>
    el("label.row", el("input", { type: "radio", name: "other", value: other.id }), entityLabel(other));

  function search(containing) {
    load(choices, "entities", { namespace, containing }, ({ items }) => {
      const others = items.filter((other) => other.id !== entity.id).slice(0, 6);
      fill(
        choices,
        others.length
          ? el(
              "ul.card",
              others.map((other) => el("li", choice(other))),
            )
          : el("small", "No other entity has that name."),
      );
    });
  }

  async function send() {
    const other = choices.querySelector(":checked")?.value;
    if (!other) throw new Error("Choose the entity to merge from the list.");
    await call("merge", { namespace, id: entity.id, other });
    abandon(choices);
    fill(choices);
  }

  return change({
    summary: "Merge another entity into this one",
    hint: [
      "Its beliefs and mentions move to ",
      own(entity.name),
      ", and its name means the same from now on. This cannot be undone.",
    ],
    controls: [field("Other name", line({ maxlength: 200, oninput: afterPause(search) })), choices],
    verb: "Merge",
    send,
    done: "Merged.",
    failed: "The entities were not merged.",
  });
}

/** Nothing can be erased before what goes with it has been shown. `leave` is where to go afterwards. */
export function forgetting(target, leave = NO_SHEET) {
  const preview = el("div.loss");
  let counts = null;

  function look() {
    counts = null;
    abandon(preview);
    fill(preview);
    load(preview, "loss", target, show, "Working out what would go…");
  }

  function show(reply) {
    counts = reply.counts;
    fill(preview, loss(counts, reply.items));
    bringIntoView(fold);
  }

  async function send() {
    if (!counts) throw new Error("Wait until it shows what would go.");
    await call("forget", { ...target, counts }).catch((error) => {
      if (error.status === 409) look();
      throw error;
    });
  }

  const fold = change({
    summary: `Forget this ${kindName(target.kind)}`,
    hint: "Forgetting erases. It cannot be undone, and importing the same file does not bring it back.",
    controls: preview,
    verb: "Erase for good",
    style: "danger",
    send,
    next: () => leave,
    done: "Forgotten.",
    failed: `The ${kindName(target.kind)} may not be wholly forgotten.`,
  });
  fold.addEventListener("toggle", () => fold.open && look());
  return fold;
}

function loss(counts, items) {
  const unshown = counts.facts + counts.messages + counts.documents - items.length;
  const row = (item) =>
    el("li", { "data-kind": item.kind }, el("span.kind", kindName(item.kind)), el("span.opening", wording(item)));
  return [
    el("p", "This erases ", el("strong", tally(counts, LOST).join(", ")), "."),
    el(
      "ul",
      { tabindex: 0 },
      items.map(row),
      unshown > 0 && el("li", el("small", `and ${unshown.toLocaleString("en")} more`)),
    ),
  ];
}
