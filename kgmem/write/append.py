"""`add`: messages onto the end of a session, at a cost that does not grow with it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from kgmem.beliefs.ledger import new_id
from kgmem.errors import ConflictError
from kgmem.records import Message, Metadata, Session, Time
from kgmem.reports import ExtractionReport, Report
from kgmem.store.graph import Graph, Row
from kgmem.store.reading import Settings
from kgmem.store.rows import native, properties, to_message
from kgmem.validation import as_metadata, as_name, as_time
from kgmem.write import pending, tombstones
from kgmem.write.checks import checked_messages, distinct
from kgmem.write.preparing import EARLIER_TURNS, excerpt_of, first_batch, prepare, reads_later
from kgmem.write.tally import Tally
from kgmem.writer import Transaction, Writer


def add(writer: Writer, turns: object, session_id: str, at: Time | None, metadata: Metadata | None) -> Report:
    session_id, shared = as_name(session_id, "session_id"), as_metadata(metadata)
    now = datetime.now(UTC)
    time = as_time(at, "at") or now
    given = [
        replace(
            message,
            id=message.id or new_id("m"),
            session_id=session_id,
            at=message.at or time,
            metadata={**shared, **message.metadata},
        )
        for message in checked_messages(turns)
    ]
    tally = Tally()
    rest = distinct(given)
    while rest:
        rest = writer.backend.with_current_embedder(partial(_append_batch, writer, rest, now, tally))
    tally.skipped = len(given) - len(tally.ids)
    if tally.ids:
        tally.sessions[session_id] = None
        if reads_later(writer):
            pending.read_session(writer, session_id, tally)
        elif writer.extractor:
            tally.extraction += ExtractionReport(sessions=1)
    return tally.report()


def _append_batch(writer: Writer, messages: list[Message], now: datetime, tally: Tally) -> list[Message]:
    """Append as many as fit one transaction, and return the others."""
    # Tool turns are no context, so more turns are read than an extractor gets.
    seen = _survey(writer.graph, messages, earlier=3 * EARLIER_TURNS)
    new = _unseen(messages, seen)
    tally.forgotten.update(seen["buried"])
    if not new:
        return []
    size = first_batch(new)
    batch, rest = new[:size], new[size:]
    earlier = [to_message(row) for row in reversed(seen["last"])]
    prepared = prepare(
        writer, batch, [excerpt_of(writer.graph, batch, earlier, Settings(**seen["settings"] or {}).user)]
    )

    def work(tx: Transaction) -> tuple[list[str], ExtractionReport]:
        seen = _survey(tx, batch, earlier=1)
        ids = [message.id for message in _unseen(batch, seen)]
        tx.write(prepared.rows_for(ids, now))
        if ids:
            tx("sessions.arrange", sessions=[_arrangement(batch[0], ids, seen, now, complete=not rest)])
        # After a lost connection this runs again, and may find that its first commit went through.
        own = [row["id"] for row in seen["taken"] if native(row["recorded_at"]) == now]
        return own + ids, prepared.believe(tx, ids)

    (ids, extraction), tx = writer.commit(work)
    tally.ids += ids
    tally.extraction += extraction
    tally.count(tx, prepared.errors)
    return rest


def _survey(graph: Graph, messages: Sequence[Message], *, earlier: int) -> Row:
    ids = [message.id for message in messages]
    graves = [tombstones.of_id_and_text(message) for message in messages]
    return graph(
        "sessions.survey", session_id=messages[0].session_id, ids=ids, tombstones=graves, limit=earlier
    )[0]


def _unseen(messages: Sequence[Message], seen: Row) -> list[Message]:
    for row in seen["taken"]:
        if not row["is_message"] or row["session_id"] != messages[0].session_id:
            raise id_in_use(row)
    taken, buried = {row["id"] for row in seen["taken"]}, set(seen["buried"])
    return [m for m in messages if m.id not in taken and tombstones.of_id_and_text(m) not in buried]


def _arrangement(first: Message, ids: Sequence[str], seen: Row, now: datetime, *, complete: bool) -> Row:
    tail: Row = seen["last"][0] if seen["last"] else {"id": None, "position": -1}
    moves = [
        {"id": id, "position": position, "previous": previous}
        for position, (previous, id) in enumerate(
            zip([tail["id"], *ids], ids, strict=False), tail["position"] + 1
        )
    ]
    return {
        "id": first.session_id,
        "on_create": properties(Session(id=first.session_id, at=first.at)) | {"recorded_at": now},
        # Only its import can complete an imported session.
        "properties": {} if seen["source"] else {"complete": complete},
        "growth": len(ids),
        "moves": moves,
    }


def id_in_use(holder: Row) -> ConflictError:
    owner = (
        f"a message of session {holder['session_id']!r}" if holder["is_message"] else "another kind of item"
    )
    return ConflictError(
        f"The id {holder['id']!r} already belongs to {owner}. Ids are unique in a namespace: "
        "use another id, or another namespace."
    )
