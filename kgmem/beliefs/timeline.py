"""Events in, facts out. Pure, and the same whatever order dated events were recorded in."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from kgmem.beliefs.events import PART, Event, fold_predicate, is_statement, timeline_of
from kgmem.beliefs.predicates import PHRASES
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

    @property
    def founder(self) -> Event:
        """The assertion recorded first. It names the fact, so the id survives what arrives later."""
        return min(self.assertions, key=lambda event: (event.heir_to is None, event.serial))

    @property
    def id(self) -> str:
        return self.founder.heir_to or self.founder.id

    def fact(self, superseded_by: str | None = None) -> Fact:
        founder, closer = self.founder, self.retraction or self.ending
        cited = (event.source for event in self.assertions if event.source and not event.withdrawn)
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
    return [period for timeline, own in timelines.items() for period in _periods(timeline, own)]


def holders_of(periods: Iterable[Period]) -> dict[str, str]:
    """The id of the fact that each assertion is part of."""
    holders: dict[str, str] = {}
    for period in periods:
        holders |= dict.fromkeys((event.id for event in period.assertions), period.id)
    return holders


def facts_of(periods: Sequence[Period]) -> list[Fact]:
    holders = holders_of(periods)
    return [period.fact(holders.get(period.successor or "")) for period in periods]


def _periods(timeline: str, events: list[Event]) -> list[Period]:
    verdicts = _verdicts(events)
    statements = sorted((e for e in events if e.action in ("assert", "end")), key=_by_event_time)
    standing = [event for event in statements if event.id not in verdicts]
    retracted = defaultdict(list)
    for event in statements:
        if event.action == "assert" and event.id in verdicts:
            retracted[verdicts[event.id].id].append(event)

    periods = _sweep(timeline, standing)
    for group in retracted.values():
        # A retracted fact keeps the period that it would have, were it believed.
        believed = _sweep(timeline, sorted(standing + group, key=_by_event_time))
        first = next(period for period in believed if group[0] in period.assertions)
        periods.append(Period(timeline, group, group[0].at, first.end, retraction=verdicts[group[0].id]))
    return periods


def _sweep(timeline: str, statements: Sequence[Event]) -> list[Period]:
    """Walk assertions and endings in order of time. One value holds at a time."""
    periods: list[Period] = []
    for event in statements:
        last = periods[-1] if periods else None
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
            start = event.at or (last.end if last else None)
            if last and not agrees and (holds or last.end == start):
                last.end, last.successor = start, event.id
            periods.append(Period(timeline, [event], start, event.until))
    return periods


def _verdicts(events: list[Event]) -> dict[str, Event]:
    """The retraction in force against each event that has one."""
    verdicts: dict[str, Event] = {}
    for correction in sorted((e for e in events if e.action == "retract" and not e.targets), key=_by_speech):
        standing = [e for e in events if e.action == "assert" and e.id not in verdicts]
        verdicts |= {event.id: correction for event in _corrected(correction, standing)}
    for event in sorted((e for e in events if e.action in ("retract", "reinstate")), key=lambda e: e.serial):
        for target in event.targets:
            if event.action == "retract":
                verdicts[target] = event
            # Text that comes back undoes only its own withdrawal, never what a person decided.
            elif target in verdicts and (event.origin != "source" or verdicts[target].origin == "source"):
                del verdicts[target]
    return verdicts


def _corrected(correction: Event, assertions: list[Event]) -> list[Event]:
    """The last unbroken run of what a correction denies: an earlier, true period is left alone."""
    earlier = [
        e for e in assertions if _by_speech(e) < _by_speech(correction) and e.source != correction.source
    ]
    run: list[Event] = []
    for event in sorted(earlier, key=_by_speech, reverse=True):
        if _is_about(run[0] if run else correction, event):
            run.append(event)
        elif run:
            break
    return run


def _is_about(event: Event, assertion: Event) -> bool:
    """Whether an event names the assertion's value; one that names no value is about any."""
    same_predicate = fold_predicate(event.predicate) == fold_predicate(assertion.predicate)
    return same_predicate and event.key[2 * PART :] in ("", assertion.key[2 * PART :])


def _by_speech(event: Event) -> tuple[datetime, str, int, bool, int]:
    # Within one message the old value ends before the new one starts.
    asserts = event.action == "assert" or event.origin == "person"
    return event.said_at, event.session_id, event.position, asserts, event.serial


def _by_event_time(event: Event) -> tuple[datetime, datetime, tuple[datetime, str, int, bool, int]]:
    return event.at or FAR_PAST, FAR_PAST if event.at else event.until or FAR_PAST, _by_speech(event)
