"""The keys that let filters run inside both indexes. Writing and searching must derive them alike."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Any

from kgmem.records import Document, Fact, Item, Message, Summary

# An index filter has no OR, so an open end is a far date.
FAR_PAST = datetime.min.replace(tzinfo=UTC)
FAR_FUTURE = datetime.max.replace(tzinfo=UTC)

KINDS = {Message: "message", Summary: "summary", Fact: "fact", Document: "document"}


def digest(*parts: object, size: int = 10) -> str:
    """A stable hash of JSON values, as `2 * size` hex digits."""
    return hashlib.blake2b(json.dumps(parts, sort_keys=True).encode(), digest_size=size).hexdigest()


def namespace_key(namespace: str) -> str:
    return "n" + digest(namespace)


def session_key(session_id: str) -> str:
    return "s" + digest(session_id)


def speaker_key(speaker: str) -> str:
    return "p" + digest(speaker.casefold())


def metadata_key(name: str, value: object) -> str:
    return "m" + digest(name, int(value) if isinstance(value, float) and value.is_integer() else value)


def entity_id(folded_name: str) -> str:
    return "e_" + digest(folded_name)


def tombstone(kind: str, *parts: object) -> str:
    return digest(kind, *parts, size=16)


def day_key(time: datetime) -> str:
    return f"{time.astimezone(UTC).toordinal():07d}"


def utc(time: datetime | None) -> datetime | None:
    return time and time.astimezone(UTC)


def passage_keys(namespace: str, item: Item) -> dict[str, Any]:
    """The filter properties of an item's passages; docs/graph.md lists them."""
    time = utc(item.valid_from if isinstance(item, Fact) else item.at)
    until = FAR_FUTURE
    if isinstance(item, Fact):
        until = FAR_PAST if item.retracted_at else utc(item.valid_to) or FAR_FUTURE
    tags = {"ns_key": namespace_key(namespace), "kind": KINDS[type(item)]}
    if isinstance(item, Message | Summary):
        tags["session_key"] = session_key(item.session_id)
    if isinstance(item, Message):
        tags["speaker_key"] = speaker_key(item.speaker or item.role)
    metadata = item.metadata if isinstance(item, Message | Document) else {}
    return {
        **tags,
        "tags": [*tags.values(), *(metadata_key(*pair) for pair in metadata.items())],
        "item_id": item.id,
        "time_key": time,
        "day": time and day_key(time),
        "from_key": time or FAR_PAST,
        "until_key": until,
    }
