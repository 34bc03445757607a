"""The keys that group events into timelines."""

import unicodedata
from collections.abc import Iterable, Mapping

from kgmem.beliefs.predicates import OPPOSITES, PREDICATES, STATEMENT
from kgmem.store import events
from kgmem.store.events import Event as Event
from kgmem.store.graph import Graph
from kgmem.store.keys import digest
from kgmem.text.entities import fold

# A key is three hashes in a row: predicate, subject, value. So a prefix of it selects all that is said
# with one predicate, or with one predicate of one subject.
PART = 16

_END_PUNCTUATION = " .,;:!?。、"


def fold_predicate(predicate: str) -> str:
    return "_".join(predicate.casefold().split())


def is_statement(predicate: str) -> bool:
    return fold_predicate(predicate) == STATEMENT


def fold_value(predicate: str, value: str) -> str:
    """What makes two values the same. A clause is no name: its articles and accents count."""
    if not is_statement(predicate):
        return fold(value)
    clause = " ".join(unicodedata.normalize("NFKC", value).casefold().replace("’", "'").split())
    return clause.rstrip(_END_PUNCTUATION) or clause


def key_of(predicate: str, subject: str = "", value: str = "") -> str:
    folded = fold_predicate(predicate)
    key = _part(OPPOSITES.get(folded, folded))
    if subject:
        key += name_part(subject)
    if value:
        key += _part(fold_value(predicate, value))
    return key


def keys_of(these: Iterable[Event]) -> list[str]:
    return [event.key for event in these]


def ids_of(these: Iterable[Event]) -> tuple[str, ...]:
    return tuple(event.id for event in these)


def name_part(name: str) -> str:
    return _part(fold(name))


def _part(folded: str) -> str:
    return digest(folded, size=PART // 2)


BUILT_IN = {key_of(name): one_value for name, one_value in {**PREDICATES, STATEMENT: False}.items()}


def exclusivity(graph: Graph, keys: Iterable[str]) -> dict[str, bool]:
    """Whether the keys' predicates hold one value, where known, by the predicate's part of the key."""
    families = {key[:PART] for key in keys}
    return BUILT_IN | events.declared(graph, list(families - BUILT_IN.keys()))


def timeline_of(key: str, exclusive: Mapping[str, bool]) -> str:
    """The prefix shared by the events that compete with this one."""
    if exclusive.get(key[:PART]):
        return key[: 2 * PART]
    return key


events_under = events.under
