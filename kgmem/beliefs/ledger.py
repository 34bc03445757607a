"""Keeps the Fact nodes equal to what the events say."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal
from uuid import uuid4

from kgmem.beliefs.events import PART, exclusivity, fold_predicate, ids_of, is_statement, keys_of, timeline_of
from kgmem.beliefs.timeline import Period, by_event_time, derive, holders_of, repeats
from kgmem.beliefs.updates import place_of, relink
from kgmem.records import Fact
from kgmem.store import beliefs
from kgmem.store import events as log
from kgmem.store.beliefs import Entry, Update
from kgmem.store.events import Event
from kgmem.store.events import declare as declare
from kgmem.store.events import stated_in as stated_in
from kgmem.store.keys import digest
from kgmem.store.transaction import Transaction

WITHDRAWN = "Its source no longer says so."


def new_id(prefix: str) -> str:
    return f"{prefix}_{uuid4().hex[:20]}"


def new_event(tx: Transaction, **fields: Any) -> Event:
    """An event recorded by this write; by default a person's, said just now."""
    defaults: dict[str, Any] = {"id": new_id("v"), "origin": "person", "said_at": tx.now}
    return Event(**defaults | fields, recorded_at=tx.now, serial=next(tx.serials))


def record(tx: Transaction, events: Sequence[Event], *, also: Iterable[str] = ()) -> None:
    """Store events, and derive the facts under their keys and under the key prefixes in `also`."""
    if events:
        log.write(tx, events)
    settle(tx, [*keys_of(events), *also])


def record_new(tx: Transaction, events: Sequence[Event], *, also: Collection[str] = ()) -> None:
    """`record`, for events never stored before. A mere repeat joins its fact with no timeline read."""
    if also or not events:
        record(tx, events, also=also)
        return
    positions = log.write(tx, events)
    exclusive = exclusivity(tx, keys_of(events))
    by_timeline = defaultdict(list)
    for event in events:
        placed = replace(event, position=positions.get(event.id, 0))
        by_timeline[timeline_of(event.key, exclusive)].append(placed)

    repeated = {}
    for timeline, latest in beliefs.latest_assertions(tx, by_timeline).items():
        own = sorted(by_timeline[timeline], key=by_event_time)
        if latest.fact_id and all(map(repeats, [latest, *own], own)):
            repeated[latest.fact_id] = own
            del by_timeline[timeline]
    _repeat(tx, repeated)
    settle(tx, by_timeline)


def _repeat(tx: Transaction, assertions_by_fact: Mapping[str, Sequence[Event]]) -> None:
    places = {id: place_of(assertions[-1]) for id, assertions in assertions_by_fact.items()}
    vacated = beliefs.repeat(tx, assertions_by_fact, places)
    tx.facts.extend(assertions_by_fact)
    relink(tx, [*vacated, *places.values()], moved=places)


def periods_around(tx: Transaction, keys: Collection[str]) -> tuple[list[Event], list[Period]]:
    """The events on the keys' timelines, and the periods that they make."""
    exclusive = exclusivity(tx, keys)
    events = log.under(tx, _timelines(keys, exclusive))
    return events, derive(events, exclusive)


def withdraw(tx: Transaction, events: Sequence[Event]) -> None:
    """Take back what a source no longer says. A fact that rested only on that stays, as retracted."""
    gone = {event.id for event in events if not event.withdrawn}
    if not gone:
        return
    kept: list[Event] = []
    _, periods = periods_around(tx, set(keys_of(events)))
    for period in periods:
        own, has_other_support = [], False
        for event in period.assertions:
            if event.id in gone:
                own.append(event)
            elif not event.withdrawn:
                has_other_support = True
        if own and (period.retraction or not has_other_support):
            for event in own:
                kept.append(replace(event, withdrawn=True))
            if not period.retraction:
                kept.append(verdict(tx, "retract", period.assertions, origin="source", reason=WITHDRAWN))
    record(tx, kept)
    gone.difference_update(ids_of(kept))
    erase(tx, [event for event in events if event.id in gone])


def verdict(
    tx: Transaction, action: Literal["retract", "reinstate"], on: Sequence[Event], **fields: Any
) -> Event:
    return new_event(tx, action=action, key=on[0].key, targets=ids_of(on), **fields)


def erase(tx: Transaction, events: Sequence[Event]) -> None:
    """Delete events, and those that were only about them. A fact with other support keeps its id."""
    if not events:
        return
    keys, gone = set(keys_of(events)), set(ids_of(events))
    around, periods = periods_around(tx, keys)
    inheritors = []
    for period in periods:
        left = [event for event in period.assertions if event.id not in gone]
        if left and period.founder.id in gone:
            inheritors.append(replace(min(left, key=lambda event: event.serial), heir_to=period.id))
        if not left and period.ending and period.ending.origin == "person":
            gone.add(period.ending.id)
    verdicts = set()
    for event in around:
        if event.targets and gone.issuperset(event.targets):
            verdicts.add(event.id)
    log.delete(tx, gone | verdicts)
    record(tx, inheritors, also=keys)


def settle(tx: Transaction, keys: Collection[str]) -> None:
    """Derive the timelines that the keys lie on, and write only the facts that differ."""
    if not keys:
        return
    exclusive = exclusivity(tx, keys)
    events, before = beliefs.timelines(tx, _timelines(keys, exclusive))
    periods = derive(events, exclusive)
    holders = holders_of(periods)
    tx.delete(list(before.keys() - holders.values()))

    updates, worded = [], []
    places = {}
    for period in periods:
        entry = _entry(period, holders)
        fact, old = entry.fact, before.get(entry.fact.id)
        places[fact.id] = entry.place
        about = {}
        if old is None or (old.fact.subject, old.fact.text) != (fact.subject, fact.text):
            worded.append(fact)
            about = _about(fact)
        if old != entry:
            updates.append(Update(entry, about, period.successor))
        if old is None or (old.fact, old.assertions) != (fact, entry.assertions):
            tx.facts.append(fact.id)
    tx.write(tx.encoded(worded), replacing=[fact.id for fact in worded if fact.id in before])
    moved = {}
    for event in events:
        if event.fact_id != holders.get(event.id):
            moved[event.id] = holders[event.id]
    beliefs.update(tx, updates, moved)
    vacated = [entry.place for entry in before.values()]
    relink(tx, [*vacated, *places.values()], moved=places)


def _timelines(keys: Iterable[str], exclusive: Mapping[str, bool]) -> set[str]:
    return {timeline_of(key, exclusive) for key in keys}


def _entry(period: Period, holders: Mapping[str, str]) -> Entry:
    fact = period.fact()
    return Entry(
        fact=fact,
        timeline=period.timeline,
        key=digest(fold_predicate(fact.predicate), period.founder.key[PART:]),
        assertions=len(period.assertions),
        state=digest(period.successor, holders.get(period.successor or "")),
        latest=period.latest,
        place=period.place,
    )


def _about(fact: Fact) -> dict[str, str]:
    """The entities that a fact is about, by role. A clause names no one thing."""
    if is_statement(fact.predicate):
        return {"subject": fact.subject}
    return {"subject": fact.subject, "value": fact.value}
