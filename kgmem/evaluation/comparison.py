"""Two configurations, question by question. Each is one run, or several that repeat it."""

from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import Any, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.evaluation import metrics
from kgmem.evaluation.runs import Run
from kgmem.evaluation.summaries import notes

NO_DIFFERENCE = "no difference"

_Scores: TypeAlias = Mapping[str, Mapping[str, float]]  # by question, then by metric


def compare(a: Sequence[Run[Any]], b: Sequence[Run[Any]]) -> dict[str, Any]:
    """Differences are B less A, in points, over the questions that every run asked."""
    everything = [*a, *b]
    _check(a, b)
    first = a[0].by_id
    shared = [id for id in first if all(_asks_the_same(run, a[0], id) for run in everything)]
    if not shared:
        raise InvalidInputError("These runs share no question; run both on the same data, limit and seed.")
    left, right = ([{id: run.by_id[id].scores() for id in shared} for run in side] for side in (a, b))
    settings_a, settings_b = a[0].header.settings, b[0].header.settings
    remarks = [
        f"{name}: {note}" for name, side in (("A", a), ("B", b)) for run in side for note in notes(run)
    ]
    if left_out := len({id for run in everything for id in run.by_id}) - len(shared):
        remarks.append(f"Questions left out, as not every run has them with the same labels: {left_out}.")
    return {
        "kind": a[0].header.kind,
        "questions": len(shared),
        "runs": [len(a), len(b)],
        "changed": {
            name: [settings_a.get(name), settings_b.get(name)]
            for name in {**settings_a, **settings_b}
            if settings_a.get(name) != settings_b.get(name)
        },
        "scores": _differences(left, right, shared),
        "categories": {
            category: _differences(
                left, right, [id for id in shared if first[id].question.category == category]
            )
            for category in sorted({first[id].question.category for id in shared})
        },
        "notes": list(dict.fromkeys(remarks)),
    }


def _check(a: Sequence[Run[Any]], b: Sequence[Run[Any]]) -> None:
    if len({run.header.kind for run in (*a, *b)}) > 1:
        raise InvalidInputError("A run of recall cannot be compared with one of answers; give two of a kind.")
    for side in (a, b):
        if other := next((run for run in side if run.header.settings != side[0].header.settings), None):
            raise InvalidInputError(
                f"{other.path} does not repeat {side[0].path}: its settings differ. Move it elsewhere."
            )


def _asks_the_same(run: Run[Any], first: Run[Any], id: str) -> bool:
    return id in run.by_id and bool(run.by_id[id].question == first.by_id[id].question)


def _differences(a: Sequence[_Scores], b: Sequence[_Scores], ids: Sequence[str]) -> dict[str, Any]:
    found = {}
    for metric in dict.fromkeys(metric for id in ids for metric in a[0][id]):
        if scored := [id for id in ids if all(metric in run[id] for run in (*a, *b))]:
            left, right = ([[100 * run[id][metric] for id in scored] for run in side] for side in (a, b))
            found[metric] = _difference(left, right)
    return found


def _difference(a: Sequence[Sequence[float]], b: Sequence[Sequence[float]]) -> dict[str, Any]:
    """Each side is a row of scores for each run."""
    left, right = ([fmean(repeats) for repeats in zip(*side, strict=True)] for side in (a, b))
    differences = [after - before for before, after in zip(left, right, strict=True)]
    difference = fmean(differences)
    low, high = metrics.interval(differences)
    means = [[fmean(run) for run in side] for side in (a, b) if len(side) > 1]
    noise_floor = max((max(side) - min(side) for side in means), default=None)
    # On a few questions the bootstrap is too sure of itself, so the sign test must agree.
    real = (
        (low > 0 or high < 0)
        and metrics.chance_of(differences) < 1 - metrics.CONFIDENCE
        and abs(difference) > (noise_floor or 0)
    )
    return {
        "questions": len(differences),
        "a": fmean(left),
        "b": fmean(right),
        "difference": difference,
        "low": low,
        "high": high,
        "noise_floor": noise_floor,
        "better": sum(value > 1e-9 for value in differences),
        "worse": sum(value < -1e-9 for value in differences),
        "verdict": NO_DIFFERENCE if not real else "B is better" if difference > 0 else "A is better",
    }
