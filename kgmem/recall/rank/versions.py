"""Versions: candidates that say the same thing at different times, with another value."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from typing import NamedTuple

import numpy as np

from kgmem.recall.question import Question
from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column
from kgmem.records import Hit
from kgmem.text.terms import terms
from kgmem.text.values import (
    Value,
    ValueKind,
    clause_around,
    tells_of_change,
    topic_of,
    values_in,
)

COMPARED = 8  # of the best hits; versions of one thing match a question alike, so they lie close together
_LONGEST_READ = 2_000  # characters of a hit
_UNDATED = datetime.min.replace(tzinfo=UTC)

_FIGURES: tuple[ValueKind, ...] = ("money", "number", "duration", "frequency", "clock")
# The first form that a question has says which kinds of value answer it.
_ANSWERS: dict[str, tuple[ValueKind, ...]] = {
    r"how often": ("frequency",),
    r"how long": ("duration", "clock", "number"),
    r"what time": ("clock",),
    r"(?:what|which) (?:\w+ )?(?:day|date|night|evening)s?|when": ("weekday", "date", "clock"),
    r"how (?:many|much|old|far|big|heavy)": _FIGURES,
    r"where|who|which": ("name",),
    r"": (*_FIGURES, "weekday", "date", "name"),
}
_FIRST = re.compile(
    r"\b(?:at first|at the (?:start|beginning)|original(?:ly)?|initial(?:ly)?|earliest)\b", re.I
)
_PREVIOUS = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|earlier|used to|did (?:\S+ ){1,6}use to|(?:my|our|the) old"
    r"|(?:was|were|did) .*before)\b|\bbefore\W*$",
    re.IGNORECASE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])\s|\n")


class _Version(NamedTuple):
    """A hit, and the value that it gives for what is asked."""

    hit: Hit
    value: Value
    asked: frozenset[str]  # the question's terms that stand near the value
    is_change: bool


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
        wording = frozenset(term for term in row.terms if not term[0].isdecimal() or term in c.question.terms)
        groups.setdefault((wording, row.speaker, row.role), []).append(i)
    for group in groups.values():
        if len(group) > 1:
            yield group


def asked_version_first(question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """Where the best hits give different values for what is asked, lift the one that the question means.

    That is the newest, unless it asks how things were before. Each place keeps its score.
    """
    versions = _versions(question, hits[:COMPARED])
    if question.periods or len({version.value.amount for version in versions}) < 2:
        return list(hits)
    place = hits.index(versions[0].hit)
    versions.sort(key=lambda version: (version.hit.at or _UNDATED, version.hit.position or 0), reverse=True)
    newest = versions[0]
    if _FIRST.search(question.text):
        versions.reverse()
    elif _PREVIOUS.search(question.text):
        versions.sort(key=lambda version: version.value.amount == newest.value.amount)
    elif hits[place].outdated_by:
        return list(hits)  # its successor is above it already

    # A message and its statement give the same value, and the better ranked of them goes first.
    meant = {version.hit.id for version in versions if version.value.amount == versions[0].value.amount}
    lifted = next(hit for hit in hits if hit.id in meant)
    ordered = [hit for hit in hits if hit is not lifted]
    ordered.insert(place, lifted)
    return [replace(hit, score=held.score) for hit, held in zip(ordered, hits, strict=True)]


def _versions(question: Question, hits: Sequence[Hit]) -> list[_Version]:
    """The best hit that gives a value, and those that give one for the same thing."""
    asked = topic_of(_PREVIOUS.sub(_keep_topic, question.text)) & question.topic_terms
    kinds = next(
        kinds for form, kinds in _ANSWERS.items() if re.search(rf"\b(?:{form})\b", question.text, re.I)
    )
    found: list[_Version] = []
    for hit in hits:
        if hit.kind not in ("message", "fact") or hit.role == "assistant":
            continue
        version = _version(hit, asked, (found[0].value.kind,) if found else kinds, question)
        if version and (not found or _is_rival(version, found[0])):
            found.append(version)
    return found


def _keep_topic(match: re.Match[str]) -> str:
    return re.sub(r"(?i)\b(?:previous|former|earlier|used? to|old)", "", match[0])


def _version(
    hit: Hit, asked: frozenset[str], kinds: Sequence[ValueKind], question: Question
) -> _Version | None:
    """The hit's value that has most of the question's terms near it."""
    best, best_fit = None, (0, 0)
    for sentence in _SENTENCE_END.split((hit.passage or hit.text)[:_LONGEST_READ]):
        in_sentence = asked.intersection(terms(sentence))
        if not in_sentence:
            continue
        for value in values_in(sentence):
            if (
                value.kind not in kinds
                or set(terms(sentence[value.start : value.end])) <= question.topic_terms
            ):
                continue
            clause = sentence[slice(*clause_around(sentence, value))]
            fit = len(in_sentence), len(asked.intersection(terms(clause)))
            if fit > best_fit:
                best, best_fit = _Version(hit, value, in_sentence, tells_of_change(sentence)), fit
    return best


def _is_rival(version: _Version, best: _Version) -> bool:
    if version.hit.speaker and best.hit.speaker and version.hit.speaker != best.hit.speaker:
        return False
    return 2 * len(version.asked & best.asked) >= len(best.asked)
