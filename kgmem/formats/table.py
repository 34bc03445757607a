"""CSV and TSV: a row is a message, and a header names the columns."""

import csv
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import islice

from kgmem.errors import InvalidInputError
from kgmem.formats import fields
from kgmem.formats.chat import optional_name
from kgmem.formats.files import MAX_LINE_CHARACTERS, TABLE_SUFFIXES, File, UnreadableError
from kgmem.formats.sessions import Groups, Results, grouping, unique_id

_DELIMITERS = ",\t;|"
_LINES_ABOVE_HEADER = 30
_NOT_READ = ("tool_calls", "metadata")  # a cell holds only text, so these are columns like any other


@dataclass(frozen=True, slots=True)
class _Header:
    line: int
    delimiter: str
    names: list[str]


def recognises(file: File) -> bool:
    header = _header(file)
    if header is None:
        return False
    found = fields.locate(header.names)
    if file.suffix in TABLE_SUFFIXES:
        return file.named or bool({"name", "role"} & found.keys())
    # In any other file it may be a sentence with commas, or a Markdown table.
    return header.delimiter != "|" and len(found) >= max(2, len(header.names) / 2) and header.line <= 6


def read(file: File) -> Results:
    header = _header(file)
    if header is None:
        raise InvalidInputError(
            "No header row names a column of messages. Add one, such as: session,speaker,time,text"
        )
    with grouping() as groups:
        for line, cells in _rows(islice(file.lines(), header.line, None), header):
            try:
                _add(groups, file, header, cells)
            except InvalidInputError as error:
                yield file.problem(error, f"line {line}")
        yield from groups.sessions()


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


def _rows(lines: Iterable[str], header: _Header) -> Iterator[tuple[int, list[str]]]:
    """Each row that holds anything, with the line that it starts on."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    ended = False

    def watched() -> Iterator[str]:
        nonlocal ended
        yield from lines
        ended = True

    quoting = csv.reader(watched(), delimiter=header.delimiter, skipinitialspace=True)
    line = header.line + 1
    try:
        for cells in quoting:
            if ended:  # only an open quote makes the reader look past the last line for a row
                raise csv.Error("a quote is never closed")
            stripped = [cell.strip() for cell in cells]
            if any(stripped) and stripped != header.names:
                yield line, stripped
            line = header.line + quoting.line_num + 1
    except csv.Error as error:
        reason = f'The row cannot be read: {error}. Close its quote, and double each " inside a cell.'
        raise UnreadableError(reason, line) from None


def _add(groups: Groups, file: File, header: _Header, cells: list[str]) -> None:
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
    if not message["content"]:
        return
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
    local = optional_name(message.get("session"), "The session id")
    session_id = unique_id(file.stem, local) if local else file.stem
    groups.add(session_id, fields.messages({**message, "metadata": extra}, session_id, file.clock))
    if title := message.get("title"):
        groups.titles.setdefault(session_id, title)
