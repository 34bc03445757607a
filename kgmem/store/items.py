"""Messages, documents, summaries and facts as nodes, with the entities that they name."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import chain
from typing import NamedTuple, Self

from kgmem.models import health
from kgmem.models.encoder import Encoder
from kgmem.records import Fact, Item, Kind
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import entity_id, utc
from kgmem.store.passages import NewPassage, encoding_row, searchable, texts_of
from kgmem.store.profile import filing
from kgmem.store.rows import LABELS, native, properties
from kgmem.text.entities import Name, fold

ITEMS_A_PAGE = 500


@dataclass(frozen=True)
class NewItem:
    """An item with the models' work on it, ready to be written."""

    item: Item
    generation: int
    passages: Sequence[NewPassage]
    names: Sequence[Name] = ()
    digest: str | None = None  # of what the caller gave, to tell an edit
    unread: bool = False  # whether an extractor has yet to read it
    recorded_at: datetime | None = None
    trusted: bool = False  # a user's own turn, given to `add`
    means_health: bool = False  # a fact, by its vector

    @property
    def is_embedded(self) -> bool:
        return all(passage.encoding for passage in self.passages)


class Holder(NamedTuple):
    """The stored item that holds an id."""

    id: str
    kind: Kind
    text: str
    session_id: str | None = None
    digest: str | None = None
    source: str | None = None
    recorded_at: datetime | None = None


class Found(NamedTuple):
    holders: dict[str, Holder]
    tombstones: set[str]

    @classmethod
    def of(cls, row: Row) -> Self:
        holders = {}
        for holder in row["holders"]:
            holders[holder["id"]] = Holder(**holder | {"recorded_at": native(holder["recorded_at"])})
        return cls(holders, set(row["tombstones"]))


def encoded(encoder: Encoder, namespace: str, items: Sequence[Item]) -> list[NewItem]:
    texts_by_item = [texts_of(item, encoder) for item in items]
    encodings = iter(encoder.encode(list(chain.from_iterable(texts_by_item))))
    made = []
    for item, texts in zip(items, texts_by_item, strict=True):
        passages = []
        for position, text in enumerate(texts):
            chunk = position if len(texts) > 1 else None
            passages.append(NewPassage(text, searchable(namespace, item, chunk, text), next(encodings)))
        means_health = isinstance(item, Fact) and _means_health(passages[0], encoder)
        made.append(NewItem(item, encoder.generation, passages, means_health=means_health))
    return made


def _means_health(passage: NewPassage, encoder: Encoder) -> bool:
    return passage.encoding is not None and health.means_health(
        passage.encoding.vector, encoder.embedder.name
    )


def lookup(graph: Graph, ids: Iterable[str], tombstones: Iterable[str] = ()) -> Found:
    """Which of the ids are in use, and which of the tombstones exist."""
    ids, tombstones = list(ids), list(tombstones)
    if not (ids or tombstones):
        return Found({}, set())
    return Found.of(graph("items.lookup", ids=ids, tombstones=tombstones)[0])


def has_tombstones(graph: Graph) -> bool:
    return bool(graph.column("items.has_tombstones")[0])


def documents_by_source(graph: Graph, prefixes: Sequence[str]) -> dict[str, list[str]]:
    """The ids of the documents from each source that starts with one of the prefixes."""
    return {row["source"]: row["ids"] for row in graph("items.documents_by_source", prefixes=prefixes)}


def move_documents(graph: Graph, documents: Sequence[Holder]) -> None:
    """Give stored documents another source, and the digest that goes with it."""
    if documents:
        graph("items.move_documents", documents=[document._asdict() for document in documents])


def write(graph: Graph, items: Sequence[NewItem]) -> None:
    graph("items.write", rows=[_row(graph.namespace, item) for item in items])


def mention(graph: Graph, names_by_item: Mapping[str, Iterable[Name]]) -> None:
    """Link items to further entities."""
    graph("items.mention", rows=[{"id": id, "names": _name_rows(own)} for id, own in names_by_item.items()])


def strip(graph: Graph, ids: Sequence[str]) -> list[str]:
    """Take away all that was derived from the items' text. Gives the entities that they named."""
    return graph.column("items.strip", ids=list(ids))


def delete(graph: Graph, ids: Sequence[str]) -> tuple[Counter[str], list[str]]:
    """Gives how many of each kind went, and the entities that they named."""
    [row] = graph("items.delete", ids=list(dict.fromkeys(ids)))
    return Counter(row["kinds"]), row["entities"]


def tidy_entities(graph: Graph, ids: Iterable[str]) -> int:
    """Delete those of the entities that nothing names any more, and give their number."""
    deleted: int = graph.column("items.tidy_entities", ids=list(ids))[0]
    return deleted


def page(graph: Graph, after: str, limit: int) -> list[str]:
    """The ids that follow one, in order."""
    return graph.column("items.page", after=after, limit=limit)


def pages(graph: Graph, after: str = "") -> Iterator[list[str]]:
    """The ids of all of a namespace's items."""
    while ids := page(graph, after, ITEMS_A_PAGE):
        yield ids
        after = ids[-1]


def _row(namespace: str, new: NewItem) -> Row:
    own = properties(new.item)
    own |= {"namespace": namespace, "digest": new.digest, "recorded_at": utc(new.recorded_at)}
    own["trusted"] = new.trusted or None
    if isinstance(new.item, Fact):
        own |= filing(new.item, new.means_health)
    labels = ["Kgmem", *LABELS[type(new.item)]]
    if new.unread:
        labels.append("KgmemUnread")
    if not new.is_embedded:
        labels.append("KgmemUnembedded")
    row: Row = {"properties": own, "labels": labels, "names": _name_rows(new.names), "chunks": []}

    if len(new.passages) == 1:
        labels.append("KgmemPassage")
        own |= new.passages[0].searchable
        return row | {"encoding": encoding_row(new.passages[0].encoding, new.generation)}
    for position, passage in enumerate(new.passages):
        chunk = {"namespace": namespace, "id": f"{new.item.id}#{position}", "position": position}
        chunk |= {"text": passage.text, **passage.searchable}
        row["chunks"].append(
            {"properties": chunk, "encoding": encoding_row(passage.encoding, new.generation)}
        )
    return row


def _name_rows(names: Iterable[Name]) -> list[Row]:
    """One for each entity, in its first spelling."""
    rows: dict[str, Row] = {}
    for name in names:
        id = entity_id(fold(name.text))
        rows.setdefault(id, {"id": id, "text": name.text, "type": name.type or None})
    return list(rows.values())
