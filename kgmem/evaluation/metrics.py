"""Scores of one question, between 0 and 1, and statistics over many."""

import re
import string
from collections import Counter
from collections.abc import Collection, Sequence
from statistics import fmean

import numpy as np
import Stemmer

RESAMPLES = 2_000
CONFIDENCE = 0.95

_PUNCTUATION = str.maketrans("", "", string.punctuation)
_ARTICLES = re.compile(r"\b(a|an|the|and)\b")
# kgmem's own word, and the two phrases that LoCoMo's scorer accepts.
_REFUSAL = re.compile(r"^\W*unanswerable\W*$|no information available|not mentioned", re.IGNORECASE)


def recall(evidence: Collection[str], found: Sequence[str | None], k: int | None = None) -> float:
    """The fraction of the evidence in the first `k` places. None is a hit that is no message."""
    return len(set(evidence) & set(found[:k])) / len(set(evidence))


def recall_all(evidence: Collection[str], found: Sequence[str | None], k: int | None = None) -> float:
    """1 if all of the evidence is in the first `k` places, else 0."""
    return float(set(evidence) <= set(found[:k]))


def is_refusal(answer: str) -> bool:
    return bool(_REFUSAL.search(answer))


def answer_f1(answer: str, gold: str, category: str) -> float:
    """LoCoMo's official F1, with its rules for lists and for answers that give a reason."""
    if category == "multi-hop":
        best = []
        for wanted in gold.split(","):
            best.append(max(token_f1(part, wanted) for part in answer.split(",")))
        return fmean(best)
    if category == "open-domain":
        gold = gold.partition(";")[0]
    return token_f1(answer, gold)


def token_f1(answer: str, gold: str) -> float:
    given, wanted = _stems(answer), _stems(gold)
    shared = (given & wanted).total()
    return 2 * shared / (given.total() + wanted.total()) if shared else 0.0


def interval(values: Sequence[float], seed: int = 0) -> tuple[float, float]:
    """The 95% percentile bootstrap interval of the mean."""
    generator = np.random.default_rng(seed)
    array = np.sort(values)  # so that the order of the questions does not move it
    means = [generator.choice(array, len(array)).mean() for _ in range(RESAMPLES)]
    low, high = np.quantile(means, [(1 - CONFIDENCE) / 2, (1 + CONFIDENCE) / 2])
    return float(low), float(high)


def chance_of(differences: Sequence[float], seed: int = 0) -> float:
    """How often a mean this far from zero arises when each pair's sides are swapped at random."""
    generator = np.random.default_rng(seed)
    array = np.sort(differences)
    sums = np.array([generator.choice([-1, 1], len(array)) @ array for _ in range(RESAMPLES)])
    return float(np.mean(np.abs(sums) >= abs(array.sum()) - 1e-9))


def percentile(values: Sequence[float], percent: float) -> float:
    """The smallest of the values that at least `percent` of them do not exceed."""
    return float(np.percentile(values, percent, method="inverted_cdf"))


def _stems(text: str) -> Counter[str]:
    words = _ARTICLES.sub(" ", text.lower().translate(_PUNCTUATION)).split()
    porter = Stemmer.Stemmer("porter")
    stems: Counter[str] = Counter()
    for word in words:
        # Porter's own program leaves two-letter words alone; Snowball's would make "is" the same as "I".
        stem = word if len(word) <= 2 else porter.stemWord(word)
        stems[stem] += 1
    return stems
