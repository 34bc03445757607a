"""Plain reads: items, sessions and neighbours."""

from dataclasses import replace

from kgmem.errors import NotFoundError
from kgmem.records import Document, Entity, Item, Message, Neighbour, Session, Time
from kgmem.store.graph import Graph
from kgmem.store.keys import FAR_FUTURE, utc
from kgmem.store.rows import to_document, to_item, to_message, to_session
from kgmem.store.short_ids import in_full
from kgmem.validation import as_count, as_name, as_time

NO_LIMIT = 2**31 - 1


def get(graph: Graph, id: str, around: int) -> Item | Entity:
    id, around = as_name(id, "id"), as_count(around, "around")
    rows = graph.column("reading.item", id=id) or graph.column("beliefs.fact", id=id)
    if not rows:
        for row in graph("reading.entity", id=id):
            return Entity(**row)
        if full := in_full(graph, id):
            return get(graph, full, around)
        raise _missing(graph, id)
    item = to_item(rows[0])
    if not (around and isinstance(item, Message)):
        return item
    position = rows[0]["position"]
    earlier = messages_before(graph, item.session_id, position, around)
    later = graph.column("reading.after", session_id=item.session_id, position=position, limit=around)
    return replace(item, before=tuple(earlier), after=tuple(map(to_message, later)))


def messages(graph: Graph, session_id: str | None, last: int | None) -> list[Message]:
    limit = NO_LIMIT if last is None else as_count(last, "last")
    if session_id is not None:
        return messages_before(graph, as_name(session_id, "session_id"), NO_LIMIT, limit)
    return list(map(to_message, reversed(graph.column("reading.latest", limit=limit))))


def sessions(graph: Graph, limit: int | None, before: Time | Session | None) -> list[Session]:
    after_id = None
    if isinstance(before, Session):
        after_id, before = before.id, before.at
    time = as_time(before, "before")
    rows = graph.column(
        "reading.sessions",
        limit=NO_LIMIT if limit is None else as_count(limit, "limit"),
        before=utc(time) or FAR_FUTURE,
        after_id=after_id,
    )
    return [to_session(row) for row in rows]


def documents(graph: Graph) -> list[Document]:
    return [to_document(row) for row in graph.column("reading.documents")]


def messages_before(graph: Graph, session_id: str, position: int, limit: int) -> list[Message]:
    """The last messages before a position, in order."""
    rows = graph.column("reading.before", session_id=session_id, position=position, limit=limit)
    return list(map(to_message, reversed(rows)))


def messages_after(graph: Graph, session_id: str, position: int, limit: int) -> list[tuple[int, Message]]:
    """The first messages after a position, each with its own."""
    rows = graph.column("reading.after", session_id=session_id, position=position, limit=limit)
    return [(row["position"], to_message(row)) for row in rows]


def speech_after(graph: Graph, session_id: str, position: int, reach: int) -> dict[int, Message]:
    """By position, what the user and the assistant said in the next messages, without tools' output."""
    rows = graph("reading.speech_after", session_id=session_id, position=position, limit=reach)
    return {row["position"]: to_message(row["message"]) for row in rows}


def neighbours(graph: Graph, id: str, limit: int) -> list[Neighbour]:
    rows = graph.column("reading.neighbours", id=as_name(id, "id"), limit=as_count(limit, "limit"))
    if rows:
        return [Neighbour(**row) for row in rows[0]]
    for merged_into in graph.column("beliefs.fact", id=id):
        return neighbours(graph, merged_into["id"], limit)
    raise _missing(graph, id)


def _missing(graph: Graph, id: str) -> NotFoundError:
    return NotFoundError(f"Namespace {graph.namespace!r} holds nothing with the id {id!r}; check both.")
