"""The append-only events that facts are derived from, and the keys that group them."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, fields
from datetime import datetime
from typing import Literal, Self

from kgmem.beliefs.predicates import OPPOSITES, PREDICATES
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import digest, utc
from kgmem.store.rows import native
from kgmem.text.entities import fold

# A key is three hashes in a row: predicate, subject, value. So a prefix of it selects all that is said
# with one predicate, or with one predicate of one subject.
PART = 16
_TIMES = ("at", "until", "said_at", "recorded_at")


@dataclass(frozen=True, kw_only=True)
class Event:
    id: str
    action: Literal["assert", "end", "retract", "reinstate"]
    key: str
    origin: Literal["person", "extractor", "source"]  # "source": an import found the text changed
    said_at: datetime
    recorded_at: datetime
    serial: int  # the order of recording, which clocks on several machines cannot give
    predicate: str = ""
    subject: str = ""
    value: str = ""
    at: datetime | None = None  # when it happened; None is before everything
    until: datetime | None = None
    confidence: float = 1.0
    reason: str | None = None
    # The events that this one is about. A retraction with none is a speaker's correction.
    targets: tuple[str, ...] = ()
    successor: str | None = None  # for an ending: the assertion made in the same breath
    heir_to: str | None = None  # the fact id taken over from an erased assertion
    fact_id: str | None = None  # the fact that an assertion is now part of
    source: str | None = None
    session_id: str = ""
    withdrawn: bool = False  # its source no longer says so
    position: int = 0  # the source's place in its session; read from the message, since edits move it

    def to_row(self) -> Row:
        row = {field.name: getattr(self, field.name) for field in fields(self) if field.name != "position"}
        return row | {name: utc(row[name]) for name in _TIMES} | {"targets": list(self.targets)}

    @classmethod
    def from_row(cls, row: Row) -> Self:
        known = {field.name: row[field.name] for field in fields(cls) if row.get(field.name) is not None}
        converted: Row = {name: native(known[name]) for name in _TIMES if name in known}
        converted["targets"] = tuple(row["targets"])
        return cls(**known | converted)


def fold_predicate(predicate: str) -> str:
    return "_".join(predicate.casefold().split())


def key_of(predicate: str, subject: str = "", value: str = "") -> str:
    folded = fold_predicate(predicate)
    family = digest(OPPOSITES.get(folded, folded), size=PART // 2)
    return family + "".join(name_part(name) for name in (subject, value) if name)


def name_part(name: str) -> str:
    return digest(fold(name), size=PART // 2)


BUILT_IN = {key_of(predicate): one_value for predicate, one_value in PREDICATES.items()}


def exclusivity(graph: Graph, keys: Iterable[str]) -> dict[str, bool]:
    """Whether the keys' predicates hold one value, where known, by the predicate's part of the key."""
    own = list({key[:PART] for key in keys} - BUILT_IN.keys())
    rows = graph("beliefs.predicates", ids=own) if own else []
    return BUILT_IN | {row["id"]: row["exclusive"] for row in rows}


def timeline_of(key: str, exclusive: Mapping[str, bool]) -> str:
    """The prefix shared by the events that compete with this one."""
    return key[: 2 * PART] if exclusive.get(key[:PART]) else key


def events_under(graph: Graph, prefixes: Iterable[str]) -> list[Event]:
    rows = graph.column("beliefs.events_under", prefixes=list(prefixes))
    return list({row["id"]: Event.from_row(row) for row in rows}.values())
