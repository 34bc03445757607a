"""What an operation did, as callers see it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from typing import Any, Self

REJECTED_LINES_KEPT = 20


@dataclass(frozen=True, kw_only=True, slots=True)
class Problem:
    """Something that was not accepted or not finished: where, and why."""

    place: str
    reason: str

    def __str__(self) -> str:
        return f"{self.place}: {self.reason}"


@dataclass(frozen=True, kw_only=True, slots=True)
class Removal:
    """A message or a document that an import removed, because its source no longer has it."""

    id: str
    source: str
    text: str  # its first 200 characters


@dataclass(frozen=True, kw_only=True, slots=True)
class FileReport:
    """How an import understood one file."""

    source: str
    format: str
    encoding: str | None = None  # only if it is not UTF-8
    columns: Mapping[str, str] = field(default_factory=dict)  # a table's header for each field
    sessions: int = 0
    messages: int = 0
    documents: int = 0
    speakers: Sequence[str] = ()  # the first 10; a role stands for a turn with no name
    earliest: datetime | None = None
    latest: datetime | None = None
    opening: Sequence[str] = ()  # the first 3 turns or documents, each cut to 200 characters


@dataclass(frozen=True, kw_only=True, slots=True)
class ExtractionReport:
    """What an extractor proposed and what came of it. Reports add up with `+`."""

    sessions: int = 0
    emitted: int = 0
    executed: int = 0
    parse_failed: int = 0
    exec_failed: int = 0
    llm_empty: int = 0
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    rejected_lines: tuple[Problem, ...] = ()  # a sample; `place` is the line itself

    def __add__(self, other: Self) -> Self:
        total = {f.name: getattr(self, f.name) + getattr(other, f.name) for f in fields(self)}
        return type(self)(**total | {"rejected_lines": total["rejected_lines"][:REJECTED_LINES_KEPT]})


@dataclass(frozen=True, kw_only=True, slots=True)
class Report:
    """The outcome of `add`, `ingest`, `extract` or `restore`. Reports add up with `+`."""

    ids: Sequence[str] = ()  # messages and documents written, new or changed
    facts: Sequence[str] = ()  # facts made or changed
    sessions: int = 0  # sessions written to
    skipped: int = 0  # already stored, or forgotten
    forgotten: int = 0  # how many of the skipped were left out because they were forgotten
    removed: int = 0  # no longer in their source
    removals: Sequence[Removal] = ()  # which those were
    masked: int = 0  # secrets masked
    rejected: Sequence[Problem] = ()  # records and files that were not stored
    passed_over: Sequence[Problem] = ()  # files that were not read, and why; that is no failure
    files: Sequence[FileReport] = ()  # the first 1,000 files read, and any later one that is not UTF-8
    pending: int = 0  # stored, and waiting for `extract` to embed them or to read them for facts
    errors: Sequence[Problem] = ()  # why they wait
    extraction: ExtractionReport = field(default_factory=ExtractionReport)

    def __add__(self, other: Self) -> Self:
        total: dict[str, Any] = {}
        for name in (each.name for each in fields(self)):
            ours, theirs = getattr(self, name), getattr(other, name)
            total[name] = (*ours, *theirs) if isinstance(ours, Sequence) else ours + theirs
        return type(self)(**total)


@dataclass(frozen=True, kw_only=True, slots=True)
class Forgotten:
    """How many of each kind `forget` erased, or would erase."""

    messages: int = 0
    sessions: int = 0
    documents: int = 0
    summaries: int = 0
    facts: int = 0
    entities: int = 0


@dataclass(frozen=True, kw_only=True, slots=True)
class Status:
    """The health check. Each of `problems` says what is wrong and what to do."""

    ok: bool
    namespace: str
    server: Mapping[str, str] = field(default_factory=dict)  # uri, version, and browser if local
    format_version: int | None = None
    indexes: Mapping[str, str] = field(default_factory=dict)  # name: state
    models: Mapping[str, str | None] = field(default_factory=dict)  # embedder, spacy, extractor, llm
    settings: Mapping[str, str | bool | None] = field(default_factory=dict)  # see `Memory.configure`
    counts: Mapping[str, int] = field(default_factory=dict)
    pending: Mapping[str, int] = field(default_factory=dict)
    problems: Sequence[str] = ()
    notes: Sequence[str] = ()  # what is worth doing, such as an upgrade; they do not affect `ok`
