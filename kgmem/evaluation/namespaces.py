"""The evaluation's own namespaces. Each is named after what it holds, so it is never stale nor anyone's."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass

from kgmem.errors import InvalidInputError
from kgmem.evaluation.questions import Corpus
from kgmem.memory import Memory
from kgmem.protocols import Progress
from kgmem.records import Document, Session

PREFIX = "kgmem-eval-"

_OWN = re.compile(rf"{PREFIX}[0-9a-f]{{20}}")


@dataclass(frozen=True, slots=True)
class Filled:
    memory: Memory
    warning: str | None  # why the namespace holds less than it should


def models(memory: Memory) -> Mapping[str, str | None]:
    """The models that decide what a namespace holds."""
    found = memory.for_namespace(PREFIX).status().models
    return {name: found.get(name) for name in ("embedder", "spacy", "extractor")}


def fill(memory: Memory, corpus: Corpus, variant: str = "", progress: Progress | None = None) -> Filled:
    """Ingest a corpus, unless it is there. `variant` keeps apart copies that different models wrote."""
    said = []
    records: list[Session | Document] = []
    for session in corpus.sessions:
        said.append((session.id, session.at, session.messages))
        if session.messages:
            records.append(session)
    records += corpus.documents
    content = (variant, said, list(corpus.documents))
    own = memory.for_namespace(PREFIX + hashlib.sha256(ascii(content).encode()).hexdigest()[:20])
    report = own.ingest(records, progress=progress)
    if report.rejected:
        raise InvalidInputError(f"{corpus.name} cannot be stored whole. {report.rejected[0]}")
    if report.skipped:
        report = own.extract(progress=progress)  # what an earlier run left undone
    if not report.pending:
        return Filled(own, None)
    why = f": {report.errors[0].reason}" if report.errors else "."
    return Filled(own, f"{report.pending} messages of {corpus.name} were not embedded or read for facts{why}")


def clean(memory: Memory) -> list[str]:
    """Erase every namespace that an evaluation made, and return their names."""
    names = [name for name in memory.namespaces() if _OWN.fullmatch(name)]
    for name in names:
        memory.for_namespace(name).forget(everything=True)
    return names
