"""The files behind a path or a stream: folders are walked, and zip and gzip are unpacked."""

import gzip
import hashlib
import lzma
import os
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, TextIO

from kgmem.errors import InvalidInputError
from kgmem.formats.times import Clock
from kgmem.reports import Problem
from kgmem.validation import MAX_TEXT_CHARACTERS, clean

MAX_UNZIPPED_BYTES = 8 * 2**30
MAX_COMPRESSION_RATIO = 500  # real exports reach about 10
MAX_ARCHIVE_DEPTH = 3
MAX_LINE_CHARACTERS = 2 * MAX_TEXT_CHARACTERS

JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
TABLE_SUFFIXES = (".csv", ".tsv")
MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_SUFFIXES = (*JSON_SUFFIXES, *TABLE_SUFFIXES, *MARKDOWN_SUFFIXES, ".txt", ".text", ".zip")
_TOOLING = ("__MACOSX", "__pycache__", "node_modules", "site-packages")
_ANY_RATIO_BYTES = 2**24
_BLOCK = 2**20
# What zipfile and gzip raise on damaged, encrypted or exotic archives.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)

# `File.open` turns each byte that is not UTF-8 into one of these, so that its line can be named.
UNDECODABLE = re.compile("[\udc80-\udcff]")
NOT_UTF8 = "This is not UTF-8 text. Save the file as UTF-8 (in a spreadsheet: CSV UTF-8) and import it again."


class UnreadableError(InvalidInputError):
    """The rest of a file cannot be read, from `line` on."""

    def __init__(self, reason: str, line: int) -> None:
        super().__init__(reason)
        self.line = line


@dataclass(frozen=True, kw_only=True)
class File:
    """One plain file. What was unpacked or piped in lies in a temporary folder while it is read."""

    path: Path
    source: str
    name: str  # empty for a stream
    member: str = ""  # its path inside a zip
    named: bool = True  # the caller gave it, rather than a folder or a zip that holds it

    @property
    def stem(self) -> str:
        # A browser saves a second download as "chat (1).txt".
        return re.sub(r"(?<=\S) ?\(\d{1,3}\)$", "", clean(PurePosixPath(self.name).stem))[:100]

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix.lower()

    @cached_property
    def head(self) -> str:
        with self.open() as text:
            return text.read(2**16)

    @cached_property
    def clock(self) -> Clock:
        return Clock(self.open)

    def open(self) -> TextIO:
        return self.path.open(encoding="utf-8-sig", errors="surrogateescape")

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
        place = ", ".join(filter(None, (self.source, self.member, where)))
        return Problem(place=place, reason=clean(str(reason)))


def find(origin: str | os.PathLike[str] | IO[bytes]) -> Iterator[File | Problem]:
    """Each file is only valid until the next one is asked for."""
    if not isinstance(origin, str | os.PathLike):
        return _piped(origin)
    # os.path.exists, because Path.exists raises on a name that is too long.
    if not os.path.exists(path := os.path.expanduser(origin)):  # noqa: PTH110, PTH111
        raise InvalidInputError(f"There is no file or folder at {os.fspath(origin)!r:.500}; check the path.")
    return _at(Path(path))


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:8]


def _at(path: Path) -> Iterator[File | Problem]:
    if path.is_dir():
        yield from _walk(path.resolve())
    elif path.is_file():
        yield from _unpack(_on_disk(path, named=True))
    else:  # a pipe, such as the shell's <(...)
        try:
            with path.open("rb") as stream:
                yield from _piped(stream)
        except OSError as error:
            yield _cannot_open(clean(str(path)), error)


def _on_disk(path: Path, *, named: bool) -> File:
    return File(path=path, source=clean(str(path.resolve())), name=path.resolve().name, named=named)


def _piped(stream: IO[bytes]) -> Iterator[File | Problem]:
    with TemporaryDirectory(prefix="kgmem-") as folder:
        file = File(path=Path(folder, "stdin"), source="stdin", name="")
        try:
            with file.path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        except OSError as error:
            yield _cannot_open(file.source, error)
        else:
            yield from _unpack(file)


