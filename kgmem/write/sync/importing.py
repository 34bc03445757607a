"""`ingest`: a stream of sessions and documents, taken in batches."""

import io
import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from functools import partial
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Any

from kgmem import formats
from kgmem.errors import ConflictError, InvalidInputError
from kgmem.protocols import Progress
from kgmem.records import Document, Session
from kgmem.reports import ExtractionReport, Problem, Report
from kgmem.store.namespaces import settings_of
from kgmem.store.transaction import Transaction
from kgmem.validation import as_path
from kgmem.write import pending
from kgmem.write.checks import Masker, checked_document, checked_session
from kgmem.write.preparing import MAX_BATCH_MESSAGES, Prepared, prepare, reads_later
from kgmem.write.sync import documents, sessions
from kgmem.write.sync.sessions import Draft, Plan
from kgmem.write.tally import Tally
from kgmem.writer import Writer

# Small sessions share a transaction, up to about this much; progress is reported between batches.
BATCH_ITEMS = 250
BATCH_CHARACTERS = 200_000


class Import:
    def __init__(
        self, writer: Writer, *, dry_run: bool, mask_secrets: bool, progress: Progress | None
    ) -> None:
        self._writer, self._dry_run, self._progress = writer, dry_run, progress
        self._masker = Masker(mask_secrets)
        self._tally = Tally()
        self._from_file = False
        self._done = 0
        self._ahead: Prepared | None = None
        self._conflict: ConflictError | None = None
        # The ids that each source still has.
        self._sessions: dict[str, set[str]] = defaultdict(set)
        self._documents: dict[str, set[str]] = defaultdict(set)
        self._edited_sources: set[str] = set()  # those that still have a session from an earlier import

    def run(self, source: Any, *, format: str | None, conversation: str | None, prune: bool) -> Report:
        if isinstance(source, io.TextIOBase):
            raise InvalidInputError('ingest reads bytes: pass the path, or open the file with "rb".')
        path = as_path(source) if isinstance(source, str | os.PathLike) else None
        self._from_file = path is not None or hasattr(source, "read")
        if prune and (path is None or conversation):
            raise InvalidInputError("prune needs the path of a whole file or folder.")
        if self._from_file:
            gone = prune and path is not None and not path.exists()
            records = iter(()) if gone else self._read(path or source, format, conversation)
        elif format or conversation:
            raise InvalidInputError("format and conversation apply only to a path or a stream.")
        else:
            records = self._given(source)

        self._take(records)
        tally = self._tally
        if tally.rejected and not (tally.ids or tally.skipped):
            more = f" (and {len(tally.rejected) - 1} more)" if tally.rejected[1:] else ""
            raise self._conflict or InvalidInputError(f"{tally.rejected[0]}{more}")
        if path and not conversation:
            self._drop_what_is_gone(path.resolve(), prune)
        tally.masked = self._masker.count
        if self._writer.extractor and not (reads_later(self._writer) or self._dry_run):
            tally.extraction += ExtractionReport(sessions=len(tally.sessions))
        return tally.report()

    def _read(
        self, source: Path | IO[bytes], format: str | None, conversation: str | None
    ) -> Iterator[Session | Document]:
        for record in formats.read(source, format=format, conversation=conversation):
            if isinstance(record, Problem):
                self._tally.rejected.append(record)
                continue
            try:
                # Conversations picked from one file may use the same session ids, so each is its own source.
                own = replace(record, source=f"{record.source}#{conversation}") if conversation else record
                yield self._checked(own)
            except InvalidInputError as error:
                self._tally.rejected.append(
                    Problem(place=f"{record.source}, {record.id[:80]}", reason=str(error))
                )

    def _given(self, source: object) -> Iterator[Session | Document]:
        records = (
            source if isinstance(source, Iterable) and not isinstance(source, dict | bytes) else [source]
        )
        checked = map(self._checked, records)
        # A list is checked whole before any of it is written; a generator cannot be.
        return iter(list(checked)) if isinstance(records, Sequence) else checked

    def _checked(self, record: object) -> Session | Document:
        if isinstance(record, Session):
            return checked_session(record, self._masker, trusted=self._from_file)
        if isinstance(record, Document):
            return checked_document(record, self._masker)
        raise InvalidInputError(
            f"ingest takes a path, a binary stream, Sessions or Documents, not {type(record).__name__}. "
            "To store chat messages, use add()."
        )

    def _take(self, records: Iterable[Session | Document]) -> None:
        batches = (
            (
                [Draft(r) for r in batch if isinstance(r, Session)],
                [r for r in batch if isinstance(r, Document)],
            )
            for batch in _batches(records)
        )
        # The models work on the next batch while Neo4j stores this one.
        with ThreadPoolExecutor(1) as models:
            for (drafts, knowledge), (coming, _) in pairwise(chain(batches, [([], [])])):
                ahead = models.submit(self._foresee, [copy(draft) for draft in coming])
                self._take_sessions(drafts)
                self._take_documents(knowledge)
                self._ahead = ahead.result()

    def _foresee(self, drafts: Sequence[Draft]) -> Prepared | None:
        """Prepare what the drafts look like needing. It only saves time: `_take_sessions` decides afresh."""
        graph = self._writer.graph
        if self._dry_run or not (
            changed := drafts and sessions.changed(graph, drafts, from_file=self._from_file)
        ):
            return None
        sessions.vet(graph, changed)
        return prepare(self._writer, [m for plan in sessions.plans_for(graph, changed) for m in plan.writes])

    def _take_sessions(self, drafts: Sequence[Draft]) -> None:
        if not drafts:
            return
        graph, tally = self._writer.graph, self._tally
        changed = sessions.changed(graph, drafts, from_file=self._from_file)
        conflicts = sessions.vet(graph, changed) if changed else {}
        written_before = len(tally.ids)
        for draft in drafts:
            self._sessions[draft.source].add(draft.id)
            if draft.seen_before:
                self._edited_sources.add(draft.source)
            if draft.id in conflicts:
                self._refuse(f"{draft.source}, session {draft.id}", conflicts[draft.id])
        for draft in changed:
            # A record that has become unreadable is not one that was deleted.
            draft.may_remove = self._read_whole(draft.source) and not (draft.replaces and self._dry_run)
            if draft.replaces:
                self._release([draft.id], draft.source)
        self._sync([draft for draft in changed if draft.id not in conflicts])
        taken = [draft for draft in drafts if draft.id not in conflicts]
        tally.forgotten.update(id for draft in taken for id in draft.forgotten)
        offered = sum(len(draft.session.messages) for draft in taken)
        tally.skipped += offered - (len(tally.ids) - written_before)
        self._advance(offered)
        if reads_later(self._writer) and not self._dry_run:
            # Unchanged sessions too: an interrupted import may have left them unread.
            unread = {row["id"] for row in graph("pending.sessions")}
            for draft in taken:
                if draft.id in unread:
                    pending.read_session(self._writer, draft.id, tally)

    def _sync(self, drafts: list[Draft]) -> None:
        while drafts:
            if self._dry_run:
                plans = sessions.plans_for(self._writer.graph, drafts, whole=True)
            else:
                plans = self._writer.backend.with_current_embedder(partial(self._commit_sessions, drafts))
            for plan in plans:
                self._tally.ids += [message.id for message in plan.writes]
                self._tally.removed += len(plan.removals)
                if plan.writes or plan.removals:
                    self._tally.sessions[plan.draft.id] = None
            drafts = [plan.draft for plan in plans if not plan.last]
            if drafts and self._progress:
                self._progress("Ingesting", max(self._done, len(self._tally.ids)), None)

    def _commit_sessions(self, drafts: Sequence[Draft]) -> list[Plan]:
        graph = self._writer.graph
        foreseen, user = sessions.plans_for(graph, drafts), settings_of(graph).user
        messages = [message for plan in foreseen for message in plan.writes]
        excerpts = (excerpt for plan in foreseen for excerpt in sessions.excerpts(graph, plan, user))
        prepared = prepare(self._writer, messages, excerpts, self._ahead)

        def work(tx: Transaction) -> tuple[list[Plan], ExtractionReport]:
            plans = sessions.plans_for(tx, drafts)
            for plan in plans:
                # Another client wrote meanwhile: what was not foreseen waits for the next round.
                ready = [message for message in plan.writes if message.id in prepared.items]
                plan.writes, plan.last = ready, plan.last and len(ready) == len(plan.writes)
            return plans, sessions.apply(tx, plans, prepared)

        (plans, extraction), tx = self._writer.commit(work)
        self._tally.extraction += extraction
        self._tally.count(tx, prepared.errors)
        return plans

    def _take_documents(self, batch: Sequence[Document]) -> None:
        if not batch:
            return
        plan = documents.plan_for(self._writer.graph, batch)
        for document in batch:
            self._documents[document.source or ""].add(document.id)
            if document.id in plan.conflicts:
                self._refuse(f"{document.source}, {document.id}", plan.conflicts[document.id])

        def commit() -> list[str]:
            prepared = prepare(self._writer, plan.writes)
            ids, tx = self._writer.commit(lambda tx: documents.apply(tx, plan.writes, prepared))
            self._tally.count(tx, prepared.errors)
            return ids

        ids = [document.id for document in plan.writes]
        if ids and not self._dry_run:
            ids = self._writer.backend.with_current_embedder(commit)
        self._tally.ids += ids
        self._tally.forgotten.update(plan.forgotten)
        self._tally.skipped += len(batch) - len(ids) - len(plan.conflicts)
        self._advance(len(batch))

    def _drop_what_is_gone(self, path: Path, prune: bool) -> None:
        """Remove what the files read no longer hold; with `prune`, documents whose files are gone too."""
        graph = self._writer.graph
        for row in graph("sessions.from_sources", sources=[s for s in self._sessions if self._read_whole(s)]):
            source = row["source"]
            absent = [id for id in row["ids"] if id not in self._sessions[source]]
            # A file that shares no session with what it held is another file at the same path, not an edit.
            if prune or source in self._edited_sources:
                self._sync([_emptied(id, source) for id in absent])
            elif absent:
                self._release(absent, source)

        gone = []
        for row in graph("items.document_sources", prefix=str(path)):
            source, seen = row["source"], self._documents.get(row["source"], set())
            if (seen or (prune and Path(source).is_relative_to(path))) and self._read_whole(source):
                gone += [id for id in row["ids"] if id not in seen]
        self._tally.removed += len(gone)
        if not self._dry_run:
            for start in range(0, len(gone), MAX_BATCH_MESSAGES):
                self._writer.commit(partial(documents.remove, ids=gone[start : start + MAX_BATCH_MESSAGES]))

    def _release(self, ids: Sequence[str], source: str) -> None:
        if not self._dry_run:
            self._writer.commit(partial(sessions.release, ids=ids, source=source))

    def _read_whole(self, source: str) -> bool:
        return not any(problem.place.startswith(source) for problem in self._tally.rejected)

    def _refuse(self, place: str, conflict: ConflictError) -> None:
        if not self._from_file:
            raise conflict
        self._conflict = self._conflict or conflict
        self._tally.rejected.append(Problem(place=place, reason=str(conflict)))

    def _advance(self, count: int) -> None:
        self._done += count
        if self._progress:
            self._progress("Ingesting", self._done, None)


def _emptied(id: str, source: str) -> Draft:
    draft = Draft(Session(id=id, source=source))
    draft.settle_on(id)
    return draft


def _batches(records: Iterable[Session | Document]) -> Iterator[list[Session | Document]]:
    batch: dict[tuple[type, str], Session | Document] = {}
    items = characters = 0
    for record in records:
        texts = [m.text for m in record.messages] if isinstance(record, Session) else [record.text]
        size, key = sum(map(len, texts)), (type(record), record.id)
        if batch and (
            key in batch or items + len(texts) > BATCH_ITEMS or characters + size > BATCH_CHARACTERS
        ):
            yield list(batch.values())
            batch, items, characters = {}, 0, 0
        batch[key] = record
        items, characters = items + len(texts), characters + size
    if batch:
        yield list(batch.values())
