"""CSV and TSV: a row is a message, and a header names the columns."""

import csv
import re
import unicodedata
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import fields
from kgmem.formats.chat import optional_name
from kgmem.formats.files import MAX_LINE_CHARACTERS, TABLE_SUFFIXES, File, UnreadableError
from kgmem.formats.sessions import Results, grouping, unique_id

_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 30
_NOT_READ = ("tool_calls", "metadata")  # a cell holds only text, so these are columns like any other


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]


def recognises(file: File) -> bool:
    if file.suffix in TABLE_SUFFIXES and file.named:
        return True
    header = _header(file)
    if header is None:
        return False
    found = fields.locate(header.names)
    if file.suffix in TABLE_SUFFIXES:
        return bool({"name", "role"} & found.keys())
    # In any other file it may be a sentence with commas, or a Markdown table.
    return header.delimiter != "|" and len(found) >= max(2, len(header.names) / 2) and header.line <= 6


def read(file: File) -> Results:
    header = _header(file)
    if header is None:
        raise InvalidInputError(
            "No header row names a column of messages. Add one, such as: session,speaker,time,text"
        )
    spellings: dict[str, str] = {}  # a typed label is one session, however it is capitalised
    empty = True
    with grouping() as groups:
        for line, cells in _rows(islice(file.lines(), header.line, None), header):
            try:
                if not (message := _fields(header, cells)):
                    continue
                label = optional_name(message.get("session"), "The session id") or ""
                label = spellings.setdefault(unicodedata.normalize("NFKC", label).casefold(), label)
                session_id = unique_id(file.stem, label) if label else file.stem
                groups.add(session_id, fields.messages(message, session_id, file.clock))
                if title := message.get("title"):
                    groups.titles.setdefault(session_id, title)
            except InvalidInputError as error:
                yield file.problem(error, f"line {line}")
            empty = False
        yield from groups.sessions()
    if empty and file.named:
        yield file.problem(
            f"No row has any text under {fields.locate(header.names)['content']!r}; check the header."
        )


def _header(file: File) -> _Header | None:
    """The line, and the delimiter, that name the most fields."""
    best, most = None, 0
    for number, line in enumerate(file.head.split("\n")[:_LINES_ABOVE_HEADER], 1):
        for delimiter in _DELIMITERS:
            cells = next(csv.reader([line], delimiter=delimiter, skipinitialspace=True), [])
            names = [cell.strip() for cell in cells]
            found = fields.locate(name for name in names if len(name) < 40)
            if "content" in found and len(found) > most:
                best, most = _Header(number, delimiter, names), len(found)
    return best


def _rows(lines: Iterator[str], header: _Header) -> Iterator[tuple[int, list[str] | None]]:
    """Each row with the line that it starts on; None for one whose quotes are broken."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    delimiter = header.delimiter
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while text := again.popleft() if again else next(lines, ""):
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


def _fields(header: _Header, cells: list[str] | None) -> dict[str, Any]:
    """A row as a message's fields, with the other columns as its metadata; empty if it holds no message."""
    if cells is None:
        raise InvalidInputError('The row has a stray quote. Close it, and double each " inside a cell.')
    cells = [cell.strip() for cell in cells]
    if not any(cells) or cells == header.names or (len(cells) == 1 and cells[0] == "```"):
        return {}
    if any(cells[len(header.names) :]):
        raise InvalidInputError(
            f"The row has {len(cells)} cells and the header {len(header.names)}. "
            f"Put quotes around text that holds {header.delimiter!r}."
        )
    row = dict(zip(header.names, cells, strict=False))
    columns = {field: name for field, name in fields.locate(header.names).items() if field not in _NOT_READ}
    if columns["content"] not in row:
        raise InvalidInputError(f"The row ends before its {columns['content']!r} cell; mend or remove it.")
    message = {field: row.get(name, "") for field, name in columns.items()}
    extra = {name: cell for name, cell in row.items() if name and cell and name not in columns.values()}
    if (label := message.get("role")) and not fields.role_of(label):
        # A job title or a part in a play: it names the speaker, unless another column does.
        del message["role"]
        if message.get("name"):
            extra[columns["role"]] = label
        else:
            message["name"] = label
    if not (message.get("role") or message.get("name")):
        message["role"] = "user"
    if not fields.when(message) and (offset := message.get("at") or message.get("time")):
        extra["time"] = offset
    return {**message, "metadata": extra} if message["content"] else {}
