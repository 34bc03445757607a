"""How well each candidate matches the question by itself, before its place in the graph counts."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from kgmem.models.sketches import best_matches
from kgmem.recall.meaning import Meaning
from kgmem.recall.question import Question
from kgmem.recall.rank.columns import Column, Mask, column, is_said
from kgmem.recall.rank.telling import telling
from kgmem.store.search import Passage
from kgmem.text.terms import terms

# A long question has many words that no one message could hold. Only so many count against a candidate.
MAX_MISSING_TERMS = 4
REWORDING_COVERAGE = 0.8
_WEAKEST_BEST_SIMILARITY = 0.3  # so that the best of a poor lot does not look good
_WEAKEST_BEST_AGREEMENT = 0.45
_WEAKEST_BEST_KEYWORD = 1e-9
_FEW_TERMS = 3  # so that sharing a word or two is no echo
_GOOD_LIKENESS = 0.6
_TERMS_FOR_LIKENESS = 0.3


@dataclass(frozen=True, kw_only=True)
class Match:
    """Values from 0 to 1. A share of the best compares a row with the same kind of content."""

    similarity: Column  # cosine, rescaled so that unrelated text has 0; NaN where there is no vector
    vector: Column  # similarity, as a share of the best
    keyword: Column  # BM25, as a share of the best
    term_shares: Column  # for each row and each term asked, that term's part in the row's coverage
    likeness: Column  # for each row and each word asked, how like it the row's closest word is
    borrowed: Column  # the share of its words, and so of its match, that are the turn before's
    by_speaker: Column  # where who said it makes a match, whatever was said
    telling: Column  # where a session is asked for, how much of it each row gives

    @cached_property
    def coverage(self) -> Column:
        """The share of the question's words that each row holds, weighted by rarity."""
        return np.asarray(self.term_shares.sum(axis=1))

    @cached_property
    def overall(self) -> Column:
        """Both indexes' view of a row. This is what passes along the graph."""
        return _overall(self.keyword, self.vector)


def match_topic(question: Question, rows: Sequence[Passage], meaning: Meaning | None) -> Match:
    """By words and by meaning. A text that has no vector is taken at its words."""
    said = is_said(rows)
    keyword, term_shares = _keyword(rows), _term_shares(question, rows)
    unrelated = meaning.unrelated if meaning else 0.0
    similarity = np.maximum((column([row.cosine for row in rows]) - unrelated) / (1 - unrelated), 0)
    vector = np.nan_to_num(similarity)
    vector = np.where(np.isnan(similarity), keyword, vector / _best(vector, said, _WEAKEST_BEST_SIMILARITY))
    if meaning and meaning.sketch:
        likeness = _likeness(meaning, rows, _overall(keyword, vector))
    else:  # the embedder has no vectors for words, so the whole text's meaning stands in for them
        likeness = np.column_stack([vector * _GOOD_LIKENESS, term_shares * _TERMS_FOR_LIKENESS])
    return Match(
        similarity=similarity,
        vector=vector,
        keyword=keyword,
        term_shares=term_shares,
        likeness=likeness / _best(likeness.sum(axis=1), said, _WEAKEST_BEST_SIMILARITY)[:, None],
        borrowed=column([len(row.terms & row.replied_terms) / (len(row.terms) + _FEW_TERMS) for row in rows]),
        by_speaker=np.zeros(len(rows)),
        telling=np.zeros(len(rows)),
    )


def match_who_or_when(question: Question, rows: Sequence[Passage]) -> Match:
    """With no topic, meaning would match only by accident, and so would "yesterday" as a word.

    Words still count where no time is named: "Who is Ana?" is answered by what others say of her too.
    """
    nothing, nothing_by_word = np.zeros(len(rows)), np.zeros((len(rows), 1))
    keyword, term_shares = nothing, nothing_by_word
    if not question.periods:
        keyword, term_shares = _keyword(rows), _term_shares(question, rows)
    return Match(
        similarity=nothing,
        vector=nothing,
        keyword=keyword,
        term_shares=term_shares,
        likeness=nothing_by_word,
        borrowed=nothing,
        by_speaker=named_speaker(question, rows),
        telling=nothing,
    )


