"""Tells a file's format from its content."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import islice
from typing import Any

from kgmem.formats import json_records
from kgmem.formats.files import JSON_SUFFIXES, File, Unfinished, UnreadableError
from kgmem.formats.json_records import Record
from kgmem.formats.registry import FORMATS, Format, JsonFormat, TextFormat
from kgmem.reports import Problem

_RECORDS_TRIED = 200
_JSON_START = re.compile(r'\s*(?:\[\s*){0,200}\{\s*(?:"|\}|\Z)|\s*\[\s*\]\s*\Z|\[{50}|.*\n\{".*\n\{"')
_CHAT_KEY = re.compile(r'"(?:role|messages|mapping|chat_messages|conversations?|speaker|haystack_\w+)"\s*:')
_WRAPPERS = ("conversations", "sessions", "chats", "threads", "data", "items", "records", "results", "rows")


def format_of(file: File) -> Format | None:
    if _JSON_START.match(file.head):
        return _streamed_format(file) or _json_format(file)
    for format in FORMATS.values():
        if isinstance(format, TextFormat) and format.recognises(file):
            return format
    if file.suffix in JSON_SUFFIXES:
        return _json_format(file)
    return None


def records(file: File) -> Iterator[Record | Problem]:
    """The file's records; those under a wrapper such as {"conversations": [...]} stand in for it."""
    for record in json_records.records(file):
        if isinstance(record, Record) and not record.list_number and (inner := _wrapped(record.value)):
            for number, value in enumerate(inner, 1):
                yield replace(record, value=value, list_number=record.number, number=number)
        else:
            yield record


def _streamed_format(file: File) -> Format | None:
    """A format whose one JSON value may be too large to hold, and which so reads the text itself."""
    for format in FORMATS.values():
        if isinstance(format, TextFormat) and ".json" in format.suffixes and format.recognises(file):
            return format
    return None


def _json_format(file: File) -> Format | None:
    """The format of the first record that has one. A damaged file gets "chat", which reports the damage."""
    damaged, empty = False, True
    try:
        for record in islice(records(file), _RECORDS_TRIED):
            if isinstance(record, Unfinished):
                break
            empty = False
            if isinstance(record, Problem):
                damaged = True
            elif format := _format_of_record(record.value):
                return format
    except UnreadableError:
        damaged = True
    if (damaged or empty) and (file.named or _CHAT_KEY.search(file.head)):
        return FORMATS["chat"]
    return None


def _format_of_record(value: object) -> JsonFormat | None:
    if isinstance(value, list):
        value = {"messages": value}
    for format in FORMATS.values():
        if isinstance(format, JsonFormat) and isinstance(value, Mapping) and format.recognises(value):
            return format
    return None


def _wrapped(value: object) -> list[Any] | None:
    if not isinstance(value, Mapping):
        return None
    for inner in map(value.get, _WRAPPERS):
        if not isinstance(inner, list) or _format_of_record(value):
            continue
        if any(map(_format_of_record, inner[:_RECORDS_TRIED])):
            return inner
    return None
