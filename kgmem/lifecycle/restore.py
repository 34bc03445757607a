"""`restore`: an export into an empty namespace. Every step can be repeated, so an interrupted one resumes."""

import hashlib
import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial
from typing import IO

from kgmem.beliefs import ledger
from kgmem.beliefs.events import PART, Event
from kgmem.errors import ConflictError, InvalidInputError
from kgmem.lifecycle.export import File
from kgmem.lifecycle.export_records import (
    Predicate,
    Record,
    StoredItem,
    StoredSession,
    Tombstone,
    check,
    records_in,
)
from kgmem.protocols import Progress
from kgmem.records import Message, Summary
from kgmem.reports import Report
from kgmem.store import items, sessions
from kgmem.store.namespaces import Settings
from kgmem.store.transaction import Transaction
from kgmem.validation import as_path
from kgmem.write.checks import content_digest
from kgmem.write.preparing import MAX_BATCH_CHARACTERS, MAX_BATCH_MESSAGES, size_of
from kgmem.write.sync.importing import BATCH_ITEMS
from kgmem.write.tally import Tally
from kgmem.writer import Writer

EVENTS_A_BATCH = 500


def restore(writer: Writer, source: File, progress: Progress | None) -> Report:
    with _copy_of(source) as (file, checksum):
        total = check(records_in(file))
        if writer.graph("archive.state")[0]["restored"] == checksum:
            return Report(skipped=total)
        file.seek(0)
        records = records_in(file)
        settings = next(records)
        assert isinstance(settings, Settings)
        writer.commit(partial(_begin, settings=settings, checksum=checksum))

        job = _Restore(writer)
        for batch in _batches(records):
            writer.backend.with_current_embedder(partial(job.take, batch))
            if progress:
                progress("Restoring", len(job.tally.ids) + job.tally.skipped, total)
        job.believe()
        done = {"unfinished": None, "restoring": None, "restored": checksum}
        writer.commit(lambda tx: tx("namespaces.update", properties=done))
        return job.tally.report()


def _begin(tx: Transaction, settings: Settings, checksum: str) -> None:
    [state] = tx("archive.state")
    if state["has_items"] and state["restoring"] != checksum:
        raise ConflictError(
            f"Namespace {tx.namespace!r} is not empty. Restore into another, or forget all of it first."
        )
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    tx("namespaces.update", properties=given | {"unfinished": "restore", "restoring": checksum})


class _Restore:
    def __init__(self, writer: Writer) -> None:
        self.tally = Tally()
        self._writer = writer
        self._session: StoredSession | None = None  # the one that the last batch ended in
        self._placed = 0  # how many of its messages are stored
        self._last: str | None = None
        self._events: list[Event] = []

    def take(self, batch: Sequence[Record]) -> None:
        stored = [record for record in batch if isinstance(record, StoredItem)]
        there = items.lookup(self._writer.graph, [s.item.id for s in stored]).holders
        new = [record for record in stored if record.item.id not in there]
        encoder = self._writer.encoder()
        rows = list(
            map(_completed, items.encoded(encoder, self._writer.namespace, [s.item for s in new]), new)
        )
        arrangements, place = self._arranged(batch)

        def work(tx: Transaction) -> None:
            tx.write(rows, replacing=[record.item.id for record in new])
            sessions.arrange(tx, arrangements)
            for summary in (record for record in batch if isinstance(record, Summary)):
                tx.write_summary(summary)
            ledger.declare(tx, {r.id: r.exclusive for r in batch if isinstance(r, Predicate)})
            tx("forgetting.bury", ids=[record.id for record in batch if isinstance(record, Tombstone)])

        self.tally.count(self._writer.commit(work)[1], encoder.errors)
        self.tally.ids += [record.item.id for record in new]
        self.tally.skipped += len(there)
        self.tally.pending += sum(record.unread for record in stored)
        self.tally.sessions |= dict.fromkeys(each.session.id for each in arrangements)
        self._session, self._placed, self._last = place
        self._events += [record for record in batch if isinstance(record, Event)]

    def believe(self) -> None:
        """Store the events. Those of one subject and predicate go together: they refer to each other."""
        topics = defaultdict(list)
        for serial, event in enumerate(self._events):
            topics[event.key[: 2 * PART]].append(replace(event, serial=serial))
        batches: list[list[Event]] = [[]]
        for events in topics.values():
            if len(batches[-1]) >= EVENTS_A_BATCH:
                batches.append([])
            batches[-1] += events
        for batch in batches:
            self.tally.count(self._writer.commit(partial(ledger.record, events=batch))[1])

    def _arranged(
        self, batch: Sequence[Record]
    ) -> tuple[list[sessions.Arrangement], tuple[StoredSession | None, int, str | None]]:
        current, placed, last = self._session, self._placed, self._last
        arrangements: dict[str, sessions.Arrangement] = {}
        placements = defaultdict[str, list[sessions.Placement]](list)
        for record in batch:
            if isinstance(record, StoredSession):
                current, placed, last = record, 0, None
            elif current and isinstance(record, StoredItem) and isinstance(record.item, Message):
                session, placed = current.session, placed + 1
                whole = placed == session.message_count
                own = placements[session.id]
                own.append(
                    sessions.Placement(record.item.id, record.position, last, record.source, record.pinned)
                )
                state = replace(session, message_count=placed, complete=whole and session.complete)
                digest = current.digest if whole else None
                arrangements[session.id] = sessions.Arrangement(state, digest, current.recorded_at, own)
                last = record.item.id
        return list(arrangements.values()), (current, placed, last)


def _completed(new: items.NewItem, stored: StoredItem) -> items.NewItem:
    digest = content_digest(stored.item)
    return replace(
        new, names=stored.names, digest=digest, unread=stored.unread, recorded_at=stored.recorded_at
    )


def _batches(records: Iterable[Record]) -> Iterator[list[Record]]:
    """Batches that end between sessions, but for a session too large for one transaction."""
    batch: list[Record] = []
    characters = 0
    for record in records:
        within_session = isinstance(record, StoredItem) and isinstance(record.item, Message)
        limit = MAX_BATCH_MESSAGES + BATCH_ITEMS if within_session else BATCH_ITEMS
        if len(batch) > limit or characters > MAX_BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
        batch.append(record)
        characters += size_of(record.item) if isinstance(record, StoredItem) else 0
    yield batch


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
