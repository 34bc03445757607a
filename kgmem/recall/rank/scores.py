"""From signals to scores between 0 and 1 that can be compared across questions.

The weighted sum of signals orders the candidates, but its best is always high, even when nothing is
relevant. Raw similarity and word coverage say how much there is to find, and set the scale.
"""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column
from kgmem.recall.rank.signals import about_period, asks, said_in_period

SESSION_MATCHES = 0.4  # the score from which session content counts as a match
_UNRELATED_SIMILARITY = 0.12  # chance alone gives this much
_UNRELATED_FACT_SIMILARITY = 0.2  # a few plain words are somewhat like any question
_SIMILARITY_SCALE = 0.25
_CLEAR_MATCH = 0.35  # where the best relevance is less, all scores shrink
_FULL_SUPPORT = 0.2  # with less relevance than this, of its own or next to it, a candidate fades out
_PASSED_ON = 0.7  # of a relevance, at each step along the graph


@dataclass(frozen=True, kw_only=True, slots=True)
class Ranking:
    """The weight of each signal, and the few numbers that turn their sum into a score."""

    weights: Mapping[str, float]
    knowledge_weight: float  # of facts and documents, when session content matches too
    min_score: float  # the floor
    spread: float  # a hit whose weighted sum is this far below the best one's has half its score


def weighted_sum(signals: Mapping[str, Column], weights: Mapping[str, float], size: int) -> Column:
    total = np.zeros(size)
    for name, weight in weights.items():
        total += weight * signals[name]
    return total


def scores_of(c: Candidates, strength: Column, ranking: Ranking) -> Column:
    """Session content and knowledge are each scaled against their own best, then weighed together."""
    relevance = _relevance(c)
    support = _support(c, relevance)
    scores = np.zeros(len(c))
    for side in (c.eligible & c.is_said, c.eligible & ~c.is_said):
        if side.any():
            best, behind = support[side].max(), strength[side].max() - strength[side]
            scores[side] = best * min(best / _CLEAR_MATCH, 1) * 0.5 ** (behind / ranking.spread)
    scores *= np.minimum(support / _FULL_SUPPORT, 1)
    # The question itself, stored a moment ago, is no match. Nor is the small talk around it.
    tells = c.is_said & (relevance >= _CLEAR_MATCH) & (asks(c) == 0)
    if scores.max(where=tells, initial=0) >= SESSION_MATCHES:
        scores[~c.is_said] *= ranking.knowledge_weight
    return scores


def _relevance(c: Candidates) -> Column:
    """How well each candidate matches by itself, whatever else was found."""
    is_fact = np.array([row.kind == "fact" for row in c.rows], dtype=bool)
    chance = np.where(is_fact, _UNRELATED_FACT_SIMILARITY, _UNRELATED_SIMILARITY)
    by_meaning = np.maximum(np.nan_to_num(c.match.similarity) - chance, 0) / _SIMILARITY_SCALE
    # The more else a question asks, the less the right day or speaker shows.
    who_or_when = np.max([said_in_period(c), about_period(c), c.match.by_speaker], axis=0)
    by_frame = who_or_when * 0.6 / (1 + len(c.question.topic_terms)) ** 2
    by_topic = 1 - np.exp(-by_meaning) * (1 - 0.9 * c.match.coverage) * (1 - by_frame)
    return np.asarray(np.maximum(by_topic, 0.95 * c.match.telling))


def _support(c: Candidates, relevance: Column) -> Column:
    """The best of a candidate's own relevance and of what the graph passes to it."""
    bridged = c.through("MENTIONS", relevance)
    near = [bridged, _PASSED_ON * c.through("MENTIONS", bridged), c.through("SUPPORTED_BY", relevance)]
    for step in (-2, -1, 1, 2):
        near.append(c.at_step(relevance, step))
    return np.asarray(np.maximum(relevance, _PASSED_ON * np.max(near, axis=0)))
