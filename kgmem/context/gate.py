"""Whether anything in memory bears on a turn.

Recall always has a best hit. This weighs how good the best are in absolute terms, with the weights in
`gate.json`, which `python -m benchmarks.gate --write` fits.
"""

import json
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

from kgmem.recall.rank import Candidates, Ranked

WEIGHTS = files(__package__) / "gate.json"


def is_relevant(candidates: Candidates, ranked: Ranked) -> bool:
    return bool(ranked.winners) and strength(features(candidates, ranked), _fitted()) > 0


def strength(values: Mapping[str, float], weights: Mapping[str, float]) -> float:
    return sum(weight * values[name] for name, weight in weights.items())


def features(c: Candidates, ranked: Ranked) -> dict[str, float]:
    """There must be a winner."""
    best = list(ranked.winners[:3])
    return {
        "bias": 1.0,
        "score": float(ranked.scores[best[0]]),
    }


@cache
def _fitted() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))
