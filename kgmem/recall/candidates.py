"""The items that may answer a question, as columns. Signals are made from these and nothing else."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from kgmem.models.sketches import best_matches
from kgmem.recall.meaning import Meaning
from kgmem.recall.question import Question
from kgmem.store.search import Passage
from kgmem.text.terms import terms
from kgmem.text.traits import TRAITS

Column: TypeAlias = NDArray[np.float64]
Mask: TypeAlias = NDArray[np.bool_]

# A long question has many words that no one message could hold. Only so many count against a candidate.
MAX_MISSING_TERMS = 4
REWORDING_COVERAGE = 0.8
_WEAKEST_BEST_SIMILARITY = 0.3  # so that the best of a poor lot does not look good
_WEAKEST_BEST_AGREEMENT = 0.45
_MORE_THAN_ANY_POSITION = 2**40
_GOOD_LIKENESS = 0.6
_TERMS_FOR_LIKENESS = 0.3


class Candidates:
    """One row an item, in a fixed order. A long item is represented by its best passage."""

    def __init__(
        self, question: Question, passages: Sequence[Passage], meaning: Meaning | None = None
    ) -> None:
        self.question = question
        self.rows = _without_stray_links(_best_passages(passages))
        self.unrelated = meaning.unrelated if meaning else 0.0  # the cosine of text about something else
        self._meaning = meaning
        self._only_when = question.only_who_or_when and bool(question.periods)
        self.index = {(row.namespace, row.id): i for i, row in enumerate(self.rows)}
        self._traits: dict[str, Column] = {}

    def __len__(self) -> int:
        return len(self.rows)

    def column(self, values: Sequence[Any]) -> Column:
        """Numbers or booleans as a column, with None as NaN."""
        return np.array(values, dtype=np.float64)

    def trait(self, name: str) -> list[Any]:
        place = TRAITS.index(name)
        return [row.traits[place] for row in self.rows]

    def said_trait(self, name: str) -> Column:
        """A trait that is a number or a boolean, for messages and summaries; 0 for knowledge."""
        if name not in self._traits:
            self._traits[name] = self.column([value or 0 for value in self.trait(name)]) * self.is_said
        return self._traits[name]

    def at_step(self, values: Column, step: int) -> Column:
        """For each message, the values of the turn `step` further on; 0 where that is no candidate."""
        return _rows_or_zero(values, self._steps[step])

    def replied_to(self, values: Column) -> Column:
        """For each message, the values of another speaker's turn just before it, or before its first part."""
        return _rows_or_zero(values, self._replied_to)

    def place_in_session(self, values: Column) -> Column:
        """How many rows of the same session have a higher value."""
        order = np.lexsort((-values, self.session))
        sessions, ranked = self.session[order], values[order]
        differs = (np.diff(sessions, prepend=-1) != 0) | (np.diff(ranked, prepend=0) != 0)
        first_equal = np.maximum.accumulate(np.arange(len(self)) * differs)
        places = (first_equal - np.searchsorted(sessions, sessions))[np.argsort(order)]
        return np.asarray(places * self.is_said, dtype=np.float64)

    def best_in_session(self, values: Column) -> Column:
        best = np.zeros_like(values)
        np.maximum.at(best, self.session[self.is_said], values[self.is_said])
        return _rows_or_zero(best, np.where(self.is_said, self.session, -1))

    def through(self, relationship: str, values: Column) -> Column:
        """The best value among the seeds that reached each row that way, damped by the way's fan-out."""
        reached = np.zeros(len(self))
        if links := self._links.get(relationship):
            rows, seeds, fan_outs = np.array(links).T
            np.maximum.at(reached, rows, values[seeds] / np.sqrt(fan_outs))
        return reached

    @cached_property
    def is_message(self) -> Mask:
        return np.array([row.kind == "message" for row in self.rows], dtype=bool)

    @cached_property
    def is_said(self) -> Mask:
        """Messages and summaries; the rest is knowledge."""
        return np.array([row.kind in ("message", "summary") for row in self.rows], dtype=bool)

    @cached_property
    def session(self) -> NDArray[np.intp]:
        numbers: dict[str | None, int] = {}
        return np.array(
            [numbers.setdefault(row.session_id, len(numbers)) for row in self.rows], dtype=np.intp
        )

    @cached_property
    def time(self) -> Column:
        return self.column([row.time for row in self.rows])

    @cached_property
    def newness(self) -> Column:
        """From 0 for the oldest to 1 for the newest, by rank. What is undated counts as old."""
        positions = self.column([row.position or 0 for row in self.rows])
        order = np.lexsort((positions, np.nan_to_num(self.time, nan=-np.inf)))
        return np.argsort(order) / max(len(self) - 1, 1)

    @cached_property
    def terms(self) -> list[frozenset[str]]:
        return [frozenset(row.terms.split()) for row in self.rows]

    @cached_property
    def rarity(self) -> Mapping[str, float]:
        """The inverse frequency among the candidates of each of the question's terms that one holds."""
        asked = set[str]() if self._only_when else set(self.question.terms)
        counts = Counter(term for held in self.terms for term in asked & held)
        return {term: math.log(2 + len(self) / count) for term, count in counts.items()}

    @cached_property
    def similarity(self) -> Column:
        """Cosine, rescaled so that unrelated text has 0 under any embedder. NaN where there is no vector."""
        cosine = self.column([row.cosine for row in self.rows])
        rescaled = np.maximum((cosine - self.unrelated) / (1 - self.unrelated), 0)
        return np.zeros(len(self)) if self.question.only_who_or_when else rescaled

    @cached_property
    def keyword(self) -> Column:
        """BM25, as a share of the best among the same kind of content."""
        scores = self.column([row.keyword for row in self.rows])
        return self._share_of_best(scores * (not self._only_when), 1e-9)

    @cached_property
    def vector(self) -> Column:
        """Similarity, as a share of the best. A text with no vector yet is taken at its words."""
        share = self._share_of_best(np.nan_to_num(self.similarity), _WEAKEST_BEST_SIMILARITY)
        return np.where(np.isnan(self.similarity), self.keyword, share)

    @cached_property
    def match(self) -> Column:
        """Both indexes' view of a row, from 0 to 1. This is what passes along the graph."""
        return (self.keyword + self.vector**2) / 2

    @cached_property
    def named_speaker(self) -> Column:
        """1 where the question names who said it, or who a fact is about, by any part of the name."""
        asked, known = self.question.wordings[0], {name.casefold() for name in self.question.speakers}
        named = {
            name: name.casefold() in known or not set(terms(name)).isdisjoint(asked)
            for name in {row.speaker for row in self.rows}
            if name and name != "user"
        }
        return self.column([named.get(row.speaker or "", False) for row in self.rows])

    @cached_property
    def coverage(self) -> Column:
        """The share of the question's words that each row holds, weighted by rarity."""
        return np.asarray(self.term_shares.sum(axis=1))

    @cached_property
    def term_shares(self) -> Column:
        """A column for each term asked: its part in a row's coverage of the wording that fits it best."""
        asked, weights = sorted(self.rarity), self.question.terms
        held = np.zeros((len(self), len(asked)))
        for place, term in enumerate(asked):
            held[:, place] = [term in own for own in self.terms]
        best, rarest = np.zeros_like(held), max(self.rarity.values(), default=1)
        for number, wording in enumerate(map(frozenset, self.question.wordings)):
            worth = self.column([weights[term] * self.rarity[term] * (term in wording) for term in asked])
            missing = math.fsum(weights[term] for term in wording if term not in self.rarity)
            total = worth.sum() + min(missing, MAX_MISSING_TERMS) * rarest
            shares = held * worth / (total or 1) * (REWORDING_COVERAGE if number else 1)
            best = np.where((shares.sum(axis=1) > best.sum(axis=1))[:, None], shares, best)
        return best

    @cached_property
    def likeness(self) -> Column:
        """A column for each word asked: how like it a row's closest word is. The best row adds up to 1."""
        if self.question.only_who_or_when:
            return np.zeros((len(self), 1))
        if self._meaning and self._meaning.sketch:
            agreement = best_matches(self._meaning.sketch, [row.sketch for row in self.rows])
            above_chance = np.maximum(agreement - self._meaning.unrelated_words, 0)
            best = np.fmax.reduce(above_chance, axis=0, initial=_WEAKEST_BEST_AGREEMENT)
            # The root favours a row with something for every word over one with all for a few.
            alike = np.sqrt(above_chance / best) / len(best)
            alike = np.where(np.isnan(alike), self.match[:, None] / len(best), alike)
        else:  # the embedder has no vectors for words, so the whole text's meaning stands in for them
            alike = np.column_stack([self.vector * _GOOD_LIKENESS, self.term_shares * _TERMS_FOR_LIKENESS])
        return alike / self._best(alike.sum(axis=1), _WEAKEST_BEST_SIMILARITY)[:, None]

    @cached_property
    def promise(self) -> Column:
        """A first guess at the order, from 0 to 1, for signals that compare the rows of a session."""
        return np.asarray(0.4 * (self.likeness.sum(axis=1) + self.match) + 0.2 * self.named_speaker)

    @cached_property
    def _replied_to(self) -> NDArray[np.intp]:
        numbers: dict[object, int] = {}
        voices = np.array([numbers.setdefault((r.speaker, r.role), len(numbers)) for r in self.rows], int)
        before = self._steps[-1]
        turn = np.where((before >= 0) & (voices[before] == voices), self._steps[-2], before)
        return np.where(voices[turn] == voices, -1, turn)

    @cached_property
    def _steps(self) -> Mapping[int, NDArray[np.intp]]:
        """For each step along NEXT, the row that it leads to from each row, or -1."""
        positions = np.array([row.position or 0 for row in self.rows], dtype=np.int64)
        turns = (self.session.astype(np.int64) * _MORE_THAN_ANY_POSITION + positions)[self.is_message]
        rows, steps = np.flatnonzero(self.is_message), {}
        for step in (1, 2):
            _, earlier, later = np.intersect1d(turns + step, turns, return_indices=True)
            steps[step], steps[-step] = np.full((2, len(self)), -1)
            steps[step][rows[earlier]], steps[-step][rows[later]] = rows[later], rows[earlier]
        return steps

    @cached_property
    def _links(self) -> Mapping[str, Sequence[tuple[int, int, int]]]:
        """For each relationship, the row, the seed's row and the fan-out of every link."""
        links = defaultdict(list)
        for i, row in enumerate(self.rows):
            for link in row.links:
                links[link.relationship].append((i, self.index[row.namespace, link.seed], link.fan_out))
        return links

    def _best(self, values: Column, least: float) -> Column:
        """For each row, the best value among the same kind of content."""
        said, known = (values.max(where=side, initial=least) for side in (self.is_said, ~self.is_said))
        return np.asarray(np.where(self.is_said, said, known))

    def _share_of_best(self, values: Column, least: float) -> Column:
        return values / self._best(values, least)


