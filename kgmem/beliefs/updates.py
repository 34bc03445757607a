"""Guesses that a later fact gives a new value for an earlier one. A guess never retires anything.

The facts that hold, of one subject and with one kind of value, form a series in the order last said. Each
is updated by the first of the next `WINDOW` that seems to speak of the same thing. So the links follow from
the facts alone, in whatever order those were stored, and a write has only its neighbours to look at.
"""

import re
from bisect import bisect_left
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from kgmem.beliefs.events import Event, is_statement
from kgmem.store import updates
from kgmem.store.graph import Graph
from kgmem.store.keys import FAR_PAST, digest, time_key
from kgmem.store.updates import Placed as Placed
from kgmem.text.entities import fold
from kgmem.text.terms import terms
from kgmem.text.values import (
    Value,
    clause_around,
    counted_in,
    is_one_off,
    owners_in,
    points_back,
    tells_of_change,
    topic_of,
    values_in,
)

WINDOW = 30

_SUBJECT = re.compile(r"^\W*(?:my|our) (?!new )(\w+)", re.IGNORECASE)  # "my wife has 22" is not "I have 18"


@dataclass(frozen=True, slots=True)
class Reading:
    """What a fact gives a value for."""

    value: Value
    topic: frozenset[str]
    names: frozenset[str]  # those in its topic
    owners: frozenset[str]
    counted: str
    qualifiers: Mapping[str, str]  # for a term of its topic, the one right before: "fund" has "holiday"
    is_change: bool
    is_bare: bool  # a typed fact whose value is all that it says


def place_of(said: Event) -> str | None:
    """Where a fact stands in its series, given its last assertion. None if it gives no lasting value."""
    reading = reading_of(said.predicate, said.value)
    if reading is None:
        return None
    if said.kind == "plan" and reading.value.kind == "name":
        return None  # a trip to one place does not replace a trip to another
    series = digest(fold(said.subject), reading.value.kind)
    when = f"{time_key(said.at or FAR_PAST) - time_key(FAR_PAST):019d}.{digest(said.session_id, size=4)}"
    return f"{series}/{when}.{said.position:010d}/{digest(said.key, size=6)}"


def reading_of(predicate: str, value: str) -> Reading | None:
    text = value if is_statement(predicate) else f"{predicate.replace('_', ' ')} {value}"
    values = values_in(text)
    if not values:
        return None
    main = values[0]
    start, end = clause_around(text, main)
    if is_one_off(text[start:end]):
        return None
    around = f"{text[start : main.start]} {text[main.end : end]}"
    if points_back(around) or not topic_of(around):
        around = f"{text[:start]} {around}"  # "I checked my credit and it's 655"
    topic = topic_of(around)
    owners = frozenset(terms(" ".join(owners_in(around) + _SUBJECT.findall(around))))
    names: set[str] = set()
    for other in values:
        if other.kind == "name":
            names.update(terms(text[other.start : other.end]))
    if not topic:
        return None
    is_bare = not is_statement(predicate) and topic <= topic_of(predicate.replace("_", " "))
    return Reading(
        value=main,
        topic=topic,
        names=topic & names,
        owners=owners,
        counted=counted_in(text[main.end : end]),
        qualifiers=_qualifiers(around),
        is_change=tells_of_change(text[:end]),
        is_bare=is_bare,
    )


def _qualifiers(text: str) -> dict[str, str]:
    found = {}
    for before, word in pairwise(map(topic_of, text.split())):
        if before and word:
            found[min(word)] = min(before)
    return found


def seems_to_update(later: Reading, earlier: Reading) -> bool:
    if not later.value.is_like(earlier.value) or later.value.amount == earlier.value.amount:
        return False
    if not (later.owners <= earlier.topic and earlier.owners <= later.topic):
        return False
    if later.is_bare and earlier.is_bare:
        return False  # had their predicate one value, the earlier would have been superseded
    if later.names - earlier.topic and (earlier.names or not later.is_change):
        return False
    if _is_another_sort(later, earlier):
        return False
    shared = len(later.topic & earlier.topic)
    shorter = min(len(later.topic), len(earlier.topic))
    is_worded_alike = 3 * shared >= 2 * len(later.topic | earlier.topic)
    if later.value.kind == "name":
        return is_worded_alike and later.is_change  # people have many friends, and like many towns
    if is_worded_alike or shared == shorter > 1:
        return True
    # A unit alone shows little: an essay and a thesis are both so many words long.
    shares_more_than_a_unit = bool(later.topic & earlier.topic - {later.counted, earlier.counted})
    return later.is_change and (2 * shared > shorter or (shares_more_than_a_unit and 2 * shared == shorter))


def _is_another_sort(later: Reading, earlier: Reading) -> bool:
    """A holiday fund is not an emergency fund, and six members are not thirteen books."""
    if later.counted and earlier.counted and later.counted != earlier.counted:
        return later.counted not in earlier.topic or earlier.counted not in later.topic
    for term in later.qualifiers.keys() & earlier.qualifiers.keys():
        if later.qualifiers[term] not in earlier.topic and earlier.qualifiers[term] not in later.topic:
            return True
    return False


def guesses(ordered: Sequence[Placed], among: Iterable[int]) -> dict[str, str | None]:
    """For the facts at these indexes, the one that seems to update each."""
    readings = [reading_of(fact.predicate, fact.value) for fact in ordered]
    found: dict[str, str | None] = {}
    for index in among:
        fact, earlier = ordered[index], readings[index]
        found[fact.id] = None
        following = slice(index + 1, index + 1 + WINDOW)
        for other, later in zip(ordered[following], readings[following], strict=True):
            if earlier and later and _is_said_after(other, fact) and seems_to_update(later, earlier):
                found[fact.id] = other.id
                break
    return found


def relink(graph: Graph, touched: Iterable[str | None], *, moved: Mapping[str, str | None]) -> None:
    """Mend the links around the places where facts came or went. `moved` has those facts' new places."""
    places = set(filter(None, touched))
    if not places:
        return
    ordered = sorted(updates.around(graph, places, WINDOW))
    affected: set[int] = set()
    for place in places:
        index = bisect_left(ordered, place, key=lambda fact: fact.place)
        for near in range(max(0, index - WINDOW), min(index + 1, len(ordered))):
            # Only these were read with all that follows them.
            if ordered[near].place <= place and _series(ordered[near].place) == _series(place):
                affected.add(near)

    guessed = guesses(ordered, affected)
    changes: dict[str, str | None] = {id: None for id, place in moved.items() if place is None}
    for index in affected:
        fact = ordered[index]
        if guessed[fact.id] != fact.updated_by:
            changes[fact.id] = guessed[fact.id]
    updates.link(graph, changes)


def _is_said_after(later: Placed, earlier: Placed) -> bool:
    """In the same series, and not in the same message."""
    series, when, _ = later.place.split("/")
    return series == _series(earlier.place) and when != earlier.place.split("/")[1]


def _series(place: str) -> str:
    return place.partition("/")[0]
