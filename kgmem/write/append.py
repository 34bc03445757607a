"""`add`: messages onto the end of a session, at a cost that does not grow with it."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from kgmem.errors import InvalidInputError
from kgmem.records import Message, Metadata, Session, Time
from kgmem.reports import ExtractionReport, Report
from kgmem.store import sessions
from kgmem.store.graph import Graph
from kgmem.store.items import Found
from kgmem.store.sessions import Tail
from kgmem.store.transaction import Transaction
from kgmem.validation import as_metadata, as_name, as_time
from kgmem.write import pending, tombstones
from kgmem.write.checks import checked_messages, distinct, id_in_use, id_reused
from kgmem.write.preparing import EARLIER_TURNS, excerpt_of, first_batch, prepare, reads_later
from kgmem.write.tally import Tally
from kgmem.writer import Writer


def add(
    writer: Writer, turns: object, session_id: str, at: Time | None, metadata: Metadata | None, trusted: bool
) -> Report:
    if not isinstance(trusted, bool):
        raise InvalidInputError(f"trusted must be True or False, not {trusted!r:.40}.")
    session_id, shared = as_name(session_id, "session_id"), as_metadata(metadata)
    now = datetime.now(UTC)
    time = as_time(at, "at") or now
    given = []
    for message in identified(writer, turns):
        # Checked again, since the two together may be too large to restore.
        both = as_metadata({**shared, **message.metadata}, "The message's metadata, with metadata=,")
        given.append(replace(message, session_id=session_id, at=message.at or time, metadata=both))

    tally = Tally()
    rest, reused = distinct(given)
    tally.rejected += reused
    while rest:
        rest = writer.backend.with_current_embedder(partial(_append_batch, writer, rest, now, trusted, tally))
    tally.skipped = len(given) - len(tally.ids)
    if tally.ids:
        tally.sessions[session_id] = None
        if reads_later(writer):
            pending.read_session(writer, session_id, tally)
        elif writer.extractor:
            tally.extraction += ExtractionReport(sessions=1)
    return tally.report()


def identified(writer: Writer, turns: object) -> list[Message]:
    """The messages in the turns, each with an id."""
    messages = []
    for number, message in enumerate(checked_messages(turns)):
        messages.append(replace(message, id=message.id or writer.new_id("m", number)))
    return messages


def _append_batch(
    writer: Writer, messages: list[Message], now: datetime, trusted: bool, tally: Tally
) -> list[Message]:
    """Append as many as fit one transaction, and return the others."""
    # Tool turns are no context, so more turns are read than an extractor gets.
    tail = _tail(writer.graph, messages, last=3 * EARLIER_TURNS)
    new = _unseen(messages, tail.found)
    tally.forgotten.update(tail.found.tombstones)
    _report_reused_ids(messages, tail.found, tally)
    if not new:
        return []
    size = first_batch(new)
    batch, rest = new[:size], new[size:]
    prepared = prepare(
        writer, batch, [excerpt_of(writer.graph, batch, tail.last_messages, tail.settings.user)]
    )
    for message in batch:
        if trusted and message.role == "user":
            prepared.items[message.id] = replace(prepared.items[message.id], trusted=True)
    session = Session(id=batch[0].session_id, at=batch[0].at, complete=not rest)

    def work(tx: Transaction) -> tuple[Found, list[str], ExtractionReport]:
        tail = _tail(tx, batch, last=1)
        ids = [message.id for message in _unseen(batch, tail.found)]
        tx.write(prepared.recorded(ids, now))
        if ids:
            sessions.append(tx, session, ids, tail, now)
        return tail.found, ids, prepared.believe(tx, ids)

    (found, ids, extraction), tx = writer.commit(work)
    # After a lost connection the work runs again, and may find that its first commit went through.
    tally.ids += [holder.id for holder in found.holders.values() if holder.recorded_at == now]
    tally.ids += ids
    _report_reused_ids(batch, found, tally)
    tally.extraction += extraction
    tally.count(tx, prepared.errors)
    return rest


def _tail(graph: Graph, messages: Sequence[Message], *, last: int) -> Tail:
    ids = [message.id for message in messages]
    marks = list(map(tombstones.of_id_and_text, messages))
    return sessions.tail(graph, messages[0].session_id, last=last, ids=ids, tombstones=marks)


def _unseen(messages: Sequence[Message], found: Found) -> list[Message]:
    unseen = []
    for message in messages:
        if holder := found.holders.get(message.id):
            if holder.kind != "message" or holder.session_id != message.session_id:
                raise id_in_use(holder)
        elif tombstones.of_id_and_text(message) not in found.tombstones:
            unseen.append(message)
    return unseen


def _report_reused_ids(messages: Sequence[Message], found: Found, tally: Tally) -> None:
    for message in messages:
        holder = found.holders.get(message.id)
        if holder and holder.text != message.text:
            tally.rejected.append(id_reused(message))
