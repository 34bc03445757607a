"""The lines of an export, read back as records.

Only their shape is checked. The limits and the tidying that new input gets would refuse or change what
some release has stored.
"""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import MISSING, fields
from datetime import datetime
from functools import cache
from types import UnionType
from typing import Any, Literal, NamedTuple, TypeAlias, TypeVar, Union, get_args, get_origin, get_type_hints

from kgmem.beliefs.events import Event
from kgmem.errors import ConflictError, InvalidInputError
from kgmem.lifecycle.export import DERIVED_EVENT_FIELDS, FORMAT, VERSION, Line
from kgmem.records import Document, Message, Session, Summary
from kgmem.store.archive import Predicate, SessionHead, StoredItem
from kgmem.store.namespaces import Settings
from kgmem.text.entities import Name
from kgmem.validation import as_confidence, as_count, as_time

T = TypeVar("T")

MAX_ID_BYTES = 8_000  # what Neo4j can index
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
_hints: Callable[[type], dict[str, Any]] = cache(get_type_hints)


class Tombstone(NamedTuple):
    id: str


class Totals(NamedTuple):
    items: int
    messages: Mapping[str, int]  # by session


class ExportHeader(NamedTuple):
    settings: Settings
    derived: Sequence[str]  # the versions of the code that made the derived data


Record: TypeAlias = ExportHeader | SessionHead | StoredItem | Summary | Predicate | Event | Tombstone


def records_in(file: Iterable[bytes]) -> Iterator[Record]:
    """The header, then each record. Raises at the first sign of a foreign or damaged file."""
    lines = _lines(file)
    _, header = next(lines, (0, {}))
    if header.get("format") != FORMAT or not isinstance(header.get("version"), int):
        raise _foreign()
    if header["version"] > VERSION:
        raise ConflictError(
            f"This export has version {header['version']}, newer than this kgmem; upgrade kgmem."
        )
    yield _read(1, _header, header)

    for count, (number, line) in enumerate(lines):
        if line.get("type") == "end":
            if line.get("records") == count and next(lines, None) is None:
                return
            break
        yield _read(number, lambda line: _READERS[line["type"]](line), line)
    raise InvalidInputError("The export is cut off, or lines were added or lost. Copy or export it again.")


def check(records: Iterable[Record]) -> Totals:
    """Make sure that the records fit together.

    Sessions' counts and positions are not held against them: a write during a restore could spoil those
    under release 0.1.0, and restoring mends them.
    """
    ids: set[str] = set()
    messages: Counter[str] = Counter()
    session_id = None
    for record in records:
        fits = True
        if isinstance(record, SessionHead):
            session_id = record.session.id
            fits = session_id not in messages
            messages[session_id] = 0
        elif isinstance(record, Summary):
            fits = record.id not in ids and record.session_id in messages
            ids.add(record.id)
        elif isinstance(record, StoredItem):
            fits = record.item.id not in ids
            ids.add(record.item.id)
            if isinstance(record.item, Message):
                fits = fits and record.item.session_id == session_id
                messages[record.item.session_id] += 1
        elif isinstance(record, Event):
            fits = record.source is None or record.withdrawn or record.source in ids
        if not fits:
            raise InvalidInputError("The export's lines are repeated or out of order. Export it again.")
    return Totals(len(ids), messages)


def _lines(file: Iterable[bytes]) -> Iterator[tuple[int, Line]]:
    started = False
    for number, data in enumerate(file, start=1):
        try:
            text = data.decode("utf-8-sig")
            if not text.strip():
                continue
            line = dict(json.loads(text).items())
            if _ESCAPED_SURROGATE.search(text):
                json.dumps(line, ensure_ascii=False).encode()  # one without its pair cannot be stored
        except (ValueError, AttributeError, RecursionError):
            if not started:
                raise _foreign() from None
            raise _damaged(number, "it is cut off, or not a JSON object") from None
        started = True
        yield number, line


