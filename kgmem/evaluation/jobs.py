"""What every kind of run does: choose the questions, fill the namespaces, ask, and save."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from kgmem.errors import InvalidInputError
from kgmem.evaluation import namespaces, runs
from kgmem.evaluation.questions import Corpus, Question, sample
from kgmem.evaluation.runs import Header, R, Run, Settings
from kgmem.memory import Memory
from kgmem.protocols import Progress


@dataclass(frozen=True, kw_only=True)
class Job:
    """Which questions to ask, and where the results go."""

    limit: int | None = None
    seed: int = 0
    out: Path | None = None
    resume: bool = False
    variant: str = ""  # see `namespaces.fill`
    labels: Settings = field(default_factory=dict)  # settings to save that the client does not report
    progress: Progress = lambda what, done, total: None
    on_result: Callable[[Any], None] = lambda result: None


def carry_out(
    job: Job,
    memory: Memory,
    corpora: Iterable[Corpus],
    kind: Literal["recall", "answers"],
    settings: Settings,
    ask: Callable[[Memory, Question], R],
) -> Run[R]:
    """`corpora` is read twice, so that only one of them is ever in memory."""
    questions = _choose(job, corpora, kind)
    models = namespaces.models(memory)
    settings = {**job.labels, **settings, **models}
    header = Header(kind=kind, settings=settings, questions=tuple(q.id for q in questions))
    run: Run[R] = runs.start(header, job.out, resume=job.resume)
    waiting = set()
    for question in questions:
        earlier = run.by_id.get(question.id)
        if not (earlier and earlier.finished and earlier.question == question):
            waiting.add(question.id)

    # Every corpus goes in before any question, as the keyword index's statistics span the database.
    homes: dict[str, namespaces.Filled] = {}
    variant = f"{models['spacy']} {models['extractor']} {job.variant}"
    for corpus in corpora:
        if ids := [question.id for question in corpus.questions if question.id in waiting]:
            homes |= dict.fromkeys(ids, namespaces.fill(memory, corpus, variant, job.progress))
    if homes:
        next(iter(homes.values())).memory.recall("Load the models before anything is timed.")
    for number, question in enumerate(questions, 1):
        if home := homes.get(question.id):
            result = ask(home.memory, question)
            run.record(replace(result, warning=home.warning or result.warning))
        job.on_result(run.by_id[question.id])
        job.progress("Asking", number, len(questions))
    return run


def _choose(job: Job, corpora: Iterable[Corpus], kind: str) -> list[Question]:
    labelled = []
    for corpus in corpora:
        for question in corpus.questions:
            is_labelled = question.tests_recall if kind == "recall" else question.tests_answers
            if is_labelled:
                labelled.append(question)
    if not labelled:
        label = "evidence" if kind == "recall" else "an answer"
        raise InvalidInputError(f"No question in the data set is labelled with {label}; add some.")
    if job.limit is not None and job.limit < 1:
        raise InvalidInputError(f"The limit on questions must be 1 or more, not {job.limit}.")
    return sample(labelled, job.limit, job.seed)
