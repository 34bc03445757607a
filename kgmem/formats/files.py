"""One plain file as a format's reader sees it, and what can be found in place of one."""

import hashlib
import re
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise
from pathlib import Path, PurePosixPath
from typing import BinaryIO, Literal, NamedTuple, Protocol, TextIO, TypeAlias, TypeVar

from kgmem.errors import InvalidInputError
from kgmem.formats import decoding
from kgmem.formats.times import Clock
from kgmem.reports import Problem
from kgmem.validation import MAX_TEXT_CHARACTERS, clean

MAX_LINE_CHARACTERS = 2 * MAX_TEXT_CHARACTERS
STREAM = "stdin"  # in place of a stream's path

T = TypeVar("T")

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
PACKED_SUFFIX = re.compile(r"\.(?:gz|zst)$", re.IGNORECASE)
_TOOLING = ("__MACOSX", "__pycache__", "node_modules", "site-packages")

# `File.open` turns each byte that is not UTF-8 into one of these, so that its line can be named.
UNDECODABLE = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "This is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet: CSV UTF-8) and import it again."


class UnreadableError(InvalidInputError):
    """The rest of a file cannot be read, from `line` on."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


class PassOverError(InvalidInputError):
    """A file is left unread on purpose. That is a failure only if the caller named the file.

    With `holds_nothing` it is known to hold nobody's words, so what it gave an earlier import is removed.
    """

    def __init__(self, reason: str, *, holds_nothing: bool = False) -> None:
        super().__init__(reason)
        self.holds_nothing = holds_nothing


class Folder(Protocol):
    """The folder or the zip that a file lies in."""

    def read(self, beside: "File", path: str, parse: Callable[["File"], T]) -> T | None: ...
    def names(self, beside: "File", path: str) -> list[str]: ...


class LeftOut(Problem):
    """A part of a file that holds no text to read, such as a scanned page. That is no fault."""


class Unfinished(Problem):
    """A log's last line, still being written. That is no fault, but the file was not read whole."""


class Span(NamedTuple):
    """Where a file lies, by bytes, among all that is being read: from 0 to 1."""

    start: float = 0.0
    end: float = 1.0

    def divided(self, sizes: Sequence[int]) -> Iterator["Span"]:
        per_byte = (self.end - self.start) / (sum(sizes) or 1)
        for before, through in pairwise(accumulate(sizes, initial=0)):
            yield Span(self.start + before * per_byte, self.start + through * per_byte)


@dataclass(frozen=True, kw_only=True)
class File:
    """One plain file. What was unpacked or piped in lies in a temporary folder while it is read."""

    path: Path
    outer: str  # the file on disk that it is, or is packed in
    name: str  # empty for a stream
    mark: str = ""  # tells apart paths that differ only in bytes that are not text
    member: str = ""  # its path inside each zip
    named: bool = True  # the caller gave it, rather than a folder or a zip that holds it
    directory: Path = Path()  # where `outer` lies
    folder: Folder | None = field(default=None, compare=False)
    span: Span = field(default=Span(), compare=False)
    given_encoding: str | None = None
    given_columns: Mapping[str, str] = field(default_factory=dict, compare=False)

    @property
    def source(self) -> str:
        return "/".join(filter(None, (self.outer + self.mark, self.member)))

    @property
    def stem(self) -> str:
        # A browser saves a second download as "chat (1).txt".
        return re.sub(r"(?<=\S) ?\(\d{1,3}\)$", "", clean(PurePosixPath(self.name).stem))[:100]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @cached_property
    def binary(self) -> Literal["pdf", "docx", "office"] | None:
        """What it is, if it is a document that is not text. "office" is any other kind of office file."""
        with self.open_bytes() as raw:
            magic = raw.read(5)
        if magic == b"%PDF-":
            return "pdf"
        if magic.startswith(b"PK"):
            with suppress(zipfile.BadZipFile, ValueError), zipfile.ZipFile(self.path) as package:
                parts = set(package.namelist())
                if "word/document.xml" in parts:
                    return "docx"
                if "[Content_Types].xml" in parts or "mimetype" in parts:
                    return "office"
        return None

    @cached_property
    def encoding(self) -> str:
        return self.given_encoding or decoding.encoding_of(self.path)

    @cached_property
    def head(self) -> str:
        if self.binary:
            return ""
        with self.open() as text:
            return text.read(2**16)

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.open)

    def beside(self, path: str, parse: Callable[["File"], T]) -> T | None:
        """What `parse` makes of the file at a relative path, such as "../users.json"; None if there is none.

        The last few results are remembered, so a folder's many files share one reading.
        """
        return self.folder.read(self, path, parse) if self.folder else None

    def names_beside(self, path: str = ".") -> list[str]:
        """The names of the files in its own folder, or in the one at a relative path, in order."""
        return self.folder.names(self, path) if self.folder else []

    def open_bytes(self) -> BinaryIO:
        return self.path.open("rb")

    def open(self) -> TextIO:
        if self.encoding == decoding.UTF8:
            return self.path.open(encoding="utf-8-sig", errors="surrogateescape")
        return self.path.open(encoding=self.encoding, errors="replace")

    def lines(self) -> Iterator[str]:
        with self.open() as text:
            for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_CHARACTERS + 1), ""), 1):
                if UNDECODABLE.search(line):
                    raise UnreadableError(NOT_UTF8, number)
                if len(line) > MAX_LINE_CHARACTERS:
                    raise UnreadableError(
                        f"The line is over {MAX_LINE_CHARACTERS:,} characters long; split it.", number
                    )
                yield line

    def problem(self, reason: object, where: str = "") -> Problem:
        place = ", ".join(filter(None, (self.outer, self.member, where)))
        return Problem(place=place, reason=clean(str(reason)))

    def passed_over(self, reason: object) -> "PassedOver":
        return PassedOver(self.problem(reason))

    def unread(self, reason: object) -> "Unread":
        return Unread(self.source, self.problem(reason))


class Unread(NamedTuple):
    """A file, a folder or an archive that could not be opened."""

    source: str
    problem: Problem


class PassedOver(NamedTuple):
    """What was left unread on purpose."""

    problem: Problem


class Listed(NamedTuple):
    """Follows the last file of a zip whose whole list of files was gone through."""

    source: str


Found: TypeAlias = File | Unread | PassedOver | Listed


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def why_not_entered(name: str) -> str | None:
    """Why a file or a folder of this name, inside a folder or a zip, is left alone."""
    if name in _TOOLING:
        return "It belongs to a tool. To import it, give its own path."
    if name.startswith((".", "~$")) and name != "..":
        return "It is hidden. To import it, give its own path."
    return None


def why_not_opened(name: str, suffixes: tuple[str, ...]) -> str | None:
    if reason := why_not_entered(name):
        return reason
    if PACKED_SUFFIX.sub("", name).lower().endswith((*suffixes, ".zip")):
        return None
    return "No format has this file ending. If it is text, give its own path."


def cannot_read(error: OSError) -> str:
    return f"It cannot be read: {error.strerror}. Check it and try again."
