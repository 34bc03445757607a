"""Two configurations, question by question. Each is one run, or several that repeat it."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgmem.errors import InvalidInputError
from kgmem.evaluation import metrics
from kgmem.evaluation.questions import Question
from kgmem.evaluation.runs import Run, Settings
from kgmem.evaluation.summaries import notes

NO_DIFFERENCE = "no difference"

_Side: TypeAlias = Sequence[Run[Any]]


def compare(a: _Side, b: _Side) -> dict[str, Any]:
    """Differences are B less A, in points, over the questions that every run asked."""
    _check(a, b)
    first, everything = a[0], [*a, *b]
    shared, by_category = [], defaultdict(list)
    for id, result in first.by_id.items():
        if _all_ask(everything, result.question):
            shared.append(id)
            by_category[result.question.category].append(id)
    if not shared:
        raise InvalidInputError("These runs share no question; run both on the same data, limit and seed.")
    return {
        "kind": first.header.kind,
        "questions": len(shared),
        "runs": [len(a), len(b)],
        "changed": _changed(first.header.settings, b[0].header.settings),
        "scores": _differences(a, b, shared),
        "categories": {name: _differences(a, b, by_category[name]) for name in sorted(by_category)},
        "notes": _remarks(a, b, len(shared)),
    }


def _check(a: _Side, b: _Side) -> None:
    if len({run.header.kind for run in (*a, *b)}) > 1:
        raise InvalidInputError("A run of recall cannot be compared with one of answers; give two of a kind.")
    for first, *repeats in (a, b):
        for other in repeats:
            if other.header.settings != first.header.settings:
                raise InvalidInputError(
                    f"{other.path} does not repeat {first.path}: its settings differ. Move it elsewhere."
                )


def _all_ask(runs: _Side, question: Question) -> bool:
    for run in runs:
        result = run.by_id.get(question.id)
        if result is None or result.question != question:
            return False
    return True


def _changed(a: Settings, b: Settings) -> dict[str, list[object]]:
    changed: dict[str, list[object]] = {}
    for name in {**a, **b}:
        if a.get(name) != b.get(name):
            changed[name] = [a.get(name), b.get(name)]
    return changed


def _remarks(a: _Side, b: _Side, shared: int) -> list[str]:
    remarks = []
    asked: set[str] = set()
    for name, side in (("A", a), ("B", b)):
        for run in side:
            for note in notes(run):
                remarks.append(f"{name}: {note}")
            asked.update(run.by_id)
    if left_out := len(asked) - shared:
        remarks.append(f"Questions left out, as not every run has them with the same labels: {left_out}.")
    return list(dict.fromkeys(remarks))


def _differences(a: _Side, b: _Side, ids: Sequence[str]) -> dict[str, Any]:
    points = defaultdict(list)  # by metric: a row for each question, with a column for each run
    for id in ids:
        scores = [run.by_id[id].scores() for run in (*a, *b)]
        for metric in scores[0]:
            if all(metric in own for own in scores):
                points[metric].append([100 * own[metric] for own in scores])
    found = {}
    for metric, rows in points.items():
        table = np.array(rows, dtype=float)
        found[metric] = _difference(table[:, : len(a)], table[:, len(a) :])
    return found


def _difference(a: NDArray[np.float64], b: NDArray[np.float64]) -> dict[str, Any]:
    """Each side has a row for each question, and a column for each run."""
    differences = b.mean(axis=1) - a.mean(axis=1)
    difference = float(differences.mean())
    low, high = metrics.interval(differences.tolist())
    spreads = []
    for side in (a, b):
        run_means = side.mean(axis=0)
        if len(run_means) > 1:
            spreads.append(float(np.ptp(run_means)))
    noise_floor = max(spreads, default=None)
    # On a few questions the bootstrap is too sure of itself, so the sign test must agree.
    is_real = (
        (low > 0 or high < 0)
        and metrics.chance_of(differences.tolist()) < 1 - metrics.CONFIDENCE
        and abs(difference) > (noise_floor or 0)
    )
    verdict = NO_DIFFERENCE
    if is_real:
        verdict = "B is better" if difference > 0 else "A is better"
    return {
        "questions": len(differences),
        "a": float(a.mean()),
        "b": float(b.mean()),
        "difference": difference,
        "low": low,
        "high": high,
        "noise_floor": noise_floor,
        "better": int((differences > 1e-9).sum()),
        "worse": int((differences < -1e-9).sum()),
        "verdict": verdict,
    }
