"""Every format that kgmem reads. To add one, write its module and give it a line below."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any, Protocol, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats import (
    captions,
    chat_json,
    chatgpt,
    claude_ai,
    claude_code,
    codex,
    documents,
    graphiti,
    headed_chat,
    locomo,
    longmemeval,
    markdown,
    meeting,
    mem0,
    sharegpt,
    slack,
    table,
    telegram,
    transcript,
    whatsapp,
)
from kgmem.formats.files import JSON_SUFFIXES, MARKDOWN_SUFFIXES, TABLE_SUFFIXES, File
from kgmem.formats.sessions import Records, Results
from kgmem.records import Document, Session
from kgmem.reports import Problem

Result: TypeAlias = Session | Document | Problem


class Histories(Protocol):
    """A format whose records are separate people's histories, each with many sessions."""

    def name(self, record: Mapping[str, Any], number: int) -> str: ...
    def read(self, file: File, records: Records, *, picked: bool = False) -> Results: ...


@dataclass(frozen=True)
class JsonFormat:
    """It is known by one of a file's first records."""

    name: str
    recognises: Callable[[Mapping[str, Any]], bool]
    read: Callable[[File, Records], Iterable[Result]]
    aliases: tuple[str, ...] = ()
    histories: Histories | None = None
    suffixes: tuple[str, ...] = JSON_SUFFIXES


@dataclass(frozen=True)
class TextFormat:
    """It is known by a file's `head` or `suffix`. In a folder, only the formats' `suffixes` are opened."""

    name: str
    recognises: Callable[[File], bool]
    read: Callable[[File], Iterable[Result]]
    suffixes: tuple[str, ...]
    aliases: tuple[str, ...] = ()


Format: TypeAlias = JsonFormat | TextFormat

# The first that recognises a file reads it, so the more particular come first.
_REGISTRY: tuple[Format, ...] = (
    JsonFormat("chatgpt", chatgpt.recognises, chatgpt.read),
    JsonFormat("claude-ai", claude_ai.recognises, claude_ai.read),
    JsonFormat("claude-code", claude_code.recognises, claude_code.read),
    JsonFormat("codex", codex.recognises, codex.read),
    JsonFormat("locomo", locomo.recognises, locomo.read, histories=locomo),
    JsonFormat("longmemeval", longmemeval.recognises, longmemeval.read, histories=longmemeval),
    JsonFormat("mem0", mem0.recognises, mem0.read),
    JsonFormat("graphiti", graphiti.recognises, graphiti.read, aliases=("zep",)),
    JsonFormat("sharegpt", sharegpt.recognises, sharegpt.read),
    JsonFormat("slack", slack.recognises, slack.read),
    JsonFormat("chat", chat_json.recognises, chat_json.read, aliases=("json", "jsonl")),
    TextFormat("telegram", telegram.recognises, telegram.read, (".json",)),
    TextFormat("document", documents.recognises, documents.read, documents.SUFFIXES, ("pdf", "docx", "html")),
    TextFormat("captions", captions.recognises, captions.read, captions.SUFFIXES, aliases=("vtt", "srt")),
    TextFormat("whatsapp", whatsapp.recognises, whatsapp.read, (".txt",)),
    TextFormat("csv", table.recognises, table.read, TABLE_SUFFIXES, aliases=("tsv",)),
    TextFormat("headed-chat", headed_chat.recognises, headed_chat.read, MARKDOWN_SUFFIXES),
    TextFormat("meeting", meeting.recognises, meeting.read, (".txt",)),
    TextFormat("transcript", transcript.recognises, transcript.read, (".txt", ".text")),
    TextFormat("markdown", markdown.recognises, markdown.read, MARKDOWN_SUFFIXES, aliases=("text",)),
)

FORMATS = {format.name: format for format in _REGISTRY}
SUFFIXES = tuple({suffix for format in _REGISTRY for suffix in format.suffixes})


def named(name: str) -> Format:
    for format in _REGISTRY:
        if name in (format.name, *format.aliases):
            return format
    raise InvalidInputError(f"There is no format {name!r}. Use one of: {', '.join(FORMATS)}.")
