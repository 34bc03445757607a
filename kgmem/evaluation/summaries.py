"""A run in figures. Scores are percentages."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from statistics import fmean, median
from typing import Any

from kgmem.evaluation import metrics
from kgmem.evaluation.results import AnswerResult, RecallResult
from kgmem.evaluation.runs import Run

_CUTS = (1, 3, 5, 10, 20, 50, 100)


def summarise(run: Run[Any]) -> dict[str, Any]:
    results = run.results
    by_category, search_ms = defaultdict(list), []
    for result in results:
        by_category[result.question.category].append(result)
        search_ms.append(result.search_ms)
    own_figures = _recall_figures if run.header.kind == "recall" else _answer_figures
    return {
        "kind": run.header.kind,
        "file": run.path and str(run.path),
        "settings": dict(run.header.settings),
        "questions": len(results),
        "not_asked": len(run.header.questions) - len(results),
        "scores": _scores(results),
        "categories": {name: _scores(by_category[name]) for name in sorted(by_category)},
        "search_ms": _spread(search_ms),
        **own_figures(run),
        "notes": notes(run),
    }


def notes(run: Run[Any]) -> list[str]:
    """What a reader of the scores must know."""
    results = run.results
    found = []
    for result in results:
        if result.warning and result.warning not in found:
            found.append(result.warning)
    if missing := len(run.header.questions) - len(results):
        found.append(f"Questions not yet asked: {missing}. Go on with --resume.")
    if run.header.settings.get("gold_category"):
        found.append("The gold category chose the reader's hint, which real use cannot do.")
    if run.header.kind == "answers":
        found += _answer_notes(results)
    return found


def _answer_notes(results: Sequence[AnswerResult]) -> Iterator[str]:
    failures, unjudged, any_verdict = [], 0, False
    for result in results:
        if result.failure:
            failures.append(result.failure)
        if not result.question.unanswerable:
            unjudged += "judged" not in result.scores()
            any_verdict |= bool(result.verdict)
    if failures:
        yield f"Failed questions: {len(failures)}. They score 0; --resume asks them again. {failures[0]}"
    if unjudged and any_verdict:
        yield f"Answers with no clear verdict, left out of the judge's score: {unjudged}."


def _scores(results: Sequence[RecallResult | AnswerResult]) -> dict[str, dict[str, float]]:
    points = defaultdict(list)
    for result in results:
        for name, score in result.scores().items():
            points[name].append(100 * score)
    summary = {}
    for name, own in points.items():
        low, high = metrics.interval(own)
        summary[name] = {"low": low, "high": high, "mean": fmean(own), "questions": len(own)}
    return summary


def _spread(measured: Iterable[float | None]) -> dict[str, float] | None:
    if not (values := [value for value in measured if value is not None]):
        return None
    return {"mean": fmean(values), "median": median(values), "p95": metrics.percentile(values, 95)}


def _mean(values: Sequence[float]) -> float | None:
    return fmean(values) if values else None


def _recall_figures(run: Run[Any]) -> dict[str, Any]:
    results: list[RecallResult] = run.results
    k = run.header.settings.get("k")
    recall_at = {}
    for cut in _CUTS:
        if isinstance(k, int) and cut <= k:
            points = []
            for result in results:
                points.append(100 * metrics.recall(result.question.evidence, result.hits, cut))
            recall_at[str(cut)] = _mean(points)
    return {"recall_at": recall_at, "tokens": {"context": _mean([result.tokens for result in results])}}


def _answer_figures(run: Run[Any]) -> dict[str, Any]:
    results: list[AnswerResult] = run.results
    answered, answer_ms, tokens_in, tokens_out, judges = [], [], [], [], set()
    for result in results:
        answer_ms.append(result.answer_ms)
        if result.verdict:
            judges.add(result.verdict.judge)
        if result.answer is not None:
            answered.append(result)
            tokens_in.append(sum(call.input_tokens for call in result.calls))
            tokens_out.append(sum(call.output_tokens for call in result.calls))
    return {
        "failures": len(results) - len(answered),
        "judges": sorted(judges),
        "answer_ms": _spread(answer_ms),
        "tokens": {"input": _mean(tokens_in), "output": _mean(tokens_out)},
        "samples": _samples(answered),
    }


def _samples(answered: Sequence[AnswerResult]) -> list[dict[str, str | None]]:
    """The best, the middle one and the worst, so that the samples do not flatter."""
    if not answered:
        return []
    ranked = sorted(answered, key=lambda result: -next(iter(result.scores().values())))
    samples = []
    for place in sorted({0, len(ranked) // 2, len(ranked) - 1}):
        question, answer = ranked[place].question, ranked[place].answer
        samples.append(
            {"id": question.id, "question": question.text, "gold": question.answer, "answer": answer}
        )
    return samples
