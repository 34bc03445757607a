"""The items that may answer a question, and how the graph joins them. Signals read nothing else."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kgmem.recall.question import Question
from kgmem.recall.rank.columns import NO_ROW, Column, Mask, Rows, column, is_said, values_at
from kgmem.recall.rank.matching import Match, named_speaker
from kgmem.store.search import Passage

_MORE_THAN_ANY_POSITION = 2**40
_TYPICAL_BEST_SUM = 12


@dataclass(frozen=True)
class Candidates:
    question: Question
    rows: Sequence[Passage]  # one for each item
    match: Match
    eligible: Mask  # a row that is not may pass a score to others, but never wins

    def __len__(self) -> int:
        return len(self.rows)

    def after(self, standing: Column) -> "Candidates":
        """The same candidates, for the signals that follow a first ranking."""
        later = copy(self)  # it keeps the columns that have been worked out
        vars(later)["standing"] = standing
        return later

    # Columns

    @cached_property
    def standing(self) -> Column:
        """The weighted sum of the first ranking's signals. Before there is one, a guess on the same scale."""
        return _TYPICAL_BEST_SUM * self.rough_score

    @cached_property
    def is_message(self) -> Mask:
        return np.array([row.kind == "message" for row in self.rows], dtype=bool)

    @cached_property
    def is_said(self) -> Mask:
        """Messages and summaries; the rest is knowledge."""
        return is_said(self.rows)

    @cached_property
    def session(self) -> Rows:
        """The same number for the rows of one session."""
        return _numbered(row.session_id for row in self.rows)

    @cached_property
    def time(self) -> Column:
        return column([row.time for row in self.rows])

    @cached_property
    def newness(self) -> Column:
        """From 0 for the oldest to 1 for the newest, by rank. What is undated counts as old."""
        order = np.lexsort((self._positions, np.nan_to_num(self.time, nan=-np.inf)))
        return np.argsort(order) / max(len(self) - 1, 1)

    @cached_property
    def named_speaker(self) -> Column:
        return named_speaker(self.question, self.rows)

    @cached_property
    def rough_score(self) -> Column:
        """A first guess at the order, from 0 to 1, for signals that compare the rows of a session."""
        by_text = self.match.likeness.sum(axis=1) + self.match.overall
        return np.asarray(0.4 * by_text + 0.2 * self.named_speaker)

    # Values passed along the graph. What is no candidate passes on 0.

    def at_step(self, values: Column, step: int) -> Column:
        """For each message, the values of the turn `step` further on."""
        return values_at(values, self._steps[step])

    def replied_to(self, values: Column) -> Column:
        """For each message, the values of another speaker's turn just before it, or before its first part."""
        return values_at(values, self._replied_to)

    def best_in_session(self, values: Column) -> Column:
        best = np.zeros_like(values)
        np.maximum.at(best, self.session[self.is_said], values[self.is_said])
        return values_at(best, np.where(self.is_said, self.session, NO_ROW))

    def place_in_session(self, values: Column) -> Column:
        """How many rows of the same session have a higher value."""
        order = np.lexsort((-values, self.session))
        sessions, ranked = self.session[order], values[order]
        differs = (np.diff(sessions, prepend=-1) != 0) | (np.diff(ranked, prepend=0) != 0)
        first_equal = np.maximum.accumulate(np.arange(len(self)) * differs)
        places = (first_equal - np.searchsorted(sessions, sessions))[np.argsort(order)]
        return np.asarray(places * self.is_said, dtype=np.float64)

    def through(self, relationship: str, values: Column) -> Column:
        """The best value among the seeds that reached each row that way, damped by the way's fan-out."""
        reached = np.zeros(len(self))
        if relationship in self._links:
            rows, seeds, fan_outs = self._links[relationship]
            np.maximum.at(reached, rows, values[seeds] / np.sqrt(fan_outs))
        return reached

    @cached_property
    def index(self) -> Mapping[tuple[str, str], int]:
        """The row of each namespace and id."""
        return {row.key: i for i, row in enumerate(self.rows)}

    @cached_property
    def _positions(self) -> np.ndarray:
        return np.array([row.position or 0 for row in self.rows], dtype=np.int64)

    @cached_property
    def _replied_to(self) -> Rows:
        voices = _numbered((row.speaker, row.role) for row in self.rows)
        before = self._steps[-1]
        goes_on = (before != NO_ROW) & (voices[before] == voices)
        turn = np.where(goes_on, self._steps[-2], before)
        return np.where(voices[turn] == voices, NO_ROW, turn)

    @cached_property
    def _steps(self) -> Mapping[int, Rows]:
        """For each step along NEXT, the row that it leads to from each row."""
        turns = (self.session.astype(np.int64) * _MORE_THAN_ANY_POSITION + self._positions)[self.is_message]
        rows, steps = np.flatnonzero(self.is_message), {}
        for step in (1, 2):
            _, earlier, later = np.intersect1d(turns + step, turns, return_indices=True)
            steps[step], steps[-step] = np.full((2, len(self)), NO_ROW)
            steps[step][rows[earlier]] = rows[later]
            steps[-step][rows[later]] = rows[earlier]
        return steps

    @cached_property
    def _links(self) -> Mapping[str, Rows]:
        """For each relationship, the row, the seed's row and the fan-out of every link."""
        links = defaultdict(list)
        for i, row in enumerate(self.rows):
            for link in row.links:
                links[link.relationship].append((i, self.index[row.namespace, link.seed], link.fan_out))
        return {relationship: np.array(each).T for relationship, each in links.items()}


def _numbered(values: Iterable[Hashable]) -> Rows:
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(value, len(numbers)) for value in values], dtype=np.intp)
