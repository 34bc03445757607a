"""Work that is marked as still to do: missing vectors, and messages that no extractor has read."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kgmem.models.encoder import TEXTS_A_CALL, Encoder
from kgmem.records import Message
from kgmem.store.graph import Graph, Row
from kgmem.store.passages import encoding_row, titled
from kgmem.store.rows import to_message


class Unread(NamedTuple):
    message: Message
    position: int
    digest: str


class Vectors(NamedTuple):
    """New vectors for stored passages."""

    generation: int
    passages: list[Row]


def unread_sessions(graph: Graph) -> dict[str, int]:
    """How many messages wait in each session, the oldest session first."""
    return {row["id"]: row["count"] for row in graph("pending.sessions")}


def unread(graph: Graph, session_id: str, limit: int) -> list[Unread]:
    rows = graph.column("pending.unread", session_id=session_id, limit=limit)
    return [Unread(to_message(row), row["position"], row["digest"]) for row in rows]


def count_unread(graph: Graph, session_id: str) -> int:
    count: int = graph.column("pending.count_unread", session_id=session_id)[0]
    return count


def mark_read(graph: Graph, read: Iterable[Unread]) -> list[str]:
    """Gives those that were still unread, and still as the extractor saw them."""
    messages = [{"id": each.message.id, "digest": each.digest} for each in read]
    return graph.column("pending.mark_read", messages=messages)


def mark_unread(graph: Graph, ids: Sequence[str]) -> None:
    graph("pending.mark_unread", ids=ids)


def unembedded(graph: Graph) -> list[str]:
    return graph.column("pending.unembedded")


def missing_vectors(
    graph: Graph, encoder: Encoder, ids: Sequence[str], at_once: int = TEXTS_A_CALL
) -> Vectors:
    """Make the vectors of the encoder's generation that the items' passages lack."""
    rows = graph.of_generation(encoder.generation)("pending.passages", ids=ids)
    encodings = encoder.encode([titled(row["text"], row["title"]) for row in rows], at_once=at_once)
    passages = []
    for row, encoding in zip(rows, encodings, strict=True):
        if encoding:
            passages.append(row | {"encoding": encoding_row(encoding, encoder.generation)})
    return Vectors(encoder.generation, passages)


def write_vectors(graph: Graph, vectors: Vectors) -> None:
    graph.of_generation(vectors.generation)("pending.encode", rows=vectors.passages)


def drop_vectors(graph: Graph, generation: int, ids: Sequence[str]) -> None:
    graph.of_generation(generation)("pending.drop_vectors", ids=ids)


def mark_embedded(graph: Graph, ids: Sequence[str]) -> list[str]:
    """Mark the items by whether they have all their vectors, and give those that do."""
    return graph.column("pending.mark_embedded", ids=ids)
