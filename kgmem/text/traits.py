"""What ranking wants to know of a passage, worked out once when it is written."""

import re
from datetime import UTC, datetime
from typing import Any

import regex

from kgmem.text.dates import periods

MAX_PERIODS = 4

# Stored in this order with every passage, so a change to them needs a migration.
TRAITS = ("asks", "has_question", "name_count", "has_number", "tells_time", "about_times")

_VAGUE_TIME = re.compile(r"\b(?:ago|recently|lately|since|just|the other day|\w+ (?:years|months))\b", re.I)
# A closing remark in brackets, such as an image's caption, does not hide the question mark before it.
_ENDS_IN_QUESTION = re.compile(r"[?？]\W*(?:\[[^\[\]]*\]\W*)?$")
# A capital inside a sentence, or a quoted title.
_NAME = regex.compile(r"(?<=\p{Ll} )\p{Lu}\p{L}|(?<!\S)[\"“]\w")
_COUNT = re.compile(r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|dozen)\b", re.IGNORECASE)
_ANY_DAY = datetime(2000, 1, 1, tzinfo=UTC)


def traits_of(text: str, at: datetime | None) -> list[Any]:
    """A passage's TRAITS.

    `about_times` holds the start and the end, in Unix seconds, of each period that the text names, as seen
    from `at` and in its zone.
    """
    named = periods(text, at or _ANY_DAY)[:MAX_PERIODS]
    traits = {
        "asks": bool(_ENDS_IN_QUESTION.search(text[-400:])),
        "has_question": "?" in text or "？" in text,
        "name_count": len(_NAME.findall(text)),
        "has_number": bool(_COUNT.search(text)),
        "tells_time": bool(named or _VAGUE_TIME.search(text)),
        "about_times": [int(t.timestamp()) for p in named for t in (p.start, p.end)] if at else [],
    }
    return [traits[name] for name in TRAITS]
