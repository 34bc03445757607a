"""A table's header and rows, as spreadsheets and people save them."""

import csv
import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from kgmem.errors import InvalidInputError
from kgmem.formats.files import MAX_LINE_CHARACTERS, File, UnreadableError

_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 30


@dataclass(frozen=True, slots=True)
class Header:
    line: int
    delimiter: str
    names: list[str]


def find_header(file: File, score: Callable[[list[str]], int]) -> Header | None:
    """The first line, and the delimiter, whose cells score highest, and above nothing."""
    best, most = None, 0
    for number, line in enumerate(file.head.split("\n")[:_LINES_ABOVE_HEADER], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            if (points := score(names)) > most:
                best, most = Header(number, delimiter, names), points
    return best


def rows(lines: Iterable[str], header: Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each row below the header, with the line that it starts on; None for one whose quotes are broken."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    delimiter, below = header.delimiter, islice(lines, header.line, None)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while text := again.popleft() if again else next(below, ""):
            taken.append(text)
            yield text

    line = header.line + 1
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True):
                yield line, cells
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            unpadded = [re.sub(rf'" +(?=[{delimiter}]|$)', '"', text) for text in taken]
            if unpadded != taken:
                again.extendleft(reversed(unpadded))
            else:
                first, *rest = taken
                if first.count('"') % 2 and not again and not first.endswith("\n"):
                    raise UnreadableError("The file is cut off in a quote. Export it again.", line) from None
                # A stray quote took the next rows with it. In TSV, quotes are often just text.
                again.extendleft(reversed(rest))
                yield line, first.split("\t") if delimiter == "\t" else None
                line += 1
            taken.clear()


def by_name(header: Header, cells: list[str] | None) -> dict[str, str]:
    """A row's cells under their columns' names; empty for a blank row or a repeated header."""
    if cells is None:
        raise InvalidInputError('The row has a stray quote. Close it, and double each " inside a cell.')
    cells = [cell.strip() for cell in cells]
    if not any(cells) or cells == header.names or cells == ["```"]:
        return {}
    if any(cells[len(header.names) :]):
        raise InvalidInputError(
            f"The row has {len(cells)} cells and the header {len(header.names)}. "
            f"Put quotes around text that holds {header.delimiter!r}."
        )
    return dict(zip(header.names, cells, strict=False))
