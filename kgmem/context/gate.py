"""Whether anything in memory bears on a turn.

Recall always has a best hit. This weighs how good the best are in absolute terms, with the weights in
`gate.json`, which `python -m benchmarks.gate --write` fits.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files

import numpy as np

from kgmem.recall.rank import Candidates, Ranked
from kgmem.recall.rank.scores import SESSION_MATCHES
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

WEIGHTS = files(__package__) / "gate.json"

_TYPICAL_SIMILARITY = 0.6
# The weights were fitted within these bounds.
_MANY_TERMS = 8
_FEW_CANDIDATES, _MANY_CANDIDATES = 20, 200
# Such as TS2322, ECONNREFUSED, invoice_no_key and nginx.conf
_IDENTIFIER = deferred(r"\b(?:[A-Z]+\d{3,}|[A-Z]{6,}|[^\W_]+_\w+|[^\W\d][\w-]+\.[a-z]{2,5})\b")


def is_relevant(candidates: Candidates, ranked: Ranked) -> bool:
    verdict = settled(candidates, ranked)
    return strength(features(candidates, ranked), _fitted()) > 0 if verdict is None else verdict


def settled(c: Candidates, ranked: Ranked) -> bool | None:
    """The verdict where it needs no weights. "What did we say yesterday?" has no topic to match."""
    if not ranked.winners:
        return False
    if c.question.is_only_who_or_when or c.question.is_only_about_sessions:
        return bool(ranked.scores[ranked.winners[0]] >= SESSION_MATCHES)
    return _shares_an_identifier(c, ranked.winners[0]) or None


def _shares_an_identifier(c: Candidates, row: int) -> bool:
    """An error's code means nothing to the embedder, and two texts seldom share one by chance."""
    text = c.question.text
    if text.isupper() and " " in text.strip():
        return False  # it is only shouted
    for identifier in _IDENTIFIER.findall(text):
        if (own := terms(identifier)) and c.rows[row].terms.issuperset(own):
            return True
    return False


def strength(values: Mapping[str, float], weights: Mapping[str, float]) -> float:
    """Above 0 for a turn that memory bears on."""
    return weights["bias"] + sum(weights[name] * value for name, value in values.items())


def features(c: Candidates, ranked: Ranked) -> dict[str, float]:
    # A text with no vector is taken at its words.
    similarity = np.where(
        np.isnan(c.match.similarity), _TYPICAL_SIMILARITY * c.match.coverage, c.match.similarity
    )
    best = np.sort(similarity[c.eligible])[::-1]
    return {
        "score": float(ranked.scores[ranked.winners[0]]),
        "best_similarity": float(best[0]),
        "top_five_similarity": float(best[:5].mean()),
        "names_a_speaker": float(bool(c.question.speakers)),
        # Chance matches come easily to a short turn, and in a large memory.
        "terms": math.log1p(min(len(c.question.topic_terms), _MANY_TERMS)),
        "size": math.log(min(max(len(c), _FEW_CANDIDATES), _MANY_CANDIDATES)) / 5,
    }


@cache
def _fitted() -> dict[str, float]:
    return dict(json.loads(WEIGHTS.read_text("utf-8")))