def _read(number: int, reader: Callable[[Line], Record], line: Line) -> Record:
    try:
        return reader(line)
    except KeyError as error:
        raise _damaged(number, f"{error} is missing or unknown") from None
    except (InvalidInputError, TypeError, AttributeError) as error:
        raise _damaged(number, str(error).rstrip(".")) from None


def _foreign() -> InvalidInputError:
    return InvalidInputError("This is not a kgmem export in UTF-8. To import conversations, use ingest.")


def _damaged(number: int, cause: str) -> InvalidInputError:
    return InvalidInputError(f"Line {number} of the export is damaged: {cause}. Copy or export it again.")


def _record(cls: type[T], line: Line, without: Sequence[str] = (), **given: Any) -> T:
    """A dataclass from its fields. One that an earlier release did not write takes its default."""
    for field in fields(cls):  # type: ignore[arg-type]
        is_needed = field.default is MISSING and field.default_factory is MISSING
        if field.name not in without and (field.name in line or is_needed):
            given[field.name] = _value(line, field.name, _hints(cls)[field.name])
    return cls(**given)


def _value(line: Line, name: str, hint: Any) -> Any:
    value = _shaped(line[name], name, hint)
    if name == "id" and not 0 < len(value.encode()) <= MAX_ID_BYTES:
        raise InvalidInputError("id is empty or too long")
    return value


def _shaped(value: Any, name: str, hint: Any) -> Any:
    """A JSON value as the type that a record declares for it."""
    origin, arguments = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):  # always something or None
        return None if value is None else _shaped(value, name, arguments[0])
    if hint is datetime and isinstance(value, str):
        return as_time(value, name)
    if origin in (tuple, Sequence) and isinstance(value, list):
        return tuple(_shaped(part, name, arguments[0]) for part in value)
    if origin is Literal:
        fits = value in arguments
    elif hint is float:
        fits = isinstance(value, int | float)
    else:
        fits = origin not in (tuple, Sequence) and isinstance(value, origin or hint)
    if not fits:
        raise InvalidInputError(f"{name} cannot be {value!r:.40}")
    return value


def _header(line: Line) -> ExportHeader:
    settings = _record(Settings, line["settings"])
    for name in (settings.aliases or {}).values():
        _shaped(name, "aliases", str)
    return ExportHeader(settings, _shaped(line.get("derived", []), "derived", Sequence[str]))


def _session(line: Line) -> SessionHead:
    session = _record(Session, line, without=("messages",))
    return SessionHead(session, _value(line, "recorded_at", datetime), _value(line, "digest", str | None))


def _item(item: Message | Document, line: Line, **placement: Any) -> StoredItem:
    names = []
    for mention in line["mentions"]:
        names.append(Name(_value(mention, "name", str), _value(mention, "type", str | None)))
    digest = _shaped(line.get("digest"), "digest", str | None)
    return StoredItem(item, _value(line, "recorded_at", datetime), names, digest, **placement)


def _message(line: Line) -> StoredItem:
    return _item(
        _record(Message, line, without=("id", "before", "after"), id=_value(line, "id", str)),
        line,
        position=as_count(line["position"], "position"),
        source=_value(line, "source", str | None),
        unread=bool(line["unread"]),
        pinned=bool(line.get("pinned")),
        trusted=line.get("trusted") is True,
    )


def _event(line: Line) -> Event:
    event = _record(Event, line, without=DERIVED_EVENT_FIELDS, serial=0)
    as_confidence(event.confidence)
    return event


_READERS: dict[str, Callable[[Line], Record]] = {
    "session": _session,
    "message": _message,
    "document": lambda line: _item(_record(Document, line), line),
    "summary": lambda line: _record(Summary, line),
    "event": _event,
    "predicate": lambda line: Predicate(_value(line, "id", str), bool(line["exclusive"])),
    "tombstone": lambda line: Tombstone(_value(line, "id", str)),
}
