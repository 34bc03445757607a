"""Turns what `ingest` was given into checked records, each with its provenance."""

from collections.abc import Generator, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PurePath
from typing import NamedTuple

from kgmem import formats
from kgmem.errors import InvalidInputError
from kgmem.formats import first_release, walking
from kgmem.formats.files import File, PassedOver
from kgmem.formats.reader import Read
from kgmem.formats.source import Source
from kgmem.protocols import Progress
from kgmem.records import Document, Session
from kgmem.reports import Problem
from kgmem.store import derived, items
from kgmem.store.graph import Graph
from kgmem.write.checks import Masker, checked_document, checked_session, distinct
from kgmem.write.sync import misread
from kgmem.write.sync.absent import absent_documents, absent_sessions
from kgmem.write.sync.former import FormerReading
from kgmem.write.sync.incoming import (
    AbsentDocument,
    AbsentSession,
    Conversation,
    Incoming,
    Provenance,
    Section,
)
from kgmem.write.sync.outline import FILES_REPORTED, Outline
from kgmem.write.sync.sorting import NamespaceOf
from kgmem.write.sync.traces import Traces
from kgmem.write.sync.users import OneUser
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


class Options(NamedTuple):
    """The arguments of `ingest`."""

    format: str | None = None
    conversation: str | None = None
    prune: bool = False
    encoding: str | None = None
    columns: Mapping[str, str] | None = None
    namespace_of: NamespaceOf | None = None
    dry_run: bool = False
    mask_secrets: bool = True
    progress: Progress | None = None

    def sources(self, origin: walking.Origin) -> Iterator[Read | PassedOver]:
        return formats.sources(
            origin,
            format=self.format,
            conversation=self.conversation,
            encoding=self.encoding,
            columns=self.columns,
        )


