"""Turns what `ingest` was given into checked records, each with its provenance."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kgmem import formats
from kgmem.errors import InvalidInputError
from kgmem.formats import walking
from kgmem.formats.files import PassedOver
from kgmem.formats.registry import Result
from kgmem.formats.source import Source
from kgmem.records import Document, Session
from kgmem.reports import Problem
from kgmem.store import items, sessions
from kgmem.store.graph import Graph
from kgmem.write.checks import Masker, checked_document, checked_session, distinct
from kgmem.write.sync.absent import absent_documents, absent_sessions
from kgmem.write.sync.incoming import AbsentSession, Conversation, Incoming, Provenance, Section
from kgmem.write.tally import Tally
from kgmem.write.tombstones import CALLER


def from_caller(given: object, masker: Masker, tally: Tally) -> Iterable[Incoming]:
    def offer(record: object) -> Incoming:
        if isinstance(record, Document):
            document = checked_document(record, masker)
            return Section(document, Provenance(source=document.source or CALLER, kind="caller"))
        if isinstance(record, Session):
            session = _without_repeats(checked_session(record, masker, trusted=False), tally)
            return Conversation(session, Provenance(source=session.source or CALLER, kind="caller"))
        raise InvalidInputError(
            f"ingest takes a path, a binary stream, Sessions or Documents, not {type(record).__name__}. "
            "To store chat messages, use add()."
        )

    if not isinstance(given, Iterable) or isinstance(given, dict | bytes):
        given = [given]
    # A list is checked whole before any of it is written; a generator cannot be.
    return list(map(offer, given)) if isinstance(given, Sequence) else map(offer, given)


class Files:
    """What a path or a stream holds, and afterwards what it no longer holds."""

    def __init__(self, graph: Graph, masker: Masker, tally: Tally, *, conversation: str | None, prune: bool):
        self._graph, self._masker, self._tally = graph, masker, tally
        self._conversation, self._prune = conversation, prune
        self._read: dict[str, Source] = {}
        self._to_remove: list[AbsentSession] = []

    def present(self, origin: walking.Origin, format: str | None) -> Iterator[Incoming]:
        for found in formats.sources(origin, format=format, conversation=self._conversation):
            if isinstance(found, PassedOver):
                self._tally.passed_over.append(found.problem)
                continue
            source, results = found
            if not (source.is_stream or self._conversation):
                self._read[source.name] = source
                yield from self._replaced_sessions(source)
            yield from self._records(source, results)

    def absent(self, path: Path) -> Iterator[Incoming]:
        """Last of all, so that what has only moved to another file is known by then."""
        yield from self._to_remove
        pruned = walking.source_of(path) if self._prune else None
        prefixes = [name for name, source in self._read.items() if source.document_ids]
        if pruned:
            prefixes.append(pruned)
        if prefixes:
            held = items.documents_by_source(self._graph, prefixes)
            yield from absent_documents(held, self._read, pruned, walking.is_gone)

    def _replaced_sessions(self, source: Source) -> Iterator[AbsentSession]:
        """These come before the source's own, or a resumed import would take the new file for an edit."""
        if not source.session_starts:
            return
        held = [head.session for head in sessions.heads(self._graph, [], [(source.name, "")])]
        for absent in absent_sessions(source, held, prune=self._prune):
            if absent.remove:
                self._to_remove.append(absent)
            else:
                yield absent

    def _records(self, source: Source, results: Iterable[Result]) -> Iterator[Incoming]:
        for result in results:
            if isinstance(result, Problem):
                self._tally.rejected.append(result)
                continue
            provenance = self._provenance(source, result.id)
            record = replace(result, source=provenance.source)
            try:
                if isinstance(record, Document):
                    yield Section(checked_document(record, self._masker), provenance)
                else:
                    session = checked_session(record, self._masker, trusted=True)
                    yield Conversation(_without_repeats(session, self._tally), provenance)
            except InvalidInputError as error:
                self._tally.rejected.append(
                    Problem(place=f"{source.name}, {record.id[:80]}", reason=str(error))
                )

    def _provenance(self, source: Source, id: str) -> Provenance:
        # Conversations picked from one file may use the same session ids, so each is its own source.
        picked = f"#{self._conversation}" if self._conversation else ""
        return Provenance(
            source=source.name + picked,
            kind="stream" if source.is_stream else "file",
            whole=source.whole,
            outer=source.outer + picked,
            aliases=(source.name, f"{source.name}#{id}"),
        )


def _without_repeats(session: Session, tally: Tally) -> Session:
    messages, reused = distinct(session.messages)
    tally.rejected += reused
    tally.skipped += len(session.messages) - len(messages)
    return replace(session, messages=messages)
