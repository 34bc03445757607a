"""An extractor's claims, checked and turned into events."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import cast, get_args

from kgmem.beliefs import ledger
from kgmem.beliefs.events import (
    PART,
    Event,
    exclusivity,
    fold_predicate,
    fold_value,
    is_statement,
    key_of,
    keys_of,
)
from kgmem.beliefs.predicates import STATEMENT
from kgmem.beliefs.renaming import merged
from kgmem.errors import InvalidInputError
from kgmem.protocols import Claim
from kgmem.records import FactKind, Message
from kgmem.reports import REJECTED_LINES_KEPT, ExtractionReport, Problem
from kgmem.store import events as log
from kgmem.store.keys import digest
from kgmem.store.transaction import Transaction
from kgmem.text.entities import fold
from kgmem.validation import MAX_VALUE_CHARACTERS, as_confidence, as_name, as_names, as_text, as_time

CORRECTED = "The speaker corrected it."


@dataclass(frozen=True, kw_only=True, slots=True)
class Stated(Claim):
    """What a source itself gives as a fact, with its period. With an end and no `at`, its start is open."""

    until: datetime | None = None


def apply(
    tx: Transaction,
    claims: Sequence[Claim],
    messages: Mapping[str, Message],
    user_name: str,
    *,
    reread: Sequence[str] = (),
    edited: bool = False,
) -> ExtractionReport:
    """Record the claims made of these stored messages, which were read while the user had that name.

    Of the messages in `reread`, what was extracted before and is not claimed again is withdrawn.
    If they were `edited`, so is what they stated themselves.
    """
    accepted, rejected = [], []
    for claim in claims:
        try:
            accepted.append(_renamed(_checked(claim, messages), messages, user_name, tx.settings.user))
        except InvalidInputError as error:
            rejected.append(_rejection(claim, str(error)))

    exclusive = exclusivity(tx, (key_of(claim.predicate) for claim in accepted))
    declared: dict[str, bool] = {}
    for claim in accepted:
        family = key_of(claim.predicate)
        if claim.exclusive is not None and family not in exclusive:
            declared.setdefault(family, bool(claim.exclusive))
    ledger.declare(tx, declared)
    for claim in list(accepted):
        if not claim.value and not (exclusive | declared).get(key_of(claim.predicate)):
            accepted.remove(claim)
            rejected.append(_rejection(claim, "The predicate holds many values, so name one."))

    events = _events(tx, accepted, messages, reread)
    origins = ("extractor", "source") if edited else ("extractor",)
    earlier = [event for event in ledger.stated_in(tx, reread) if event.origin in origins]
    new, changed = _news(tx, events)
    if changed or earlier:
        # Reading again also makes again what is derived from the claims that stay.
        ledger.record(tx, new + changed, also=[*declared, *keys_of(earlier)])
    else:
        ledger.record_new(tx, new, also=declared)
    ledger.withdraw(tx, [event for event in earlier if event.id not in events])
    return ExtractionReport(
        emitted=len(claims),
        executed=len(accepted),
        exec_failed=len(rejected),
        rejected_lines=tuple(rejected[:REJECTED_LINES_KEPT]),
    )


def as_kind(value: object) -> FactKind | None:
    if value is not None and value not in get_args(FactKind):
        raise InvalidInputError(f"kind must be one of {', '.join(get_args(FactKind))}, not {value!r}.")
    return cast("FactKind | None", value)


def as_lasting(value: object) -> float | None:
    if value is None:
        return None
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidInputError(f"lasting must be a number from 0 to 1, not {value!r}.")
    return float(value)


def _checked(claim: Claim, messages: Mapping[str, Message]) -> Claim:
    sources = as_names(claim.sources, "sources")
    if not sources or not messages.keys() >= set(sources):
        raise InvalidInputError("It must cite messages of the excerpt, and only those.")
    if claim.action not in ("assert", "end", "retract"):
        raise InvalidInputError(f"{claim.action!r} is no action.")
    check_value = as_name if claim.action == "assert" else as_text
    reason = claim.reason or None
    if claim.action == "retract":
        reason = reason or CORRECTED
    if is_statement(as_name(claim.predicate, "predicate")):
        claim = replace(claim, predicate=STATEMENT)
        if claim.action == "assert" and not isinstance(claim, Stated):
            claim = replace(claim, at=None)  # it counts from when it was said; its own words date the rest
    return replace(
        claim,
        subject=as_name(claim.subject, "subject", MAX_VALUE_CHARACTERS).strip(),
        predicate=as_name(claim.predicate, "predicate").strip(),
        value=check_value(claim.value, "value", MAX_VALUE_CHARACTERS).strip(),
        sources=sources,
        at=as_time(claim.at, "at"),
        confidence=as_confidence(claim.confidence),
        kind=as_kind(claim.kind),
        lasting=as_lasting(claim.lasting),
        reason=reason and as_text(reason, "reason", MAX_VALUE_CHARACTERS),
    )


def _renamed(claim: Claim, messages: Mapping[str, Message], old: str, new: str) -> Claim:
    """Extractors work outside the lock, so another client may have renamed or forgotten the user since.

    A turn with a speaker keeps that name, as it would if it were read again.
    """
    if old == new or fold(claim.subject) != fold(old) or any(messages[id].speaker for id in claim.sources):
        return claim
    return replace(claim, subject=new)


def _rejection(claim: Claim, reason: str) -> Problem:
    return Problem(
        place=f"{claim.action} {claim.subject} {claim.predicate} {claim.value}"[:200], reason=reason
    )


def event_id(source: str, claim: Claim | Event, subject: str | None) -> str:
    """The same for the same claim from the same message. `subject` is folded, or None for the user."""
    prefix = "f_" if claim.action == "assert" else "v_"
    said = fold_predicate(claim.predicate), fold_value(claim.predicate, claim.value)
    return prefix + digest(source, claim.action, subject, *said)


def _events(
    tx: Transaction, claims: Sequence[Claim], messages: Mapping[str, Message], reread: Sequence[str]
) -> dict[str, Event]:
    """One event for each claim and source."""
    said_at = _times_said(tx, claims, messages)
    events: dict[str, Event] = {}
    for claim in claims:
        subject, value = merged(tx.settings, claim.subject, claim.predicate, claim.value)
        key, reason = key_of(claim.predicate, subject, value), None
        if claim.action != "assert":
            # Only an assertion keeps words, so that forgetting a fact leaves none behind.
            subject, value, reason = "", "", claim.reason
        for source in claim.sources:
            # The user can be renamed, and what was retracted or forgotten must still be known then.
            is_user = not messages[source].speaker and fold(claim.subject) == fold(tx.settings.user)
            id = event_id(source, claim, fold(claim.subject))
            # It may have been read when the name was not yet known to be the user's.
            if is_user and not (tx.settings.user_name and source in reread and any(log.lookup(tx, [id]))):
                id = event_id(source, claim, None)
            events[id] = ledger.new_event(
                tx,
                id=id,
                action=claim.action,
                key=key,
                origin="extractor",
                subject=subject,
                predicate=claim.predicate,
                value=value,
                kind=claim.kind,
                lasting=claim.lasting,
                at=claim.at or said_at[source],
                said_at=said_at[source],
                confidence=claim.confidence,
                reason=reason,
                source=source,
                session_id=messages[source].session_id,
            )
            if isinstance(claim, Stated):
                start = claim.at if claim.until else events[id].at
                events[id] = replace(events[id], origin="source", at=start, until=claim.until)

    _name_successors(events)
    return events


def _times_said(
    tx: Transaction, claims: Sequence[Claim], messages: Mapping[str, Message]
) -> dict[str, datetime]:
    times, undated = {}, set()
    for claim in claims:
        for source in claim.sources:
            if at := messages[source].at:
                times[source] = at
            else:
                undated.add(source)
    if undated:
        times |= log.undated_times(tx, sorted(undated))
    return times


def _name_successors(events: dict[str, Event]) -> None:
    """A switch from A to B ends A in favour of B, even where a predicate holds many values."""
    started = {}
    for event in events.values():
        if event.action == "assert":
            started[event.source, event.key[: 2 * PART]] = event
    for id, event in events.items():
        successor = started.get((event.source, event.key[: 2 * PART]))
        if event.action == "end" and successor and not is_statement(event.predicate):
            events[id] = replace(event, successor=successor.id)


def _news(tx: Transaction, events: Mapping[str, Event]) -> tuple[list[Event], list[Event]]:
    """The events that are neither forgotten nor stored; and the changes to those that are stored."""
    if not events:
        return [], []
    stored, forgotten = log.lookup(tx, events)
    new, changed = [], []
    for id, event in events.items():
        old = stored.get(id)
        if id in forgotten:
            continue
        if old is None:
            new.append(event)
        elif old.withdrawn or _reading(old) != _reading(event):
            changed.append(
                replace(event, recorded_at=old.recorded_at, serial=old.serial, heir_to=old.heir_to)
            )
            if old.withdrawn:
                changed.append(ledger.verdict(tx, "reinstate", [old], origin="source"))
    return new, changed


def _reading(event: Event) -> tuple[object, ...]:
    """What reading a message again can change of a claim that stays the same."""
    return event.at, event.until, event.said_at, event.successor, event.kind, event.lasting
