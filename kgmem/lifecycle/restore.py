"""`restore`: an export into an empty namespace. Every step can be repeated, so an interrupted one resumes."""

import hashlib
import os
import tempfile
from collections.abc import Callable, Container, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from typing import IO, NamedTuple
from uuid import uuid4

from kgmem.beliefs import ledger
from kgmem.beliefs.events import Event
from kgmem.errors import ConflictError, InvalidInputError
from kgmem.lifecycle.export import File
from kgmem.lifecycle.export_records import ExportHeader, Record, Tombstone, check, records_in
from kgmem.lifecycle.timelines import whole_timelines
from kgmem.protocols import Progress
from kgmem.records import Message, Summary
from kgmem.reports import Report
from kgmem.store import archive, derived, forgetting, items, namespaces, sessions
from kgmem.store.archive import Predicate, SessionHead, StoredItem
from kgmem.store.namespaces import State
from kgmem.store.sessions import Arrangement, Placement
from kgmem.store.transaction import Transaction
from kgmem.validation import as_path
from kgmem.write.checks import content_digest
from kgmem.write.preparing import MAX_BATCH_CHARACTERS, MAX_BATCH_MESSAGES, size_of
from kgmem.write.tally import Tally
from kgmem.writer import Writer

BATCH_ITEMS = 250


class _Placed(NamedTuple):
    """A message's place, and its session as it is once that message is stored."""

    stored: StoredItem
    placement: Placement
    head: SessionHead


def restore(writer: Writer, source: File, progress: Progress | None) -> Report:
    with _copy_of(source) as (file, checksum):
        totals = check(records_in(file))
        if namespaces.state_of(writer.graph).restored == checksum:
            return Report(skipped=totals.items)
        file.seek(0)
        records = records_in(file)
        header = next(records)
        assert isinstance(header, ExportHeader)

        job = _Restore(writer, checksum)
        job.begin(header)
        for batch in _batches(_placed(records, totals.messages)):
            writer.backend.with_current_embedder(partial(job.take, batch))
            if progress:
                progress("Restoring", len(job.tally.ids) + job.tally.skipped, totals.items)
        job.finish()
        return job.tally.report()


class _Restore:
    def __init__(self, writer: Writer, checksum: str) -> None:
        self.tally = Tally()
        self._writer = replace(writer, during_restore=True)
        self._state = State(epoch=str(uuid4()), unfinished="restore", restoring=checksum)
        self._events: list[Event] = []

    def begin(self, header: ExportHeader) -> None:
        def work(tx: Transaction) -> None:
            if archive.has_items(tx) and tx.state.restoring != self._state.restoring:
                replace(self._writer, during_restore=False).refuse_if_restoring(tx.state)
                raise ConflictError(
                    f"Namespace {tx.namespace!r} is not empty. Restore into another, or forget all of it "
                    "first."
                )
            namespaces.change_settings(tx, header.settings)
            # Passages are made afresh here, while entities and facts come as the export has them.
            derived.save_state(tx, derived.Versions(sorted({derived.PASSAGES, *header.derived})))
            namespaces.change_state(tx, self._state)

        self._writer.commit(work)

    def take(self, batch: Sequence[Record | _Placed]) -> None:
        stored, placed, summaries, events, predicates, tombstones = [], [], [], [], {}, []
        for record in batch:
            if isinstance(record, _Placed):
                placed.append(record)
                stored.append(record.stored)
            elif isinstance(record, StoredItem):
                stored.append(record)
            elif isinstance(record, Summary):
                summaries.append(record)
            elif isinstance(record, Event):
                events.append(record)
            elif isinstance(record, Predicate):
                predicates[record.id] = record.exclusive
            elif isinstance(record, Tombstone):
                tombstones.append(record.id)

        there = items.lookup(self._writer.graph, [each.item.id for each in stored]).holders
        new, unread = {}, 0
        for each in stored:
            unread += each.unread
            if each.item.id not in there:
                new[each.item.id] = each
        encoder = self._writer.encoder()
        encoded = items.encoded(encoder, self._writer.namespace, [each.item for each in new.values()])
        arrangements = _arrangements(placed, new)

        def work(tx: Transaction) -> None:
            tx.write(list(map(_completed, encoded, new.values())), replacing=list(new))
            sessions.arrange(tx, arrangements)
            for summary in summaries:
                tx.write_summary(summary)
            ledger.declare(tx, predicates)
            forgetting.add_tombstones(tx, tombstones)

        self.tally.count(self._commit(work), encoder.errors)
        self.tally.ids += new
        self.tally.skipped += len(there)
        self.tally.pending += unread
        for arrangement in arrangements:
            self.tally.sessions[arrangement.session.id] = None
        self._events += events

    def finish(self) -> None:
        events = [replace(event, serial=serial) for serial, event in enumerate(self._events)]
        for batch in whole_timelines(self._writer.graph, events):
            self.tally.count(self._commit(partial(ledger.record, events=batch)))
        done = State(self._state.epoch, restored=self._state.restoring)
        self._commit(partial(namespaces.change_state, state=done))

    def _commit(self, work: Callable[[Transaction], None]) -> Transaction:
        def if_still_ours(tx: Transaction) -> None:
            if tx.state.epoch != self._state.epoch:
                raise ConflictError(
                    f"This restore was abandoned: another client forgot everything in {tx.namespace!r}, "
                    "or began to restore it too."
                )
            work(tx)

        return self._writer.commit(if_still_ours)[1]


