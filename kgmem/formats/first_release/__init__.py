"""How release 0.1.0 read a file, mistakes and all. Never correct these readers.

Nothing that they give is stored. It tells which stored records, and which tombstones, came from a file that
today's readers spell otherwise.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress

from kgmem.errors import InvalidInputError
from kgmem.formats import chat_json, detect
from kgmem.formats.files import TABLE_SUFFIXES, File
from kgmem.formats.first_release import markdown, table, transcript
from kgmem.records import Document, Session

# Their readers keep the ids of then, and say themselves what a turn was: see `reread`.
UNCHANGED = ("chatgpt", "claude-ai", "claude-code", "codex", "locomo", "longmemeval", "sharegpt", "chat")
# A file may now give turns that 0.1.0 took from another in its folder: a reply goes to its thread's day.
SPANS_FILES = ("slack",)

TEXT_READERS = {"csv": table.read, "transcript": transcript.read, "markdown": markdown.read}


def read(file: File, format: str | None = None) -> Iterator[Session | Document]:
    """`format` is the one that the caller named."""
    if file.binary or file.encoding != "utf-8":
        return
    with suppress(InvalidInputError, OSError):
        for result in _results(file, format):
            if isinstance(result, Session | Document):
                yield result


def _results(file: File, format: str | None) -> Iterable[object]:
    if format in TEXT_READERS:
        return TEXT_READERS[format](file)
    if file.head.lstrip().startswith(("{", "[")) and file.suffix in (".json", ".jsonl", ".ndjson"):
        return chat_json.read(file, detect.records(file))
    if file.suffix in TABLE_SUFFIXES or table.recognises(file):
        return table.read(file)
    if transcript.recognises(file):
        return transcript.read(file)
    return markdown.read(file)
