"""Whether a model's summary is drawn from the session, and how it joins the one before."""

import re

from kgmem.extract.llm.lines import Rejected
from kgmem.extract.llm.times import ISO_DATE
from kgmem.extract.llm.window import Window
from kgmem.extract.llm.wording import MONTHS, Text, is_foreign, is_latin, text_of, words

MAX_CHARACTERS = 2_000
SHARE = 0.5  # of a summary's words, that must come from the session

# A summary may put a date where the turn says "yesterday".
_MONTH = "(?:" + "|".join(f"{month[:3]}(?:{month[3:]})?" for month in MONTHS) + r")\b"
_DAY = r"\d\d?(?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"{ISO_DATE.pattern}|\b(?:{_DAY} (?:of )?{_MONTH}|{_MONTH} {_DAY}|{_MONTH}|(?:19|20)\d\d\b)",
    re.IGNORECASE,
)


def check(summary: str, window: Window, *, is_example: bool) -> None:
    turns = "\n".join(message.text for message in (*window.earlier, *window.turns))
    shown = [turns, window.excerpt.summary or "", "user assistant"]
    shown += map(window.speaker_of, window.turns)
    shown += map(" ".join, window.known)
    session = text_of(*shown)
    undated = _DATE.sub(" ", summary)
    may_be_translated = (is_foreign(summary) or is_foreign(turns)) and not is_example

    missing = session.lacks(words(undated))
    for word in missing:
        # In another language a day of the month cannot be told from a count, nor a number word read.
        if word.spelling.isdecimal() and may_be_translated and len(word.spelling) <= 2:
            continue
        if word.spelling[0].isdecimal():
            raise Rejected(f"the session does not say {word.spelling}")
    if _share_found(undated, session) >= SHARE:
        return
    if not may_be_translated or (
        is_latin(summary) == is_latin(turns) and _names_only_strangers(undated, session)
    ):
        raise Rejected("the summary is not drawn from the session")


def joined(summaries: list[str], old: str | None) -> str | None:
    """The new summary, after whatever of the old one it would lose."""
    if not summaries:
        return None
    new = " ".join(dict.fromkeys(summaries))[:MAX_CHARACTERS]
    if old is None or _share_found(old, text_of(new)) >= SHARE:
        return new
    while len(old) + len(new) >= MAX_CHARACTERS and old:
        old = old.partition(". ")[2]
    return f"{old} {new}".strip()


def _share_found(summary: str, text: Text) -> float:
    wanted = words(summary)
    return 1 - len(text.lacks(wanted)) / len(wanted) if wanted else 0.0


def _names_only_strangers(summary: str, session: Text) -> bool:
    """Names outlast translation. German gives every noun a capital, so only English ones are looked at."""
    if is_foreign(summary):
        return False
    names = words(" ".join(re.findall(r"(?<=\w )[A-Z]\w+", summary)))
    return bool(names) and not session.has_any(names)
