"""Versions: candidates that say the same thing at different times, with another value."""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgmem.extract.rules.vocabulary import RELATIONS
from kgmem.recall.question import Question
from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column
from kgmem.records import Hit
from kgmem.text.terms import terms
from kgmem.text.values import (
    Value,
    ValueKind,
    clause_around,
    is_one_off,
    owners_in,
    tells_of_change,
    topic_of,
    values_in,
)

COMPARED = 8  # of the best hits; versions of one thing match a question alike, so they lie close together
_LONGEST_READ = 2_000  # characters of a hit
_FEW_TERMS = 3
_UNDATED = datetime.min.replace(tzinfo=UTC)

_FIGURES: tuple[ValueKind, ...] = ("money", "number", "duration", "frequency", "clock")
_ANY: tuple[ValueKind, ...] = (*_FIGURES, "weekday", "date", "name")
# The form that comes first in a question says which kinds of value answer it.
_ANSWERS: dict[str, tuple[ValueKind, ...]] = {
    r"how often": ("frequency",),
    r"how long": ("duration", "clock", "number"),
    r"what time": ("clock",),
    r"(?:what|which) (?:\w+ )?(?:day|date|night|evening)s?|when(?! did(?! .*use to))": (
        "weekday",
        "date",
        "clock",
    ),
    r"how (?:many|much|old|far|big|heavy)": _FIGURES,
    r"where|who": ("name",),
    r"when|why": (),
    r"what|which": _ANY,
}
_ASKING = re.compile("|".join(rf"\b({form})\b" for form in _ANSWERS), re.IGNORECASE)
_FIRST = re.compile(
    r"\b(?:at first|at the (?:start|beginning)|original(?:ly)?|initial(?:ly)?|earliest)\b", re.IGNORECASE
)
_PREVIOUS = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|earlier|used to|did (?:\S+ ){1,6}use to|(?:my|our|the) old"
    r"|(?:was|were|did|had) .*before)\b|\bbefore\W*$",
    re.IGNORECASE,
)
# What follows "before" tells of the change, and so matches the newer value.
_NOT_THE_TOPIC = re.compile(r"\b(?:previous(?:ly)?|former(?:ly)?|earlier|used? to|before\b.*)", re.IGNORECASE)
_PAST = re.compile(r"\b(?:did|ha(?:s|ve|d)|was|were|\w{3,}ed)\b", re.IGNORECASE)
_ONLY_ONE = re.compile(r"(?:\bis|['’]s) (?:my|our)\b", re.IGNORECASE)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[DMS][rst]\.)(?<!Mrs\.)\s|\n")
_POINTS_BACK = re.compile(r"\b(?:it|its|they|them|she|he|ones)\b", re.IGNORECASE)
_SOMEONE = re.compile(rf"\b(?:my|our) (?:\w+ )?({'|'.join(RELATIONS)})\b", re.IGNORECASE)


class _Version(NamedTuple):
    """A hit, and the value that it gives for what is asked."""

    hit: Hit
    value: Value
    asked: frozenset[str]  # the question's terms that stand near the value
    topic: frozenset[str]  # all the terms of the value's clause
    others: frozenset[str]  # the people in that clause whom the question does not name
    frame: frozenset[str]  # the word before the value, and the two after it
    is_change: bool
    is_one_off: bool

    @property
    def said(self) -> tuple[datetime, int]:
        return self.hit.at or _UNDATED, self.hit.position or 0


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
    if len({version.value.amount for version in versions}) < 2:
        return list(hits)
    place = hits.index(versions[0].hit)
    by_age = sorted(versions, key=lambda version: version.said, reverse=True)
    if any(mention.period.end <= by_age[0].said[0] for mention in question.periods):
        return list(hits)  # the period chooses
    amount = by_age[0].value.amount
    if _FIRST.search(question.text):
        amount = by_age[-1].value.amount
    elif _PREVIOUS.search(question.text):
        older = [version for version in by_age if version.value.amount != amount]
        surer = [version for version in older if version.is_change or version.asked >= by_age[0].asked]
        amount = (surer or older)[0].value.amount
    elif hits[place].outdated_by:
        return list(hits)  # its successor is above it already

    # A message and its statement give the same value, and the better ranked of them is lifted.
    lifted = next(version.hit for version in versions if version.value.amount == amount)
    ordered = [hit for hit in hits if hit is not lifted]
    ordered.insert(place, lifted)
    return [replace(hit, score=held.score) for hit, held in zip(ordered, hits, strict=True)]


