"""The records of a JSON or JSON Lines file, one at a time, going on past damaged ones.

The standard decoder does the parsing. ijson gives up on a whole file at one NaN, huge number or half an
emoji, all of which real exports hold, and cannot go on after an error.
"""

import json
import re
from collections.abc import Container, Iterator, Mapping
from dataclasses import dataclass
from itertools import count
from typing import Any, NamedTuple, TextIO

from kgmem.errors import InvalidInputError
from kgmem.formats.files import NOT_UTF8, UNDECODABLE, File, Unfinished, UnreadableError
from kgmem.reports import Problem

MAX_RECORD_CHARACTERS = 200_000_000

_BLOCK = 2**18
_DECODER = json.JSONDecoder(strict=False)  # tabs and line breaks may be typed into strings
_CONTENT = re.compile(r"[^\s,\ufeff\x1a\x1e]")
_LONGEST_TOKEN = len("-Infinity")


@dataclass(frozen=True, slots=True)
class Record:
    """A top-level value, or an item of a top-level list."""

    value: Any
    line: int
    list_number: int = 0  # which of the file's top-level lists holds it, from 1
    number: int = 0  # its place in the file, from 1; damaged records count, blank lines do not

    @property
    def where(self) -> str:
        return f"line {self.line}, record {self.number}" if self.list_number else f"line {self.line}"


def records(file: File) -> Iterator[Record | Problem]:
    """Raises UnreadableError where a list is cut off or cannot be followed any further."""
    with file.open() as text:
        scanner = _Scanner(text)
        lists = 0
        numbers = count(1)
        is_log = file.suffix in (".jsonl", ".ndjson")
        while start := scanner.peek():
            if start == "[":
                lists += 1
                items = _items(file, scanner, lists, numbers, is_log)
                yield from _unless_unfinished(file, items, scanner) if is_log and lists > 1 else items
                continue
            if start in "#/`":  # a comment, or the code fence that it was pasted with
                scanner.skip_to(r"\n")
                continue
            line, number = scanner.line, next(numbers)
            try:
                yield Record(scanner.decode(), line, number=number)
                is_log = is_log or scanner.line == line
            except _BadRecordError as error:
                if error.cut_off and not is_log:
                    raise UnreadableError(str(error), error.line) from None
                if error.cut_off and scanner.on_last_line():
                    yield _unfinished(file)
                else:
                    yield file.problem(error, f"line {error.line}")
                if not error.skipped:
                    scanner.skip_to(r"\n(?= ?[{\[])")


class Nested(NamedTuple):
    """An item of a list that lies deep in one large value."""

    value: Any
    line: int
    holder: Mapping[str, Any]  # the object that the list is in, as far as it has been read
    holder_number: int
    damage: InvalidInputError | None = None  # why it has no value


def nested(file: File, way: Container[str], key: str) -> Iterator[Nested]:
    """The items of each list under `key`, one at a time. Only the keys in `way` lead to them."""

    def descend() -> Iterator[Nested]:
        start = scanner.peek()
        if start == "[":
            scanner.step()
            while scanner.peek() != "]":
                yield from descend()
            scanner.step()
        elif start == "{":
            scanner.step()
            yield from members()
            scanner.step()
        else:
            scanner.decode()

    def members() -> Iterator[Nested]:
        holder: dict[str, Any] = {}
        while scanner.peek() != "}":
            name = scanner.key()
            if name == key and scanner.peek() == "[":
                yield from _nested_items(scanner, holder, next(numbers))
            elif name in way:
                yield from descend()
            else:
                scanner.peek()
                holder[name] = scanner.decode()

    numbers = count(1)
    with file.open() as text:
        scanner = _Scanner(text)
        try:
            while start := scanner.peek():
                if start in "#/`":
                    scanner.skip_to(r"\n")
                else:
                    yield from descend()
        except _BadRecordError as error:
            # Given as an item, so that the reader still ends the session that it has begun.
            yield Nested(None, error.line, {}, 0, InvalidInputError(f"{error} Nothing after it was read."))
        except RecursionError:
            yield Nested(None, scanner.line, {}, 0, InvalidInputError("The JSON is nested too deeply."))


def _nested_items(scanner: "_Scanner", holder: Mapping[str, Any], number: int) -> Iterator[Nested]:
    scanner.step()
    while scanner.peek() != "]":
        line, indent = scanner.line, scanner.indent()
        try:
            yield Nested(scanner.decode(), line, holder, number)
        except _BadRecordError as error:
            # The next item is known by its indent, and the list's end by a smaller one.
            ending = rf"\n{indent}(?=\{{)|\n(?!{indent})[ \t]*(?=\])"
            if not (error.skipped or (indent and not error.cut_off and scanner.skip_to(ending))):
                raise
            yield Nested(None, error.line, holder, number, error)
    scanner.step()


