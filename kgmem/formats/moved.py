"""What the readers of other memory systems' data share: its marks, its users and its sessions."""

from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from typing import Any

from kgmem.formats.json_records import Record
from kgmem.formats.loose_json import as_object, objects_in
from kgmem.formats.sessions import Groups, Records, build, grouping, qualify
from kgmem.records import Document, Message, Metadata, Session
from kgmem.validation import as_metadata

# Keys of the metadata. A turn whose RECORD is MEMORY or EDGE is a fact as the other system worded it.
SYSTEM, USER, RECORD = "imported_from", "user_id", "record"
MEMORY, EDGE = "mem0 memory", "graph edge"
STARTS, ENDS = "valid_at", "invalid_at"

_UNDATED = datetime.min.replace(tzinfo=UTC)


def states_a_fact(message: Message) -> bool:
    return message.metadata.get(RECORD) in (MEMORY, EDGE)


def is_moved(record: Session | Document) -> bool:
    return record.metadata.get(SYSTEM) in ("mem0", "graphiti")


def user_of(record: Session | Document) -> str | None:
    """Whose it is, if it came from another memory system that says so."""
    user = record.metadata.get(USER)
    return user if is_moved(record) and isinstance(user, str) else None


def holds(record: Mapping[str, Any], keys: tuple[str, ...], is_entry: Callable[[Any], bool]) -> bool:
    """Whether a record is an entry, or has entries in a list under one of the keys."""
    for key in keys:
        if isinstance(record.get(key), list) and any(map(is_entry, objects_in(record[key][:200]))):
            return True
    return is_entry(record)


def entries(records: Records, keys: tuple[str, ...]) -> Records:
    """The items of the lists under `keys` stand in for their holder, and are of the user that it names."""
    for record in records:
        if not isinstance(record, Record):
            yield record
            continue
        holder = as_object(record.value)
        lists = [holder[key] for key in keys if isinstance(holder.get(key), list)]
        is_entry = "fact" in holder or "content" in holder  # an edge lists its episodes' ids
        if is_entry or not lists:
            yield record
            continue
        owner = {key: holder[key] for key in (USER, "group_id") if holder.get(key)}
        number = 0
        for items in lists:
            for item in items:
                number += 1
                value = owner | item if isinstance(item, dict) else item
                yield replace(record, value=value, list_number=record.number, number=number)


def metadata_of(record: Mapping[str, Any], left_out: Container[str], own: Metadata) -> dict[str, Any]:
    """The record's other fields and the user's own metadata, all at the top, where filters can test them."""
    fields: dict[str, Any] = {}
    for key, value in (dict(record) | dict(own)).items():
        is_wanted = key in own or not (key in left_out or key.endswith("_embedding"))
        if is_wanted and value not in (None, "", [], {}):
            fields[key] = value.isoformat() if isinstance(value, datetime) else value
    for holder in ("metadata", "episode_metadata"):
        if isinstance(fields.get(holder), Mapping):
            for key, value in fields.pop(holder).items():
                is_taken = key in (RECORD, STARTS, ENDS) or fields.get(key, value) != value
                fields[f"metadata.{key}" if is_taken else key] = value
    return as_metadata(fields)


class Sessions:
    """Sorts a system's records into sessions: one for each of a user's threads, or else for each day."""

    def __init__(self, system: str, groups: Groups) -> None:
        self._system, self._groups = system, groups
        self._users: dict[str, str | None] = {}
        self._starts: dict[str, datetime] = {}

    def add(self, message: Message, thread: str | None, made: datetime | None, *, suffix: str = "") -> None:
        """`made` never changes, so that a record which is updated stays in its session."""
        user = message.metadata.get(USER)
        local = thread or (made.astimezone(UTC).date().isoformat() if made else "undated")
        id = qualify(self._system, ":".join(filter(None, (user, local, suffix))))
        self._users[id] = user
        if made:
            self._starts[id] = min(made, self._starts.get(id, made))
        self._groups.add(id, [message])

    def built(self, finish: Callable[[Message], Message] = lambda message: message) -> Iterator[Session]:
        """These systems list their records by id or by score, and not as they were said."""
        for id, held in self._groups:
            messages = sorted(map(finish, held), key=lambda message: message.at or _UNDATED)
            about = {SYSTEM: self._system, USER: self._users[id]}
            metadata = {key: value for key, value in about.items() if value}
            yield build(id, messages, at=self._starts.get(id), metadata=metadata)


@contextmanager
def sessions_of(system: str) -> Iterator[Sessions]:
    with grouping() as groups:
        yield Sessions(system, groups)
