"""The keys that let filters run inside both indexes. Writing and searching must derive them alike."""

import hashlib
import json
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any

from kgmem.records import Document, Fact, Item, Message, Summary

# An index filter has no OR, so an open end is a far date.
FAR_PAST = datetime.min.replace(tzinfo=UTC)
FAR_FUTURE = datetime.max.replace(tzinfo=UTC)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)

KINDS = {Message: "message", Summary: "summary", Fact: "fact", Document: "document"}


def digest(*parts: object, size: int = 10) -> str:
    """A stable hash of JSON values, as `2 * size` hex digits."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=size).hexdigest()


@lru_cache
def namespace_key(namespace: str) -> str:
    return "n" + digest(namespace)


def session_key(session_id: str) -> str:
    return "s" + digest(session_id)


def speaker_key(speaker: str) -> str:
    """It starts with the key of the name's first word, so that "Ben" leads to Ben Okafor."""
    return "p" + "".join(map(digest, speaker.casefold().split(" ", 1)))


def metadata_key(name: str, value: object) -> str:
    return "m" + digest(name, json.loads(json.dumps(value), parse_float=_whole_if_possible))


def _whole_if_possible(text: str) -> float:
    """So that 4.0 equals 4."""
    number = float(text)
    return int(number) if number.is_integer() else number


def entity_id(folded_name: str) -> str:
    return "e_" + digest(folded_name)


def tombstone(kind: str, *parts: object) -> str:
    return digest(kind, *parts, size=16)


def time_key(time: datetime) -> int:
    """Unix microseconds, which the driver sends and Neo4j compares several times faster than a datetime."""
    return (time - _EPOCH) // _TICK


def time_of(key: int) -> datetime:
    return _EPOCH + key * _TICK


def day_key(key: int) -> str:
    return f"{time_of(key).toordinal():07d}"


def utc(time: datetime | None) -> datetime | None:
    return time and time.astimezone(UTC)


def passage_keys(namespace: str, item: Item) -> dict[str, Any]:
    """The filter properties of an item's passages; docs/graph.md lists them."""
    time, until = _span(item)
    tags = {"ns_key": namespace_key(namespace), "kind": KINDS[type(item)]}
    if isinstance(item, Message | Summary):
        tags["session_key"] = session_key(item.session_id)
    if isinstance(item, Message):
        tags["speaker_key"] = speaker_key(item.speaker or item.role)
    all_tags = list(tags.values())
    if isinstance(item, Message | Document):
        for name, value in item.metadata.items():
            all_tags.append(metadata_key(name, value))
    return {
        **tags,
        "tags": all_tags,
        "item_id": item.id,
        "day": time and day_key(time_key(time)),
        "from_key": time_key(time or FAR_PAST),
        "until_key": time_key(until),
    }


def _span(item: Item) -> tuple[datetime | None, datetime]:
    """From when, and until when, an item holds."""
    if not isinstance(item, Fact):
        return item.at, FAR_FUTURE
    if item.retracted_at:
        return item.valid_from, FAR_PAST
    return item.valid_from, item.valid_to or FAR_FUTURE
