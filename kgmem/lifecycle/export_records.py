"""The lines of an export, read back as checked records."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any, TypeAlias

from kgmem.beliefs.events import Event
from kgmem.errors import ConflictError, InvalidInputError
from kgmem.lifecycle.export import FORMAT, VERSION
from kgmem.records import Document, Message, Session, Summary
from kgmem.store.graph import Row
from kgmem.store.namespaces import Settings
from kgmem.text.entities import Name
from kgmem.validation import as_confidence, as_count, as_name, as_names, as_text, as_time
from kgmem.write.checks import Masker, checked_document, checked_messages, checked_session


@dataclass(frozen=True)
class StoredSession:
    session: Session
    recorded_at: datetime
    digest: str | None


@dataclass(frozen=True)
class StoredItem:
    item: Message | Document
    recorded_at: datetime
    names: list[Name]
    position: int = 0
    source: str | None = None
    unread: bool = False
    pinned: bool = False


@dataclass(frozen=True)
class Predicate:
    id: str
    exclusive: bool


@dataclass(frozen=True)
class Tombstone:
    id: str


Record: TypeAlias = Settings | StoredSession | StoredItem | Summary | Predicate | Event | Tombstone

_UNMASKED = Masker(on=False)


def records_in(lines: Iterable[bytes]) -> Iterator[Record]:
    """The namespace's settings, then each record. Raises at the first sign of a foreign or damaged file."""
    rows = _rows(lines)
    _, header = next(rows, (0, {}))
    if header.get("format") != FORMAT or not isinstance(header.get("version"), int):
        raise _foreign()
    if header["version"] > VERSION:
        raise ConflictError(
            f"This export has version {header['version']}, newer than this kgmem; upgrade kgmem."
        )
    yield _read(1, _settings, header)

    for count, (number, row) in enumerate(rows):
        if row.get("type") == "end":
            if row.get("records") == count and next(rows, None) is None:
                return
            break
        yield _read(number, lambda row: _READERS[row["type"]](row), row)
    raise InvalidInputError("The export is cut off, or lines were added or lost. Copy or export it again.")


def check(records: Iterable[Record]) -> int:
    """Make sure that the records fit together, and count the items."""
    ids: set[str] = set()
    sessions: dict[str, int] = {}
    counted: Counter[str] = Counter()
    last = ("", -1)
    for record in records:
        fits = True
        if isinstance(record, StoredSession):
            fits, last = record.session.id not in sessions, (record.session.id, -1)
            sessions[record.session.id] = record.session.message_count
        elif isinstance(record, StoredItem | Summary):
            item = record.item if isinstance(record, StoredItem) else record
            fits = item.id not in ids and (not isinstance(item, Summary) or item.session_id in sessions)
            ids.add(item.id)
            if isinstance(record, StoredItem) and isinstance(item, Message):
                fits = fits and item.session_id == last[0] and record.position > last[1]
                last = (item.session_id, record.position)
                counted[item.session_id] += 1
        elif isinstance(record, Event):
            fits = record.source is None or record.withdrawn or record.source in ids
        if not fits:
            raise InvalidInputError("The export's lines are repeated or out of order. Export it again.")
    if counted != sessions:
        raise InvalidInputError("The export's sessions do not hold the messages they count. Export it again.")
    return len(ids)


def _rows(lines: Iterable[bytes]) -> Iterator[tuple[int, Row]]:
    started = False
    for number, line in enumerate(lines, start=1):
        if not line.removeprefix(b"\xef\xbb\xbf").strip():
            continue
        try:
            row = dict(json.loads(line).items())
        except (ValueError, AttributeError, RecursionError):
            raise (
                _damaged(number, "it is cut off, or not a JSON object") if started else _foreign()
            ) from None
        started = True
        yield number, row


def _read(number: int, reader: Callable[[Row], Record], row: Row) -> Record:
    try:
        return reader(row)
    except KeyError as error:
        raise _damaged(number, f"{error} is missing or unknown") from None
    except (InvalidInputError, TypeError, AttributeError) as error:
        raise _damaged(number, str(error).rstrip(".")) from None


def _foreign() -> InvalidInputError:
    return InvalidInputError("This is not a kgmem export in UTF-8. To import conversations, use ingest.")


def _damaged(number: int, cause: str) -> InvalidInputError:
    return InvalidInputError(f"Line {number} of the export is damaged: {cause}. Copy or export it again.")


def _optional(row: Row, name: str) -> Any:
    return None if row[name] is None else as_text(row[name], name)


def _time(row: Row, name: str) -> datetime:
    time = as_time(row[name], name)
    if time is None:
        raise KeyError(name)
    return time


def _settings(header: Row) -> Settings:
    row = header["settings"]
    return Settings(
        _optional(row, "user_name"), None if row["stored_links"] is None else bool(row["stored_links"])
    )


def _session(row: Row) -> StoredSession:
    given = Session(**{name: row[name] for name in ("id", "title", "at", "metadata", "source")})
    session = replace(
        checked_session(given, _UNMASKED, trusted=True),
        message_count=as_count(row["message_count"], "message_count"),
        complete=bool(row["complete"]),
    )
    return StoredSession(session, _time(row, "recorded_at"), _optional(row, "digest"))


def _message(row: Row) -> StoredItem:
    names = ("text", "role", "speaker", "at", "metadata", "tool_calls", "tool_call_id")
    [message] = checked_messages(Message(**{name: row[name] for name in names}))
    return StoredItem(
        replace(message, id=as_name(row["id"], "id"), session_id=as_name(row["session_id"], "session_id")),
        _time(row, "recorded_at"),
        _names(row),
        as_count(row["position"], "position"),
        _optional(row, "source"),
        bool(row["unread"]),
        bool(row.get("pinned")),
    )


def _document(row: Row) -> StoredItem:
    given = Document(**{name: row[name] for name in ("id", "text", "title", "at", "metadata", "source")})
    return StoredItem(checked_document(given, _UNMASKED), _time(row, "recorded_at"), _names(row))


def _names(row: Row) -> list[Name]:
    return [Name(as_text(name["name"], "name"), _optional(name, "type")) for name in row["mentions"]]


def _summary(row: Row) -> Summary:
    return Summary(
        id=as_name(row["id"], "id"),
        text=as_text(row["text"], "text"),
        session_id=as_name(row["session_id"], "session_id"),
        at=as_time(row["at"], "at"),
    )


def _event(row: Row) -> Event:
    if row["action"] not in ("assert", "end", "retract", "reinstate"):
        raise KeyError(row["action"])
    texts = ("id", "key", "origin", "predicate", "subject", "value", "session_id")
    fields: Row = {name: as_text(row[name], name) for name in texts}
    fields |= {name: _optional(row, name) for name in ("reason", "successor", "heir_to", "source")}
    return Event(
        **fields,
        action=row["action"],
        at=as_time(row["at"], "at"),
        until=as_time(row["until"], "until"),
        said_at=_time(row, "said_at"),
        recorded_at=_time(row, "recorded_at"),
        confidence=as_confidence(row["confidence"]),
        targets=as_names(row["targets"], "targets"),
        withdrawn=bool(row["withdrawn"]),
        serial=0,
    )


_READERS: dict[str, Callable[[Row], Record]] = {
    "session": _session,
    "message": _message,
    "document": _document,
    "summary": _summary,
    "event": _event,
    "predicate": lambda row: Predicate(as_name(row["id"], "id"), bool(row["exclusive"])),
    "tombstone": lambda row: Tombstone(as_name(row["id"], "id")),
}