class Files:
    """What a path or a stream holds, and afterwards what it no longer holds."""

    def __init__(self, graph: Graph, masker: Masker, tally: Tally, options: Options) -> None:
        self._graph, self._masker, self._tally, self._options = graph, masker, tally, options
        self._read: dict[str, Source] = {}
        self._to_remove: list[AbsentSession | AbsentDocument] = []
        self._misread = misread.Finder(graph)
        self._documents: dict[str, list[str]] = {}  # the ids held at the start, by source
        self._one_user = OneUser(graph)
        self._has_begun = False
        self._any_forgotten = False
        self._by_first_release = False
        self._folder_traces: dict[PurePath, Traces] = {}  # only the latest

    def present(self, origin: walking.Origin, all_found: Iterable[Read | PassedOver]) -> Iterator[Incoming]:
        """It may be given the origin's files in several runs."""
        if not self._has_begun:
            self._begin(origin)
        for found in all_found:
            if isinstance(found, PassedOver):
                self._tally.passed_over.append(found.problem)
            elif not self._options.namespace_of and (refusal := self._one_user.refusal(found.source)):
                self._tally.rejected.append(refusal)
            else:
                yield from self._offered_by(found)

    def absent(self, path: Path) -> Iterator[Incoming]:
        """Last of all, so that what has only moved to another file is known by then."""
        yield from self._to_remove
        pruned = walking.source_of(path) if self._options.prune else None
        prefixes = []
        for name, source in self._read.items():
            if source.document_ids or source.holds_nothing:
                prefixes.append(name)
        if pruned:
            prefixes.append(pruned)
        if not prefixes:
            return
        held = items.documents_by_source(self._graph, prefixes)
        already_given = set(self._to_remove)
        for document in absent_documents(held, self._read, pruned, walking.is_gone):
            if document not in already_given:
                yield document

    def _begin(self, origin: walking.Origin) -> None:
        self._has_begun = True
        self._any_forgotten = items.has_tombstones(self._graph)
        self._by_first_release = derived.READERS not in derived.state_of(self._graph).done
        if isinstance(origin, Path):
            self._documents = items.documents_by_source(self._graph, [walking.source_of(origin)])

    def _offered_by(self, read: Read) -> Iterator[Incoming]:
        source, reread = read.source, frozenset[str]()
        former = FormerReading(
            read, self._options.format, mask_secrets=self._masker.on, by_first_release=self._by_first_release
        )
        if not (source.is_stream or self._options.conversation):
            self._read[source.name] = source
            if read.file and (source.session_starts or source.document_ids or source.whole):
                reread = yield from self._replaced(source, former)
        traces = self._traces(read, former)

        outline = Outline(source)
        for result in read.results:
            if isinstance(result, Problem):
                self._tally.rejected.append(result)
                continue
            provenance = replace(self._provenance(source, result.id), reread=reread)
            try:
                record = self._checked(replace(result, source=provenance.source))
            except InvalidInputError as error:
                place = f"{source.name}, {result.id[:80]}"
                self._tally.rejected.append(Problem(place=place, reason=str(error)))
                continue
            outline.add(record)
            yield from self._unless_forgotten(record, provenance, traces)
        report = outline.report()
        if (report.sessions or report.documents) and (
            report.encoding or len(self._tally.files) < FILES_REPORTED
        ):
            self._tally.files.append(report)

    def _replaced(self, source: Source, former: FormerReading) -> Generator[Incoming, None, frozenset[str]]:
        """What must come before the source's own, or a resumed import would take a new file for an edit.

        Gives the ids of the stored sessions that an earlier reader made of it.
        """
        held = self._misread.held(source.name)
        documents = self._documents.get(source.name) or self._documents.get(source.outer, [])
        has_others = not source.document_ids.issuperset(documents)
        found = self._misread.find(source, former, held, has_other_documents=has_others)
        yield from found.adoptions
        self._to_remove += found.absent
        for absent in absent_sessions(source, held, prune=self._options.prune):
            if absent.id in found.session_ids:
                continue
            if absent.remove:
                self._to_remove.append(absent)
            else:
                yield absent
        return frozenset(found.session_ids)

    def _traces(self, read: Read, former: FormerReading) -> Traces | None:
        source, file = read.source, read.file
        if not (self._any_forgotten and former.differs and file) or source.is_passed_over:
            return None
        if source.format not in first_release.SPANS_FILES or not file.names_beside():
            return Traces(self._graph, partial(self._with_provenance, former, source))
        folder = PurePath(source.name).parent
        if folder not in self._folder_traces:
            self._folder_traces = {folder: Traces(self._graph, partial(self._of_folder, file, former))}
        return self._folder_traces[folder]

    def _of_folder(
        self, file: File, former: FormerReading
    ) -> Iterator[tuple[Session | Document, Provenance]]:
        def parse(neighbour: File) -> list[tuple[Session | Document, Provenance]]:
            source = Source(name=neighbour.source, outer=neighbour.outer)
            return list(self._with_provenance(former.of(neighbour), source))

        for name in file.names_beside():
            yield from file.beside(name, parse) or ()

    def _with_provenance(
        self, records: Iterable[Session | Document], source: Source
    ) -> Iterator[tuple[Session | Document, Provenance]]:
        for record in records:
            yield record, self._provenance(source, record.id)

    def _checked(self, record: Session | Document) -> Session | Document:
        if isinstance(record, Document):
            return checked_document(record, self._masker)
        return _without_repeats(checked_session(record, self._masker, trusted=True), self._tally)

    def _unless_forgotten(
        self, record: Session | Document, provenance: Provenance, traces: Traces | None
    ) -> Iterator[Incoming]:
        if isinstance(record, Session):
            yield Conversation(record, provenance, traces.places_in(record) if traces else ())
        elif not traces:
            yield Section(record, provenance)
        elif rest := traces.rest_of(record):
            yield Section(rest, provenance)
        else:
            self._tally.skipped += 1
            self._tally.forgotten.add(record.id)

    def _provenance(self, source: Source, id: str) -> Provenance:
        # Conversations picked from one file may use the same session ids, so each is its own source.
        picked = f"#{self._options.conversation}" if self._options.conversation else ""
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