def match_sessions(question: Question, rows: Sequence[Passage]) -> Match:
    """The rows are those of the sessions asked for, so all that counts is how much each tells."""
    nothing, nothing_by_word = np.zeros(len(rows)), np.zeros((len(rows), 1))
    return Match(
        similarity=nothing,
        vector=nothing,
        keyword=nothing,
        term_shares=nothing_by_word,
        likeness=nothing_by_word,
        borrowed=nothing,
        by_speaker=nothing,
        telling=telling(question, rows),
    )


def named_speaker(question: Question, rows: Sequence[Passage]) -> Column:
    """1 where the question names who said it, or who a fact is about, by any part of the name."""
    asked = question.wordings[0]
    known = {name.casefold() for name in (*question.speakers, *question.whole_names)}
    named = set()
    for name in {row.speaker for row in rows}:
        if name and name != "user" and (name.casefold() in known or set(terms(name)).intersection(asked)):
            named.add(name)
    return column([row.speaker in named for row in rows])


def _overall(keyword: Column, vector: Column) -> Column:
    return (keyword + vector**2) / 2


def _keyword(rows: Sequence[Passage]) -> Column:
    scores = column([row.keyword for row in rows])
    return scores / _best(scores, is_said(rows), _WEAKEST_BEST_KEYWORD)


def _term_shares(question: Question, rows: Sequence[Passage]) -> Column:
    """Each row is measured against the wording that fits it best: the question's own, or a rewording."""
    rarity = _rarity(question, rows)
    rarest = max(rarity.values(), default=1)
    held = np.zeros((len(rows), len(rarity)))
    for place, term in enumerate(rarity):
        held[:, place] = [term in row.terms for row in rows]

    def shares_of(wording: frozenset[str]) -> Column:
        worth = column([question.terms[term] * rarity[term] * (term in wording) for term in rarity])
        missing = math.fsum(question.terms[term] for term in wording.difference(rarity))
        total = worth.sum() + min(missing, MAX_MISSING_TERMS) * rarest
        return np.asarray(held * worth / (total or 1))

    own, *rewordings = map(frozenset, question.wordings)
    best = shares_of(own)
    for rewording in rewordings:
        shares = shares_of(rewording) * REWORDING_COVERAGE
        fits_better = shares.sum(axis=1) > best.sum(axis=1)
        best[fits_better] = shares[fits_better]
    return best


def _rarity(question: Question, rows: Sequence[Passage]) -> dict[str, float]:
    """The inverse frequency among the candidates of each of the question's terms that one holds."""
    asked = set(question.terms)
    counts = Counter(chain.from_iterable(asked & row.terms for row in rows))
    return {term: math.log(2 + len(rows) / counts[term]) for term in sorted(counts)}


def _likeness(meaning: Meaning, rows: Sequence[Passage], fallback: Column) -> Column:
    """A row that has no sketch gets its `fallback`, spread over the words."""
    agreement = best_matches(meaning.sketch, [row.sketch for row in rows])
    above_chance = np.maximum(agreement - meaning.unrelated_words, 0)
    best = np.fmax.reduce(above_chance, axis=0, initial=_WEAKEST_BEST_AGREEMENT)
    # The root favours a row with something for every word over one with all for a few.
    alike = np.sqrt(above_chance / best) / len(best)
    return np.where(np.isnan(alike), fallback[:, None] / len(best), alike)


def _best(values: Column, said: Mask, least: float) -> Column:
    """For each row, the best value among the same kind of content."""
    best_said, best_known = values.max(where=said, initial=least), values.max(where=~said, initial=least)
    return np.asarray(np.where(said, best_said, best_known))
