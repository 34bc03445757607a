"""A run in figures. Scores are percentages."""

from collections.abc import Iterable, Sequence
from statistics import fmean, median
from typing import Any

from kgmem.evaluation import metrics
from kgmem.evaluation.results import AnswerResult, RecallResult
from kgmem.evaluation.runs import Run

_CUTS = (1, 3, 5, 10, 20, 50, 100)


def summarise(run: Run[Any]) -> dict[str, Any]:
    results = run.results
    categories = sorted({result.question.category for result in results})
    return {
        "kind": run.header.kind,
        "file": str(run.path) if run.path else None,
        "settings": dict(run.header.settings),
        "questions": len(results),
        "not_asked": len(run.header.questions) - len(results),
        "scores": _scores(results),
        "categories": {
            category: _scores([result for result in results if result.question.category == category])
            for category in categories
        },
        "search_ms": _spread(result.search_ms for result in results),
        **(_recall_figures(run) if run.header.kind == "recall" else _answer_figures(results)),
        "notes": notes(run),
    }


def notes(run: Run[Any]) -> list[str]:
    """What a reader of the scores must know."""
    results = run.results
    found = list(dict.fromkeys(result.warning for result in results if result.warning))
    if missing := len(run.header.questions) - len(results):
        found.append(f"Questions not yet asked: {missing}. Go on with --resume.")
    if run.header.settings.get("gold_category"):
        found.append("The gold category chose the reader's hint, which real use cannot do.")
    if run.header.kind == "answers":
        if failures := [result.failure for result in results if result.failure]:
            found.append(
                f"Failed questions: {len(failures)}. They score 0; --resume asks them again. {failures[0]}"
            )
        answerable = [result for result in results if not result.question.unanswerable]
        unjudged = sum("judged" not in result.scores() for result in answerable)
        if unjudged and any(result.verdict for result in answerable):
            found.append(f"Answers with no clear verdict, left out of the judge's score: {unjudged}.")
    return found


def _scores(results: Sequence[RecallResult | AnswerResult]) -> dict[str, dict[str, float]]:
    values: dict[str, list[float]] = {}
    for result in results:
        for name, score in result.scores().items():
            values.setdefault(name, []).append(100 * score)
    return {
        name: dict(zip(("low", "high"), metrics.interval(scores), strict=True))
        | {"mean": fmean(scores), "questions": len(scores)}
        for name, scores in values.items()
    }


def _spread(measured: Iterable[float | None]) -> dict[str, float] | None:
    if not (values := [value for value in measured if value is not None]):
        return None
    return {"mean": fmean(values), "median": median(values), "p95": metrics.percentile(values, 95)}


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _recall_figures(run: Run[RecallResult]) -> dict[str, Any]:
    k = run.header.settings.get("k")
    return {
        "recall_at": {
            str(cut): _mean([100 * metrics.recall(r.question.evidence, r.hits, cut) for r in run.results])
            for cut in _CUTS
            if isinstance(k, int) and cut <= k
        },
        "tokens": {"context": _mean([result.tokens for result in run.results])},
    }


def _answer_figures(results: Sequence[AnswerResult]) -> dict[str, Any]:
    answered = [result for result in results if result.answer is not None]
    ranked = sorted(answered, key=lambda result: -next(iter(result.scores().values())))
    # The best, the middle one and the worst, so that the samples do not flatter.
    places = sorted({0, len(ranked) // 2, len(ranked) - 1}) if ranked else []
    return {
        "failures": len(results) - len(answered),
        "judges": sorted({result.verdict.judge for result in results if result.verdict}),
        "answer_ms": _spread(result.answer_ms for result in results),
        "tokens": {
            "input": _mean([sum(call.input_tokens for call in result.calls) for result in answered]),
            "output": _mean([sum(call.output_tokens for call in result.calls) for result in answered]),
        },
        "samples": [
            {"id": r.question.id, "question": r.question.text, "gold": r.question.answer, "answer": r.answer}
            for r in (ranked[place] for place in places)
        ],
    }
