"""`ingest`: takes what comes in through the comparison and its commit, in batches."""

import io
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from kgmem.errors import ConflictError, InvalidInputError, RewriteRefusedError
from kgmem.formats.walking import Origin, is_gone
from kgmem.reports import ExtractionReport, Problem, Report
from kgmem.store.pending import unread_sessions
from kgmem.store.transaction import Transaction
from kgmem.threads import Threads
from kgmem.validation import as_path
from kgmem.write import pending
from kgmem.write.checks import Masker
from kgmem.write.preparing import Prepared, prepare, reads_later, size_of
from kgmem.write.sync import commit, offers, sorting
from kgmem.write.sync.changes import Changes
from kgmem.write.sync.compare import compare
from kgmem.write.sync.decisions import Decisions
from kgmem.write.sync.incoming import AbsentDocument, AbsentSession, Adoption, Conversation, Incoming, Section
from kgmem.write.sync.loading import load
from kgmem.write.sync.meter import Meter
from kgmem.write.sync.offers import Options as Options
from kgmem.write.sync.stored import Stored
from kgmem.write.tally import Tally
from kgmem.write.tombstones import name_of
from kgmem.writer import Writer

# Small sessions share a transaction, up to about this much; progress is reported between batches.
BATCH_ITEMS = 250
BATCH_CHARACTERS = 200_000


def ingest(source: Any, options: Options, own: str, writer_of: Callable[[str], Writer]) -> Report:
    """`own` is the caller's namespace, which gets everything unless the options sort it."""
    _check(source, options)
    jobs: dict[str, Import] = {}
    meter = Meter(options.progress)

    def job(namespace: str) -> Import:
        if namespace not in jobs:
            jobs[namespace] = Import(writer_of(namespace), options, meter.advance)
        return jobs[namespace]

    job(own)
    path = as_path(source) if isinstance(source, str | os.PathLike) else None
    if not (path or hasattr(source, "read")):
        meter.expect_records(source)
        job(own).take_records(source)
    elif not (path and options.prune and is_gone(str(path))):
        sources = meter.expecting(options.sources(path or source))
        for namespace, found in sorting.runs(sources, options.namespace_of, own):
            job(namespace).take_files(path or source, found)
        _raise_if_all_was_rejected(list(jobs.values()))
    return sum((each.finish(path) for each in jobs.values()), Report())


def _check(source: Any, options: Options) -> None:
    if isinstance(source, io.TextIOBase):
        raise InvalidInputError('ingest reads bytes: pass the path, or open the file with "rb".')
    is_path = isinstance(source, str | os.PathLike)
    if options.prune and (options.conversation or not is_path):
        raise InvalidInputError("prune needs the path of a whole file or folder.")
    if not (options.namespace_of is None or callable(options.namespace_of)):
        raise InvalidInputError("namespace_of must be a function from a Session or a Document to a name.")
    is_for_files = options.format or options.conversation or options.encoding or options.columns
    if (is_for_files or options.namespace_of) and not (is_path or hasattr(source, "read")):
        raise InvalidInputError(
            "format and conversation apply only to a path or a stream, as do encoding and columns, "
            "and namespace_of."
        )


def _raise_if_all_was_rejected(jobs: Sequence["Import"]) -> None:
    rejected: list[Problem] = []
    for job in jobs:
        if job.tally.ids or job.tally.skipped:
            return
        rejected += job.tally.rejected
    for job in jobs:
        if job.conflicts:
            raise job.conflicts[0]
    if rejected:
        first, *others = rejected
        raise InvalidInputError(f"{first} (and {len(others)} more)" if others else str(first))


