"""The memories and the model-labelled turns on which a turn's context is fitted and measured."""

import gzip
import json
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from benchmarks.common import LOCOMO, ROOT, SHARED_DATA
from kgmem import Memory
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus, Question

DATA = ROOT / "benchmarks" / "data"
LONGMEMEVAL_FACTS = SHARED_DATA / "longmemeval-facts-dev.json.gz"
SMALL_SESSIONS = 2
ASSISTANT_MEMORIES = 2
QUESTIONS_A_MEMORY = 12


def labelled(name: str) -> Iterator[tuple[str, list[str]]]:
    """Each line of a file in data/context, cut at " | ", with the [section] that it stands in."""
    section = ""
    for line in (DATA / "context" / f"{name}.txt").read_text("utf-8").splitlines():
        if line.startswith("["):
            section = line.strip("[]")
        elif line and not line.startswith("#"):
            yield section, line.split(" | ")


def own_corpora() -> list[Corpus]:
    """The project's own conversations. Their questions are joined by turns that ask nothing."""
    corpora = []
    for corpus in chain(Dataset(DATA / "everyday"), Dataset(DATA / "coding.json")):
        questions = list(corpus.questions)
        for name, (text, *evidence) in labelled("remarks"):
            if name == corpus.name:
                ids = ids_of(corpus, evidence)
                questions.append(Question(id=text, text=text, category="remark", evidence=ids))
        corpora.append(replace(corpus, questions=questions))
    return corpora


def ids_of(corpus: Corpus, quotations: Sequence[str]) -> tuple[str, ...]:
    """The first message that has each."""
    messages = [message for session in corpus.sessions for message in session.messages]
    return tuple(next(m.id for m in messages if words in m.text) for words in quotations)


def beginning(corpus: Corpus) -> Corpus:
    """A small memory: the first sessions, with the questions that they answer."""
    sessions = corpus.sessions[:SMALL_SESSIONS]
    ids = {message.id for session in sessions for message in session.messages}
    questions = [question for question in corpus.questions if ids.issuperset(question.evidence)]
    return Corpus(name=f"{corpus.name}-small", sessions=sessions, questions=questions)


def assistant_corpora() -> Iterator[Corpus]:
    """Long chats with an assistant: the sessions that answer a dozen LongMemEval questions, together."""
    records = json.loads(gzip.decompress(LONGMEMEVAL_FACTS.read_bytes()))
    # The requests for advice first, since they are most like what an agent is asked.
    records.sort(key=lambda record: ("preference" not in record["question_type"], record["question_id"]))
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "questions.json")
        path.write_text(json.dumps(records[: ASSISTANT_MEMORIES * QUESTIONS_A_MEMORY]))
        singles = list(Dataset(path))
    for number in range(ASSISTANT_MEMORIES):
        sessions, questions = [], []
        for single in singles[number::ASSISTANT_MEMORIES]:
            for session in single.sessions:
                messages = [replace(m, id=f"{single.name}/{m.id}") for m in session.messages]
                sessions.append(replace(session, id=f"{single.name}/{session.id}", messages=messages))
            for question in single.questions:
                evidence = tuple(f"{single.name}/{id}" for id in question.evidence)
                questions.append(replace(question, evidence=evidence))
        yield Corpus(name=f"longmemeval-{number}", sessions=sessions, questions=questions)


def all_corpora() -> dict[str, list[Corpus]]:
    own, locomo = own_corpora(), list(Dataset(LOCOMO))
    small = list(map(beginning, [*locomo, *own]))
    return {"locomo": locomo, "own": own, "small": small, "longmemeval": list(assistant_corpora())}


def stored(memory: Memory, corpus: Corpus) -> Memory:
    own = memory.for_namespace(f"context-{corpus.name}")
    report = own.ingest([*(session for session in corpus.sessions if session.messages), *corpus.documents])
    if report.pending or report.rejected:
        raise SystemExit(f"{corpus.name} was not stored whole: {report}")
    return own


def unrelated_to(corpus: Corpus) -> list[tuple[str, str]]:
    """Each unrelated turn, with its kind."""
    name = corpus.sessions[0].messages[0].speaker or "Sam"
    return [(kind, text.replace("{name}", name)) for kind, (text,) in labelled("unrelated")]
