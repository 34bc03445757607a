"""Names, and what makes two spellings one name."""

import re
import unicodedata
from typing import NamedTuple

_POSSESSIVE = re.compile(r"(?<=\w)['’]s$|(?<=s)['’]$", re.IGNORECASE)
_ARTICLE = re.compile(r"^(?:the|an?) ")
# Only on Latin and Greek letters: elsewhere a combining mark makes another letter.
_ACCENTS = re.compile(r"(?<=[a-zα-ω])[\u0300-\u036f]+")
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
