"""Sessions, and the order of their messages."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from kgmem.records import Message, Session, Summary
from kgmem.store.graph import Graph, Row
from kgmem.store.items import Found
from kgmem.store.keys import utc
from kgmem.store.namespaces import Settings
from kgmem.store.rows import properties, to_message, to_session, to_summary


class Placement(NamedTuple):
    """Where a message stands in its session, and where it came from."""

    id: str
    position: int
    previous: str | None
    source: str | None = None  # None for what `add` appended
    pinned: bool = False  # no import may remove it, since its source cannot speak for it alone


class Turn(NamedTuple):
    """A stored message, as an import compares it."""

    id: str
    position: int
    role: str
    text: str
    digest: str
    source: str | None
    pinned: bool
    instant: int | None  # when it was said, in Unix seconds


class Head(NamedTuple):
    """A stored session without its messages."""

    session: Session
    digest: str | None


class Arrangement(NamedTuple):
    """A session as it is to be stored, with the messages that are new or have moved."""

    session: Session
    digest: str | None  # of the import that it now matches, which lets the next one skip it
    recorded_at: datetime  # if it is new
    placements: Sequence[Placement]


class Tail(NamedTuple):
    """All that an append needs to know."""

    found: Found
    last_messages: list[Message]
    next_position: int
    is_imported: bool
    settings: Settings


def heads(graph: Graph, ids: Sequence[str], by_source: Sequence[tuple[str, str]] = ()) -> list[Head]:
    """The sessions with these ids, and those from each source whose ids start with its prefix."""
    rows = graph.column("sessions.heads", ids=ids, by_source=list(map(list, by_source)))
    return [Head(to_session(row), row.get("digest")) for row in rows]


def turns(graph: Graph, session_ids: Sequence[str]) -> dict[str, list[Turn]]:
    """Each session's messages, in order."""
    found = {}
    for row in graph("sessions.turns", ids=session_ids):
        found[row["id"]] = list(map(Turn._make, row["turns"]))
    return found


def tail(graph: Graph, session_id: str, *, last: int, ids: Sequence[str], tombstones: Sequence[str]) -> Tail:
    [row] = graph("sessions.tail", session_id=session_id, ids=ids, tombstones=tombstones, limit=last)
    newest_first = row["last"]
    return Tail(
        found=Found.of(row),
        last_messages=list(map(to_message, reversed(newest_first))),
        next_position=newest_first[0]["position"] + 1 if newest_first else 0,
        is_imported=bool(row["source"]),
        settings=Settings.of(row["settings"]),
    )


def append(graph: Graph, session: Session, ids: Sequence[str], tail: Tail, now: datetime) -> None:
    """Put written messages at the end of a session, which is made if need be."""
    previous = tail.last_messages[-1].id if tail.last_messages else None
    placements = []
    for position, id in enumerate(ids, tail.next_position):
        placements.append(Placement(id, position, previous))
        previous = id
    # Only its import can complete an imported session.
    changed = {} if tail.is_imported else {"complete": session.complete}
    graph("sessions.arrange", sessions=[_row(session, now, placements, changed, growth=len(ids))])


def arrange(graph: Graph, arrangements: Iterable[Arrangement]) -> None:
    rows = []
    for session, digest, recorded_at, placements in arrangements:
        state = {"complete": session.complete, "message_count": session.message_count, "digest": digest}
        rows.append(_row(session, recorded_at, placements, properties(session) | state))
    if rows:
        graph("sessions.arrange", sessions=rows)


def summaries(graph: Graph, session_ids: Sequence[str]) -> list[Summary]:
    return list(map(to_summary, graph.column("sessions.summaries", ids=session_ids)))


def link_summary(graph: Graph, summary: Summary) -> None:
    graph("sessions.summarize", id=summary.id, session_id=summary.session_id)


def delete_empty(graph: Graph, ids: Sequence[str]) -> int:
    """Delete those of the sessions that have no message, and give their number."""
    deleted: int = graph.column("sessions.delete_empty", ids=ids)[0]
    return deleted


def _row(
    session: Session, recorded_at: datetime, placements: Sequence[Placement], changed: Row, growth: int = 0
) -> Row:
    return {
        "id": session.id,
        "on_create": properties(session) | {"recorded_at": utc(recorded_at)},
        "properties": changed,
        "growth": growth,
        "placements": [place._asdict() | {"pinned": place.pinned or None} for place in placements],
    }
