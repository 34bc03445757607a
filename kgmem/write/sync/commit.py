"""Writes the changes that `compare` gave."""

from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import groupby

from kgmem.beliefs import ledger
from kgmem.protocols import Excerpt
from kgmem.reports import ExtractionReport
from kgmem.store import items, sessions
from kgmem.store.graph import Graph
from kgmem.store.items import Holder, NewItem
from kgmem.store.namespaces import settings_of
from kgmem.store.transaction import Transaction
from kgmem.write.checks import content_digest
from kgmem.write.preparing import EARLIER_TURNS, Prepared, excerpt_of
from kgmem.write.sync.changes import Changes, SessionChange
from kgmem.write.sync.stored import Stored, gist


def excerpts(graph: Graph, changes: Sequence[SessionChange]) -> Iterator[Excerpt]:
    user_name = settings_of(graph).user
    for change in changes:
        yield from _runs(graph, change, user_name)


def _runs(graph: Graph, change: SessionChange, user_name: str) -> Iterator[Excerpt]:
    """Each run of messages to be written, with the turns before it."""
    written = set(change.written_ids)
    start = 0
    for is_written, group in groupby(change.messages, key=lambda message: message.id in written):
        run = list(group)
        if is_written:
            earlier = change.messages[max(0, start - 3 * EARLIER_TURNS) : start]
            yield excerpt_of(graph, run, earlier, user_name)
        start += len(run)


def apply(tx: Transaction, changes: Changes, prepared: Prepared) -> ExtractionReport:
    _remove(tx, changes)

    # Documents and undated sessions keep their file's order by when they were recorded.
    tick = timedelta(microseconds=1)
    recorded_at = tx.now - tick * (len(changes.sessions) + len(changes.documents))
    new_items: list[NewItem] = []
    arrangements = []
    written: list[str] = []
    edited: list[str] = []
    for change in changes.sessions:
        new_items += prepared.recorded(change.written_ids, recorded_at)
        written += change.written_ids
        edited += change.edits
        session, digest, _ = change.after
        arrangements.append(sessions.Arrangement(session, digest, recorded_at, change.placements))
        recorded_at += tick
    for document in changes.documents:
        new_items += prepared.recorded([document.id], recorded_at)
        recorded_at += tick

    tx.write(new_items, replacing=[*edited, *changes.edited_documents])
    items.move_documents(tx, changes.moved_documents)
    sessions.arrange(tx, arrangements)
    tx.delete_empty_sessions(change.id for change in changes.sessions if change.removals)
    return prepared.believe(tx, written, edited=edited)


def _remove(tx: Transaction, changes: Changes) -> None:
    """What is gone from its source, the facts that rested on it, and the summaries that told of it."""
    removed = [removal.id for removal in changes.removals]
    ledger.withdraw(tx, ledger.stated_in(tx, removed))
    tx.delete(removed)
    tx.delete_summaries(change.id for change in changes.sessions if change.removals or change.edits)


def pretend(changes: Changes, pretended: Stored) -> None:
    """Note what `apply` would have stored, so that a dry run's later batches see it."""
    for change in changes.sessions:
        pretended.put(change.after)
        for message in change.writes:
            pretended.holders[message.id] = Holder(message.id, "message", "", change.id)
    for document in changes.documents:
        text, digest = gist(document.text), content_digest(document)
        pretended.holders[document.id] = Holder(document.id, "document", text, None, digest, document.source)
    for holder in changes.moved_documents:
        pretended.holders[holder.id] = holder
