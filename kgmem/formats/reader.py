"""From a path or a stream to its sources, and the Sessions, Documents and Problems in each."""

import codecs
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePath
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import decoding, detect, registry, slack, table
from kgmem.formats.columns import checked as checked_columns
from kgmem.formats.files import (
    MARKDOWN_SUFFIXES,
    File,
    Found,
    LeftOut,
    Listed,
    PassedOver,
    PassOverError,
    Unread,
    UnreadableError,
    cannot_read,
    digest,
)
from kgmem.formats.json_records import Record
from kgmem.formats.registry import FORMATS, SUFFIXES, Format, Histories, JsonFormat, Result
from kgmem.formats.sessions import qualify
from kgmem.formats.side_files import why_nobodys_words
from kgmem.formats.source import Source, Spool
from kgmem.formats.walking import Origin, find
from kgmem.records import Document, Session
from kgmem.reports import Problem

_SPOOLED_IN_MEMORY = 2**20
_CONTROL = re.compile("[\0-\x08\x0e-\x1a]")


class Read(NamedTuple):
    source: Source
    # These two are only valid until the next source is asked for.
    results: Iterable[Result]
    file: File | None = None


class _Options(NamedTuple):
    format: Format | None
    conversation: str | None
    encoding: str | None
    columns: Mapping[str, str]


def sources(
    origin: Origin,
    *,
    format: str | None = None,
    conversation: str | None = None,
    encoding: str | None = None,
    columns: Mapping[str, str] | None = None,
) -> Iterator[Read | PassedOver]:
    """Each file of a path, a zip or a binary stream. A bad record or file is a Problem among its results.

    `conversation` picks one of `conversations(origin)`, or else the session with that id.
    """
    options = _Options(
        format=None if format is None else registry.named(format),
        conversation=conversation,
        encoding=None if encoding is None else decoding.checked(encoding),
        columns={} if columns is None else checked_columns(columns),
    )
    return _sources(origin, find(origin, SUFFIXES), options)


def read(origin: Origin, **options: Any) -> Iterator[Result]:
    """The results of all the `sources`, one after another."""
    found = sources(origin, **options)
    return (result for each in found if isinstance(each, Read) for result in each.results)


def plain_files(origin: Origin) -> Iterator[File]:
    """The files themselves, unpacked. One that cannot be opened is an error."""
    for found in find(origin, SUFFIXES):
        if isinstance(found, Unread):
            raise InvalidInputError(str(found.problem))
        if isinstance(found, File):
            yield found


def conversations(origin: Origin) -> list[str]:
    """The names of the LoCoMo conversations and LongMemEval questions in it, in order."""
    names: list[str | None] = []
    for file in find(origin, SUFFIXES):
        if not isinstance(file, File):
            continue
        with suppress(InvalidInputError, OSError):  # `sources` reports the damage
            format = detect.format_of(file)
            if isinstance(format, JsonFormat) and format.histories:
                for record in detect.records(file):
                    names.append(_history_name(format.histories, record))
    return list(dict.fromkeys(filter(None, names)))


def _sources(origin: Origin, files: Iterable[Found], options: _Options) -> Iterator[Read | PassedOver]:
    damaged: list[str] = []
    gave_any = False
    for found in files:
        if isinstance(found, PassedOver):
            yield found
        elif isinstance(found, Unread):
            damaged.append(found.source)
            yield Read(Source(name=found.source, outer=found.source, whole=False), [found.problem])
        elif isinstance(found, Listed):
            whole = not any(PurePath(name).is_relative_to(found.source) for name in damaged)
            yield Read(Source(name=found.source, outer=found.source, whole=whole, is_archive=True), ())
        else:
            source = Source(name=found.source, outer=found.outer)
            file = replace(found, given_encoding=options.encoding, given_columns=options.columns)
            yield from _spooled(file, source, options)
            if not (source.whole or source.is_passed_over):
                damaged.append(source.name)
            gave_any = gave_any or bool(source.session_starts or source.document_ids)
    if options.conversation is not None and not (gave_any or damaged):
        raise _no_such_conversation(origin, options.conversation)


def _spooled(file: File, source: Source, options: _Options) -> Iterator[Read | PassedOver]:
    with SpooledTemporaryFile(_SPOOLED_IN_MEMORY, prefix="kgmem-") as disk:
        spool = Spool(source, disk)
        try:
            if not file.name:
                file = replace(file, name=f"stdin-{digest(_opening(file, options.format))}")
            for result in _read_file(file, source, options):
                if isinstance(result, LeftOut):
                    yield PassedOver(result)
                else:
                    spool.add(result)
        except PassOverError as error:
            source.holds_nothing = source.whole = error.holds_nothing
            if file.named and not error.holds_nothing:
                yield Read(source, [file.problem(error)])
            else:
                source.is_passed_over = True
                yield file.passed_over(error)
                yield Read(source, (), file)
            return
        if source.whole and not (source.session_starts or source.document_ids or options.conversation):
            yield file.passed_over("It holds no messages and no text.")
        yield Read(source, spool, file)


