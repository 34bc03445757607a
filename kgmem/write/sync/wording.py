"""Knows a record again by its words, when its id, its speaker, its markup and its bounds may all differ."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from datetime import datetime
from typing import TypeAlias

from kgmem.formats.secrets import mask
from kgmem.records import Document, Message

Record: TypeAlias = Message | Document

_PHRASE = 3  # words
_WORD = re.compile(r"\w+|[\u2600-\U0010ffff]")  # or an emoji


def words(text: str) -> tuple[str, ...]:
    """Releases differ in what they mask, so no secret counts."""
    return tuple(_WORD.findall(mask(text)[0].casefold()))


def phrases(lines: Iterable[str]) -> set[int]:
    """Each run of three words in a line, and each shorter line."""
    found: set[int] = set()
    for line in filter(None, map(words, lines)):
        found.update(_runs(line, min(len(line), _PHRASE)))
    return found


def fragments(lines: Iterable[str]) -> set[int]:
    """Each run of up to three words: all the phrases that another split into lines could give."""
    found: set[int] = set()
    for line in map(words, lines):
        for length in range(1, _PHRASE + 1):
            found.update(_runs(line, length))
    return found


def stamp(at: datetime | None) -> int | None:
    """A time without its hour and zone, which are what gets misread."""
    if at is None:
        return None
    return hash((at.date(), at.minute, at.second, at.microsecond))


class Repeats:
    """Tells apart the records of one file that have the very same words, by their time and their order."""

    def __init__(self) -> None:
        self._seen: Counter[int] = Counter()

    def key(self, record: Record, at: datetime | None) -> tuple[int, int]:
        same = hash((words(record.text), stamp(at)))
        self._seen[same] += 1
        return same, self._seen[same]


def _runs(line: tuple[str, ...], length: int) -> Iterator[int]:
    for start in range(len(line) - length + 1):
        yield hash(line[start : start + length])