def _items(
    file: File, scanner: "_Scanner", list_number: int, numbers: Iterator[int], is_log: bool
) -> Iterator[Record | Problem]:
    first_line = scanner.line
    scanner.step()
    while scanner.peek() != "]":
        line, number, indent = scanner.line, next(numbers), scanner.indent()
        try:
            yield Record(scanner.decode(), line, list_number, number)
        except _BadRecordError as error:
            if error.skipped:
                yield file.problem(error, f"line {error.line}, record {number}")
            elif is_log and line == first_line and scanner.skip_to(r"\n(?=[{\[])"):
                yield file.problem(error, f"line {line}")
                return
            # Where each record opens a line, the next one is known by its indent.
            elif indent is not None and not error.cut_off and scanner.skip_to(rf"\n{indent}(?=\{{)|\n(?=\])"):
                yield file.problem(error, f"line {error.line}, record {number}")
            else:
                raise UnreadableError(f"{error} Nothing after it was read.", error.line) from None
    scanner.step()


def _unless_unfinished(
    file: File, items: Iterator[Record | Problem], scanner: "_Scanner"
) -> list[Record | Problem]:
    """In a log whose lines are lists, a last line that is still being written gives none of its items."""
    line = scanner.line
    try:
        return list(items)
    except UnreadableError as error:
        if error.line > line or scanner.peek():
            raise
        return [_unfinished(file)]


def _unfinished(file: File) -> Unfinished:
    return Unfinished(place=file.source, reason="Its last line is only half written.")


class _BadRecordError(InvalidInputError):
    def __init__(self, reason: str, line: int, *, cut_off: bool = False, skipped: bool = False) -> None:
        super().__init__(reason)
        self.line = line
        self.cut_off = cut_off  # the file ends inside it
        self.skipped = skipped  # its end is known, and the scanner is past it


class _Scanner:
    """A position in a file, with only the text from the current record on in memory."""

    def __init__(self, text: TextIO) -> None:
        self._text = text
        self._buffer = ""
        self._position = 0
        self.line = 1

    def peek(self) -> str:
        """Move to the next value or bracket and give its first character; nothing at the end."""
        while not (found := _CONTENT.search(self._buffer, self._position)):
            self._move(len(self._buffer))
            if not self._read_more():
                return ""
        self._move(found.start())
        return found[0]

    def step(self) -> None:
        self._move(self._position + 1)

    def key(self) -> str:
        """Read an object's next key, and the colon after it."""
        name = self.decode()
        if not isinstance(name, str) or self.peek() != ":":
            raise _BadRecordError("This is not valid JSON (a key is expected). Mend or remove it.", self.line)
        self.step()
        return name

    def indent(self) -> str | None:
        """The blanks between the start of the line and here, if that is all there is."""
        _, newline, indent = self._buffer[max(0, self._position - 20) : self._position].rpartition("\n")
        return indent if newline and not indent.strip() else None

    def on_last_line(self) -> bool:
        return "\n" not in self._buffer[self._position :].rstrip()

    def skip_to(self, pattern: str) -> bool:
        """Move to the end of the next match, or of the file."""
        compiled = re.compile(pattern)
        while not (found := compiled.search(self._buffer, self._position)):
            self._move(max(self._position, len(self._buffer) - 40))
            if not self._read_more():
                self._move(len(self._buffer))
                return False
        self._move(found.end())
        return True

    def decode(self) -> Any:
        value, end = self._parse()
        line = self.line
        undecodable = not self._buffer.isascii() and UNDECODABLE.search(self._buffer, self._position, end)
        if undecodable:
            line += self._buffer.count("\n", self._position, undecodable.start())
        self._move(end)
        if undecodable:
            raise _BadRecordError(NOT_UTF8, line, skipped=True)
        return value

    def _parse(self) -> tuple[Any, int]:
        while True:
            try:
                return _DECODER.raw_decode(self._buffer, self._position)
            except json.JSONDecodeError as error:
                near_end = len(self._buffer) - error.pos <= _LONGEST_TOKEN
                needs_more = near_end or error.msg.startswith("Unterminated string")
                if needs_more and self._read_more():
                    continue
                line = self.line + self._buffer.count("\n", self._position, error.pos)
                # A record that stops short of its end is only found out on the line after it.
                if self._buffer[error.pos - 1 : error.pos + 1] in ("\n{", "\n[") or line == self.line + 1:
                    line = self.line
                closed = near_end and re.search(r"[\]}]\s*\Z", self._buffer[error.pos :])
                if needs_more and not closed:
                    reason = "The JSON is cut off. Export or copy the file again."
                    raise _BadRecordError(reason, line, cut_off=True) from None
                reason = f"This is not valid JSON ({error.msg.removesuffix(' at')}). Mend or remove it."
                raise _BadRecordError(reason, line) from None
            except RecursionError:
                raise _BadRecordError("The JSON is nested too deeply; flatten it.", self.line) from None
            except ValueError:
                raise _BadRecordError("A number has thousands of digits; quote it.", self.line) from None

    def _move(self, position: int) -> None:
        self.line += self._buffer.count("\n", self._position, position)
        self._position = position

    def _read_more(self) -> bool:
        held = len(self._buffer) - self._position
        if held >= MAX_RECORD_CHARACTERS:
            reason = f"One record is over {MAX_RECORD_CHARACTERS:,} characters long; split it."
            raise UnreadableError(reason, self.line)
        # Doubling keeps the repeated parsing of a long record linear.
        if more := self._text.read(max(_BLOCK, min(held, MAX_RECORD_CHARACTERS - held))):
            self._buffer, self._position = self._buffer[self._position :] + more, 0
        return bool(more)
