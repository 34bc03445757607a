"""Ranking: candidates in, scores out. Nothing here reads the store, a model, a file or the clock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column, Mask
from kgmem.recall.rank.order import best_first
from kgmem.recall.rank.scores import Ranking, scores_of, weighted_sum
from kgmem.recall.rank.signals import signals_of
from kgmem.recall.rank.versions import newest_version_first

__all__ = ["SCORE_DIGITS", "Candidates", "Ranked", "Ranking", "rank", "with_runners_up"]

SCORE_DIGITS = 4  # closer than this is a tie, which goes to the newer


@dataclass(frozen=True, slots=True)
class Ranked:
    """Each column has a value for every row of the candidates."""

    winners: Sequence[int]  # their rows, best first
    scores: Column
    signals: Mapping[str, Column]
    passing: Mask  # eligible, and at `min_score` or above

    def signals_at(self, row: int) -> dict[str, float]:
        """Those of a row's signals that are not 0."""
        values = {}
        for name, column in self.signals.items():
            if value := column.item(row):
                values[name] = round(float(value), SCORE_DIGITS)
        return values


def rank(candidates: Candidates, ranking: Ranking, limit: int) -> Ranked:
    """Score the candidates, and choose at most `limit` of them."""
    signals = signals_of(candidates, ranking.weights)
    strength = weighted_sum(signals, ranking.weights, len(candidates))
    strength = newest_version_first(candidates, strength)
    scores = scores_of(candidates, strength, ranking).round(SCORE_DIGITS)
    passing = candidates.eligible & (scores >= ranking.min_score)
    return Ranked(best_first(candidates, scores, passing, limit), scores, signals, passing)


def with_runners_up(candidates: Candidates, ranked: Ranked, places: int, floor: float) -> Ranked:
    """The winners, and after them those that would also win with so many places and that least score."""
    if not 0 < len(ranked.winners) < places:
        return ranked
    passing = ranked.passing | (candidates.eligible & (ranked.scores >= floor))
    wider = best_first(candidates, ranked.scores, passing, places)
    return replace(ranked, winners=list(dict.fromkeys([*ranked.winners, *wider])))
