"""What `forget` asks of the store: what a selector names, what rests on it, and the mending afterwards."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from kgmem.records import Document, Message
from kgmem.store.batches import Sized
from kgmem.store.graph import Graph
from kgmem.store.keys import entity_id, time_of, utc
from kgmem.text.entities import fold


class Named(NamedTuple):
    """An entity, with the items and facts that are linked to it."""

    id: str
    spellings: list[str]
    items: list[str]
    facts: list[str]


class Dependant(NamedTuple):
    """Something that goes once all its supports have."""

    kind: str
    id: str
    supports: int


class Doomed(NamedTuple):
    """As much of an item as its tombstones and the mending of its session need."""

    item: Message | Document
    source: str | None
    previous: str | None  # the message just before it


def entities(graph: Graph, name_or_id: str) -> list[Named]:
    rows = graph("forgetting.entity", ids=[entity_id(fold(name_or_id)), name_or_id])
    return [Named(**row) for row in rows]


def items_before(graph: Graph, time: datetime) -> list[str]:
    return list(graph.column("forgetting.items_before", before=utc(time))[0])


def unsourced_facts_before(graph: Graph, time: datetime) -> list[str]:
    return graph.column("forgetting.facts_before", before=utc(time))


def withdrawn_facts(graph: Graph, session_id: str | None, before: datetime | None) -> list[str]:
    return graph.column("forgetting.withdrawn_facts", session_id=session_id, before=utc(before))


def dependants(graph: Graph, ids: Sequence[str]) -> dict[Dependant, int]:
    """All that rests on these items, themselves included, and on how many of them."""
    found = {}
    for row in graph("forgetting.supported", ids=ids):
        found[Dependant(row["label"].lower(), row["id"], row["supports"])] = row["count"]
    return found


def remove_titles(graph: Graph, session_ids: Iterable[str]) -> None:
    graph("forgetting.untitle", ids=list(session_ids))


def add_tombstones(graph: Graph, tombstones: Iterable[str]) -> None:
    if ids := sorted(set(tombstones)):
        graph("forgetting.add_tombstones", ids=ids)


def doomed(graph: Graph, ids: Sequence[str]) -> list[Doomed]:
    """The messages and documents among the items."""
    found = []
    for row in graph.column("forgetting.doomed", ids=ids)[0]:
        id, text, title, role, speaker, session_id, time, source, previous, is_message = row
        item: Message | Document
        if is_message:
            at = None if time is None else time_of(time)
            item = Message(id=id, text=text, role=role, speaker=speaker, at=at, session_id=session_id)
        else:
            item = Document(id=id, text=text, title=title)
        found.append(Doomed(item, source, previous))
    return found


def repair_sessions(graph: Graph, predecessors: Iterable[str], losses: Mapping[str, int]) -> None:
    """Join the chains up again, and count off the messages that each session lost."""
    graph("forgetting.repair", ids=list(predecessors), losses=list(map(list, losses.items())))


def remains(graph: Graph, limit: int) -> list[Sized]:
    """Some of the namespace's nodes, but for its own, by the ids that `delete_remains` takes."""
    return list(map(Sized._make, graph.column("forgetting.remains", limit=limit)))


def delete_remains(graph: Graph, ids: Sequence[str]) -> None:
    graph("forgetting.delete_remains", ids=ids)
