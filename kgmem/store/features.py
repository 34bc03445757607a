"""What ranking reads of a passage: worked out once when it is written, and stored as JSON in `card`.

It is one property because Neo4j walks a node's chain of properties for each one that it reads.

To store one more feature, add a field at the end of `Features`. A signal then reads it as
`row.features.NAME`. Passages that are already stored give its default until the upgrade reaches them.
"""

import json
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from functools import cached_property, lru_cache
from typing import TypeVar

import regex

from kgmem.records import Fact, Item, Kind, Message, Summary
from kgmem.store.keys import KINDS, digest
from kgmem.text.acknowledgements import is_acknowledgement
from kgmem.text.dates import Period, periods

# Raise this when a feature's function gives another value for the same text.
REVISION = 1

STATEMENT = "statement"  # the predicate of a fact that quotes its source

# How many decoded passages are kept. The key is what the store just sent, so none can be stale.
DECODED = 4096

_MAX_PERIODS = 4
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)
_VAGUE_TIME = re.compile(r"\b(?:ago|recently|lately|since|just|the other day|\w+ (?:years|months))\b", re.I)
# A closing remark in brackets, such as an image's caption, does not hide the question mark before it.
_ENDS_IN_QUESTION = re.compile(r"[?？]\W*(?:\[[^\[\]]*\]\W*)?$")
# A capital inside a sentence, or a quoted title.
_NAME = regex.compile(r"(?<=\p{Ll} )\p{Lu}\p{L}|(?<!\S)[\"“]\w")
_COUNT = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|dozen)\b", re.IGNORECASE)

T = TypeVar("T")


@dataclass(frozen=True)
class Source:
    """What a feature is worked out from."""

    item: Item
    text: str  # the passage: all of a short item, or one chunk of a long one

    @property
    def at(self) -> datetime | None:
        return None if isinstance(self.item, Fact) else self.item.at

    @cached_property
    def periods(self) -> Sequence[Period]:
        """Those that the text names, as seen from when it was said and in that time's zone."""
        return periods(self.text, self.at or _ANY_DAY)[:_MAX_PERIODS]


def feature(derive: Callable[[Source], T], *, default: T) -> T:
    """Declares a field of `Features`. Its value must be one that JSON can hold."""
    return field(default=default, metadata={"derive": derive})


def _period_bounds(source: Source) -> Sequence[int]:
    bounds = []
    if source.at:
        for period in source.periods:
            bounds += [int(period.start.timestamp()), int(period.end.timestamp())]
    return bounds


def _only_acknowledges(source: Source) -> bool:
    item = source.item
    return isinstance(item, Message) and is_acknowledgement(item.text, item.role)


@dataclass(slots=True)
class Features:
    """They are stored in this order, so a new one goes last and none is taken out."""

    asks: bool = feature(lambda source: bool(_ENDS_IN_QUESTION.search(source.text[-400:])), default=False)
    has_question: bool = feature(lambda source: "?" in source.text or "？" in source.text, default=False)
    name_count: int = feature(lambda source: len(_NAME.findall(source.text)), default=0)
    has_number: bool = feature(lambda source: bool(_COUNT.search(source.text)), default=False)
    tells_time: bool = feature(
        lambda source: bool(source.periods or _VAGUE_TIME.search(source.text)), default=False
    )
    # The start and the end, in Unix seconds, of each period that the text names.
    about_times: Sequence[int] = feature(_period_bounds, default=())
    only_acknowledges: bool = feature(_only_acknowledges, default=False)


_DECLARED = fields(Features)

# Passages that were stored under another version are to be encoded again.
VERSION = f"{REVISION}-{digest([(each.name, each.default) for each in _DECLARED], size=4)}"


@dataclass
class Description:
    """Which passage it is, who said it, and its features."""

    namespace: str
    id: str
    kind: Kind
    session_id: str | None
    speaker: str | None  # for a fact, its subject
    role: str | None
    chunk: int | None
    features: Features


def encode(namespace: str, item: Item, chunk: int | None, text: str) -> str:
    """The stored form of a passage's `Description`. `chunk` is None for an item that is one passage."""
    session_id = speaker = role = None
    if isinstance(item, Message | Summary):
        session_id = item.session_id
    if isinstance(item, Message):
        speaker, role = item.speaker, item.role
    if isinstance(item, Fact):
        speaker = item.subject
    source = Source(item, text)
    values = [each.metadata["derive"](source) for each in _DECLARED]
    stored = [namespace, item.id, KINDS[type(item)], session_id, speaker, role, chunk, values]
    return json.dumps(stored, ensure_ascii=False, separators=(",", ":"))


@lru_cache(DECODED)
def decode(stored: str) -> Description:
    """Features that an earlier release lacked get their defaults, and a later release's are left out."""
    namespace, id, kind, session_id, speaker, role, chunk, values = json.loads(stored)
    features = Features(*values[: len(_DECLARED)])
    return Description(namespace, id, kind, session_id, speaker, role, chunk, features)
