"""Which version of the code made a namespace's derived data, and the statements that make it again."""

from collections.abc import Sequence
from typing import NamedTuple

from kgmem.records import Document, Item
from kgmem.store import features
from kgmem.store.graph import Graph
from kgmem.store.passages import searchable, titled
from kgmem.store.rows import name_of, to_item

# Raise a number when the same text comes to give something else. Release 0.1.0 recorded none.
PASSAGES = f"passages 1 {features.VERSION}"  # terms, filter keys and names; features keep their own version
FACTS = "facts 1"  # the entities and facts that are found with no LLM
# No upgrade gives this one: without it, the namespace may hold what release 0.1.0 made of a file.
READERS = "readers 1"
CURRENT = (PASSAGES, FACTS, READERS)


class Versions(NamedTuple):
    done: Sequence[str] = CURRENT
    begun: str | None = None  # the version that an unfinished upgrade is making
    after: str | None = None  # the last item that it reached


class Searched(NamedTuple):
    item: Item
    chunks: Sequence[str]  # none for an item that is one passage


def state_of(graph: Graph) -> Versions:
    for row in graph("derived.state"):
        return Versions(**row)
    return Versions()


def save_state(graph: Graph, state: Versions) -> None:
    properties = {"derived": list(state.done), "deriving": state.begun, "deriving_after": state.after}
    graph("namespaces.update", properties=properties)


def searched_items(graph: Graph, ids: Sequence[str]) -> list[Searched]:
    return [Searched(to_item(row["item"]), row["chunks"]) for row in graph("derived.items", ids=ids)]


def rewrite_passages(graph: Graph, ids: Sequence[str]) -> None:
    """Work out again what the items are filtered, found and ranked by. Their vectors stay."""
    passages = []
    for item, chunks in searched_items(graph, ids):
        texts: dict[int | None, str] = dict(enumerate(chunks))
        if not chunks:
            texts[None] = titled(item.text, item.title) if isinstance(item, Document) else item.text
        for chunk, text in texts.items():
            made = searchable(graph.namespace, item, chunk, text)
            passages.append({"id": item.id, "name": name_of(item), "chunk": chunk, "searchable": made})
    graph("derived.rewrite_passages", passages=passages)


def unmention(graph: Graph, ids: Sequence[str]) -> list[str]:
    """Unlink items from their entities, and give those."""
    return graph.column("derived.unmention", ids=list(ids))
