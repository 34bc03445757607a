"""From signals to scores between 0 and 1 that can be compared across questions.

The weighted sum of signals orders the candidates, but its best is always high, even when nothing is
relevant. Raw similarity and word coverage say how much there is to find, and set the scale.
"""

import re
from collections.abc import Mapping

import numpy as np

from kgmem.recall.candidates import Candidates, Column, Mask
from kgmem.recall.question import FRAME_WEIGHT
from kgmem.recall.ranking import Ranking
from kgmem.recall.signals import about_period, asks, said_in_period

SESSION_MATCHES = 0.4  # the score from which session content counts as a match
_UNRELATED_SIMILARITY = 0.12  # chance alone gives this much
_UNRELATED_FACT_SIMILARITY = 0.2  # a few plain words are somewhat like any question
_CLEAR_MATCH = 0.35  # where the best relevance is less, all scores shrink
_NUMBER = re.compile(r" (\d\S*)")
_SIMILARITY_SCALE = 0.25
_FULL_SUPPORT = 0.2  # with less relevance than this, of its own or next to it, a candidate fades out


def weighted_sum(signals: Mapping[str, Column], ranking: Ranking, size: int) -> Column:
    return sum((ranking.weights[name] * values for name, values in signals.items()), np.zeros(size))


def shares_of(signals: Mapping[str, float], ranking: Ranking) -> dict[str, float]:
    """Each signal's part in what raised a hit, the largest first. They add up to 1."""
    parts = {name: part for name, value in signals.items() if (part := ranking.weights[name] * value) > 0}
    return {name: parts[name] / sum(parts.values()) for name in sorted(parts, key=lambda name: -parts[name])}


def relevance(c: Candidates) -> Column:
    """How well each candidate matches by itself, whatever else was found."""
    chance = [_UNRELATED_FACT_SIMILARITY if row.kind == "fact" else _UNRELATED_SIMILARITY for row in c.rows]
    by_meaning = np.maximum(np.nan_to_num(c.similarity) - chance, 0) / _SIMILARITY_SCALE
    # "What did Ana say yesterday?" has no topic: who and when are all there is to match.
    topics = sum(c.question.terms[term] > FRAME_WEIGHT for term in c.question.wordings[0])
    in_period = np.maximum(said_in_period(c), about_period(c))
    by_frame = np.maximum(in_period, c.named_speaker * (topics == 0)) * 0.6 / (1 + topics) ** 2
    return np.asarray(1 - np.exp(-by_meaning) * (1 - 0.9 * c.coverage) * (1 - by_frame))


def scores_of(c: Candidates, strength: Column, eligible: Mask, ranking: Ranking) -> Column:
    """Session content and knowledge are each scaled against their own best, then weighed together."""
    own = relevance(c)
    near = [c.at_step(own, step) for step in (-2, -1, 1, 2)]
    bridged = c.through("MENTIONS", own)
    near += [bridged, 0.7 * c.through("MENTIONS", bridged), c.through("SUPPORTED_BY", own)]
    support = np.maximum(own, 0.7 * np.max(near, axis=0))
    strength = _newest_twin_first(c, strength)
    scores = np.zeros(len(c))
    for side in (eligible & c.is_said, eligible & ~c.is_said):
        if side.any():
            best, behind = support[side].max(), strength[side].max() - strength[side]
            scores[side] = best * min(best / _CLEAR_MATCH, 1) * 0.5 ** (behind / ranking.spread)
    scores *= np.minimum(support / _FULL_SUPPORT, 1)
    # The question itself, stored a moment ago, is no match. Nor is the small talk around it.
    tells = c.is_said & (own >= _CLEAR_MATCH) & (asks(c) == 0)
    if scores.max(where=tells, initial=0) >= SESSION_MATCHES:
        scores[~c.is_said] *= ranking.knowledge_weight
    return scores


def _newest_twin_first(c: Candidates, strength: Column) -> Column:
    """Among messages that differ only in a number that was not asked for, the newest gets the best place.

    "My desk is number 7" and "My desk is number 8" match alike but for noise, which recency should beat.
    """
    if c.question.periods or "earliest" in c.question.intents:
        return strength
    twins: dict[object, list[int]] = {}
    for i in np.flatnonzero(c.is_message & (c.coverage > 0)).tolist():
        row = c.rows[i]
        numbers = [term for term in _NUMBER.findall(f" {row.terms}") if term not in c.question.terms]
        twins.setdefault((c.terms[i].difference(numbers), row.speaker, row.role), []).append(i)
    strength = strength.copy()
    for group in twins.values():
        if len(group) > 1:
            current = c.question.current_session
            group.sort(key=lambda i: (c.rows[i].session_id == current, c.newness[i]))
            strength[group] = np.sort(strength[group])
    return strength
