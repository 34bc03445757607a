"""Records as the page takes them: JSON values, with long texts cut."""

import re
from dataclasses import replace
from datetime import UTC, datetime

from kgmem import Fact
from kgmem.interfaces.serialiser import Json, Serialiser
from kgmem.records import Item

__all__ = ["Json", "brief", "cut", "quoted", "span_of", "standing", "view"]

MAX_CHARACTERS = 20_000
BRIEF_CHARACTERS = 500  # no id or name is longer
QUOTE_MARGIN = 140

Span = tuple[int, int]


def cut(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


view = Serialiser(
    # The page shows none of these, and the first two can be megabytes long.
    left_out={"metadata", "tool_calls", "before", "after", "messages", "path", "signals", "sources"},
    names_kind=True,
    text=lambda text: cut(text, MAX_CHARACTERS),
)
brief = replace(view, text=lambda text: cut(text, BRIEF_CHARACTERS))


def span_of(words: str, text: str) -> Span | None:
    if words and (found := re.search(re.escape(words), text, re.IGNORECASE)):
        return found.span()
    return None


def quoted(item: Item, *wordings: str) -> Json:
    """Where an item has the first of these that it has, and what stands before, at and after that place."""
    text = item.text
    span = next(filter(None, (span_of(words, text) for words in wordings)), None)
    start, end = span or (0, 0)
    before = text[:start]
    if start > QUOTE_MARGIN:
        before = "…" + before[-QUOTE_MARGIN:]
    after = cut(text[end:], 3 * QUOTE_MARGIN - len(before))
    return {"span": span, "quote": [before, cut(text[start:end], BRIEF_CHARACTERS), after]}


def standing(fact: Fact) -> str:
    now = datetime.now(UTC)
    if fact.retracted_at:
        return "retracted"
    if fact.valid_to and fact.valid_to <= now:
        return "ended"
    if fact.valid_from and now < fact.valid_from:
        return "upcoming"
    return "held"
