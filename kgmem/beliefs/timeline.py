"""Events in, facts out. Pure, and the same whatever order dated events were recorded in."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from heapq import merge

from kgmem.beliefs.events import PART, Event, fold_predicate, ids_of, is_statement, timeline_of
from kgmem.beliefs.predicates import PHRASES
from kgmem.beliefs.updates import Placed, guesses, place_of
from kgmem.records import Fact, implied_kind
from kgmem.store.keys import FAR_PAST


@dataclass
class Period:
    """A run of assertions of one value, and what closed it."""

    timeline: str
    assertions: list[Event]
    start: datetime | None
    end: datetime | None = None
    ending: Event | None = None
    successor: str | None = None  # the id of the assertion that took over
    retraction: Event | None = None
    latest: str | None = None  # its last assertion, if a repeat that follows that can only join it

    @property
    def founder(self) -> Event:
        """The assertion recorded first. It names the fact, so the id survives what arrives later."""
        return min(self.assertions, key=lambda event: (event.heir_to is None, event.serial))

    @property
    def id(self) -> str:
        return self.founder.heir_to or self.founder.id

    @property
    def place(self) -> str | None:
        """Only a fact that holds can update another, or be updated."""
        if self.retraction or self.end:
            return None
        return place_of(self.assertions[-1])

    def fact(self, superseded_by: str | None = None, updated_by: str | None = None) -> Fact:
        founder, closer = self.founder, self.retraction or self.ending
        cited = []
        for event in self.assertions:
            if event.source and not event.withdrawn:
                cited.append(event.source)
        return Fact(
            id=self.id,
            subject=founder.subject,
            predicate=founder.predicate,
            value=founder.value,
            text=text_of(founder.subject, founder.predicate, founder.value),
            confidence=max(event.confidence for event in self.assertions),
            sources=tuple(dict.fromkeys(cited)),
            valid_from=self.start,
            valid_to=self.end,
            asserted_at=min(event.recorded_at for event in self.assertions),
            retracted_at=self.retraction.recorded_at if self.retraction else None,
            reason=closer.reason if closer else None,
            superseded_by=superseded_by,
            updated_by=updated_by,
            kind=founder.kind or implied_kind(founder.predicate),
            lasting=1.0 if founder.lasting is None else founder.lasting,
        )


def text_of(subject: str, predicate: str, value: str) -> str:
    if is_statement(predicate):
        return value
    phrase = PHRASES.get(fold_predicate(predicate), predicate.replace("_", " "))
    return f"{subject} {phrase} {value}"


def derive(events: Iterable[Event], exclusive: Mapping[str, bool]) -> list[Period]:
    timelines = defaultdict(list)
    for event in events:
        timelines[timeline_of(event.key, exclusive)].append(event)
    periods = []
    for timeline, own in timelines.items():
        periods += _periods(timeline, own)
    return periods


def holders_of(periods: Iterable[Period]) -> dict[str, str]:
    """The id of the fact that each assertion is part of."""
    holders: dict[str, str] = {}
    for period in periods:
        fact_id = period.id
        for event in period.assertions:
            holders[event.id] = fact_id
    return holders


def facts_of(periods: Sequence[Period]) -> list[Fact]:
    holders = holders_of(periods)
    placed = []
    for period in periods:
        if place := period.place:
            placed.append(Placed(place, period.id, period.founder.predicate, period.founder.value))
    updates = guesses(sorted(placed), range(len(placed)))
    facts = []
    for period in periods:
        superseded_by = holders.get(period.successor or "")
        facts.append(period.fact(superseded_by, updates.get(period.id)))
    return facts


def repeats(latest: Event, event: Event) -> bool:
    """Whether an event only says again, and later, what a period's `latest` assertion said."""
    is_same = event.action == "assert" and event.until is None and _is_about(event, latest)
    return is_same and by_event_time(event) > by_event_time(latest) and _by_speech(event) > _by_speech(latest)


