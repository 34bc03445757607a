"""A person's facts in groups, with what matters most first. Nothing here reads the store or the clock."""

import math
import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import Enum

from kgmem.beliefs.events import is_statement
from kgmem.extract.rules.vocabulary import RELATIONS
from kgmem.records import Fact
from kgmem.store.keys import FAR_PAST
from kgmem.store.profile import CLOSE, CORE, shelf_of
from kgmem.text.entities import fold
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms


class Group(Enum):
    """In the order shown. The value is the heading."""

    HEALTH = "Health and safety"
    ABOUT = "About them"
    PEOPLE = "People and pets"
    TASTES = "Likes and dislikes"
    REQUESTS = "Requests on record"
    PLANS = "Plans"
    EVENTS = "Events"


# What is added to a fact's importance. How long it lasts, how often it was said and how lately add up to 4.
_SHELF_WORTH = {"allergy": 20, "health": 10, "core": 3, "instruction": 2.5, "lasting": 1, "passing": 0}
_OF_SOMEONE_ELSE = -1.5
_OF_A_PET = -1
_EARLIER = -2
_ABOUT_A_RELATIVE = deferred(rf"(?:my|our) (?:\w+ )?(?:{'|'.join(RELATIONS)})(?:s|ren)?\b", re.IGNORECASE)
# Search terms leave these out, but they change what is said.
_TELLING = deferred(r"\b(?:not|no|never|s?he|they|it|her|his|their|was|from|off|out)\b|n['’]t\b", re.I)
_FILLER = frozenset(terms("really absolutely actually still always totally definitely big huge got im ive"))
_LIKING = frozenset(terms("like love enjoy adore fan"))


@dataclass(frozen=True, slots=True)
class Line:
    fact: Fact
    group: Group
    importance: float
    is_lasting: bool
    has_start: bool  # its date is when it began to hold, and not only when it was said
    outdated_claims: Sequence[str] = ()  # what a statement repeats that no longer holds


def grouped(facts: Iterable[Fact], subject: str, health: Collection[str] = ()) -> dict[Group, list[Line]]:
    """A person's profile from facts that hold: one line for each thing, each group's most important first.

    Facts about people who are not close to them are left out. `health` has the ids of facts that are known to
    bear on health although no word of theirs says so.
    """
    return in_groups(ranked(facts, subject, health))


def ranked(
    facts: Iterable[Fact],
    subject: str,
    health: Collection[str] = (),
    undated: Collection[str] = (),
    outdated: Mapping[str, Sequence[str]] | None = None,
) -> list[Line]:
    """The lines of `grouped`, the most important first. `undated` facts hold from when they were said."""
    things = _things(_in_circle(list(facts), subject))
    days = sorted({_time(fact).date() for fact, _ in things})
    lines = []
    for fact, times_said in things:
        shelf, is_own = shelf_of(fact, fact.id in health), fold(fact.subject) == fold(subject)
        importance = _SHELF_WORTH[shelf] + fact.lasting + min(math.log2(times_said), 2)
        importance += bisect_left(days, _time(fact).date()) / len(days)
        claims = (outdated or {}).get(fact.id, ())
        if claims or fact.updated_by:
            importance += _EARLIER
        if not is_own:
            importance += _OF_SOMEONE_ELSE
        if fact.predicate == "has_pet":
            importance += _OF_A_PET
        group = Group.HEALTH if shelf in ("allergy", "health") else _group(fact, is_own)
        only_said = is_statement(fact.predicate) or fact.kind in ("event", "plan") or fact.id in undated
        is_lasting = shelf != "passing" and not claims
        lines.append(Line(fact, group, importance, is_lasting, not only_said, claims))
    lines.sort(
        key=lambda line: (line.importance, _time(line.fact), line.fact.text, line.fact.id), reverse=True
    )
    return _later_values_first(lines)


def in_groups(lines: Sequence[Line]) -> dict[Group, list[Line]]:
    groups: dict[Group, list[Line]] = {}
    for line in sorted(lines, key=lambda line: list(Group).index(line.group)):
        groups.setdefault(line.group, []).append(line)
    return groups


def _in_circle(facts: Sequence[Fact], subject: str) -> list[Fact]:
    """Those about the subject, or about their family, partner or pets."""
    own = fold(subject)
    circle = {own}
    for fact in facts:
        if fold(fact.subject) == own and fact.predicate in CLOSE:
            circle.add(fold(fact.value))
        elif fact.subject.casefold().startswith(f"{subject.casefold()}'s "):
            circle.add(fold(fact.subject))
    return [fact for fact in facts if fold(fact.subject) in circle]


def _things(facts: Sequence[Fact]) -> list[tuple[Fact, int]]:
    """One fact for all that say the same, with how often it was said. A typed one wins, then the newest."""
    alike: dict[object, list[Fact]] = {}
    for fact in facts:
        alike.setdefault(_gist(fact), []).append(fact)
    things = []
    for same in alike.values():
        best = max(same, key=lambda fact: (not is_statement(fact.predicate), _time(fact), fact.id))
        things.append((best, sum(len(fact.sources) or 1 for fact in same)))
    return things


def _gist(fact: Fact) -> object:
    """The same for "I really love jazz" and "user likes jazz". Order counts, as in "tea over coffee"."""
    said = fact.value if is_statement(fact.predicate) else f"{fact.predicate.replace('_', ' ')} {fact.value}"
    words = []
    for term in terms(said):
        if term not in _FILLER:
            words.append("like" if term in _LIKING else term)
    # One purchase is not another, however alike the words.
    day = fact.kind == "event" and _time(fact).date()
    return (
        fold(fact.subject),
        tuple(words) or said,
        tuple(_TELLING.findall(said.lower())),
        day,
        fact.kind == "instruction",
    )


def _group(fact: Fact, is_own: bool) -> Group:
    by_kind = {"instruction": Group.REQUESTS, "plan": Group.PLANS, "event": Group.EVENTS}
    if fact.kind in by_kind:
        return by_kind[fact.kind]
    is_relation = fact.predicate in CLOSE or fact.predicate in RELATIONS.values()
    if is_relation or not is_own or _ABOUT_A_RELATIVE.match(fact.text):
        return Group.PEOPLE
    if fact.kind == "preference" and fact.predicate not in CORE:
        return Group.TASTES
    return Group.ABOUT


def _later_values_first(lines: Sequence[Line]) -> list[Line]:
    waiting = {line.fact.id: line for line in lines}
    ordered: list[Line] = []
    for line in lines:
        place, id = len(ordered), line.fact.id
        while found := waiting.pop(id, None):
            ordered.insert(place, found)
            id = found.fact.updated_by or ""
    return ordered


def _time(fact: Fact) -> datetime:
    return fact.valid_from or FAR_PAST