class Import:
    """Into one namespace."""

    def __init__(self, writer: Writer, options: Options, advance: Callable[[int], None]) -> None:
        self._writer, self._advance = writer, advance
        self._pretended = Stored() if options.dry_run else None
        self._masker = Masker(options.mask_secrets)
        self.tally = Tally()
        self.conflicts: list[ConflictError] = []
        self._files = offers.Files(writer.graph, self._masker, self.tally, options)
        self._document_ids: set[str] = set()
        self._decisions = Decisions()
        self._done = self._told = 0

    def take_files(self, origin: Origin, found: Iterable[sorting.Found]) -> None:
        self._take(self._files.present(origin, found))

    def take_records(self, records: object) -> None:
        self._take(offers.from_caller(records, self._masker, self.tally), strict=True)

    def finish(self, path: Path | None) -> Report:
        tally = self.tally
        if path:
            self._take(filter(self._is_unclaimed, self._files.absent(path)))
        self._decisions.carry_over(self._writer, tally.ids)
        tally.masked = self._masker.count
        if self._writer.extractor and not (reads_later(self._writer) or self._pretended):
            tally.extraction += ExtractionReport(sessions=len(tally.sessions))
        return tally.report()

    def _take(self, incoming: Iterable[Incoming], *, strict: bool = False) -> None:
        """With `strict`, a conflict is raised; otherwise it is reported, and the rest is stored."""
        prepared = Prepared()
        # The models work on the next batch while Neo4j stores this one.
        with Threads(1) as models:
            for batch, coming in pairwise(chain(_batches(incoming), [[]])):
                ahead = models.submit(self._prepare_ahead, coming)
                self._take_batch(batch, prepared, strict)
                prepared = ahead.result()

    def _prepare_ahead(self, batch: Sequence[Incoming]) -> Prepared:
        """It only saves time: the batch is compared afresh when its turn comes."""
        if self._pretended or not batch:
            return Prepared()
        writes = compare(batch, load(self._writer.graph, batch)).writes
        return prepare(self._writer, writes) if writes else Prepared()

    def _take_batch(self, batch: Sequence[Incoming], prepared: Prepared, strict: bool) -> None:
        tally, written_before = self.tally, len(self.tally.ids)
        offered = sum(map(_items_offered, batch))
        session_ids: dict[str, None] = {}
        while batch:
            changes = self._writer.backend.with_current_embedder(partial(self._sync, batch, prepared, strict))
            self._count(changes)
            offered -= changes.refused
            session_ids |= dict.fromkeys(changes.session_ids)
            batch = changes.unfinished
            if batch:
                self._tell(max(self._done, len(tally.ids)))
        tally.skipped += offered - (len(tally.ids) - written_before)
        if offered:
            self._done += offered
            self._tell(self._done)

        if session_ids and reads_later(self._writer) and not self._pretended:
            # Unchanged sessions too: an interrupted import may have left them unread.
            unread = unread_sessions(self._writer.graph)
            for session_id in session_ids:
                if session_id in unread:
                    pending.read_session(self._writer, session_id, tally)

    def _sync(self, batch: Sequence[Incoming], prepared: Prepared, strict: bool) -> Changes:
        """Store one transaction's worth of the batch, and give what that changed."""
        graph = self._writer.graph
        while True:
            expected = compare(batch, load(graph, batch, self._pretended))
            if self._pretended:
                _raise_conflict(expected, strict)
                commit.pretend(expected, self._pretended)
            # A conflict may only be another client's write, half seen, so it is confirmed under the lock.
            if self._pretended or not (expected or expected.conflicts):
                return expected
            self._decisions.note(graph, [removal.id for removal in expected.removed_messages])
            prepared = prepare(
                self._writer, expected.writes, commit.excerpts(graph, expected.sessions), prepared
            )
            done, tx = self._writer.commit(
                partial(_compare_and_apply, self._writer, batch=batch, prepared=prepared, strict=strict)
            )
            if done:
                changes, extraction = done
                self.tally.extraction += extraction
                self.tally.count(tx, prepared.errors)
                return changes

    def _count(self, changes: Changes) -> None:
        tally = self.tally
        tally.ids += [item.id for item in changes.writes]
        tally.removals += changes.removals
        tally.forgotten.update(changes.forgotten)
        self._document_ids.update(changes.document_ids)
        for change in changes.sessions:
            if change.writes or change.removals:
                tally.sessions[change.id] = None
        for place, conflict in changes.conflicts:
            self.conflicts.append(conflict)
            tally.rejected.append(Problem(place=place, reason=str(conflict)))

    def _is_unclaimed(self, absent: Incoming) -> bool:
        """A document that this import holds under a spare id is not absent."""
        return not (isinstance(absent, AbsentDocument) and absent.id in self._document_ids)

    def _tell(self, done: int) -> None:
        self._advance(done - self._told)
        self._told = done


def _compare_and_apply(
    writer: Writer, tx: Transaction, batch: Sequence[Incoming], prepared: Prepared, strict: bool
) -> tuple[Changes, ExtractionReport] | None:
    """None if another client's write has made other items necessary than those that were prepared."""
    stored = load(tx, batch)
    changes = compare(batch, stored)
    if not writer.may_rewrite and changes.rewrite(stored):
        raise RewriteRefusedError
    _raise_conflict(changes, strict)
    if not all(map(prepared.holds, changes.writes)):
        return None
    return changes, commit.apply(tx, changes, prepared)


def _raise_conflict(changes: Changes, strict: bool) -> None:
    if strict and changes.conflicts:
        _, conflict = changes.conflicts[0]
        raise conflict


def _batches(offered: Iterable[Incoming]) -> Iterator[list[Incoming]]:
    batch: dict[tuple[str, str], Incoming] = {}
    items = characters = 0
    for incoming in offered:
        key, (own_items, own_characters) = _key(incoming), _size(incoming)
        is_full = items + own_items > BATCH_ITEMS or characters + own_characters > BATCH_CHARACTERS
        if batch and (is_full or key in batch):
            yield list(batch.values())
            batch, items, characters = {}, 0, 0
        batch[key] = incoming
        items, characters = items + own_items, characters + own_characters
    if batch:
        yield list(batch.values())


def _key(incoming: Incoming) -> tuple[str, str]:
    """What two may not share in one batch, since the second depends on what became of the first."""
    if isinstance(incoming, Conversation):
        return "session", name_of(incoming.name)
    if isinstance(incoming, AbsentSession | Adoption):
        return "session", name_of(incoming.id)
    if isinstance(incoming, Section):
        return "document", incoming.document.id
    return "document", incoming.id


def _size(incoming: Incoming) -> tuple[int, int]:
    """In items and in characters."""
    if isinstance(incoming, Conversation):
        return len(incoming.session.messages), sum(map(size_of, incoming.session.messages))
    if isinstance(incoming, Section):
        return 1, size_of(incoming.document)
    if isinstance(incoming, AbsentSession):
        return incoming.size, 0
    if isinstance(incoming, Adoption):
        return len(incoming.turn_ids), 0
    return 1, 0


def _items_offered(incoming: Incoming) -> int:
    if isinstance(incoming, Conversation):
        return len(incoming.session.messages)
    return int(isinstance(incoming, Section))