def _rows_or_zero(values: Column, places: NDArray[np.intp]) -> Column:
    """The rows at `places`, with zeros for -1."""
    return np.asarray(np.concatenate([values, np.zeros((1, *values.shape[1:]))])[places])


def _without_stray_links(rows: list[Passage]) -> list[Passage]:
    """A second step may have led through an item that the filters keep out."""
    found = {(row.namespace, row.id) for row in rows if row.from_index}
    seeds = found | {
        (r.namespace, r.id) for r in rows for link in r.links if (r.namespace, link.seed) in found
    }

    def trimmed(row: Passage) -> Passage:
        links = [link for link in row.links if (row.namespace, link.seed) in seeds]
        return row if len(links) == len(row.links) else row._replace(links=links)

    return [row for row in map(trimmed, rows) if row.links or row.from_index]


def _best_passages(passages: Sequence[Passage]) -> list[Passage]:
    top_keyword = max((passage.keyword for passage in passages), default=0) or 1
    by_item: dict[tuple[str, str], list[Passage]] = {}
    for passage in passages:
        by_item.setdefault((passage.namespace, passage.id), []).append(passage)

    def merged(parts: list[Passage]) -> Passage:
        best = max(parts, key=lambda p: (p.keyword / top_keyword + (p.cosine or 0), -(p.chunk or 0)))
        return best._replace(
            keyword=max(part.keyword for part in parts),
            sketch=b"".join(part.sketch or b"" for part in parts),
            cosine=max((part.cosine for part in parts if part.cosine is not None), default=None),
            from_vector_index=any(part.from_vector_index for part in parts),
            links=[link for part in parts for link in part.links],
        )

    return [parts[0] if len(parts) == 1 else merged(parts) for _, parts in sorted(by_item.items())]