def _walk(folder: Path) -> Iterator[File | Problem]:
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        folders[:] = sorted(name for name in folders if not _is_hidden(name))
        for path in (Path(parent, name) for name in sorted(names) if _is_wanted(name)):
            if path.is_file():
                yield from _unpack(_on_disk(path, named=False))
    yield from (_cannot_open(clean(str(error.filename)), error) for error in errors)


def _is_hidden(name: str) -> bool:
    return (name.startswith((".", "~$")) and name != "..") or name in _TOOLING


def _is_wanted(path: str) -> bool:
    hidden = any(map(_is_hidden, PurePosixPath(path).parts))
    return not hidden and path.lower().removesuffix(".gz").endswith(_SUFFIXES)


def _cannot_open(place: str, error: OSError) -> Problem:
    return Problem(place=place, reason=f"It cannot be read: {error.strerror}. Check it and try again.")


def _unpack(file: File, depth: int = 0) -> Iterator[File | Problem]:
    try:
        with file.path.open("rb") as raw:
            magic = raw.read(4)
    except OSError as error:
        yield _cannot_open(file.source, error)
        return
    unpack = _unzip if magic in (b"PK\3\4", b"PK\5\6") else _gunzip if magic[:2] == b"\x1f\x8b" else None
    if unpack is None:
        yield file
    elif depth == MAX_ARCHIVE_DEPTH:
        yield file.problem(f"Archives are nested over {MAX_ARCHIVE_DEPTH} deep; unpack the inner ones first.")
    else:
        with TemporaryDirectory(prefix="kgmem-") as folder:
            for inner in unpack(file, Path(folder, "unpacked")):
                yield from [inner] if isinstance(inner, Problem) else _unpack(inner, depth + 1)


def _gunzip(file: File, target: Path) -> Iterator[File | Problem]:
    try:
        with file.path.open("rb") as raw, gzip.open(raw) as packed, target.open("wb") as copy:
            while block := packed.read(_BLOCK):
                copy.write(block)
                _check_size(copy.tell(), raw.tell())
    except (InvalidInputError, *_DAMAGE) as error:
        yield _cannot_unpack(file, error)
    else:
        yield replace(file, path=target, name=re.sub(r"(?i)\.gz$", "", file.name))


def _unzip(file: File, target: Path) -> Iterator[File | Problem]:
    try:
        with zipfile.ZipFile(file.path) as archive:
            entries = [entry for entry in archive.infolist() if _is_wanted(entry.filename)]
            if file.named and not entries:
                raise InvalidInputError(
                    "It holds no JSON, CSV, Markdown or text file; export it as one of those."
                )
            # zipfile never gives more than an entry declares.
            _check_size(sum(entry.file_size for entry in entries), file.path.stat().st_size)
            for entry in sorted(entries, key=lambda entry: entry.filename):
                name = PurePosixPath(entry.filename).name
                member = clean("/".join(filter(None, (file.member, entry.filename))))
                inner = replace(file, path=target, name=name, member=member, named=False)
                try:
                    with archive.open(entry) as packed, target.open("wb") as copy:
                        shutil.copyfileobj(packed, copy)
                except _DAMAGE as error:
                    yield _cannot_unpack(inner, error)
                else:
                    yield inner
    except (InvalidInputError, *_DAMAGE) as error:
        yield _cannot_unpack(file, error)


def _check_size(unpacked: int, packed: int) -> None:
    if unpacked > min(MAX_UNZIPPED_BYTES, max(_ANY_RATIO_BYTES, packed * MAX_COMPRESSION_RATIO)):
        raise InvalidInputError(
            f"It unpacks to over {MAX_UNZIPPED_BYTES // 2**30} GiB or over {MAX_COMPRESSION_RATIO} times "
            "its own size. If you trust it, unpack it yourself and import the result."
        )


def _cannot_unpack(file: File, error: Exception) -> Problem:
    if isinstance(error, InvalidInputError):
        return file.problem(error)
    return file.problem(f"It cannot be unpacked ({error}). Download it again, or unpack it yourself.")