def _placed(records: Iterable[Record], message_counts: Mapping[str, int]) -> Iterator[Record | _Placed]:
    """The records, with each message given its place."""
    head, previous, count, position = None, None, 0, -1
    for record in records:
        if isinstance(record, SessionHead):
            head, previous, count, position = record, None, 0, -1
        if not (head and isinstance(record, StoredItem) and isinstance(record.item, Message)):
            yield record
            continue
        count, position = count + 1, max(record.position, position + 1)
        so_far = head._replace(session=replace(head.session, message_count=count))
        if count < message_counts[head.session.id]:
            so_far = so_far._replace(session=replace(so_far.session, complete=False), digest=None)
        yield _Placed(
            record, Placement(record.item.id, position, previous, record.source, record.pinned), so_far
        )
        previous = record.item.id


def _arrangements(messages: Iterable[_Placed], new_ids: Container[str]) -> list[Arrangement]:
    placements: dict[str, list[Placement]] = {}
    arrangements = {}
    for _, placement, head in messages:
        if placement.id not in new_ids:  # a session that an earlier run took further must not be set back
            continue
        own = placements.setdefault(head.session.id, [])
        own.append(placement)
        arrangements[head.session.id] = Arrangement(head.session, head.digest, head.recorded_at, own)
    return list(arrangements.values())


def _completed(new: items.NewItem, stored: StoredItem) -> items.NewItem:
    digest = stored.digest or content_digest(stored.item)
    new = replace(new, trusted=stored.trusted)
    return replace(
        new, names=stored.names, digest=digest, unread=stored.unread, recorded_at=stored.recorded_at
    )


def _batches(records: Iterable[Record | _Placed]) -> Iterator[list[Record | _Placed]]:
    """Batches that end between sessions, but for a session too large for one transaction."""
    batch: list[Record | _Placed] = []
    characters = 0
    for record in records:
        limit = BATCH_ITEMS
        if isinstance(record, _Placed):
            limit += MAX_BATCH_MESSAGES
        if len(batch) > limit or characters > MAX_BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(record)
        characters += _size(record)
    yield batch


def _size(record: Record | _Placed) -> int:
    if isinstance(record, _Placed):
        return size_of(record.stored.item)
    if isinstance(record, StoredItem):
        return size_of(record.item) + len(getattr(record.item, "title", None) or "")
    if isinstance(record, SessionHead):
        return len(record.session.title or "") + len(str(record.session.metadata))
    if isinstance(record, Summary):
        return len(record.text)
    return 0


@contextmanager
def _copy_of(source: File) -> Iterator[tuple[IO[bytes], str]]:
    """A private copy and its checksum: the file is read twice, and may be a pipe."""
    with tempfile.TemporaryFile() as copy:
        try:
            if isinstance(source, str | os.PathLike):
                with as_path(source).open("rb") as file:
                    copy.writelines(file)
            elif hasattr(source, "read"):
                copy.writelines(line.encode() if isinstance(line, str) else line for line in source)
            else:
                raise InvalidInputError(f"restore takes a path or an open file, not {type(source).__name__}.")
        except (OSError, UnicodeError) as error:
            raise InvalidInputError(f"Cannot read the export: {error}. Check the file.") from None
        copy.seek(0)
        checksum = hashlib.file_digest(copy, "sha256").hexdigest()
        copy.seek(0)
        yield copy, checksum
