"""What a hit gives as its answer to a question: the sentence that fits best, and the value in it."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import Literal, NamedTuple

from kgmem.recall.question import OTHER_NAME_WEIGHT, Question
from kgmem.records import Hit
from kgmem.text.patterns import deferred
from kgmem.text.relations import RELATIONS
from kgmem.text.terms import terms
from kgmem.text.values import (
    Value,
    ValueKind,
    clause_around,
    counted_in,
    is_one_off,
    owners_in,
    points_back,
    tells_of_change,
    topic_of,
    values_in,
)

_LONGEST_READ = 2_000  # characters of a hit
_TEXTS_KEPT = 1_024  # as read, since the same ones come up again and again in a conversation
_UNDATED = datetime.min.replace(tzinfo=UTC)

_FIGURES: tuple[ValueKind, ...] = ("money", "number", "duration", "frequency", "clock")
_TIMES: tuple[ValueKind, ...] = ("weekday", "date", "clock")
_NOT_NAMES: tuple[ValueKind, ...] = (*_FIGURES, "weekday", "date")
# The form that comes first in a question says which kinds of value answer it.
_KINDS_BY_FORM: dict[str, tuple[ValueKind, ...]] = {
    r"how often": ("frequency",),
    r"how long": ("duration", "clock", "number"),
    r"what time": ("clock",),
    r"when|(?:what|which) (?:\w+ )?(?:day|date|night|evening)s?": _TIMES,
    r"how (?:many|much|old|far|big|heavy)": _FIGURES,
    r"where|who": ("name",),
    r"what|which": (*_NOT_NAMES, "name"),
}
_ASKING = deferred("|".join(rf"\b({form})\b" for form in _KINDS_BY_FORM), re.IGNORECASE)
# What follows "before" tells of the change, and so matches the newer value.
_NOT_THE_TOPIC = deferred(
    r"\b(?:previous(?:ly)?|former(?:ly)?|earlier|original(?:ly)?|initial(?:ly)?|at first|used? to|before\b.*"
    r"|current|latest|recent|often|long|much)\b",
    re.IGNORECASE,
)
_FIRST = deferred(
    r"\b(?:at first|at the (?:start|beginning)|original(?:ly)?|initial(?:ly)?|earliest)\b"
    r"|\bwhen (?:i|we) (?:first|just) (?:start|began|got|join)",
    re.IGNORECASE,
)
_PREVIOUS = deferred(
    r"\b(?:previous(?:ly)?|former(?:ly)?|earlier|used to|did (?:\S+ ){1,6}use to"
    r"|(?:was|were|did|had|could) .*(?:before|(?:my|our|the) old))\b|\bbefore\W*$",
    re.IGNORECASE,
)
_ALSO_NOW = deferred(r"\bthan\b|(?:\?|\band\b).*\b(?:now|currently|today)\b", re.IGNORECASE)
_PAST = deferred(r"\b(?:did|was|were|had)\b", re.IGNORECASE)
_SENTENCE_END = deferred(r"(?<=[.!?])(?<!\b[DMS][rst]\.)(?<!Mrs\.)\s|\n")
_SOMEONE = deferred(rf"\b(?:my|our) (?:\w+ )?(parent|{'|'.join(RELATIONS)})s?\b", re.IGNORECASE)
_OWN = deferred(r"\b(?:my|our) (?!new )(\w+)", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Asked:
    question: Question
    terms: frozenset[str]  # those that say which thing is meant
    kinds: tuple[ValueKind, ...]  # of the values that answer it
    version: Literal["newest", "previous", "oldest"]
    is_of_the_past: bool  # and so perhaps of one event, which nothing updates


class _Sentence(NamedTuple):
    text: str
    terms: frozenset[str]
    points_back: bool
    values: Sequence[tuple[Value, frozenset[str]]]  # each with its own terms


@dataclass
class Clause:
    """What stands around a value, whatever the question."""

    topic: frozenset[str]  # its terms
    people: frozenset[str]  # in an answer, without those whom the question names
    possessions: frozenset[str]  # the terms in it that follow "my" or "our"
    frame: frozenset[str]  # the word before the value, and the two after it
    counted: str  # what its figure counts, if the next word says
    is_change: bool
    is_one_off: bool
    is_question: bool


@dataclass
class Answer(Clause):
    hit: Hit
    value: Value | None  # many answers have none: "I keep it under the bed"
    terms: frozenset[str]  # the question's terms that stand near the value

    @property
    def said(self) -> tuple[datetime, int]:
        return self.hit.at or _UNDATED, self.hit.position or 0

    @property
    def has_figure(self) -> bool:
        return self.value is not None and self.value.kind != "name"

    @property
    def measure(self) -> str:
        if self.value is None:
            return ""
        return self.value.measure

    def is_like(self, other: "Answer") -> bool:
        """Whether both have values, of one sort."""
        return self.value is not None and other.value is not None and self.value.is_like(other.value)

    def agrees_with(self, other: "Answer") -> bool:
        """Without two figures to compare, what one session says is taken for one answer."""
        if self.value and other.value and self.value.amount == other.value.amount:
            return True
        if self.value is None and other.value is None and self.topic == other.topic:
            return True
        if self.hit.kind != other.hit.kind:
            return self.hit.at == other.hit.at  # a message, and a fact that was drawn from it
        if self.is_like(other) and (self.has_figure or self.is_change or other.is_change):
            return False
        return self.hit.session_id == other.hit.session_id


def read_asked(question: Question) -> Asked:
    kinds = _NOT_NAMES  # in "Does Ana play?", another name is another matter
    if form := _ASKING.search(question.text):
        kinds = list(_KINDS_BY_FORM.values())[(form.lastindex or 1) - 1]
    topic = topic_of(_NOT_THE_TOPIC.sub("", question.text)) & question.topic_terms
    topic |= {term for term, weight in question.terms.items() if weight == OTHER_NAME_WEIGHT}
    version = _version_asked(question.text)
    is_by_time = version != "newest" or "latest" in question.intents
    return Asked(question, topic, kinds, version, bool(_PAST.search(question.text)) and not is_by_time)


def _version_asked(text: str) -> Literal["newest", "previous", "oldest"]:
    if _ALSO_NOW.search(text):
        return "newest"
    if _FIRST.search(text):
        return "oldest"
    if _PREVIOUS.search(text):
        return "previous"
    return "newest"


def answers_in(hit: Hit, asked: Asked) -> Iterator[Answer]:
    """One for each value of a kind that is asked for, and one for each sentence that has none."""
    previous: frozenset[str] = frozenset()
    for sentence in _sentences((hit.passage or hit.text)[:_LONGEST_READ]):
        near = own = asked.terms & sentence.terms
        if sentence.points_back:
            near = own | previous
        previous = own

        values: list[Value | None] = []
        for value, spelling in sentence.values:
            if value.kind in asked.kinds and not spelling <= asked.question.terms.keys():
                values.append(value)
        for each in values or [None]:
            clause = _clause(sentence.text, each)
            answer = Answer(**vars(clause), hit=hit, value=each, terms=near)
            answer.people = clause.people.difference(asked.question.terms)
            yield answer


@lru_cache(_TEXTS_KEPT)
def _sentences(text: str) -> list[_Sentence]:
    sentences = []
    for sentence in _SENTENCE_END.split(text):
        values = [
            (value, frozenset(terms(sentence[value.start : value.end]))) for value in values_in(sentence)
        ]
        sentences.append(_Sentence(sentence, frozenset(terms(sentence)), points_back(sentence), values))
    return sentences


@lru_cache(4 * _TEXTS_KEPT)
def _clause(sentence: str, value: Value | None) -> Clause:
    before, after, clause = sentence, "", sentence
    if value:
        start, end = clause_around(sentence, value)
        if points_back(sentence[start:end]):
            start = 0  # "I topped up the fund, so it's $900"
        before, after, clause = sentence[start : value.start], sentence[value.end : end], sentence[start:end]
    people = " ".join(_SOMEONE.findall(before) + owners_in(before))
    frame = {*before.lower().split()[-1:], " ".join(after.lower().split()[:2])}
    return Clause(
        topic=topic_of(f"{before} {after}"),
        people=frozenset(terms(people)),
        possessions=frozenset(terms(" ".join(_OWN.findall(clause)))),
        frame=frozenset(frame - {""}),
        counted=counted_in(after),
        is_change=tells_of_change(sentence),
        is_one_off=is_one_off(clause),
        is_question=sentence.endswith("?"),
    )