def _versions(question: Question, hits: Sequence[Hit]) -> list[_Version]:
    """The hit whose value fits the question best, and those that give one for the same thing."""
    asked = topic_of(_NOT_THE_TOPIC.sub("", question.text)) & question.topic_terms
    kinds = _ANY
    if form := _ASKING.search(question.text):
        kinds = list(_ANSWERS.values())[(form.lastindex or 1) - 1]
    if _PAST.search(question.text) and not (_PREVIOUS.search(question.text) or "latest" in question.intents):
        kinds = tuple(kind for kind in kinds if kind != "name")  # a place once visited stays visited
    readings = []
    for hit in hits:
        if hit.kind in ("message", "fact") and hit.role != "assistant":
            readings.append([each for each in _read(hit, asked, question) if each.value.kind in kinds])

    def fit(version: _Version) -> tuple[bool, int, bool]:
        return not version.others, len(version.asked), version.value.kind != "name"

    best = max(chain.from_iterable(readings), key=fit, default=None)
    if best is None or not best.asked:
        return []
    found = []
    for own in readings:
        if rivals := [version for version in own if version is best or _is_rival(version, best, question)]:
            found.append(max(rivals, key=lambda version: (len(version.asked), len(version.topic & asked))))
    # People seldom repeat their own words, so a change that shares none may be the one. It is not if
    # another is, or if it shares words with a hit about something else.
    tied = [version for version in found if version.asked or version.topic & best.topic]
    if any(version.said > best.said and version.value.amount != best.value.amount for version in tied):
        return tied
    elsewhere: set[str] = set()
    for version in chain.from_iterable(readings):
        if version.asked and all(version.hit is not rival.hit for rival in found):
            elsewhere |= version.topic
    return [version for version in found if version in tied or elsewhere.isdisjoint(version.topic)]


def _frame(before: str, after: str) -> frozenset[str]:
    return frozenset([*before.lower().split()[-1:], " ".join(after.lower().split()[:2])]) - {""}


def _read(hit: Hit, asked: frozenset[str], question: Question) -> Iterator[_Version]:
    """Each value in a hit, but for those that the question itself names."""
    before = ""
    for sentence in _SENTENCE_END.split((hit.passage or hit.text)[:_LONGEST_READ]):
        near = f"{before} {sentence}" if _POINTS_BACK.search(sentence) else sentence
        before = sentence
        for value in values_in(sentence):
            if set(terms(sentence[value.start : value.end])) <= question.terms.keys():
                continue
            start, end = clause_around(sentence, value)
            if _POINTS_BACK.search(sentence, start, end):
                start = 0  # "I topped up the fund, so it's $900"
            people = [
                *_SOMEONE.findall(sentence, start, value.start),
                *owners_in(sentence[start : value.start]),
            ]
            yield _Version(
                hit,
                value,
                asked.intersection(terms(near)),
                topic_of(f"{sentence[start : value.start]} {sentence[value.end : end]}"),
                frozenset(terms(" ".join(people))).difference(question.terms),
                _frame(sentence[start : value.start], sentence[value.end : end]),
                tells_of_change(sentence),
                is_one_off(sentence[start:end]),
            )


def _is_rival(version: _Version, best: _Version, question: Question) -> bool:
    """Whether it seems to give a value for the same thing as the best does."""
    speakers = {version.hit.speaker, best.hit.speaker} - {None, "user"}
    if len(speakers) > 1 or version.others != best.others or not version.value.is_like(best.value):
        return False
    if version.value.amount == best.value.amount:
        return bool(version.asked)
    later = max(version, best, key=lambda each: each.said)
    if version.asked >= best.asked:
        # People know many people and places, so another name is seldom a new value.
        asks_for_one = "latest" in question.intents or _ONLY_ONE.search(question.text) is not None
        return later.is_change or best.value.kind != "name" or asks_for_one
    if version.is_one_off:
        return False
    if later.is_change and (version.asked or version.topic & best.topic):
        return True
    if best.value.kind == "name":
        return False
    if later.is_change:
        return version is later and len(version.topic) <= _FEW_TERMS
    # It lacks a word that was asked. If worded alike, it is another thing: "my holiday fund is $600".
    is_reworded = not version.frame & best.frame and version.value.measure == best.value.measure
    return is_reworded and 2 * len(version.asked) >= len(best.asked)
