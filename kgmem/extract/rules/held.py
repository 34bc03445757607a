"""Weighs a claim against what is believed: which fact it ends, and whether it replaces a value."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import NamedTuple

from kgmem.beliefs.predicates import PREDICATES, STATEMENT
from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.turns import Reading
from kgmem.extract.rules.values import INSTEAD_OF, NAMED
from kgmem.protocols import Claim, Excerpt
from kgmem.records import Fact, Message
from kgmem.text.english import CALENDAR
from kgmem.text.entities import full_name, name_key
from kgmem.text.patterns import deferred

_KNOWN_FACTS = 10_000
_RECENT = timedelta(days=62)  # "last month" starts at most this long ago
_COUPLES = ("partner_of", "married_to")
_NEVER_CHANGES = ("from", "born_on")
_JOBS = ("works_as", "works_at")
# These hold one value in the store, though in life a person may have two.
_SOMETIMES_TWO = (*_JOBS, "studies_at", "commutes_by", "diet", "lives_in")
_ADDS = deferred(
    r"\b(?:also(?!,)|too|as well|on the side|part[- ]time|second|evenings|spare time|(?:by|at) night)\b", re.I
)
_CHANGES = deferred(
    r"\b(?:now|nowadays|these days|any ?more|no longer|again|instead|actually|currently|since|used to|update"
    r"|new (?:job|role|career|position)|changed|switched|moved|promot\w+|retrain\w+|quit)\b",
    re.IGNORECASE,
)
_CLAUSE_START = deferred(r"\b(?:i|im|ive|we|my|our|call me)\b", re.IGNORECASE)
_CLAUSE_END = deferred(r"[,;!?]|\.(?:\s|$)| (?:and|but|so|because) |$", re.IGNORECASE)


class _Said(NamedTuple):
    claim: Claim
    at: datetime | None


class Held:
    """The values that hold so far: the stored facts, and then the claims of this batch."""

    def __init__(self) -> None:
        self._said: dict[tuple[str, str], list[_Said]] = defaultdict(list)
        self._excerpt = Excerpt(session_id="", messages=())
        self._facts: Sequence[Fact] | None = None

    def start(self, excerpt: Excerpt) -> None:
        self._excerpt, self._facts = excerpt, None

    def settle(self, reading: Reading, message: Message) -> list[Claim]:
        """The claims that a reading comes to. They count as held from then on."""
        claim = self._dated(reading.claim, message)
        reading = reading._replace(claim=claim)
        if claim.action != "assert":
            claims = self._endings(claim)
        elif _holds_one(claim):
            claims = [self._beside_or_instead(reading, message)]
        else:
            claims = [claim]
        for settled in claims:
            self._said[name_key(settled.subject), settled.predicate].append(_Said(settled, message.at))
        return claims

    def _dated(self, claim: Claim, message: Message) -> Claim:
        """Recent news counts from when it was told, if its own date would put it before what it changes.

        "I moved last month" starts on the first, and on the tenth the speaker still gave the old address.
        """
        if not (claim.at and message.at) or message.at - claim.at > _RECENT:
            return claim
        if claim.action == "assert" and not _holds_one(claim):
            return claim
        predicates = _COUPLES if claim.predicate in _COUPLES else (claim.predicate,)
        for predicate in predicates:
            for began in self._undated_starts(claim, predicate):
                if _is_later(began, claim.at) and not _is_later(began, message.at):
                    return replace(claim, at=None)
        return claim

    def _undated_starts(self, news: Claim, predicate: str) -> Iterator[datetime | None]:
        """When the values began that the news would change. One that was just given a date keeps it."""
        changed: list[tuple[str, datetime | None]] = []
        for fact in self._stored():
            if fact.predicate == predicate and name_key(fact.subject) == name_key(news.subject):
                changed.append((fact.value, fact.valid_from))
        for claim, at in self._said[name_key(news.subject), predicate]:
            if claim.action == "assert" and not claim.at and claim.sources != news.sources:
                changed.append((claim.value, at))
        for value, began in changed:
            if news.action != "assert" or name_key(value) != name_key(news.value):
                yield began

    def _endings(self, claim: Claim) -> list[Claim]:
        """An ending, worded as the fact that it means: "I sold the car" means "blue car", the only car."""
        described = claim.value.startswith((INSTEAD_OF, NAMED))
        found = []
        if claim.value and claim.predicate in _COUPLES:
            # A couple parts in the same words whether or not they were married.
            person = claim.value.removeprefix(NAMED)
            for predicate in _COUPLES:
                for value in self._values(claim.subject, predicate):
                    if _is_one_name(person, value):
                        found.append(replace(claim, predicate=predicate, value=value))
        elif described or claim.predicate in ("owns", "has_pet"):
            fitting = [value for value in self._values(claim.subject, claim.predicate) if _fits(claim, value)]
            if len(fitting) == 1:
                found.append(replace(claim, value=fitting[0]))
        if found or described:
            return found
        return [claim]

    def _beside_or_instead(self, reading: Reading, message: Message) -> Claim:
        """A value that may be true beside the one held is kept as a statement, and replaces nothing."""
        claim = reading.claim
        until = None if claim.predicate in _NEVER_CHANGES else message.at
        held = self._values(claim.subject, claim.predicate, until)
        if not held or name_key(held[-1]) == name_key(claim.value):
            return claim
        old, quote = held[-1], _quote(reading)
        if claim.predicate in _NEVER_CHANGES or _is_added(reading):
            return _statement(claim, quote)
        if reading.event or _CHANGES.search(f"{reading.clause.text} {message.text}"):
            return claim
        if claim.predicate in (*_JOBS, *_COUPLES, "studies_at") and _words(claim.value) < _words(old):
            return replace(claim, value=old)
        said = self._said[name_key(claim.subject), claim.predicate]
        in_one_breath = bool(said) and said[-1].claim.sources == claim.sources
        if in_one_breath or _may_both_hold(reading, old):
            return _statement(claim, quote)
        return claim

    def _values(self, subject: str, predicate: str, until: datetime | None = None) -> list[str]:
        """What a predicate holds for a subject, leaving out what began after `until`."""
        held: dict[str, str] = {}
        for fact in self._stored():
            is_about = fact.predicate == predicate and name_key(fact.subject) == name_key(subject)
            if is_about and not _is_later(fact.valid_from, until):
                held[name_key(fact.value)] = fact.value
        for claim, at in self._said[name_key(subject), predicate]:
            if _is_later(at, until):
                continue
            if not claim.value or (claim.action == "assert" and _holds_one(claim)):
                held.clear()
            if claim.action == "assert":
                held[name_key(claim.value)] = claim.value
            else:
                held.pop(name_key(claim.value), None)
        return list(held.values())

    def _stored(self) -> Sequence[Fact]:
        """The live facts, fetched at first need, without those from messages being read again."""
        if self._facts is None:
            being_read = {message.id for message in self._excerpt.messages}
            self._facts = [
                fact
                for fact in self._excerpt.known_facts(_KNOWN_FACTS)
                if not fact.sources or not being_read.issuperset(fact.sources)
            ]
        return self._facts


def _holds_one(claim: Claim) -> bool:
    return bool(PREDICATES.get(claim.predicate, claim.exclusive))


def _is_later(one: datetime | None, other: datetime | None) -> bool:
    # An aware time cannot be compared with a naive one, and their timestamps can.
    return one is not None and other is not None and one.timestamp() > other.timestamp()


def _words(value: str) -> set[str]:
    return set(name_key(value).split())


def _is_one_name(one: str, other: str) -> bool:
    return name_key(one) == name_key(other) or bool(full_name(one, [other]) or full_name(other, [one]))


def _fits(ending: Claim, held: str) -> bool:
    named, known = _words(ending.value.removeprefix(INSTEAD_OF)), _words(held)
    if ending.value.startswith(INSTEAD_OF):
        # Postgres is no rival of PostgreSQL.
        if any(one.startswith(other) or other.startswith(one) for one in named for other in known):
            return False
        return any(tools & named and tools & known for tools in words.RIVALS)
    if ending.predicate == "owns" and ending.value.islower() and held.split()[-1].lower() not in named:
        return False  # a car is not a car seat
    return bool(named) and named <= known


def _is_added(reading: Reading) -> bool:
    """Whether the speaker marks a value as a second one. "I also moved to Ghent" is only more news."""
    if reading.claim.predicate not in (_JOBS if reading.event else _SOMETIMES_TWO):
        return False
    return _ADDS.search(reading.clause.text) is not None


def _may_both_hold(reading: Reading, old: str) -> bool:
    """Whether two values can be true at once, where nothing says that there was a change."""
    predicate, new = reading.claim.predicate, reading.claim.value
    match predicate:
        case "works_as":
            # "I work as" names the job. "I am a painter" may name a calling.
            return not re.search(r"\b(?:work|job)", reading.clause.text) or _words(old) < _words(new)
        case "works_at" | "studies_at":
            return _is_workplace(old) != _is_workplace(new) or _words(old) < _words(new)
        case "lives_in":
            return (name_key(old) in words.REGIONS) != (name_key(new) in words.REGIONS)
        case "diet":
            return not words.DIETS_BY_MEAT.issuperset((old, new))
        case "name":
            return _is_one_name(old, new) or "go by" in reading.clause.text
        case "budget":
            return True  # it is that of whatever is being bought
        case "married_to" | "partner_of":
            return _is_one_name(old, new)
    parts = predicate.split("_")
    if predicate in PREDICATES or parts[0] == "favourite" or parts[-1] in words.ATTRIBUTES:
        return False
    # "My car is a Volvo" and "my car is blue" answer different questions.
    return _sort_of(old) != _sort_of(new)


def _is_workplace(value: str) -> bool:
    """Whether a value says what kind of place it is, and not which."""
    return value.islower() and value.split()[-1] in words.WORKPLACES


def _sort_of(value: str) -> str:
    parts = _words(value)
    if parts & CALENDAR:
        return "day"
    if parts & words.NUMBERS or re.search(r"(?<![^\W_])\d", value):
        return "number"
    if parts & words.COLOURS:
        return "colour"
    return "name"


def _quote(reading: Reading) -> str:
    """The clause as it was typed, or as it was spelled out if it is only an answer to a question."""
    sentence = reading.clause.sentence
    value = re.search(re.escape(reading.claim.value), sentence, re.IGNORECASE)
    if value is None:
        return reading.clause.text
    start = 0
    for opening in _CLAUSE_START.finditer(sentence, 0, value.start()):
        start = opening.start()
    rest = _CLAUSE_END.split(sentence[value.end() :], maxsplit=1)[0]
    return sentence[start : value.end()] + rest


def _statement(claim: Claim, quote: str) -> Claim:
    return replace(claim, predicate=STATEMENT, value=quote, exclusive=None, kind="state", lasting=1.0)