def _periods(timeline: str, events: list[Event]) -> list[Period]:
    verdicts = _verdicts(events)
    standing = []
    retracted = defaultdict(list)
    changes = sorted((event for event in events if event.action in ("assert", "end")), key=by_event_time)
    for event in changes:
        if event.id not in verdicts:
            standing.append(event)
        elif event.action == "assert":
            retracted[verdicts[event.id].id].append(event)

    periods = list(_sweep(timeline, standing))
    if periods and _ends_timeline(periods[-1], changes[-1], events):
        periods[-1].latest = changes[-1].id

    places = {event.id: place for place, event in enumerate(standing)}
    openings = [0]
    for period in periods:
        openings.append(places[period.assertions[0].id])
    for group in retracted.values():
        # A retracted fact keeps the period that it would have, were it believed. Only the period that it
        # falls in, and what follows, can bear on that.
        first = group[0]
        before = bisect(standing, by_event_time(first), key=by_event_time)
        opening = openings[bisect(openings, max(before - 1, 0)) - 1]
        onward = map(standing.__getitem__, range(opening, len(standing)))
        believed = _sweep(timeline, merge(onward, group, key=by_event_time))
        end = next(period.end for period in believed if first in period.assertions)
        periods.append(Period(timeline, group, first.at, end, retraction=verdicts[first.id]))
    return periods


def _ends_timeline(period: Period, last: Event, events: Sequence[Event]) -> bool:
    """Whether the period is open, ends with the last change, and nothing stored can touch a later one."""
    if period.end or last is not period.assertions[-1]:
        return False
    ids = set(ids_of(events))
    for event in events:
        corrects = event.action == "retract" and not event.targets
        # An erased assertion that comes back has its old id, and so meets the verdicts on it.
        if (corrects and _by_speech(event) > _by_speech(last)) or not ids.issuperset(event.targets):
            return False
    return True


def _sweep(timeline: str, changes: Iterable[Event]) -> Iterator[Period]:
    """Walk assertions and endings in order of time. One value holds at a time."""
    last: Period | None = None
    for event in changes:
        holds = last is not None and (last.end is None or (event.at or FAR_PAST) < last.end)
        agrees = last is not None and _is_about(event, last.assertions[0])
        if event.action == "end":
            if last and holds and agrees:
                last.end, last.ending, last.successor = event.at, event, event.successor
        elif last and holds and agrees:
            last.assertions.append(event)
            last.end = max(filter(None, (last.end, event.until)), default=None)
        elif last and last.ending and event.id in last.ending.targets:
            last.assertions.append(event)  # said again after the time that a person then ended it at
        else:
            # With no start of its own, a period starts where the one before it ends.
            start = event.at
            if last and start is None:
                start = last.end
            if last and not agrees and (holds or last.end == start):
                last.end, last.successor = start, event.id
            if last:
                yield last
            last = Period(timeline, [event], start, event.until)
    if last:
        yield last


def _verdicts(events: list[Event]) -> dict[str, Event]:
    """The retraction in force against each event that has one."""
    verdicts: dict[str, Event] = {}
    said: list[Event] = []
    for event in sorted(events, key=_by_speech):
        if event.action == "assert":
            said.append(event)
        elif event.action == "retract" and not event.targets:
            for denied in _take_corrected(event, said):
                verdicts[denied.id] = event
    for event in sorted(events, key=lambda event: event.serial):
        if event.action not in ("retract", "reinstate"):
            continue
        for target in event.targets:
            if event.action == "retract":
                verdicts[target] = event
            # Text that comes back undoes only its own withdrawal, never what a person decided.
            elif target in verdicts and (event.origin != "source" or verdicts[target].origin == "source"):
                del verdicts[target]
    return verdicts


def _take_corrected(correction: Event, said: list[Event]) -> list[Event]:
    """Remove the last unbroken run of what a correction denies: an earlier, true period is left alone."""
    run: list[Event] = []
    passed_over = []
    while said:
        event = said.pop()
        is_earlier = event.source != correction.source
        if is_earlier and _is_about(run[0] if run else correction, event):
            run.append(event)
            continue
        passed_over.append(event)
        if is_earlier and run:
            break
    said.extend(reversed(passed_over))
    return run


def _is_about(event: Event, assertion: Event) -> bool:
    """Whether an event names the assertion's value; one that names no value is about any."""
    same_predicate = fold_predicate(event.predicate) == fold_predicate(assertion.predicate)
    return same_predicate and event.key[2 * PART :] in ("", assertion.key[2 * PART :])


def _by_speech(event: Event) -> tuple[datetime, str, int, bool, int]:
    # Within one message the old value ends before the new one starts.
    asserts = event.action == "assert" or event.origin == "person"
    return event.said_at, event.session_id, event.position, asserts, event.serial


def by_event_time(event: Event) -> tuple[datetime, datetime, tuple[datetime, str, int, bool, int]]:
    if event.at:
        return event.at, FAR_PAST, _by_speech(event)
    return FAR_PAST, event.until or FAR_PAST, _by_speech(event)  # those with an open start go by their ends
