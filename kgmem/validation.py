"""Callers' values, checked and put into the one form that the rest of kgmem works with."""

import json
import os
import re
from collections.abc import Iterable, Mapping
from datetime import UTC, date, datetime, timezone
from pathlib import Path
from typing import Any

from kgmem.errors import InvalidInputError

MAX_NAME_CHARACTERS = 500
MAX_VALUE_CHARACTERS = 2_000
MAX_TEXT_CHARACTERS = 5_000_000
MAX_NESTING = 100

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")


def clean(text: str) -> str:
    """Replace NUL and lone surrogates, which Neo4j's driver or terminals choke on, with U+FFFD."""
    return _UNSTORABLE.sub("\ufffd", text)


def as_text(value: object, what: str, limit: int = MAX_TEXT_CHARACTERS) -> str:
    if not isinstance(value, str):
        raise InvalidInputError(f"{what} must be a string, not {type(value).__name__}.")
    if len(value) > limit:
        raise InvalidInputError(f"{what} has {len(value):,} characters; shorten it to at most {limit:,}.")
    return clean(value)


def as_name(value: object, what: str, limit: int = MAX_NAME_CHARACTERS) -> str:
    """An id or a name: short, and not blank."""
    name = as_text(value, what, limit)
    if not name.strip():
        raise InvalidInputError(f"{what} is empty; give it a value.")
    return name


def as_names(values: object, what: str) -> tuple[str, ...]:
    """Distinct names, in order. One string is one name, not its letters."""
    if isinstance(values, str) or not isinstance(values, Iterable):
        values = [values]
    return tuple(dict.fromkeys(as_name(value, what) for value in values))


def as_path(value: str | os.PathLike[str]) -> Path:
    path = os.fspath(value)
    if not path or "\0" in path:  # an unset shell variable must not come to mean the working folder
        raise InvalidInputError(f"{path!r} is not a path; name a file or a folder.")
    return Path(os.path.expanduser(path))  # noqa: PTH111 - Path.expanduser raises on an unknown user


def as_count(value: object, what: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int) or not 0 <= value < 2**31:
        raise InvalidInputError(f"{what} must be a whole number, 0 or more, not {value!r}.")
    return value


def as_confidence(value: object) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidInputError(f"confidence must be a number from 0 to 1, not {value!r}.")
    return float(value)


def as_time(value: object, what: str) -> datetime | None:
    """A datetime with a fixed UTC offset. A time without a zone is UTC."""
    if value is None:
        return None
    try:
        if isinstance(value, str):
            value = datetime.fromisoformat(value.strip())
        if isinstance(value, datetime):
            # A fixed offset, because a ZoneInfo crashes the interpreter in the driver's packer.
            offset = value.utcoffset()
            time = value.replace(tzinfo=timezone(offset) if offset else UTC)
            time.astimezone(UTC)  # overflows at the ends of the calendar
            return time
        if isinstance(value, date):
            return datetime(value.year, value.month, value.day, tzinfo=UTC)
    except (ValueError, OverflowError):
        pass
    raise InvalidInputError(
        f"{what} is not a time: {value!r}. Use a datetime, a date or ISO text such as 2024-05-08T13:56+02:00."
    )


def as_json(value: object, what: str) -> Any:
    """A copy of a value that JSON gives back unchanged."""

    def copy(part: object, depth: int) -> Any:
        if depth > MAX_NESTING:
            raise InvalidInputError(f"{what} is nested over {MAX_NESTING} levels deep; flatten it.")
        if isinstance(part, Mapping):
            return {as_text(key, f"A key in {what}"): copy(item, depth + 1) for key, item in part.items()}
        if isinstance(part, list | tuple):
            return [copy(item, depth + 1) for item in part]
        return clean(part) if isinstance(part, str) else part

    copied = copy(value, 0)
    try:
        as_text(json.dumps(copied, allow_nan=False, ensure_ascii=False), what)
    except (TypeError, ValueError) as error:
        raise InvalidInputError(f"{what} must hold only JSON values: {error}.") from None
    return copied


def as_metadata(value: object, what: str = "metadata") -> dict[str, Any]:
    if value is not None and not isinstance(value, Mapping):
        raise InvalidInputError(f"{what} must be a dict, not {type(value).__name__}.")
    return dict(as_json(value, what)) if value else {}
