"""How alike two steps are, on a scale measured for the embedder in use.

A fixed threshold does not carry over: one embedder puts unrelated texts near 0, another near 0.75.
"""

import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations
from statistics import fmean, stdev
from typing import TypeAlias

Embed: TypeAlias = Callable[[str], Sequence[float]]

# Each holds a step, the same step in other words, and a step that goes on from it.
_PROBES = (
    (
        "Mara's brother is called Ivo.",
        "The name of Mara's brother is Ivo.",
        "Ivo teaches at a sailing school.",
    ),
    ("The job fails because the disk is full.", "A full disk makes the job fail.", "Old logs fill the disk."),
    ("She paid 40 euros for the lamp.", "The lamp cost her 40 euros.", "She sold the lamp to a neighbour."),
    (
        "They flew to Quito in May.",
        "In May they took a flight to Quito.",
        "In Quito they stayed with an aunt.",
    ),
    ("Tomas cannot eat walnuts.", "Walnuts are something Tomas can't eat.", "The cake has walnuts in it."),
)
_NAME_OR_NUMBER = re.compile(r"(?<=[^.!?\s] )[A-ZÀ-Þ]\w+|\d+")


@dataclass(frozen=True, slots=True)
class Thresholds:
    unrelated: float  # at or below it, two texts have nothing to do with each other
    repeat: float  # at or above it, they say the same


def cosine(a: Sequence[float], b: Sequence[float]) -> float:
    size = math.hypot(*a) * math.hypot(*b)
    if not size:
        return 0.0
    return float(sum(x * y for x, y in zip(a, b, strict=True)) / size)


@lru_cache(maxsize=4)
def measure(embed: Embed) -> Thresholds:
    """Unrelated ends two deviations above its mean. Repeat lies as many deviations from both its sides."""
    probes = [list(map(embed, probe)) for probe in _PROBES]
    apart: list[float] = []
    for one, other in combinations(probes, 2):
        apart += map(cosine, one, other)
    same, onward = [], []
    for step, reworded, next_step in probes:
        same.append(cosine(step, reworded))
        onward.append(cosine(step, next_step))
    spread = stdev(same) + stdev(onward)
    share = stdev(onward) / spread if spread else 0.5
    return Thresholds(fmean(apart) + 2 * stdev(apart), fmean(onward) + share * (fmean(same) - fmean(onward)))


class Similarity:
    """Compares texts, embedding each once."""

    def __init__(self, embed: Embed) -> None:
        self._embed = lru_cache(maxsize=None)(embed)
        self.thresholds = measure(embed)

    def __call__(self, a: str, b: str) -> float:
        if not a.strip() or not b.strip():
            return 0.0
        return cosine(self._embed(a), self._embed(b))

    def repeated(self, text: str, earlier: Sequence[str]) -> int | None:
        """Which earlier text it says again. A new name or number is news: lockers 214 and 215 embed alike."""
        for index, other in enumerate(earlier):
            if text.casefold() == other.casefold():
                return index
            known = set(re.findall(r"[^\W\d]+|\d+", other.casefold()))
            is_new = any(word.casefold() not in known for word in _NAME_OR_NUMBER.findall(text))
            if not is_new and self(text, other) >= self.thresholds.repeat:
                return index
        return None
