"""One file, read to its end before any of it is stored, so that it is known whether it was read whole."""

import os
import pickle
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import IO

from kgmem.formats.files import STREAM, Unfinished
from kgmem.formats.moved import user_of
from kgmem.formats.registry import Result
from kgmem.records import Document, Session
from kgmem.reports import Problem


@dataclass(kw_only=True)
class Source:
    name: str  # its full path, through each archive that it lies in
    outer: str  # the file on disk that it is, or is packed in
    whole: bool = True  # whether what it does not give is known not to be in it
    is_archive: bool = False  # its files came before it, as sources of their own
    is_passed_over: bool = False
    holds_nothing: bool = False  # it is known to hold nobody's words
    format: str = ""
    encoding: str = ""  # none for a file that is not text
    columns: Mapping[str, str] = field(default_factory=dict)
    session_starts: dict[str, datetime | None] = field(default_factory=dict)
    first_session_size: int = 0
    item_count: int = 0  # messages and documents
    document_ids: set[str] = field(default_factory=set)
    users: set[str] = field(default_factory=set)  # whose it is, if it came from another memory system

    def emptied(self) -> "Source":
        """The same file, before any of its records are counted."""
        return replace(
            self, session_starts={}, first_session_size=0, item_count=0, document_ids=set(), users=set()
        )

    @property
    def is_stream(self) -> bool:
        """A stream has no name of its own, so two are never known to be the same source."""
        return self.outer == STREAM


class Spool:
    """A source's records and problems, which wait on disk so that memory does not grow with the file."""

    def __init__(self, source: Source, disk: IO[bytes]) -> None:
        self.source, self._disk = source, disk
        self._offsets = array("Q")  # spools may share a disk

    def add(self, result: Result) -> None:
        if isinstance(result, Problem):
            self.source.whole = False
        elif isinstance(result, Session):
            self.source.first_session_size = self.source.first_session_size or len(result.messages)
            self.source.session_starts[result.id] = result.at
            self.source.item_count += len(result.messages)
        elif isinstance(result, Document):
            self.source.document_ids.add(result.id)
            self.source.item_count += 1
        if not isinstance(result, Problem) and (user := user_of(result)):
            self.source.users.add(user)
        if not isinstance(result, Unfinished):
            self._offsets.append(self._disk.seek(0, os.SEEK_END))
            pickle.dump(result, self._disk)

    def __iter__(self) -> Iterator[Result]:
        for offset in self._offsets:
            self._disk.seek(offset)
            yield pickle.load(self._disk)  # only what `add` wrote, in a file no one else can open
