"""How far an import is."""

from collections.abc import Iterable, Iterator, Sequence

from kgmem.formats.reader import Read
from kgmem.protocols import Progress
from kgmem.records import Session
from kgmem.write.sync.sorting import Found


class Meter:
    """Counts messages and documents. Files not yet read are taken to hold as many for each byte."""

    def __init__(self, progress: Progress | None) -> None:
        self._progress = progress
        self._done = self._read = 0
        self._total: int | None = None

    def expect_records(self, records: object) -> None:
        """A generator's length stays unknown."""
        if isinstance(records, Sequence):
            self._total = 0
            for record in records:
                self._total += len(record.messages) if isinstance(record, Session) else 1

    def expecting(self, all_found: Iterable[Found]) -> Iterator[Found]:
        for found in all_found:
            if isinstance(found, Read) and found.file and found.file.span.end:
                self._read += found.source.item_count
                self._total = round(self._read / found.file.span.end)
            yield found

    def advance(self, items: int) -> None:
        self._done += items
        if self._progress:
            self._progress("Ingesting", self._done, self._total and max(self._total, self._done))
