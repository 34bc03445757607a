"""Answers to labelled questions, through `Memory.answer`."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass

from kgmem.answer import KINDS
from kgmem.answer.reader import MAX_STEPS
from kgmem.errors import InvalidInputError, ModelError
from kgmem.evaluation.jobs import Job, carry_out
from kgmem.evaluation.questions import Corpus, Question
from kgmem.evaluation.readers import Reader
from kgmem.evaluation.results import AnswerResult
from kgmem.evaluation.retrieval import DEFAULT_BUDGET, RecallSetup
from kgmem.evaluation.runs import Run
from kgmem.memory import Memory
from kgmem.records import Scope

# The hint for each of LongMemEval's question types. LoCoMo's categories are named as the hints are.
_HINTS = {
    "single-session-user": "single-hop",
    "single-session-assistant": "single-hop",
    "single-session-preference": "open-domain",
    "knowledge-update": "single-hop",
    "multi-session": "multi-hop",
    "temporal-reasoning": "temporal",
} | {kind: kind for kind in KINDS}


@dataclass(frozen=True, kw_only=True, slots=True)
class AnswerSetup:
    k: int = 10
    scope: Scope = "all"
    min_score: float | None = None
    budget: int = DEFAULT_BUDGET  # the most tokens of context
    steps: int = 1
    gold_category: bool = False  # whether the reader's hint comes from the label, not from the question

    def __post_init__(self) -> None:
        RecallSetup(k=self.k, scope=self.scope, min_score=self.min_score, budget=self.budget)
        if not 1 <= self.steps <= MAX_STEPS:
            raise InvalidInputError(f"steps must be from 1 to {MAX_STEPS}, not {self.steps}.")


def evaluate_answers(
    memory: Memory, reader: Reader, corpora: Iterable[Corpus], setup: AnswerSetup, job: Job | None = None
) -> Run[AnswerResult]:
    """`memory` must have been opened with `llm=reader`. Its own namespace is not touched."""

    def ask(own: Memory, question: Question) -> AnswerResult:
        reader.begin(question)
        try:
            answer = own.answer(
                question.text,
                steps=setup.steps,
                kind=_HINTS.get(question.category) if setup.gold_category else None,
                context_tokens=setup.budget,
                limit=setup.k,
                scope=setup.scope,
                min_score=setup.min_score,
                now=question.now,
            )
        except ModelError as error:
            return AnswerResult(
                question=question, failure=reader.failure or str(error), calls=tuple(reader.calls)
            )
        return AnswerResult(
            question=question,
            answer=answer.text,
            citations=tuple(hit.id for hit in answer.citations),
            calls=tuple(reader.calls),
            search_ms=round(answer.timings.search_ms, 2),
            answer_ms=round(max(0.0, answer.timings.answer_ms - 1000 * reader.waited), 2),
            warning=reader.warning,
        )

    return carry_out(job or Job(), memory, corpora, "answers", {**asdict(setup), **reader.settings}, ask)
