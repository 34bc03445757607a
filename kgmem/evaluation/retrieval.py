"""How much of each question's evidence recall finds."""

import time
from collections.abc import Iterable
from dataclasses import asdict, dataclass

from kgmem.evaluation.jobs import Job, carry_out
from kgmem.evaluation.questions import Corpus, Question
from kgmem.evaluation.results import RecallResult
from kgmem.evaluation.runs import Run
from kgmem.memory import Memory
from kgmem.recall import Recall, Request
from kgmem.recall.request import MAX_LIMIT
from kgmem.records import Scope
from kgmem.validation import as_count

DEFAULT_BUDGET = 1_764

_TOKENS_A_HIT = 18  # few enough that a budget, and not the number of hits, ends a context
_ANY_SIZE = 2**31 - 1


@dataclass(frozen=True, kw_only=True, slots=True)
class RecallSetup:
    k: int = 10
    scope: Scope = "all"
    min_score: float | None = None
    budget: int = DEFAULT_BUDGET  # in tokens; 0 saves the second, deeper recall that fills it

    def __post_init__(self) -> None:
        Request("", limit=self.k, scope=self.scope, min_score=self.min_score)  # refused before any ingest
        as_count(self.budget, "budget")


def evaluate_recall(
    memory: Memory, corpora: Iterable[Corpus], setup: RecallSetup, job: Job | None = None
) -> Run[RecallResult]:
    """`memory` lends its connection, models and ranking. Its own namespace is not touched."""

    def ask(own: Memory, question: Question) -> RecallResult:
        def recall(limit: int) -> Recall:
            return own.recall(
                question.text, limit=limit, scope=setup.scope, min_score=setup.min_score, now=question.now
            )

        started = time.perf_counter()
        hits = recall(setup.k)
        search_ms = 1000 * (time.perf_counter() - started)
        in_budget = None
        if setup.budget:
            in_budget = _within(recall(hits_to_fill(setup.budget)), setup.budget)
        return RecallResult(
            question=question,
            hits=tuple(hit.id if hit.kind == "message" else None for hit in hits),
            tokens=hits.context(max_tokens=_ANY_SIZE).tokens,
            search_ms=round(search_ms, 2),
            in_budget=in_budget,
        )

    return carry_out(job or Job(), memory, corpora, "recall", asdict(setup), ask)


def hits_to_fill(budget: int) -> int:
    return min(budget // _TOKENS_A_HIT + 1, MAX_LIMIT)


def _within(hits: Recall, budget: int) -> tuple[str, ...]:
    shown = set(hits.context(max_tokens=budget).ids.values())
    return tuple(hit.id for hit in hits if hit.kind == "message" and hit.id in shown)
