"""The append-only events that facts are derived from, and what is declared of predicates."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, NamedTuple

from kgmem.records import FactKind
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import tombstone, utc
from kgmem.store.rows import native

_TIMES = ("at", "until", "said_at", "recorded_at")


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str
    action: Literal["assert", "end", "retract", "reinstate"]
    key: str
    origin: Literal["person", "extractor", "source"]  # "source": an import stated it, or lost its text
    said_at: datetime
    recorded_at: datetime
    serial: int  # the order of recording, which clocks on several machines cannot give
    predicate: str = ""
    subject: str = ""
    value: str = ""
    kind: FactKind | None = None
    lasting: float | None = None
    at: datetime | None = None  # when it happened; None is before everything
    until: datetime | None = None
    confidence: float = 1.0
    reason: str | None = None
    # The events that this one is about. A retraction with none is a speaker's correction.
    targets: tuple[str, ...] = ()
    successor: str | None = None  # for an ending: the assertion made in the same breath
    heir_to: str | None = None  # the fact id taken over from an erased assertion
    fact_id: str | None = None  # the fact that an assertion is now part of
    source: str | None = None
    session_id: str = ""
    withdrawn: bool = False  # its source no longer says so
    position: int = 0  # the source's place in its session; read from the message, since edits move it


class Known(NamedTuple):
    stored: dict[str, Event]
    forgotten: set[str]


def lookup(graph: Graph, ids: Iterable[str]) -> Known:
    """Which of these events are stored, and which were forgotten."""
    wanted = [{"id": id, "tombstone": tombstone("event", id)} for id in ids]
    known = Known({}, set())
    for row in graph("beliefs.events", wanted=wanted):
        if row["event"]:
            known.stored[row["id"]] = to_event(row["event"])
        if row["forgotten"]:
            known.forgotten.add(row["id"])
    return known


def under(graph: Graph, prefixes: Iterable[str]) -> list[Event]:
    """The events whose keys start with any of the prefixes."""
    return distinct(graph.column("beliefs.events_under", prefixes=list(prefixes)))


def stated_in(graph: Graph, item_ids: Sequence[str]) -> list[Event]:
    if not item_ids:
        return []
    return distinct(graph.column("beliefs.events_from", ids=list(item_ids)))


def write(graph: Graph, events: Sequence[Event]) -> dict[str, int]:
    """Store events, new or changed. Gives the position of each one's source, where it has one."""
    rows = graph("beliefs.write_events", events=[_row(event) for event in events])
    return {row["id"]: row["position"] for row in rows}


def delete(graph: Graph, ids: Iterable[str]) -> None:
    graph("beliefs.delete_events", ids=list(ids))


def undated_times(graph: Graph, message_ids: Sequence[str]) -> dict[str, datetime]:
    """When undated messages count as said: when they were stored.

    One that an edit put before older messages counts from when those were.
    """
    wanted = set(message_ids)
    times = {}
    for later in graph.column("beliefs.from_undated", ids=list(message_ids)):
        earliest = native(later[0]["time"])
        for message in later:
            earliest = min(earliest, native(message["time"]))
            if message["id"] in wanted:
                times[message["id"]] = earliest
    return times


def declared(graph: Graph, families: Sequence[str]) -> dict[str, bool]:
    """Whether each of these predicates, given by its key, holds one value, where that was declared."""
    if not families:
        return {}
    return {row["id"]: row["exclusive"] for row in graph("beliefs.predicates", ids=list(families))}


def declare(graph: Graph, families: Mapping[str, bool]) -> None:
    if families:
        rows = [{"id": key, "exclusive": exclusive} for key, exclusive in families.items()]
        graph("beliefs.write_predicates", predicates=rows)


def distinct(rows: Iterable[Row]) -> list[Event]:
    """Each event once: one prefix may lie under another."""
    by_id = {row["id"]: row for row in rows}
    return list(map(to_event, by_id.values()))


def to_event(row: Row) -> Event:
    given = {}
    for field in fields(Event):
        if row.get(field.name) is not None:
            given[field.name] = row[field.name]
    for name in _TIMES:
        given[name] = native(row.get(name))
    given["targets"] = tuple(row["targets"])
    return Event(**given)


def _row(event: Event) -> Row:
    row: Row = vars(event) | {"targets": list(event.targets)}
    del row["position"]
    for name in _TIMES:
        row[name] = utc(row[name])
    return row
