"""LoCoMo, LongMemEval and a user's own labelled questions, as corpora."""

import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Literal

from kgmem.errors import InvalidInputError
from kgmem.evaluation import own_format
from kgmem.evaluation.questions import FALSE_PREMISE, Corpus, Question, last_time
from kgmem.evaluation.shapes import shaped, whole_records
from kgmem.formats import files, locomo, longmemeval, plain_files
from kgmem.formats.files import File
from kgmem.formats.json_records import Record
from kgmem.formats.times import parse_time
from kgmem.validation import as_name

LOCOMO_CATEGORIES = {1: "multi-hop", 2: "temporal", 3: "open-domain", 4: "single-hop", 5: FALSE_PREMISE}

_FORMATS = "Give LoCoMo, LongMemEval, or your own questions in the format of docs/guides/evaluation.md."
_TURN = re.compile(r"D:?0*(\d+):0*(\d+)")


@dataclass(frozen=True)
class Dataset:
    """The corpora in a file or a folder, or the named ones. Each pass reads them anew, one at a time."""

    path: str | os.PathLike[str]
    names: Sequence[str] = ()

    def __iter__(self) -> Iterator[Corpus]:
        found: list[str] = []
        for file, record in self._records():
            try:
                if (named := _recognise(file, record)) is None:
                    continue
                name, read = named
                if name in found:
                    raise InvalidInputError(f"The data set holds {name!r} twice; remove or rename one.")
                found.append(name)
                if not self.names or name in self.names:
                    yield read(record.value, name)
            except InvalidInputError as error:
                raise InvalidInputError(str(file.problem(error, record.where))) from None
        if not found:
            raise InvalidInputError(f"{self.path} holds no labelled questions. {_FORMATS}")
        if missing := [name for name in self.names if name not in found]:
            some = ", ".join(found[:10]) + (", ..." if len(found) > 10 else "")
            raise InvalidInputError(f"{self.path} has no conversation {missing[0]!r}; choose from {some}.")

    def _records(self) -> Iterator[tuple[File, Record]]:
        for file in plain_files(self.path):
            if file.named or file.suffix in files.JSON_SUFFIXES:
                for record in whole_records(file):
                    yield file, record


def _recognise(file: File, record: Record) -> tuple[str, Callable[[Mapping[str, Any], str], Corpus]] | None:
    """A record's name and its reader. A folder may hold other files too, such as the conversations."""
    value = record.value if isinstance(record.value, Mapping) else {}
    if "questions" in value:
        default = file.stem if record.number == 1 else f"{file.stem}-{record.number}"
        name = as_name(value.get("name") or default, "name")
        return name, partial(own_format.corpus, folder=Path(file.source).parent)
    if longmemeval.recognises(value):
        return longmemeval.name(value, record.number), _longmemeval
    if "qa" in value and locomo.recognises(value):
        return locomo.name(value, record.number), _locomo
    if file.named:
        raise InvalidInputError(f"This record has no labelled questions. {_FORMATS}")
    return None


@dataclass
class _LocomoQuestion:
    question: str
    category: Literal[1, 2, 3, 4, 5]
    evidence: Sequence[str] = ()
    answer: str | int | float | None = None


@dataclass
class _LocomoLabels:
    qa: list[_LocomoQuestion]


def _locomo(record: Mapping[str, Any], name: str) -> Corpus:
    sessions = locomo.sessions(record)
    turns: dict[tuple[str, str], str] = {}
    for session in sessions:
        for message in session.messages:
            turns |= dict.fromkeys(_TURN.findall(message.id), message.id)
    now = last_time(sessions)
    questions = []
    for number, label in enumerate(shaped(_LocomoLabels, record).qa, 1):
        # The labels are untidy: "D8:6; D9:17", "D:11:26", "D30:05", and turns that do not exist.
        evidence = []
        for key in _TURN.findall(" ".join(label.evidence)):
            if key in turns and turns[key] not in evidence:
                evidence.append(turns[key])
        questions.append(
            Question(
                id=f"{name}:{number}",
                text=label.question,
                category=LOCOMO_CATEGORIES[label.category],
                evidence=tuple(evidence),
                answer=None if label.answer is None else str(label.answer),
                now=now,
            )
        )
    return Corpus(name=name, sessions=sessions, questions=questions)


@dataclass
class _LongMemEvalTurn:
    has_answer: bool | None = None


@dataclass
class _LongMemEvalLabels:
    question: str
    question_type: str
    haystack_sessions: list[list[_LongMemEvalTurn]]
    question_date: str | None = None
    answer: str | int | float | None = None


def _longmemeval(record: Mapping[str, Any], name: str) -> Corpus:
    sessions = longmemeval.sessions(record)
    labels = shaped(_LongMemEvalLabels, record)
    marked, evidence = set(), []
    for session, turns in zip(sessions, labels.haystack_sessions, strict=True):
        for position, turn in enumerate(turns, 1):
            if turn.has_answer:
                marked.add(f"{session.id}:{position}")
    for session in sessions:
        for message in session.messages:
            if message.id in marked:
                evidence.append(message.id)
    question = Question(
        id=name,
        text=labels.question,
        category=FALSE_PREMISE if name.endswith("_abs") else labels.question_type,
        evidence=tuple(evidence),
        answer=None if labels.answer is None else str(labels.answer),
        now=parse_time(labels.question_date) or last_time(sessions),
    )
    return Corpus(name=name, sessions=sessions, questions=[question])
