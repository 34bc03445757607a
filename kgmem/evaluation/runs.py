"""A run as a JSON Lines file: a header, then a line for each result. A question's last line counts."""

import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import Any, Generic, Literal, TypeAlias, TypeVar

from kgmem.errors import ConflictError, InvalidInputError
from kgmem.evaluation.questions import Corpus
from kgmem.evaluation.results import AnswerResult, RecallResult
from kgmem.evaluation.shapes import shaped

R = TypeVar("R", RecallResult, AnswerResult)
Settings: TypeAlias = Mapping[str, str | bool | int | float | None]


@dataclass(frozen=True, kw_only=True, slots=True)
class Header:
    kind: Literal["recall", "answers"]
    settings: Settings
    questions: tuple[str, ...]  # the ids of all that the run set out to ask
    format: Literal[1] = 1


@dataclass
class Run(Generic[R]):
    """With a `path`, each result is on disk as soon as it is recorded."""

    header: Header
    path: Path | None = None
    by_id: dict[str, R] = field(default_factory=dict)

    @property
    def results(self) -> list[R]:
        return [self.by_id[id] for id in self.header.questions if id in self.by_id]

    @property
    def finished(self) -> bool:
        return sum(result.finished for result in self.results) == len(self.header.questions)

    def record(self, result: R) -> None:
        self.by_id[result.question.id] = result
        if self.path:
            append_line(self.path, asdict(result))


def start(header: Header, path: Path | None, *, resume: bool) -> Run[Any]:
    with _explained(path):
        exists = path is not None and path.exists() and path.stat().st_size > 0
    if path is None or not exists:
        if path:
            append_line(path, asdict(header))
        return Run(header, path)
    if not resume:
        raise ConflictError(f"{path} exists. Go on with it by --resume, or give another --out.")
    run = load(path)
    saved = {"kind": run.header.kind, **run.header.settings}
    wanted = {"kind": header.kind, **header.settings}
    for name in saved | wanted:
        if saved.get(name) != wanted.get(name):
            raise ConflictError(
                f"{path} was run with {name} = {saved.get(name)!r}, not {wanted.get(name)!r}. "
                "Resume it with the same options, or give another --out."
            )
    if run.header.questions != header.questions:
        raise ConflictError(f"{path} asks other questions. Choose them as before, or give another --out.")
    return run


def load(path: Path) -> Run[Any]:
    """A line that a crash cut short is passed over; its question then shows as not asked."""
    with _explained(path):
        lines = path.read_bytes().splitlines()
    number = 1
    try:
        run: Run[Any] = Run(shaped(Header, _parsed(lines[0]) if lines else None), path)
        shape: type[Any] = RecallResult if run.header.kind == "recall" else AnswerResult
        for number, line in enumerate(lines[1:], 2):  # noqa: B007 - the error names it
            if (value := _parsed(line)) is not None:
                result = shaped(shape, value)
                if shape is RecallResult and not result.question.evidence:
                    raise InvalidInputError("The question has no evidence.")
                run.by_id[result.question.id] = result
    except InvalidInputError as error:
        raise InvalidInputError(f"{path}, line {number}, is not from `kgmem eval`: {error}") from None
    return run


def load_repeats(path: Path) -> list[Run[Any]]:
    """One run, or the runs in a folder."""
    with _explained(path):
        paths = sorted(path.glob("*.jsonl")) if path.is_dir() else [path]
    if not paths:
        raise InvalidInputError(f"{path} holds no run; give a run's file, or a folder of them.")
    return [load(path) for path in paths]


def relabelled(run: Run[R], corpora: Iterable[Corpus]) -> Run[R]:
    """The same results under the data set's present labels. Questions that lost theirs are left out."""
    labels, kept = {}, {}
    for corpus in corpora:
        for question in corpus.questions:
            is_labelled = question.tests_recall if run.header.kind == "recall" else question.tests_answers
            labels[question.id] = question
            if is_labelled and question.id in run.header.questions:
                kept[question.id] = question
    by_id: dict[str, R] = {}
    for result in run.results:
        if result.question.id not in labels or labels[result.question.id].text != result.question.text:
            raise ConflictError(
                f"The data set no longer has question {result.question.id} as it was asked; run it anew."
            )
        question = labels[result.question.id]
        if question.id in kept:
            by_id[question.id] = replace(result, question=question)
            if isinstance(result, AnswerResult) and question.answer != result.question.answer:
                by_id[question.id] = replace(result, question=question, verdict=None)
    return Run(replace(run.header, questions=tuple(kept)), by_id=by_id)


def append_line(path: Path, value: object) -> None:
    with _explained(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+b") as file:
            if file.tell():
                file.seek(-1, 2)
                if file.read(1) != b"\n":  # a line that was cut short
                    file.write(b"\n")
            file.write(json.dumps(value, default=datetime.isoformat).encode() + b"\n")


def _parsed(line: bytes) -> object:
    try:
        return json.loads(line)
    except (ValueError, RecursionError):
        return None


@contextmanager
def _explained(path: Path | None) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InvalidInputError(f"Cannot use {path}: {error.strerror}. Check the path.") from None
