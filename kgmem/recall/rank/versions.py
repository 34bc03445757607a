"""Versions: hits that answer a question for the same thing at different times.

A question repeats the words in which a thing was first told, so the oldest version tends to match it best.
"""

import re
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from kgmem.recall.question import Question
from kgmem.recall.rank.answers import Answer, Asked, answers_in, read_asked
from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.clues import ENOUGH_POINTS, points_of
from kgmem.recall.rank.columns import Column
from kgmem.records import Hit
from kgmem.text.patterns import deferred

COMPARED = 10  # of the best hits
_CLEAR_LEAD = 2.0  # in points; a version this far behind another is more likely a look-alike

_OF_AN_EVENT = deferred(r"\W*(?:why|(?:when|how) (?:did|was|were))\b", re.IGNORECASE)
_NOT_OF_A_VALUE = frozenset({"guess", "premise", "about_you", "session", "first_session", "last_session"})


def newest_version_first(c: Candidates, strength: Column) -> Column:
    """Versions exchange their strengths, so that the newest has the best. No other candidate moves.

    A question cannot tell them apart, so what orders them otherwise is noise. A signal would not do:
    no weight beats all noise, and a large one pushes the older versions out of a question about them all.
    """
    if c.question.periods or "earliest" in c.question.intents:
        return strength
    current, strength = c.question.current_session, strength.copy()
    for versions in _differing_in_numbers(c):
        versions.sort(key=lambda i: (c.rows[i].session_id == current, c.newness[i]))
        strength[versions] = np.sort(strength[versions])
    return strength


def _differing_in_numbers(c: Candidates) -> Iterator[list[int]]:
    """One speaker's "My desk is number 7" and "My desk is number 8", unless the question names 7 or 8."""
    groups: dict[Hashable, list[int]] = {}
    for i in np.flatnonzero(c.is_message & (c.match.coverage > 0)).tolist():
        row = c.rows[i]
        wording = row.terms
        if numbers := _numbers_in(wording):
            wording -= numbers.difference(c.question.terms)
        groups.setdefault((wording, row.speaker, row.role), []).append(i)
    for group in groups.values():
        if len(group) > 1:
            yield group


@lru_cache(4096)
def _numbers_in(terms: frozenset[str]) -> frozenset[str]:
    return frozenset(term for term in terms if term[0].isdecimal())


def asked_version_first(
    question: Question, hits: Sequence[Hit], sources: Mapping[str, Sequence[str]] | None = None
) -> list[Hit]:
    """Lift the version that the question means above the others. Each place keeps its score.

    That is the newest, unless it asks how things were before. `sources` gives facts' messages, by id.
    """
    if not _asks_for_one_version(question):
        return list(hits)
    asked = read_asked(question)
    tellings = _tellings(_versions(asked, _without_echoes(hits[:COMPARED], sources or {})))
    if len(tellings) < 2:
        return list(hits)
    newest, *earlier = reversed(tellings)
    for mention in question.periods:
        if mention.period.end <= newest[-1].said[0]:
            return list(hits)  # the period chooses

    wanted = {"newest": [newest, *earlier], "previous": [*earlier, newest], "oldest": tellings}
    ordered = _lifted(hits, wanted[asked.version])
    return [replace(hit, score=held.score) for hit, held in zip(ordered, hits, strict=True)]


def _asks_for_one_version(question: Question) -> bool:
    """Not for a list, for advice, or for why or when something happened."""
    if question.intents & _NOT_OF_A_VALUE:
        return False
    if "several" in question.intents and "how_many" not in question.intents:
        return False
    return not _OF_AN_EVENT.match(question.text) or "earliest" in question.intents


def _without_echoes(hits: Sequence[Hit], sources: Mapping[str, Sequence[str]]) -> list[Hit]:
    """A fact that is dated apart from its own message would pass for another version of it."""
    times = {hit.id: hit.at for hit in hits}
    kept = []
    for hit in hits:
        said = [times[id] for id in sources.get(hit.id, ()) if id in times]
        if not said or hit.at in said:
            kept.append(hit)
    return kept


def _versions(asked: Asked, hits: Sequence[Hit]) -> list[Answer]:
    """The best answer, and those that seem to be given for the same thing."""
    by_hit, everything = [], []
    for hit in hits:
        if hit.kind in ("message", "fact") and hit.role != "assistant":
            by_hit.append(list(answers_in(hit, asked)))
            everything += by_hit[-1]

    def as_the_best(answer: Answer) -> tuple[bool, float, bool]:
        # A figure is more often the point than a name is.
        return not answer.people, _fit(answer, asked, has_value=answer.value is not None), answer.has_figure

    best = max(everything, key=as_the_best, default=None)
    if best is None or not best.terms:
        return []

    def as_a_rival(answer: Answer) -> tuple[float, bool]:
        return _fit(answer, asked, has_value=answer.is_like(best)), answer.has_figure

    rivals = []
    for answers in by_hit:
        answer = max(answers, key=as_a_rival)
        if answer.hit is not best.hit and _is_one_voice(answer.hit, best.hit):
            rivals.append((answer, points_of(answer, best, asked, everything)))
    return [best, *_surest(rivals, best)]


def _fit(answer: Answer, asked: Asked, *, has_value: bool) -> float:
    """How well it answers by itself."""
    words = (len(answer.terms) + 0.1 * len(answer.topic & asked.terms)) / max(len(asked.terms), 1)
    return answer.hit.score + words + 0.5 * has_value - 0.3 * answer.is_question


def _is_one_voice(one: Hit, other: Hit) -> bool:
    speakers = {one.speaker, other.speaker} - {None, "user"}
    return len(speakers) < 2 and one.namespace == other.namespace


def _surest(rivals: Sequence[tuple[Answer, float]], best: Answer) -> Iterator[Answer]:
    """Those with enough points, unless one with yet another value has clearly more."""
    for answer, points in rivals:
        needed = ENOUGH_POINTS
        for other, others_points in rivals:
            if not other.agrees_with(best) and not other.agrees_with(answer):
                needed = max(needed, others_points - _CLEAR_LEAD)
        if points >= needed:
            yield answer


def _tellings(versions: Sequence[Answer]) -> list[list[Answer]]:
    """The versions from the oldest on, with those that agree in a row together."""
    tellings: list[list[Answer]] = []
    for version in sorted(versions, key=lambda version: version.said):
        if tellings and any(version.agrees_with(other) for other in tellings[-1]):
            tellings[-1].append(version)
        else:
            tellings.append([version])
    return tellings


def _lifted(hits: Sequence[Hit], wanted: Sequence[Sequence[Answer]]) -> list[Hit]:
    """Each version moves up to just above the first that is less wanted. Nothing else moves up."""
    preference = {}
    for choice, telling in enumerate(wanted):
        for version in telling:
            preference[id(version.hit)] = choice
    ordered: list[Hit] = []
    for hit in hits:
        place = len(ordered)
        if id(hit) in preference:
            for index, above in enumerate(ordered):
                if preference.get(id(above), -1) > preference[id(hit)]:
                    place = index
                    break
        ordered.insert(place, hit)
    return ordered
