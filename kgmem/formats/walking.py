"""The files behind a path or a stream."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats.archives import unpack
from kgmem.formats.files import (
    STREAM,
    File,
    Found,
    PassedOver,
    Span,
    Unread,
    cannot_read,
    digest,
    why_not_entered,
    why_not_opened,
)
from kgmem.formats.folders import OnDisk
from kgmem.reports import Problem
from kgmem.validation import clean

Origin: TypeAlias = str | os.PathLike[str] | IO[bytes]

_LINKED_FOLDER = "It is a link to a folder, and those are not followed. Import it by its own path."


def find(origin: Origin, suffixes: tuple[str, ...]) -> Iterator[Found]:
    """Each file is only valid until the next one is asked for."""
    if not isinstance(origin, str | os.PathLike):
        return _piped(origin, suffixes)
    path = Path(os.path.expanduser(origin))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    try:
        mode = path.stat().st_mode
    except (OSError, ValueError) as error:
        cause = "" if isinstance(error, FileNotFoundError) else f" ({getattr(error, 'strerror', error)})"
        raise InvalidInputError(
            f"There is no file or folder at {os.fspath(origin)!r:.500}{cause}; check the path."
        ) from None
    if stat.S_ISDIR(mode):
        return _walk(path.resolve(), suffixes)
    if stat.S_ISREG(mode):
        return unpack(_on_disk(path, OnDisk(_sibling), named=True), suffixes)
    return _named_pipe(path, suffixes)


def source_of(path: Path) -> str:
    """The name under which what a file holds is stored."""
    return clean(os.path.realpath(path))


def is_gone(source: str) -> bool:
    """Whether nothing is left at a path. One that cannot be looked at may still be there."""
    if "\ufffd" in source:  # it stands for bytes of the name that are not text
        return False
    try:
        os.lstat(source)
    except OSError as error:
        return isinstance(error, FileNotFoundError)
    return False


def _on_disk(path: Path, folder: OnDisk, *, named: bool) -> File:
    outer, real = source_of(path), path.resolve()
    mark = f"~{digest(ascii(str(real)))}" if "\ufffd" in outer else ""
    return File(
        path=path, outer=outer, mark=mark, name=real.name, named=named, directory=real.parent, folder=folder
    )


def _sibling(path: Path, folder: OnDisk) -> Iterator[Found]:
    return unpack(_on_disk(path, folder, named=False), ())


def _named_pipe(path: Path, suffixes: tuple[str, ...]) -> Iterator[Found]:
    """Such as the shell's <(...)."""
    try:
        with path.open("rb") as stream:
            yield from _piped(stream, suffixes)
    except OSError as error:
        yield _cannot_open(clean(str(path)), error)


def _piped(stream: IO[bytes], suffixes: tuple[str, ...]) -> Iterator[Found]:
    with TemporaryDirectory(prefix="kgmem-") as folder:
        file = File(path=Path(folder, STREAM), outer=STREAM, name="")
        try:
            with file.path.open("wb") as copy:
                shutil.copyfileobj(stream, copy)
        except OSError as error:
            yield _cannot_open(STREAM, error)
        else:
            yield from unpack(file, suffixes)


def _walk(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Found]:
    on_disk = OnDisk(_sibling)
    entries = list(_entries(folder, suffixes))
    for entry, span in zip(entries, Span().divided(list(map(_size, entries))), strict=True):
        if isinstance(entry, Path):
            yield from _in_folder(entry, on_disk, suffixes, span)
        else:
            yield entry


def _size(entry: Path | Found) -> int:
    with suppress(OSError):  # reported when its turn comes
        if isinstance(entry, Path):
            return entry.stat().st_size
    return 0


def _entries(folder: Path, suffixes: tuple[str, ...]) -> Iterator[Path | Found]:
    """The files to open, and what is left out."""
    errors: list[OSError] = []
    for parent, folders, names in os.walk(folder, onerror=errors.append):
        for name in sorted(folders):
            path = Path(parent, name)
            reason = why_not_entered(name)
            if reason or path.is_symlink():
                folders.remove(name)
                yield _passed_over(path, reason or _LINKED_FOLDER)
        folders.sort()
        for name in sorted(names):
            if reason := why_not_opened(name, suffixes):
                yield _passed_over(Path(parent, name), reason)
            else:
                yield Path(parent, name)
    for error in errors:
        yield _cannot_open(clean(str(error.filename)), error)


def _in_folder(path: Path, folder: OnDisk, suffixes: tuple[str, ...], span: Span) -> Iterator[Found]:
    try:
        is_file = stat.S_ISREG(path.stat().st_mode)
    except OSError as error:  # such as a link that leads nowhere, or to itself
        yield _passed_over(path, cannot_read(error))
        return
    if is_file:
        yield from unpack(replace(_on_disk(path, folder, named=False), span=span), suffixes)
    else:
        yield _passed_over(path, "It is a pipe, a socket or a device.")


def _passed_over(path: Path, reason: str) -> PassedOver:
    return PassedOver(Problem(place=clean(str(path)), reason=reason))


def _cannot_open(place: str, error: OSError) -> Unread:
    return Unread(place, Problem(place=place, reason=cannot_read(error)))
