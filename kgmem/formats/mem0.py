"""mem0's memories, as `get_all` gives them in the library and on the platform. Each becomes a turn with
its id and metadata, and a fact. Those that were added with `infer=False` are plain turns.
"""

from collections.abc import Mapping
from datetime import date, datetime, timedelta
from typing import Any

from kgmem.formats import moved
from kgmem.formats.chat import ROLES, optional_name
from kgmem.formats.files import File, LeftOut
from kgmem.formats.json_records import Record
from kgmem.formats.loose_json import as_object
from kgmem.formats.sessions import Records, Results, each
from kgmem.records import Message
from kgmem.validation import as_text

_LISTS = ("results", "memories")
_NOT_KEPT = ("id", "memory", "role", "actor_id", "hash", "score", "event", "structured_attributes")
_SAME_WRITE = timedelta(minutes=1)  # a new memory's two times may differ by moments


def recognises(record: Mapping[str, Any]) -> bool:
    return moved.holds(record, _LISTS, _is_memory)


def read(file: File, records: Records) -> Results:
    left_out: list[LeftOut] = []

    def noting_relations() -> Records:
        for record in records:
            if isinstance(record, Record) and as_object(record.value).get("relations") and not left_out:
                reason = "Its relations are left out: they name no user and no time, and repeat the memories."
                left_out.append(LeftOut(place=file.source, reason=reason))
            yield record

    with moved.sessions_of("mem0") as sessions:

        def take(memory: Mapping[str, Any], _: Record) -> Results:
            if memory.get("event") != "DELETE":
                made = file.clock(memory.get("created_at"))
                run = optional_name(memory.get("run_id"), "run_id")
                sessions.add(_message(memory, made, file), run, made)
            return iter(())

        yield from each(file, moved.entries(noting_relations(), _LISTS), take)
        yield from sessions.built()
    yield from left_out


def _is_memory(record: Mapping[str, Any]) -> bool:
    is_chat = record.keys() & {"content", "text", "messages", "conversation"}
    return isinstance(record.get("memory"), str) and bool(record.keys() & {"id", moved.USER}) and not is_chat


def _message(memory: Mapping[str, Any], made: datetime | None, file: File) -> Message:
    at, updated = made, file.clock(memory.get("updated_at"))
    if updated and (made is None or updated - made > _SAME_WRITE):
        at = updated  # mem0 rewrites a memory in place, and these words did not hold before
    role = ROLES.get(str(memory.get("role")))
    own: dict[str, Any] = {moved.USER: optional_name(memory.get(moved.USER), "user_id")}
    if role is None:
        own |= {moved.RECORD: moved.MEMORY, moved.ENDS: _expiry(memory.get("expiration_date"), file)}
        is_procedure = as_object(memory.get("metadata")).get("memory_type") == "procedural_memory"
        role = "assistant" if is_procedure or memory.get("attributed_to") == "assistant" else "user"
    return Message(
        text=as_text(memory.get("memory"), 'Its "memory"'),
        id=optional_name(memory.get("id"), "Its id") or "",
        role=role,
        speaker=optional_name(memory.get("actor_id"), "actor_id"),
        at=at,
        metadata=moved.metadata_of(memory, _NOT_KEPT, own),
    )


def _expiry(value: object, file: File) -> datetime | None:
    """A memory is still given on the day that it expires."""
    time = file.clock(value)
    if time and time.date() < date.max and value == time.date().isoformat():
        return time + timedelta(days=1)
    return time
