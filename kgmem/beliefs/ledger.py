"""Keeps the Fact nodes equal to what the events say."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal
from uuid import uuid4

from kgmem.beliefs.events import (
    PART,
    Event,
    events_under,
    exclusivity,
    fold_predicate,
    timeline_of,
)
from kgmem.beliefs.timeline import Period, derive
from kgmem.records import Fact
from kgmem.store.graph import Row
from kgmem.store.keys import digest, entity_id, passage_keys
from kgmem.store.rows import properties
from kgmem.store.transaction import Transaction
from kgmem.text.entities import fold

WITHDRAWN = "Its source no longer says so."


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex[:20]}"


def new_event(tx: Transaction, **fields: Any) -> Event:
    """An event recorded by this write; by default a person's, said just now."""
    defaults: Row = {"id": new_id("v"), "origin": "person", "said_at": tx.now}
    return Event(**defaults | fields, recorded_at=tx.now, serial=next(tx.serials))


def record(tx: Transaction, events: Sequence[Event], *, also: Iterable[str] = ()) -> None:
    """Store events, and derive the facts under their keys and under the key prefixes in `also`."""
    if events:
        tx("beliefs.write_events", events=[event.to_row() | {"namespace": tx.namespace} for event in events])
    settle(tx, [*(event.key for event in events), *also])


def declare(tx: Transaction, predicates: Mapping[str, bool]) -> None:
    """Store whether predicates, given by their keys, hold one value. Settle those keys afterwards."""
    if predicates:
        rows = [{"id": key, "exclusive": exclusive} for key, exclusive in predicates.items()]
        tx("beliefs.write_predicates", predicates=rows)


def stored(tx: Transaction, ids: Iterable[str]) -> dict[str, Event]:
    return {row["id"]: Event.from_row(row) for row in tx.column("beliefs.events", ids=list(ids))}


def stated_in(tx: Transaction, item_ids: Sequence[str]) -> list[Event]:
    rows = tx.column("beliefs.events_from", ids=list(item_ids)) if item_ids else []
    return [Event.from_row(row) for row in rows]


def periods_around(tx: Transaction, keys: Collection[str]) -> tuple[list[Event], list[Period]]:
    """The events on the keys' timelines, and the periods that they make."""
    exclusive = exclusivity(tx, keys)
    events = events_under(tx, {timeline_of(key, exclusive) for key in keys})
    return events, derive(events, exclusive)


def withdraw(tx: Transaction, events: Sequence[Event]) -> None:
    """Take back what a source no longer says. A fact that rested only on that stays, as retracted."""
    gone = {event.id for event in events if not event.withdrawn}
    if not gone:
        return
    kept: list[Event] = []
    for period in periods_around(tx, {event.key for event in events})[1]:
        own = [event for event in period.assertions if event.id in gone]
        alone = all(event.id in gone or event.withdrawn for event in period.assertions)
        if own and (alone or period.retraction):
            kept += [replace(event, withdrawn=True) for event in own]
            if not period.retraction:
                kept.append(verdict(tx, "retract", period.assertions, origin="source", reason=WITHDRAWN))
    record(tx, kept)
    gone -= {event.id for event in kept}
    erase(tx, [event for event in events if event.id in gone])


def verdict(
    tx: Transaction, action: Literal["retract", "reinstate"], on: Sequence[Event], **fields: Any
) -> Event:
    return new_event(tx, action=action, key=on[0].key, targets=tuple(event.id for event in on), **fields)


def erase(tx: Transaction, events: Sequence[Event]) -> None:
    """Delete events, and those that were only about them. A fact with other support keeps its id."""
    if not events:
        return
    keys, gone = {event.key for event in events}, {event.id for event in events}
    around, periods = periods_around(tx, keys)
    heirs = []
    for period in periods:
        left = [event for event in period.assertions if event.id not in gone]
        if left and period.founder.id in gone:
            heirs.append(replace(min(left, key=lambda event: event.serial), heir_to=period.id))
        if not left and period.ending and period.ending.origin == "person":
            gone.add(period.ending.id)
    gone |= {event.id for event in around if event.targets and gone.issuperset(event.targets)}
    tx("beliefs.delete_events", ids=list(gone))
    record(tx, heirs, also=keys)


def settle(tx: Transaction, keys: Collection[str]) -> None:
    """Derive the timelines that the keys lie on, and write only the facts that differ."""
    if not keys:
        return
    exclusive = exclusivity(tx, keys)
    prefixes = list({timeline_of(key, exclusive) for key in keys})
    periods = derive(events_under(tx, prefixes), exclusive)
    before = {row["id"]: row for row in tx("beliefs.states_under", prefixes=prefixes)}
    facts = {period.id: period.fact() for period in periods}

    tx.delete([id for id in before if id not in facts])
    new = [fact for id, fact in facts.items() if id not in before or before[id]["text"] != fact.text]
    tx.write(tx.encoded(new), replacing=[fact.id for fact in new if fact.id in before])

    moved = [
        {"id": event.id, "fact_id": period.id}
        for period in periods
        for event in period.assertions
        if event.fact_id != period.id
    ]
    if moved:
        tx("beliefs.assign", rows=moved)

    holders = defaultdict(str, {event.id: period.id for period in periods for event in period.assertions})
    new_ids, rows = {fact.id for fact in new}, []
    for period in periods:
        fact = facts[period.id]
        successor = period.successor, holders[period.successor or ""]
        state = digest(repr(fact), period.timeline, len(period.assertions), successor)
        if fact.id in new_ids or before[fact.id]["state"] != state:
            rows.append(_update(tx.namespace, period, fact, state, is_new=fact.id in new_ids))
    if rows:
        tx("beliefs.update_facts", rows=rows)
        tx.facts += [row["properties"]["id"] for row in rows]


def _update(namespace: str, period: Period, fact: Fact, state: str, *, is_new: bool) -> Row:
    key = digest(fold_predicate(fact.predicate), period.founder.key[PART:])
    own = {"timeline": period.timeline, "key": key, "state": state, "assertions": len(period.assertions)}
    roles = {"subject": fact.subject, "value": fact.value} if is_new else {}
    return {
        "properties": properties(fact) | passage_keys(namespace, fact) | own,
        "about": [{"role": role, "id": entity_id(fold(name)), "text": name} for role, name in roles.items()],
        "successor": period.successor,
    }
