"""What the formats share in putting a Session together."""

import pickle
import re
from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from datetime import datetime
from tempfile import TemporaryFile
from typing import IO, Any, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats.files import File, digest
from kgmem.formats.json_records import Record
from kgmem.records import Message, Metadata, Session
from kgmem.reports import Problem
from kgmem.validation import MAX_NAME_CHARACTERS, clean

Records: TypeAlias = Iterable[Record | Problem]
Results: TypeAlias = Iterator[Session | Problem]

_RANDOM_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?=[a-z]{0,19}\d)[a-z0-9]{20}", re.I)
_LONGEST_ID = MAX_NAME_CHARACTERS - 100  # leaves room for what is appended to tell equal ids apart


def qualify(scope: str, local: str) -> str:
    """An id that is only unique within `scope`, made unique beyond it."""
    joined = clean(f"{scope}:{local}")
    return joined if len(joined) <= _LONGEST_ID else f"{joined[: _LONGEST_ID - 8]}{digest(joined)}"


def is_random(id: str) -> bool:
    """Whether an id is unique anywhere, as a UUID is."""
    return bool(_RANDOM_ID.search(id))


def unique_id(scope: str, local: str) -> str:
    return local if is_random(local) and len(local) <= _LONGEST_ID else qualify(scope, local)


def build(
    session_id: str,
    messages: Iterable[Message],
    *,
    title: object = None,
    at: datetime | None = None,
    metadata: Metadata | None = None,
) -> Session:
    """Drops empty turns and repeated records, and gives undated turns the session's own date."""
    kept = []
    by_id: dict[str, Message] = {}
    repeats: Counter[str] = Counter()
    for message in messages:
        if not (message.text.strip() or message.tool_calls or message.tool_call_id):
            continue
        message_id = message.id
        if message_id and (earlier := by_id.setdefault(message_id, message)) is not message:
            if earlier == message:
                continue
            repeats[message_id] += 1
            message_id = f"{message_id}~{repeats[message_id] + 1}"
        kept.append(replace(message, id=message_id, at=message.at or at, session_id=session_id))
    heading = clean(title).strip()[:MAX_NAME_CHARACTERS] if isinstance(title, str) else None
    return Session(
        id=session_id,
        messages=tuple(kept),
        title=heading or None,
        at=at or next((message.at for message in kept if message.at), None),
        metadata=metadata or {},
        message_count=len(kept),
    )


def mapping(value: object, what: str) -> Mapping[str, Any]:
    """An object of the file; a missing one is empty."""
    if value is not None and not isinstance(value, Mapping):
        raise InvalidInputError(f"{what} must be a JSON object, not {type(value).__name__}; mend it.")
    return value or {}


def listed(value: object, what: str) -> list[Any]:
    """A list of the file; a missing one is empty."""
    if value is not None and not isinstance(value, list):
        raise InvalidInputError(f"{what} must be a list, not {type(value).__name__}; mend it.")
    return value or []


def each(
    file: File, records: Records, convert: Callable[[Mapping[str, Any], Record], Iterable[Session | Problem]]
) -> Results:
    """Converts record by record; one that is refused becomes a Problem."""
    for record in records:
        if isinstance(record, Problem):
            yield record
            continue
        try:
            yield from convert(mapping(record.value, "A record"), record)
        except InvalidInputError as error:
            yield file.problem(error, record.where)


class Groups:
    """Messages by session, on disk, for files whose sessions are only known to be whole at the end."""

    def __init__(self, disk: IO[bytes]) -> None:
        self._disk = disk
        self._offsets: dict[str, array[int]] = {}
        self.titles: dict[str, object] = {}

    def __contains__(self, session_id: str) -> bool:
        return session_id in self._offsets

    def add(self, session_id: str, messages: Iterable[Message]) -> None:
        for message in messages:
            self._offsets.setdefault(session_id, array("Q")).append(self._disk.tell())
            pickle.dump(message, self._disk)

    def __iter__(self) -> Iterator[tuple[str, Iterator[Message]]]:
        for session_id, offsets in self._offsets.items():
            yield session_id, map(self._load, offsets)

    def sessions(self) -> Iterator[Session]:
        return (build(key, messages, title=self.titles.get(key)) for key, messages in self)

    def _load(self, offset: int) -> Message:
        self._disk.seek(offset)
        message: Message = pickle.load(self._disk)  # only what `add` wrote, in a file no one else can open
        return message


@contextmanager
def grouping() -> Iterator[Groups]:
    with TemporaryFile(prefix="kgmem-") as disk:
        yield Groups(disk)
