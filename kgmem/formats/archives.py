"""Unpacks zip and gzip files, and those inside them, within one limit on size."""

import gzip
import lzma
import re
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from kgmem.errors import InvalidInputError
from kgmem.formats.files import File, Found, Listed, cannot_read, is_wanted
from kgmem.formats.folders import InZip
from kgmem.validation import clean

MAX_UNZIPPED_BYTES = 8 * 2**30
MAX_COMPRESSION_RATIO = 500  # real exports reach about 10
MAX_ARCHIVE_DEPTH = 3

_ANY_RATIO_BYTES = 2**24
_BLOCK = 2**20
_ZIP, _GZIP = (b"PK\3\4", b"PK\5\6"), b"\x1f\x8b"
# What zipfile and gzip raise on damaged, encrypted or exotic archives.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def unpack(file: File, suffixes: tuple[str, ...]) -> Iterator[Found]:
    """The file itself, or what is packed in it."""
    try:
        limit = min(
            MAX_UNZIPPED_BYTES, max(_ANY_RATIO_BYTES, file.path.stat().st_size * MAX_COMPRESSION_RATIO)
        )
        # Only unpacking tells the size of an archive inside another. So it is done twice, and one that is
        # too large is refused before any of it is stored.
        for _ in _Unpacker(suffixes, limit).files(file):
            pass
        yield from _Unpacker(suffixes, limit).files(file)
    except InvalidInputError as error:
        yield file.unread(error)
    except OSError as error:
        yield file.unread(cannot_read(error))


class _Unpacker:
    def __init__(self, suffixes: tuple[str, ...], limit: int) -> None:
        self._suffixes = suffixes
        self._limit = self._bytes_left = limit

    def files(self, file: File, depth: int = 0) -> Iterator[Found]:
        with file.path.open("rb") as raw:
            magic = raw.read(4)
        if file.binary or not magic.startswith((*_ZIP, _GZIP)):
            yield file
            return
        if depth == MAX_ARCHIVE_DEPTH:
            yield file.unread(
                f"Archives are nested over {MAX_ARCHIVE_DEPTH} deep; unpack the inner ones first."
            )
            return
        open_archive = self._unzip if magic in _ZIP else self._gunzip
        with TemporaryDirectory(prefix="kgmem-") as folder:
            for inner in open_archive(file, Path(folder, "unpacked")):
                if isinstance(inner, File):
                    yield from self.files(inner, depth + 1)
                else:
                    yield inner

    def _gunzip(self, file: File, target: Path) -> Iterator[Found]:
        try:
            with gzip.open(file.path) as packed:
                self._copy(packed, target)
        except _DAMAGE as error:
            yield file.unread(_damaged(error))
        else:
            yield replace(file, path=target, name=re.sub(r"(?i)\.gz$", "", file.name))

    def _unzip(self, file: File, target: Path) -> Iterator[Found]:
        try:
            archive = zipfile.ZipFile(file.path)
        except _DAMAGE as error:
            yield file.unread(_damaged(error))
            return
        with archive:
            entries = [entry for entry in archive.infolist() if is_wanted(entry.filename, self._suffixes)]
            if file.named and not entries:
                yield file.unread("It holds no JSON, CSV, Markdown or text file; export it as one of those.")
                return
            seen: Counter[str] = Counter()
            folder = InZip(file, archive, partial(self._extract_again, archive))
            for entry in sorted(entries, key=lambda entry: entry.filename):
                member = clean("/".join(filter(None, (file.member, entry.filename))))
                seen[member] += 1
                if seen[member] > 1:  # a zip can hold two files at one path
                    member += f"~{seen[member]}"
                name = PurePosixPath(entry.filename).name
                inner = replace(file, path=target, name=name, member=member, named=False, folder=folder)
                try:
                    with archive.open(entry) as packed:
                        self._copy(packed, target)
                except _DAMAGE as error:
                    yield inner.unread(_damaged(error))
                else:
                    yield inner
        yield Listed(file.source)

    def _extract_again(self, archive: zipfile.ZipFile, name: str, target: Path) -> None:
        """A file that a reader asks for has been counted once, so it gets a limit of its own."""
        try:
            with archive.open(name) as packed:
                _Unpacker(self._suffixes, self._limit)._copy(packed, target)
        except _DAMAGE as error:
            raise InvalidInputError(f"{clean(name)}: {_damaged(error)}") from None

    def _copy(self, packed: IO[bytes] | BufferedIOBase, target: Path) -> None:
        with target.open("wb") as copy:
            while block := packed.read(_BLOCK):
                self._bytes_left -= len(block)
                if self._bytes_left < 0:
                    raise InvalidInputError(
                        f"It unpacks to over {MAX_UNZIPPED_BYTES // 2**30} GiB or over "
                        f"{MAX_COMPRESSION_RATIO} times its own size. If you trust it, unpack it yourself "
                        "and import the result."
                    )
                copy.write(block)


def _damaged(error: Exception) -> str:
    return f"It cannot be unpacked ({error}). Download it again, or unpack it yourself."
