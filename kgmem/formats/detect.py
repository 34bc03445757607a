"""Tells a file's format from its content."""

import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any, Protocol

from kgmem.formats import (
    chat_json,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    json_records,
    locomo,
    longmemeval,
    markdown,
    sharegpt,
    table,
    transcript,
)
from kgmem.formats.files import JSON_SUFFIXES, TABLE_SUFFIXES, File, UnreadableError
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import Records, Results
from kgmem.records import Document, Session
from kgmem.reports import Problem


class JsonFormat(Protocol):
    def recognises(self, record: Mapping[str, Any]) -> bool: ...
    def read(self, file: File, records: Records) -> Results: ...


# The more particular formats come first.
JSON_FORMATS: dict[str, JsonFormat] = {
    "chatgpt": chatgpt,
    "claude-ai": claude_ai,
    "claude-code": claude_code,
    "codex": codex,
    "locomo": locomo,
    "longmemeval": longmemeval,
    "sharegpt": sharegpt,
    "chat": chat_json,
}
TEXT_FORMATS: dict[str, Callable[[File], Iterator[Session | Document | Problem]]] = {
    "csv": table.read,
    "transcript": transcript.read,
    "markdown": markdown.read,
}

_RECORDS_TRIED = 200
_JSON_START = re.compile(r'\s*(?:\[\s*){0,200}\{\s*(?:"|\}|\Z)|\s*\[\s*\]\s*\Z|\[{50}|.*\n\{".*\n\{"')
_CHAT_KEY = re.compile(r'"(?:role|messages|mapping|chat_messages|conversations?|speaker|haystack_\w+)"\s*:')
_WRAPPERS = ("conversations", "sessions", "chats", "threads", "data", "items", "records", "results", "rows")


def is_json(file: File) -> bool:
    if _JSON_START.match(file.head):
        return True
    return file.suffix in JSON_SUFFIXES and not (table.recognises(file) or transcript.recognises(file))


def text_format(file: File) -> str | None:
    if table.recognises(file):
        return "csv"
    if file.suffix in TABLE_SUFFIXES:
        return "csv" if file.named else None
    return "transcript" if transcript.recognises(file) else "markdown"


def json_format(file: File) -> str | None:
    """The format of the first record that has one. A damaged file gets "chat", which reports the damage."""
    damaged, empty = False, True
    try:
        for record in islice(records(file), _RECORDS_TRIED):
            empty = False
            if isinstance(record, Problem):
                damaged = True
            elif name := _format_of(record.value):
                return name
    except UnreadableError:
        damaged = True
    return "chat" if (damaged or empty) and (file.named or _CHAT_KEY.search(file.head)) else None


def records(file: File) -> Iterator[Record | Problem]:
    """The file's records; those under a wrapper such as {"conversations": [...]} stand in for it."""
    for record in json_records.records(file):
        if isinstance(record, Record) and not record.list_number and (inner := _wrapped(record.value)):
            for number, value in enumerate(inner, 1):
                yield replace(record, value=value, list_number=record.number, number=number)
        else:
            yield record


def _format_of(value: object) -> str | None:
    record = {"messages": value} if isinstance(value, list) else value
    if not isinstance(record, Mapping):
        return None
    return next((name for name, module in JSON_FORMATS.items() if module.recognises(record)), None)


def _wrapped(value: object) -> list[Any] | None:
    lists = [value[key] for key in _WRAPPERS if key in value] if isinstance(value, Mapping) else []
    for inner in lists:
        if isinstance(inner, list) and not _format_of(value) and any(map(_format_of, inner[:_RECORDS_TRIED])):
            return inner
    return None
