"""Putting a memory right. `create_app` decides which of these the page may call."""

from dataclasses import asdict
from datetime import UTC, date, datetime
from typing import Any

from kgmem import PREDICATES, ConflictError, Fact, InvalidInputError, KgmemError, Memory
from kgmem.browser import Browser
from kgmem.interfaces.web.asked import (
    Correction,
    Ending,
    Erasure,
    Merger,
    NewBelief,
    Reinstatement,
    Retraction,
    Target,
    end_of,
)
from kgmem.interfaces.web.reading import entity_of
from kgmem.interfaces.web.views import Json, brief, view
from kgmem.validation import MAX_VALUE_CHARACTERS, as_name

CORRECTED = "It was corrected in the explorer."
LOSSES_SHOWN = 20


def retract(memory: Memory, asked: Retraction) -> Json:
    return {"item": view(memory.retract(asked.id, reason=asked.reason))}


def reinstate(memory: Memory, asked: Reinstatement) -> Json:
    return {"item": view(memory.reinstate(asked.id, undo=asked.undo))}


def believe(memory: Memory, asked: NewBelief) -> Json:
    since = _unless_today(asked.since)
    fact = memory.assert_fact(asked.subject, asked.predicate, asked.value, valid_from=since)
    return {"item": view(fact)}


def correct(memory: Memory, asked: Correction) -> Json:
    """Retracts a belief, and believes another value over the same period."""
    value = as_name(asked.text, "The correction", MAX_VALUE_CHARACTERS).strip()
    old = _correctable(memory, asked.id)
    if value == old.value:
        raise InvalidInputError("It says that already. Change the words first.")
    until = old.valid_to
    if old.superseded_by and old.valid_from and PREDICATES.get(old.predicate):
        until = None  # only one value holds at a time, so what replaced the old one ends the new one too
    replaced = [fact for fact in memory.history(old.id) if fact.superseded_by == old.id]
    # In this order, since a new spelling of the same value would join the old belief, and go with it.
    memory.retract(old.id, reason=CORRECTED)
    try:
        new = memory.assert_fact(old.subject, old.predicate, value, valid_from=old.valid_from, valid_to=until)
    except KgmemError:
        memory.reinstate(old.id, undo="retraction")
        raise
    for fact in replaced:
        if not fact.retracted_at:
            memory.end_fact(fact.id, at=fact.valid_to)  # the retraction may have reopened it
    return {"item": view(new)}


def end(memory: Memory, asked: Ending) -> Json:
    return {"item": view(memory.end_fact(asked.id, at=end_of(_unless_today(asked.on))))}


def edit(memory: Memory, asked: Correction) -> Json:
    report = memory.update(asked.id, text=asked.text)
    return {"problems": list(map(str, report.errors))}


def merge(memory: Memory, asked: Merger) -> Json:
    kept, other = entity_of(memory, asked.id), entity_of(memory, asked.other)
    return {"item": view(memory.merge_entities(kept.name, other.name))}


def loss(memory: Memory, asked: Target) -> Json:
    """What forgetting would erase."""
    [(selector, value)] = _selected(memory, asked).items()
    found = Browser(memory).loss(selector, value, LOSSES_SHOWN)
    return {"counts": asdict(found.counts), "items": brief(found.sample)}


def forget(memory: Memory, asked: Erasure) -> Json:
    selected = _selected(memory, asked)
    if asdict(memory.forget(**selected, dry_run=True)) != asked.counts:
        raise ConflictError("The memory has changed since that was shown, so nothing was erased. Look again.")
    return {"counts": asdict(memory.forget(**selected))}


def _unless_today(day: date | None) -> date | None:
    """Today means now: its start comes before what was said earlier today, and its end is yet to come."""
    return None if day == datetime.now(UTC).date() else day


def _correctable(memory: Memory, id: str) -> Fact:
    fact = memory.get(id)
    if not isinstance(fact, Fact) or fact.retracted_at:
        raise ConflictError("Only a belief that is not retracted can be corrected.")
    if fact.kind == "instruction":
        raise ConflictError("An instruction cannot be corrected. Give it again in a conversation.")
    if fact.valid_to and fact.valid_to == fact.valid_from:
        # A value asserted at that same moment would replace the one that holds now.
        raise ConflictError("It ended at the moment that it began, so it can be retracted but not corrected.")
    return fact


def _selected(memory: Memory, target: Target) -> dict[str, Any]:
    if target.kind == "entity":
        return {"entity": entity_of(memory, target.id).name}
    return {f"{target.kind}_id": target.id}
