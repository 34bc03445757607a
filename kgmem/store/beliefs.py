"""Facts as nodes, with their links to entities, to sources and to each other."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from typing import NamedTuple

from kgmem.records import Fact
from kgmem.store import events
from kgmem.store.events import Event
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import entity_id, namespace_key, passage_keys, time_key, utc
from kgmem.store.rows import properties, to_fact
from kgmem.text.entities import fold

FACTS_SCANNED = 1_000  # by each of the three look-ups for candidates
TERMS_SOUGHT = 500  # Lucene takes at most 1,024 clauses


@dataclass(frozen=True, kw_only=True)
class Entry:
    """A fact, and what the ledger keeps beside it."""

    fact: Fact  # without `superseded_by` and `updated_by`, which are links
    timeline: str
    key: str  # the same for all the periods of one value
    assertions: int
    state: str  # a digest of what its SUPERSEDES link was made from
    latest: str | None  # its last assertion, if saying it again after that can only add a source
    place: str | None  # where it stands among the facts that it may update, or be updated by


class Update(NamedTuple):
    entry: Entry
    about: Mapping[str, str]  # the name in each role, for a fact that is not yet linked to entities
    successor: str | None  # the assertion that took over


class Timelines(NamedTuple):
    events: list[Event]
    entries: dict[str, Entry]


def fact(graph: Graph, id: str) -> Fact | None:
    """The fact that has this id, or that the one which had it is now part of."""
    for row in graph.column("beliefs.fact", id=id):
        return to_fact(row)
    return None


def timeline_of(graph: Graph, fact_id: str) -> str:
    timeline: str = graph.column("beliefs.timeline", id=fact_id)[0]
    return timeline


def facts(graph: Graph, subject: str | None, holding_at: datetime | None) -> list[Fact]:
    """Those about a subject or about anything; with no time, the ended and the retracted too."""
    time = holding_at and time_key(holding_at)
    if subject:
        rows = graph.column("beliefs.facts_about", entity=entity_id(fold(subject)), time=time)
    else:
        rows = graph.column("beliefs.facts", time=time)
    return list(map(to_fact, rows))


def candidates(graph: Graph, terms: Sequence[str], at: datetime, limit: int, crowded: str) -> list[Fact]:
    """At most twice `limit` live facts: those with most of the terms, and the newest.

    Those whose keys start with `crowded` are found only by their terms, so they cannot displace the others.
    """
    terms = list(terms[:TERMS_SOUGHT])
    quoted = " ".join('"' + term.replace("\\", "\\\\").replace('"', '\\"') + '"' for term in terms)
    lucene = f"+tags:{namespace_key(graph.namespace)} +tags:fact"
    if quoted:
        lucene += f" +terms:({quoted})"
    bounds = {"time": time_key(at), "limit": limit, "scanned": max(limit, FACTS_SCANNED)}
    rows = graph.column("beliefs.candidates", terms=terms, lucene=lucene, crowded=crowded, **bounds)
    return list(map(to_fact, rows))


def history(graph: Graph, fact_id: str) -> list[Fact]:
    return list(map(to_fact, graph.column("beliefs.history", id=fact_id)))


def timelines(graph: Graph, prefixes: Iterable[str]) -> Timelines:
    """The events and the stored facts whose keys start with any of the prefixes."""
    [row] = graph("beliefs.timelines", prefixes=list(prefixes))
    entries = {}
    for stored in row["entries"]:
        own = replace(to_fact(stored.pop("fact")), superseded_by=None, updated_by=None)
        entries[own.id] = Entry(fact=own, **stored)
    return Timelines(events.distinct(row["events"]), entries)


def update(graph: Graph, updates: Sequence[Update], assigned: Mapping[str, str]) -> None:
    """Bring written facts up to date, and tell the `assigned` assertions which fact they are part of."""
    if updates or assigned:
        rows = [_row(graph.namespace, each) for each in updates]
        graph("beliefs.update_facts", rows=rows, assigned=list(map(list, assigned.items())))


def latest_assertions(graph: Graph, timelines: Iterable[str]) -> dict[str, Event]:
    """Each timeline's `Entry.latest`, where it has one."""
    rows = graph("beliefs.latest_assertions", timelines=list(timelines))
    return {row["timeline"]: events.to_event(row["event"]) for row in rows}


def repeat(
    graph: Graph, assertions_by_fact: Mapping[str, Sequence[Event]], places: Mapping[str, str | None]
) -> list[str | None]:
    """Add assertions, in order, after the latest of their facts. Gives the places that the facts left."""
    rows = []
    for fact_id, assertions in assertions_by_fact.items():
        sources = dict.fromkeys(event.source for event in assertions if event.source)
        rows.append(
            {
                "fact_id": fact_id,
                "ids": [event.id for event in assertions],
                "sources": list(sources),
                "place": places[fact_id],
                "confidence": max(event.confidence for event in assertions),
                "recorded_at": utc(min(event.recorded_at for event in assertions)),
            }
        )
    if not rows:
        return []
    return graph.column("beliefs.repeat", rows=rows)


def _row(namespace: str, update: Update) -> Row:
    kept_beside = dict(vars(update.entry))
    own = kept_beside.pop("fact")
    about = []
    for role, name in update.about.items():
        about.append({"role": role, "id": entity_id(fold(name)), "text": name})
    return {
        "properties": properties(own) | passage_keys(namespace, own) | kept_beside,
        "about": about,
        "successor": update.successor,
    }
