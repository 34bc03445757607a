"""Names, and what makes two spellings one name."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from kgmem.text.english import is_also_a_name, is_common
from kgmem.text.patterns import deferred

_POSSESSIVE = deferred(r"(?<=\w)['’]s$|(?<=s)['’]$", re.IGNORECASE)
_ARTICLE = deferred(r"^(?:the|an?) ")
# Only on Latin and Greek letters: elsewhere a combining mark makes another letter.
_ACCENTS = deferred(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
_LETTERS = deferred(r"[^\W\d_]+(?:['-][^\W\d_]+)*")
_STROKES = str.maketrans("øłđı’", "oldi'")


class Name(NamedTuple):
    """A name as the text spells it, and what kind of thing it names, if that is known."""

    text: str
    type: str | None = None


def name_key(text: str) -> str:
    """What two spellings of one name share. Case, accents, a possessive and an article fold; nothing else."""
    folded = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", text).casefold())
    plain = " ".join(_ACCENTS.sub("", folded).translate(_STROKES).split())
    return unicodedata.normalize("NFC", _ARTICLE.sub("", _POSSESSIVE.sub("", plain)))


def fold(text: str) -> str:
    """What makes two subjects or two values the same."""
    return name_key(text) or text.strip().casefold()


def full_name(short: str, names: Iterable[str]) -> str | None:
    """The one name that `short` is short for: "Katarina" for "Kat", "Ben Okafor" for "Ben" or "Okafor".

    It is a guess from spelling, which cannot tell Sam from Samsung. Where two names fit, there is none.
    """
    short_words = name_key(short).split()
    fitting: dict[str, str] = {}
    for name in names:
        if _is_short_for(short_words, name):
            fitting.setdefault(name_key(name), name)
    if len(fitting) != 1:
        return None
    return next(iter(fitting.values()))


def other_names(name: str, names: Iterable[str]) -> list[str]:
    """Those of the names that are short or long for `name`, where no second person's name fits as well."""
    known = {name_key(each): each for each in (*names, name)}
    found = []
    for other in known.values():
        for short, long in ((name, other), (other, name)):
            if _may_stand_for(short, long) and _has_one_owner(short, known.values()):
                found.append(other)
    return sorted(found)


def _has_one_owner(short: str, names: Iterable[str]) -> bool:
    """Kat may be both Katarina and Katarina Novak, but not both Katarina and Katherine."""
    fitting = [name for name in names if _may_stand_for(short, name)]
    longest = max(fitting, key=len)
    return all(name == longest or _may_stand_for(name, longest) for name in fitting)


def _may_stand_for(short: str, name: str) -> bool:
    """Looser than `full_name`, as nothing is stored on it: Philippa for Philippa Strand, a common word."""
    words, full = name_key(short).split(), name_key(name).split()
    if len(words) == 1 and len(full) == 2 and words[0] == full[0] and not is_common(full[0]):
        return full[1].isalpha()
    return _is_short_for(words, name)


def _is_short_for(short: list[str], name: str) -> bool:
    full = name_key(name).split()
    if not short or not full or not all(map(_can_name_a_person, (*short, *full))):
        return False
    if len(short) < len(full):
        # Not the York of New York.
        is_surname = short == full[-1:] and not is_common(full[0])
        if short == full[: len(short)] or is_surname:
            return True
    is_product = re.match(r"\w+[a-z][A-Z]", name) is not None  # JavaScript
    same_surname = len(short) == 1 or short[1:] == full[1:]
    return same_surname and not is_product and _is_clipped(short[0], full[0])


def _can_name_a_person(word: str) -> bool:
    return _LETTERS.fullmatch(word) is not None and (is_also_a_name(word) or not is_common(word))


def _is_clipped(short: str, full: str) -> bool:
    """Whether a name has lost its later syllables. Paula, Romania and Iranian are names of their own."""
    lost = full.removeprefix(short)
    if lost == full or not 3 <= len(short) <= 5 or lost in ("ian", "ese", "ish", "land"):
        return False
    return len(lost) >= max(2, len(short) - 1)
