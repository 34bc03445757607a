"""Tables, as release 0.1.0 read them: a row is one message, and the user's unless a known column says."""

import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import fields
from kgmem.formats.chat import optional_name
from kgmem.formats.files import File
from kgmem.formats.rows import by_name, find_header, rows
from kgmem.formats.sessions import grouping, unique_id
from kgmem.records import Session


def recognises(file: File) -> bool:
    header = find_header(file, _fields_named)
    if header is None or header.delimiter == "|" or header.line > 6:
        return False
    return _fields_named(header.names) >= max(2, len(header.names) / 2)


def read(file: File) -> Iterator[Session]:
    header = find_header(file, _fields_named)
    if header is None:
        return
    columns = fields.locate(header.names)
    for field in ("tool_calls", "metadata"):
        columns.pop(field, None)
    spellings: dict[str, str] = {}
    with grouping() as groups:
        for _, cells in rows(file.lines(), header):
            with suppress(InvalidInputError):
                message = _message(by_name(header, cells), columns)
                label = optional_name(message.get("session"), "The session id") or ""
                label = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), label)
                session_id = unique_id(file.stem, label) if label else file.stem
                if message["content"]:
                    groups.add(session_id, fields.messages(message, session_id, file.clock))
        yield from groups.sessions()


def _fields_named(names: list[str]) -> int:
    found = fields.locate(name for name in names if len(name) < 40)
    return len(found) if "content" in found else 0


def _message(row: dict[str, str], columns: dict[str, str]) -> dict[str, Any]:
    message: dict[str, Any] = {field: row.get(name, "") for field, name in columns.items()}
    if (label := message.get("role")) and not fields.role_of(label):
        del message["role"]
        message["name"] = message.get("name") or label
    if not (message.get("role") or message.get("name")):
        message["role"] = "user"
    message["metadata"] = {name: cell for name, cell in row.items() if name and name not in columns.values()}
    return message
