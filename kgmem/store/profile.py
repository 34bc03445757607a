"""The few facts that a profile is made from, read at a cost that does not grow with the namespace.

Each fact is put on a shelf as it is written. An index gives the newest of each shelf, so that years of
passing remarks cannot crowd out an allergy.
"""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal, NamedTuple, TypeAlias

from kgmem.models.health import has_lasting_effect, names_allergy, names_health
from kgmem.records import Fact, Metadata
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import entity_id, namespace_key, time_key, time_of
from kgmem.store.rows import in_offset, to_fact
from kgmem.store.slices import Slice
from kgmem.text.entities import fold

Shelf: TypeAlias = Literal["instruction", "allergy", "health", "core", "lasting", "passing"]

LASTS = 0.5  # the least `Fact.lasting` of what is taken to go on holding
CLOSE = ("married_to", "partner_of", "has_child", "has_parent", "has_sibling", "has_pet")
CORE = ("name", "lives_in", "works_as", "works_at", "age", "born_on", "from", "studies_at", "speaks", *CLOSE)
# The rules name someone whose name is not known as "Ana's wife".
_UNNAMED = ("wife", "husband", "partner", "girlfriend", "boyfriend", "mother", "father", "mom", "mum", "dad")
_SCANNED = 1_000


class Source(NamedTuple):
    """A message that a fact rests on. `text` is there only for an instruction, or if it was asked for."""

    id: str
    session_id: str
    speaker: str | None
    role: str
    trusted: bool
    at: datetime | None
    position: int
    text: str | None
    metadata: Metadata


@dataclass(frozen=True)
class Shelved:
    fact: Fact
    shelf: Shelf
    sources: Sequence[Source]  # the last few, and an instruction's last trusted one
    lapsed: dict[str, str]  # for a statement, the text and value of each fact of its messages that has ended


def filing(fact: Fact, means_health: bool) -> Row:
    """The properties by which the profile's indexes hold a fact."""
    return {"subject_key": _key(fact.subject), "shelf": shelf_of(fact, means_health)}


def shelf_of(fact: Fact, means_health: bool = False) -> Shelf:
    if fact.kind == "instruction":
        return "instruction"
    if names_allergy(fact.text) and fact.kind in ("state", "preference"):
        return "allergy"
    is_health = fact.predicate == "diet" or means_health or names_health(fact.text)
    lasts = fact.lasting >= LASTS or (is_health and has_lasting_effect(fact.text))
    if not lasts or fact.kind == "plan":
        return "passing"
    if fact.predicate in CORE:
        return "core"
    if is_health:
        return "health"
    return "passing" if fact.kind == "event" else "lasting"


def facts_of(
    graph: Graph, subject: str, at: datetime, depths: dict[Shelf, int], texts: Sequence[str] = ()
) -> list[Shelved]:
    """What holds of a person and of those close to them: so many of each shelf, and what is said most often.

    Sources come with their text if it is one of `texts`.
    """
    rows = graph(
        "profile.facts",
        subject=_key(subject),
        unnamed=[_key(f"{subject}'s {relation}") for relation in _UNNAMED],
        close=CLOSE,
        shelves=list(map(list, depths.items())),
        most=max(depths.values()),
        scanned=_SCANNED,
        time=time_key(at),
        texts=list(texts),
    )
    return [
        Shelved(to_fact(row["fact"]), row["shelf"], list(map(_source, row["sources"])), dict(row["lapsed"]))
        for row in rows
    ]


def trusted_turns(
    graph: Graph, terms: Sequence[str], pattern: str, after: datetime, limit: int
) -> list[Source]:
    """The trusted turns since a time that have one of the terms and match a regular expression."""
    said = Slice(namespaces=(graph.namespace,), kinds=("message",), since=after)
    lucene = said.lucene(dict.fromkeys(terms, 1.0))
    bounds = {"after": time_key(after), "scanned": _SCANNED, "limit": limit}
    return list(map(_source, graph.column("profile.trusted_turns", lucene=lucene, pattern=pattern, **bounds)))


def voices(graph: Graph) -> list[tuple[str | None, str]]:
    """The speaker and the role of the namespace's voices: of all, if there are at most three."""
    [found] = graph.column("profile.voices", ns_key=namespace_key(graph.namespace))
    return [(speaker, role) for speaker, role in found]


def _key(subject: str) -> str:
    return entity_id(fold(subject))


def _source(row: Sequence[Any]) -> Source:
    id, session_id, speaker, role, trusted, millis, micros, offset, position, text, metadata = row
    at = None if millis is None else in_offset(time_of(millis * 1000 + micros % 1000), offset)
    return Source(
        id, session_id, speaker, role, bool(trusted), at, position, text, json.loads(metadata or "{}")
    )
