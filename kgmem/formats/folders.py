"""Lets a reader open the files that lie beside its own, on disk or in a zip."""

import posixpath
import zipfile
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import Any, cast

from kgmem.formats.files import File, Found, T
from kgmem.validation import clean

_REMEMBERED = 16


class OnDisk:
    def __init__(self, unpack: Callable[[Path, "OnDisk"], Iterator[Found]]) -> None:
        self._unpack = unpack
        self._parsed = lru_cache(_REMEMBERED)(self._parse)
        self._listed = lru_cache(_REMEMBERED)(self._list)

    def read(self, beside: File, path: str, parse: Callable[[File], T]) -> T | None:
        return cast("T | None", self._parsed((beside.directory / path).resolve(), parse))

    def names(self, beside: File, path: str) -> list[str]:
        return self._listed(beside.directory / path)

    def _list(self, folder: Path) -> list[str]:
        return sorted(each.name for each in folder.glob("*") if each.is_file())

    def _parse(self, path: Path, parse: Callable[[File], Any]) -> Any:
        for found in self._unpack(path, self) if path.is_file() else ():
            if isinstance(found, File):
                return parse(found)
        return None


class InZip:
    def __init__(self, zip: File, archive: zipfile.ZipFile, extract: Callable[[str, Path], None]) -> None:
        self._zip, self._extract = zip, extract
        self._names = {clean(name): name for name in archive.namelist() if not name.endswith("/")}
        self._by_folder: dict[str, list[str]] = {}
        for member in map(PurePosixPath, sorted(self._names)):
            self._by_folder.setdefault(str(member.parent), []).append(member.name)
        self._parsed = lru_cache(_REMEMBERED)(self._parse)

    def read(self, beside: File, path: str, parse: Callable[[File], T]) -> T | None:
        return cast("T | None", self._parsed(self._resolve(beside, path), parse))

    def names(self, beside: File, path: str) -> list[str]:
        return self._by_folder.get(self._resolve(beside, path), [])

    def _resolve(self, beside: File, path: str) -> str:
        own = beside.member.removeprefix(self._zip.member).lstrip("/")
        return posixpath.normpath(posixpath.join(posixpath.dirname(own), path))

    def _parse(self, path: str, parse: Callable[[File], Any]) -> Any:
        if path not in self._names:
            return None
        with TemporaryDirectory(prefix="kgmem-") as folder:
            target = Path(folder, "unpacked")
            self._extract(self._names[path], target)
            member = posixpath.join(self._zip.member, path)
            name = PurePosixPath(path).name
            return parse(replace(self._zip, path=target, member=member, name=name, named=False, folder=self))
