"""All that a namespace holds, read in batches, with what the store keeps beside each record."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain, islice
from typing import NamedTuple

from kgmem.records import Document, Message, Session, Summary
from kgmem.store.batches import Sized, batches
from kgmem.store.graph import Graph, Row
from kgmem.store.rows import native, to_item, to_session
from kgmem.text.entities import Name

RECORDS_A_PAGE = 1_000


class SessionHead(NamedTuple):
    session: Session
    recorded_at: datetime
    digest: str | None


@dataclass(frozen=True)
class StoredItem:
    item: Message | Document
    recorded_at: datetime
    names: list[Name]
    digest: str | None = None
    position: int = 0
    source: str | None = None
    unread: bool = False
    pinned: bool = False
    trusted: bool = False


class Predicate(NamedTuple):
    id: str
    exclusive: bool


def contents(graph: Graph) -> Iterator[SessionHead | StoredItem | Summary]:
    """Each session followed by its messages, then the documents and summaries."""
    heads, messages_by_session = [], {}
    for row in graph("archive.outline"):
        heads.append(Sized(row["id"], row["size"]))
        messages_by_session[row["id"]] = row["messages"]
    messages = _paged(graph, chain.from_iterable(messages_by_session.values()))
    for ids in batches(heads, RECORDS_A_PAGE):
        for row in graph.column("archive.sessions", ids=ids):
            yield SessionHead(to_session(row), native(row["recorded_at"]), row.get("digest"))
            yield from islice(messages, len(messages_by_session[row["id"]]))
    yield from messages  # some are left only where no lock is held, and a session went meanwhile
    yield from _paged(graph, graph.column("archive.others"))


def stored_items(graph: Graph, ids: Sequence[str]) -> list[StoredItem | Summary]:
    return list(map(_to_stored, graph("archive.items", ids=ids)))


def sizes(graph: Graph, ids: Sequence[str]) -> list[Sized]:
    """Of those of the items that exist."""
    return list(map(Sized._make, graph.column("archive.sizes", ids=ids)[0]))


def predicates(graph: Graph) -> list[Predicate]:
    return [Predicate(**row) for row in graph("archive.predicates")]


def tombstones(graph: Graph) -> list[str]:
    return graph.column("archive.tombstones")


def has_items(graph: Graph) -> bool:
    return bool(graph.column("archive.has_items")[0])


def _paged(graph: Graph, nodes: Iterable[Sized]) -> Iterator[StoredItem | Summary]:
    for ids in batches(nodes, RECORDS_A_PAGE):
        yield from stored_items(graph, ids)


def _to_stored(row: Row) -> StoredItem | Summary:
    node = row["item"]
    item = to_item(node)
    if isinstance(item, Summary):
        return item
    assert isinstance(item, Message | Document)
    return StoredItem(
        item=item,
        recorded_at=native(node["recorded_at"]),
        names=list(map(Name._make, row["mentions"])),
        digest=node["digest"],
        position=node["position"] or 0,
        source=node["source"],
        unread=row["unread"],
        pinned=row["pinned"],
        trusted=row["trusted"],
    )
