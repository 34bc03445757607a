"""Unpacks zip, gzip and Zstandard files, and those inside them, within one limit on size."""

import gzip
import lzma
import zipfile
import zlib
from collections import Counter
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import replace
from functools import partial
from io import BufferedIOBase
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO

from kgmem.errors import InvalidInputError
from kgmem.formats.files import (
    PACKED_SUFFIX,
    File,
    Found,
    Listed,
    cannot_read,
    why_not_entered,
    why_not_opened,
)
from kgmem.formats.folders import InZip
from kgmem.validation import clean

MAX_UNZIPPED_BYTES = 8 * 2**30
MAX_COMPRESSION_RATIO = 500  # real exports reach about 10
MAX_ARCHIVE_DEPTH = 3

# A lower limit, which a server sets for the files that it is sent.
unpacked_bytes_allowed: ContextVar[int] = ContextVar("unpacked_bytes_allowed")

_ANY_RATIO_BYTES = 2**24
_BLOCK = 2**20
_ZSTD_BLOCK = 256  # this much can unpack to 8 MiB
_ZIP, _GZIP, _ZSTD = (b"PK\3\4", b"PK\5\6"), b"\x1f\x8b", b"\x28\xb5\x2f\xfd"
# What zipfile and gzip raise on damaged, encrypted or exotic archives.
_DAMAGE = (zipfile.BadZipFile, zlib.error, lzma.LZMAError, EOFError, OSError, RuntimeError, ValueError)


def unpack(file: File, suffixes: tuple[str, ...]) -> Iterator[Found]:
    """The file itself, or what is packed in it."""
    try:
        limit = min(
            MAX_UNZIPPED_BYTES, max(_ANY_RATIO_BYTES, file.path.stat().st_size * MAX_COMPRESSION_RATIO)
        )
        limit = min(limit, unpacked_bytes_allowed.get(limit))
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
        if file.binary or not magic.startswith((*_ZIP, _GZIP, _ZSTD)):
            yield file
            return
        if depth == MAX_ARCHIVE_DEPTH:
            yield file.unread(
                f"Archives are nested over {MAX_ARCHIVE_DEPTH} deep; unpack the inner ones first."
            )
            return
        open_archive = self._unzip if magic in _ZIP else partial(self._decompress, is_zstd=magic == _ZSTD)
        with TemporaryDirectory(prefix="kgmem-") as folder:
            for inner in open_archive(file, Path(folder, "unpacked")):
                if isinstance(inner, File):
                    yield from self.files(inner, depth + 1)
                else:
                    yield inner

    def _decompress(self, file: File, target: Path, *, is_zstd: bool) -> Iterator[Found]:
        try:
            with file.open_bytes() as packed:
                self._write(_unzstd(packed) if is_zstd else _blocks(gzip.GzipFile(fileobj=packed)), target)
        except _DAMAGE as error:
            yield file.unread(_damaged(error))
        else:
            yield replace(file, path=target, name=PACKED_SUFFIX.sub("", file.name))

    def _unzip(self, file: File, target: Path) -> Iterator[Found]:
        try:
            archive = zipfile.ZipFile(file.path)
        except _DAMAGE as error:
            yield file.unread(_damaged(error))
            return
        with archive:
            entries, left_out = _sort_out(archive, self._suffixes)
            if file.named and not entries:
                yield file.unread("It holds no JSON, CSV, Markdown or text file; export it as one of those.")
                return
            for path, reason in left_out.items():
                yield replace(file, member=_member(file, path)).passed_over(reason)
            seen: Counter[str] = Counter()
            folder = InZip(file, archive, partial(self._extract_again, archive))
            entries = sorted(entries, key=lambda entry: entry.filename)
            spans = file.span.divided([entry.file_size for entry in entries])
            for entry, span in zip(entries, spans, strict=True):
                member = _member(file, entry.filename)
                seen[member] += 1
                if seen[member] > 1:  # a zip can hold two files at one path
                    member += f"~{seen[member]}"
                name = PurePosixPath(entry.filename).name
                inner = replace(
                    file, path=target, name=name, member=member, named=False, folder=folder, span=span
                )
                try:
                    with archive.open(entry) as packed:
                        self._write(_blocks(packed), target)
                except _DAMAGE as error:
                    yield inner.unread(_damaged(error))
                else:
                    yield inner
        yield Listed(file.source)

    def _extract_again(self, archive: zipfile.ZipFile, name: str, target: Path) -> None:
        """A file that a reader asks for has been counted once, so it gets a limit of its own."""
        try:
            with archive.open(name) as packed:
                _Unpacker(self._suffixes, self._limit)._write(_blocks(packed), target)
        except _DAMAGE as error:
            raise InvalidInputError(f"{clean(name)}: {_damaged(error)}") from None

    def _write(self, blocks: Iterator[bytes], target: Path) -> None:
        with target.open("wb") as copy:
            for block in blocks:
                self._bytes_left -= len(block)
                if self._bytes_left < 0 and self._limit == unpacked_bytes_allowed.get(None):
                    raise InvalidInputError(f"It unpacks to over {self._limit:,} bytes; send it in parts.")
                if self._bytes_left < 0:
                    raise InvalidInputError(
                        f"It unpacks to over {MAX_UNZIPPED_BYTES // 2**30} GiB or over "
                        f"{MAX_COMPRESSION_RATIO} times its own size. If you trust it, unpack it yourself "
                        "and import the result."
                    )
                copy.write(block)


def _sort_out(
    archive: zipfile.ZipFile, suffixes: tuple[str, ...]
) -> tuple[list[zipfile.ZipInfo], dict[str, str]]:
    """The entries to open, and why each other path is not. A hidden folder stands for all that it holds."""
    entries, left_out = [], {}
    for entry in archive.infolist():
        path = PurePosixPath(entry.filename)
        for folder in reversed(path.parents):
            if reason := why_not_entered(folder.name):
                left_out[str(folder)] = reason
                break
        else:
            if entry.filename.endswith("/"):
                continue
            if reason := why_not_opened(path.name, suffixes):
                left_out[entry.filename] = reason
            else:
                entries.append(entry)
    return entries, left_out


def _member(archive: File, path: str) -> str:
    return clean("/".join(filter(None, (archive.member, path))))


def _blocks(packed: IO[bytes] | BufferedIOBase) -> Iterator[bytes]:
    while block := packed.read(_BLOCK):
        yield block


def _unzstd(packed: IO[bytes]) -> Iterator[bytes]:
    """Frame by frame, since the library's own stream reader takes a cut-off file for a whole one."""
    import zstandard

    data = packed.read(_ZSTD_BLOCK)
    while data:
        frame = zstandard.ZstdDecompressor().decompressobj()
        while not frame.eof:
            if not data:
                raise EOFError("it is cut off")
            try:
                yield frame.decompress(data)
            except zstandard.ZstdError as error:
                raise ValueError(error) from None
            data = frame.unused_data or packed.read(_ZSTD_BLOCK)


def _damaged(error: Exception) -> str:
    return f"It cannot be unpacked ({error}). Download it again, or unpack it yourself."