def _no_such_conversation(origin: Origin, conversation: str) -> InvalidInputError:
    choice = "Leave it out to read everything"
    if isinstance(origin, str | os.PathLike) and (names := conversations(origin)):
        choice = f"Pick one of: {', '.join(names[:20])}"
    return InvalidInputError(f"There is no conversation {conversation!r}. {choice}.")


def _read_file(file: File, source: Source, options: _Options) -> Iterator[Result]:
    seen: Counter[str] = Counter()
    try:
        format = _format_for(file, options.format)
        if format is None:
            return
        source.format = format.name
        if not file.binary:
            source.encoding = file.encoding
        if format.name == "csv":
            source.columns = table.layout(file)[1]
        for result in _results(file, format, options.conversation):
            if isinstance(result, Problem):
                yield result
            elif isinstance(result, Document):
                yield replace(result, source=file.source)
            elif any(message.role != "system" for message in result.messages):
                seen[result.id] += 1
                yield replace(_renamed(result, seen[result.id]), source=file.source)
    except PassOverError:
        raise
    except UnreadableError as error:
        yield file.problem(error, f"line {error.line}")
    except InvalidInputError as error:
        yield file.problem(error)
    except OSError as error:
        yield file.problem(cannot_read(error))


def _opening(file: File, chosen: Format | None) -> str:
    """A stream is named by its first turns, and not its first bytes: many share a header or a prompt."""
    with suppress(InvalidInputError):  # reported when the stream is read
        format = _format_for(file, chosen)
        for result in _results(file, format, None) if format else ():
            if isinstance(result, Document):
                return f"{result.title} {result.text}"
            if isinstance(result, Session) and (said := [m for m in result.messages if m.is_speech]):
                return repr([(m.speaker, str(m.at), m.text) for m in said[:2]])
        return file.head
    return ""


def _results(file: File, format: Format, conversation: str | None) -> Iterable[Result]:
    if not isinstance(format, JsonFormat):
        return _picked(format.read(file), conversation)
    if conversation is not None and format.histories:
        return format.histories.read(file, _history(file, format.histories, conversation), picked=True)
    return _picked(format.read(file, detect.records(file)), conversation)


def _format_for(file: File, chosen: Format | None) -> Format | None:
    """None for an empty file."""
    if not file.named and (reason := why_nobodys_words(file.source)):
        raise PassOverError(reason, holds_nothing=True)
    if file.binary == "office":
        raise PassOverError("This kind of office file is not read. Save it as CSV, PDF, Word or text.")
    if not file.binary:
        _check_is_text(file)
        if len(file.head) < 100 and not file.head.strip():
            if file.named and file.suffix not in MARKDOWN_SUFFIXES:
                raise InvalidInputError("It is empty. Export or copy it again.")
            return None
    if chosen and file.named and not file.binary:
        return chosen
    detected = detect.format_of(file)
    if detected is None and slack.is_listing(file):
        raise PassOverError("It holds no messages: it gives the names in a Slack export's other files.")
    if detected is None:
        raise PassOverError(
            'This JSON holds no conversation that kgmem knows. Give messages a "role" and a "content", '
            f"or name its format: {', '.join(FORMATS)}."
        )
    # In a folder, a format overrides only for files of its own sort, so the rest are still read.
    return chosen if type(chosen) is type(detected) and not file.binary else detected


def _check_is_text(file: File) -> None:
    """All of it, before any is read: a file in the wrong encoding must not be stored in part."""
    with file.open_bytes() as raw:
        opening = raw.read(200).removeprefix(codecs.BOM_UTF8).lstrip()
    line = decoding.first_bad_line(file.path, file.encoding, may_be_growing=opening[:1] in (b"{", b"["))
    if line is not None:
        raise UnreadableError(
            f"This is not {file.encoding.upper()} text, so none of the file was stored. Mend the line, save "
            "the file as UTF-8, or name its encoding with --encoding or encoding=.",
            line,
        )
    if "\0" in file.head[:4] or len(_CONTROL.findall(file.head)) > len(file.head) / 20:
        raise InvalidInputError(
            "This is not text in UTF-8, UTF-16 or cp1252. If it is text, save it as UTF-8, "
            "or name its encoding with --encoding or encoding=."
        )


def _picked(results: Iterable[Result], conversation: str | None) -> Iterator[Result]:
    for result in results:
        if isinstance(result, Problem) or conversation in (None, result.id):
            yield result


def _history(file: File, histories: Histories, name: str) -> Iterator[Record | Problem]:
    for record in detect.records(file):
        if isinstance(record, Problem) or _history_name(histories, record) == name:
            yield record


def _history_name(histories: Histories, record: Record | Problem) -> str | None:
    if isinstance(record, Record) and isinstance(record.value, Mapping):
        return histories.name(record.value, record.number)
    return None


def _renamed(session: Session, occurrence: int) -> Session:
    """Data sets reuse ids for different conversations; each keeps its own turns."""
    if occurrence == 1:
        return session
    new_id = f"{session.id}~{occurrence}"
    messages = []
    for message in session.messages:
        id = message.id and qualify(new_id, message.id.removeprefix(f"{session.id}:"))
        messages.append(replace(message, session_id=new_id, id=id))
    return replace(session, id=new_id, messages=tuple(messages))
