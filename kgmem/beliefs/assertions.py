"""What people say of facts themselves: assert, end, retract and reinstate."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Literal, get_args

from kgmem.beliefs import ledger, queries
from kgmem.beliefs.events import BUILT_IN, Event, exclusivity, ids_of, key_of
from kgmem.beliefs.renaming import merged
from kgmem.beliefs.timeline import Period
from kgmem.errors import ConflictError, InvalidInputError, NotFoundError
from kgmem.records import Fact, Time, Undo
from kgmem.store import beliefs, items
from kgmem.store import events as log
from kgmem.store.transaction import Transaction
from kgmem.validation import MAX_VALUE_CHARACTERS, as_confidence, as_name, as_names, as_time
from kgmem.writer import Writer


def assert_fact(
    writer: Writer,
    subject: str,
    predicate: str,
    value: str | float,
    valid_from: Time | None,
    valid_to: Time | None,
    confidence: float,
    sources: Iterable[str],
    exclusive: bool | None,
) -> Fact:
    subject = queries.subject_named(writer.graph, subject)
    predicate = as_name(predicate, "predicate").strip()
    if isinstance(value, int | float):
        value = str(value)
    value = as_name(value, "value", MAX_VALUE_CHARACTERS)
    start, end = as_time(valid_from, "valid_from"), as_time(valid_to, "valid_to")
    confidence, cited = as_confidence(confidence), as_names(sources, "sources")
    if start and end and end <= start:
        raise InvalidInputError(f"valid_to ({end}) must be after valid_from ({start}).")
    family = key_of(predicate)
    if exclusive is not None and (not isinstance(exclusive, bool) or BUILT_IN.get(family) is (not exclusive)):
        raise InvalidInputError(
            f"exclusive={exclusive!r} does not fit {predicate!r}: it must be True, False or None, and "
            "kgmem.PREDICATES fixes it for the built-in predicates."
        )
    ids = [writer.new_id("f", number) for number in range(len(cited) or 1)]

    def work(tx: Transaction) -> Fact:
        if writer.retry_key and log.lookup(tx, ids[:1]).stored:
            return queries.fact(tx, ids[0])
        found = items.lookup(tx, cited).holders
        for id in cited:
            if id not in found or found[id].kind not in ("message", "document"):
                raise NotFoundError(f"The source {id!r} is no message or document of {tx.namespace!r}.")
        redeclared = exclusive is not None and exclusivity(tx, [family]).get(family) != exclusive
        if redeclared:
            ledger.declare(tx, {family: bool(exclusive)})
        about, held = merged(tx.settings, subject, predicate, value.strip())
        begins = start
        if start is None and (end is None or end > tx.now):
            begins = tx.now  # what is already over, with no start given, keeps an open start
        events = []
        for id, source in zip(ids, cited or [None], strict=True):
            session_id = source and found[source].session_id
            event = ledger.new_event(
                tx,
                id=id,
                action="assert",
                key=key_of(predicate, about, held),
                subject=about,
                predicate=predicate,
                value=held,
                at=begins,
                until=end,
                confidence=confidence,
                source=source,
                session_id=session_id or "",
            )
            events.append(event)
        ledger.record(tx, events, also=[family] if redeclared else [])
        return queries.fact(tx, ids[0])

    return writer.commit(work)[0]


def end_fact(writer: Writer, fact_id: str, at: Time | None) -> Fact:
    given = as_time(at, "at")

    def decide(tx: Transaction, period: Period) -> list[Event]:
        fact, end = period.fact(), given or tx.now
        if fact.retracted_at:
            raise ConflictError(f"The fact {fact.id} is retracted; reinstate it before you end it.")
        if fact.valid_from and end < fact.valid_from:
            raise InvalidInputError(
                f"The fact {fact.id} became true at {fact.valid_from}, so it cannot end at {end}. "
                "Give a later time, or retract it if it never was true."
            )
        if given and fact.valid_to and fact.valid_to < given:
            raise ConflictError(
                f"The fact {fact.id} already ended at {fact.valid_to}. To move that later, reinstate it "
                "or assert it again."
            )
        if fact.valid_to and fact.valid_to <= end:
            return []
        key, targets = period.founder.key, ids_of(period.assertions)
        return [
            ledger.new_event(tx, action="end", key=key, predicate=fact.predicate, at=end, targets=targets)
        ]

    return _revise(writer, fact_id, decide)


def retract(writer: Writer, fact_id: str, reason: str) -> Fact:
    reason = as_name(reason, "reason", MAX_VALUE_CHARACTERS)

    def decide(tx: Transaction, period: Period) -> list[Event]:
        if period.retraction and period.retraction.origin == "person":
            return []
        return _verdicts_on(tx, period, "retract", reason)

    return _revise(writer, fact_id, decide)


def reinstate(writer: Writer, fact_id: str, undo: Undo | None) -> Fact:
    if undo not in (None, *get_args(Undo)):
        raise InvalidInputError(f'undo must be "retraction" or "ending", not {undo!r}.')

    def decide(tx: Transaction, period: Period) -> list[Event]:
        if undo == "retraction" and not period.retraction:
            return []
        if undo == "ending" and period.retraction:
            raise ConflictError(f"The fact {period.id} is retracted; undo that before its ending.")
        if period.retraction:
            return _verdicts_on(tx, period, "reinstate")
        if period.successor and not period.ending:
            raise ConflictError(
                f"The fact {period.id} was superseded, not retracted. Retract the fact that replaced it, "
                "or assert this one again."
            )
        if period.ending:
            return [ledger.verdict(tx, "retract", [period.ending])]
        return []

    return _revise(writer, fact_id, decide)


def _revise(writer: Writer, fact_id: str, decide: Callable[[Transaction, Period], Sequence[Event]]) -> Fact:
    first_id = ledger.new_id("v")  # tells a repeat of this very write, after a lost connection

    def work(tx: Transaction) -> Fact:
        period = period_of(tx, fact_id)
        if not log.lookup(tx, [first_id]).stored and (events := decide(tx, period)):
            ledger.record(tx, [replace(events[0], id=first_id), *events[1:]])
        return queries.fact(tx, fact_id)

    return writer.commit(work)[0]


def period_of(tx: Transaction, fact_id: str) -> Period:
    fact = queries.fact(tx, fact_id)
    periods = ledger.periods_around(tx, [beliefs.timeline_of(tx, fact.id)])[1]
    return next(period for period in periods if period.id == fact.id)


def _verdicts_on(
    tx: Transaction, period: Period, action: Literal["retract", "reinstate"], reason: str | None = None
) -> list[Event]:
    """On its endings too: if "we switched from A to B" never was true of B, then A did not end either."""
    ids = ids_of(period.assertions)
    sources = [event.source for event in period.assertions if event.source]
    verdicts = [ledger.verdict(tx, action, period.assertions, reason=reason)]
    for event in ledger.stated_in(tx, sources):
        if event.successor in ids:
            verdicts.append(ledger.verdict(tx, action, [event], reason=reason))
    return verdicts
