"""From a path or a stream to the Sessions, Documents and Problems in it."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import IO, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats import detect, locomo, longmemeval
from kgmem.formats.files import MARKDOWN_SUFFIXES, NOT_UTF8, UNDECODABLE, File, UnreadableError, digest, find
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import qualify
from kgmem.records import Document, Session
from kgmem.reports import Problem

Origin: TypeAlias = str | os.PathLike[str] | IO[bytes]
Result: TypeAlias = Session | Document | Problem

FORMATS = (*detect.JSON_FORMATS, *detect.TEXT_FORMATS)

_ALIASES = {"json": "chat", "jsonl": "chat", "tsv": "csv", "text": "markdown"}
# Formats whose records are separate people's histories, each with many sessions.
_NAMERS = {"locomo": locomo.name, "longmemeval": longmemeval.name}
_PICKERS = {"locomo": locomo.read, "longmemeval": longmemeval.read}


def read(origin: Origin, *, format: str | None = None, conversation: str | None = None) -> Iterator[Result]:
    """Everything in a file, a folder, a zip or a binary stream. A bad record or file is a Problem.

    `conversation` picks one of `conversations(origin)`, or else the session with that id.
    """
    if format is not None and (format := _ALIASES.get(format, format)) not in FORMATS:
        raise InvalidInputError(f"There is no format {format!r}. Use one of: {', '.join(FORMATS)}.")
    return _read_all(origin, find(origin), format, conversation)


def conversations(origin: Origin) -> list[str]:
    """The names of the LoCoMo conversations and LongMemEval questions in it, in order."""
    names: list[str | None] = []
    for file in find(origin):
        try:
            if (
                isinstance(file, File)
                and detect.is_json(file)
                and (kind := detect.json_format(file)) in _NAMERS
            ):
                for record in detect.records(file):
                    names.append(_name(kind, record))
        except (InvalidInputError, OSError):
            continue  # `read` reports the damage
    return list(dict.fromkeys(filter(None, names)))


def _read_all(
    origin: Origin, files: Iterable[File | Problem], format: str | None, conversation: str | None
) -> Iterator[Result]:
    found = troubled = False
    for file in files:
        for result in [file] if isinstance(file, Problem) else _read_file(file, format, conversation):
            troubled = troubled or isinstance(result, Problem)
            found = found or not isinstance(result, Problem)
            yield result
    if conversation is not None and not (found or troubled):
        names = conversations(origin) if isinstance(origin, str | os.PathLike) else []
        choice = f"Pick one of: {', '.join(names[:20])}" if names else "Leave it out to read everything"
        raise InvalidInputError(f"There is no conversation {conversation!r}. {choice}.")


def _read_file(file: File, format: str | None, conversation: str | None) -> Iterator[Result]:
    seen: Counter[str] = Counter()
    try:
        if not file.name:
            file = replace(file, name=f"stdin-{digest(_opening(file, format))}")
        for result in _results(file, format, conversation):
            if isinstance(result, Problem):
                yield result
            elif isinstance(result, Document):
                yield replace(result, source=file.source)
            elif any(message.role != "system" for message in result.messages):
                seen[result.id] += 1
                yield replace(_renamed(result, seen[result.id]), source=file.source)
    except UnreadableError as error:
        yield file.problem(error, f"line {error.line}")
    except InvalidInputError as error:
        yield file.problem(error)
    except OSError as error:
        yield file.problem(f"It cannot be read: {error.strerror}. Check it and try again.")


def _opening(file: File, format: str | None) -> str:
    """A stream is named by its first turns, and not its first bytes: many share a header or a prompt."""
    with suppress(InvalidInputError):  # reported when the stream is read
        for result in _results(file, format, None):
            if isinstance(result, Document):
                return f"{result.title} {result.text}"
            if isinstance(result, Session) and (said := [m for m in result.messages if m.is_speech]):
                return repr([(m.speaker, str(m.at), m.text) for m in said[:2]])
    return file.head


def _results(file: File, format: str | None, conversation: str | None) -> Iterable[Result]:
    if len(file.head) < 100 and not file.head.strip():
        if file.named and file.suffix not in MARKDOWN_SUFFIXES:
            raise InvalidInputError("It is empty. Export or copy it again.")
        return ()
    if UNDECODABLE.match(file.head) or "\0" in file.head[:4] or file.head.count("\0") > len(file.head) / 20:
        raise InvalidInputError(NOT_UTF8)
    if not file.named or format is None:
        detected = detect.json_format(file) if detect.is_json(file) else detect.text_format(file)
        if detected is None and file.named:
            raise InvalidInputError(
                'This JSON holds no conversation that kgmem knows. Give messages a "role" and a "content", '
                f"or name its format: {', '.join(FORMATS)}."
            )
        # In a folder, a format overrides only for files of its own sort, so the rest are still read.
        same_sort = (format in detect.JSON_FORMATS) == (detected in detect.JSON_FORMATS)
        format = format if format and detected and same_sort else detected
    if format is None:
        return ()
    if conversation is not None and format in _PICKERS:
        records = (
            r for r in detect.records(file) if isinstance(r, Problem) or _name(format, r) == conversation
        )
        return _PICKERS[format](file, records, picked=True)
    if format in detect.JSON_FORMATS:
        results: Iterable[Result] = detect.JSON_FORMATS[format].read(file, detect.records(file))
    else:
        results = detect.TEXT_FORMATS[format](file)
    return (r for r in results if isinstance(r, Problem) or conversation in (None, r.id))


def _name(format: str, record: Record | Problem) -> str | None:
    if isinstance(record, Record) and isinstance(record.value, Mapping):
        return _NAMERS[format](record.value, record.number)
    return None


def _renamed(session: Session, occurrence: int) -> Session:
    """Data sets reuse ids for different conversations; each keeps its own turns."""
    if occurrence == 1:
        return session
    new_id = f"{session.id}~{occurrence}"
    messages = tuple(
        replace(m, session_id=new_id, id=m.id and qualify(new_id, m.id.removeprefix(f"{session.id}:")))
        for m in session.messages
    )
    return replace(session, id=new_id, messages=messages)
