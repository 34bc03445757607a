"""What a person's corrections ask of the store: an item changed in its place, and entities made one."""

from collections.abc import Iterable

from kgmem.records import Document, Entity, Message
from kgmem.store import derived
from kgmem.store.graph import Graph
from kgmem.store.items import NewItem
from kgmem.store.keys import entity_id
from kgmem.store.rows import properties
from kgmem.store.transaction import Transaction
from kgmem.text.entities import Name, fold


def entity(graph: Graph, name_or_id: str) -> Entity | None:
    for row in graph("corrections.entities", ids=[entity_id(fold(name_or_id)), name_or_id]):
        return Entity(**row)
    return None


def move_mentions(tx: Transaction, names: Iterable[str], to: str) -> None:
    """Whatever mentions one of the names now mentions `to`."""
    ids = [entity_id(fold(name)) for name in names]
    tx.mention({row["id"]: [Name(to, row["type"])] for row in tx("corrections.move_mentions", ids=ids)})
    tx.loosen(ids)


def replace_text(tx: Transaction, new: NewItem) -> None:
    """The item keeps its place, and the digest by which an import knows that its source has not changed."""
    id = new.item.id
    [standing] = tx.column("corrections.standing", id=id)
    if isinstance(new.item, Message):
        standing["pinned"] = True
    tx.write([new], replacing=[id])
    tx("corrections.set", id=id, properties=standing)


def replace_metadata(graph: Graph, item: Message | Document) -> None:
    graph("corrections.set", id=item.id, properties={"metadata": properties(item)["metadata"]})
    derived.rewrite_passages(graph, [item.id])
