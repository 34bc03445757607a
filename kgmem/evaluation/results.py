"""What came of one question. Scores are never saved: they are worked out from these each time."""

from dataclasses import dataclass

from kgmem.evaluation import metrics
from kgmem.evaluation.questions import Question


@dataclass(frozen=True, kw_only=True, slots=True)
class RecallResult:
    question: Question
    hits: tuple[str | None, ...]  # None for a fact, summary or document: it takes a place and is no evidence
    tokens: int
    search_ms: float
    in_budget: tuple[str, ...] | None = None  # the messages in a context of the budget's size
    warning: str | None = None

    @property
    def finished(self) -> bool:
        return self.warning is None

    def scores(self) -> dict[str, float]:
        evidence = self.question.evidence
        scores = {
            "recall": metrics.recall(evidence, self.hits),
            "recall_all": metrics.recall_all(evidence, self.hits),
        }
        if self.in_budget is not None:
            scores["in_budget"] = metrics.recall(evidence, self.in_budget)
        return scores


@dataclass(frozen=True, kw_only=True, slots=True)
class Call:
    """One request to a model: its reply as written, or why there was none."""

    model: str
    raw: str = ""
    failure: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0


@dataclass(frozen=True, kw_only=True, slots=True)
class Verdict:
    """`correct` is None where the judge failed or gave no clear verdict."""

    judge: str
    correct: bool | None
    calls: tuple[Call, ...] = ()


@dataclass(frozen=True, kw_only=True, slots=True)
class AnswerResult:
    """It has an `answer` or a `failure`, never both."""

    question: Question
    answer: str | None = None
    failure: str | None = None
    citations: tuple[str, ...] = ()
    calls: tuple[Call, ...] = ()
    search_ms: float | None = None
    answer_ms: float | None = None
    verdict: Verdict | None = None
    warning: str | None = None

    @property
    def finished(self) -> bool:
        return self.answer is not None

    def scores(self) -> dict[str, float]:
        """A failure scores nothing, even where silence would have been right."""
        question = self.question
        refused = self.answer is not None and metrics.is_refusal(self.answer)
        if question.unanswerable:
            return {"refused": float(refused)}
        scores = {"f1": metrics.answer_f1(self.answer or "", question.answer or "", question.category)}
        if self.verdict and self.verdict.correct is not None:
            scores["judged"] = float(self.verdict.correct)
        return scores
