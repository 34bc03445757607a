"""Finds a name in text, however it was escaped, accented or wrapped."""

import html
import re
import unicodedata
from collections.abc import Iterable, Mapping
from urllib.parse import unquote

from kgmem.text.english import is_common
from kgmem.text.patterns import deferred

# JSON within JSON doubles its backslashes at each level.
_ESCAPE = deferred(r"(?<!\\)\\++(?:u([0-9a-fA-F]{4})|x([0-9a-fA-F]{2})|([nrt]))")
_CONTROLS = {"n": "\n", "r": "\r", "t": "\t"}
_UNSEEN = deferred("(?<=[A-Za-zΑ-ω])[\u0300-\u036f]+|[\u00ad\u200b-\u200f\u2060\ufeff]")
_STROKES = str.maketrans("øłđıØŁĐ’", "oldiOLD'")
# A wrapped line of a quotation or a comment starts with its mark.
_BETWEEN_WORDS = r"(?:[ \t\r]*\n[\s>#*/]*|[\s_]+)"
_WITHIN_A_WORD = r"(?:-?\r?\n)?"
# Thai, Lao, Chinese and Japanese put no space between words.
_UNSPACED = deferred("[\u0e00-\u0eff\u2e80-\U0010ffff]")


class Spellings:
    def __init__(self, names: Iterable[str]) -> None:
        self._exact_case: list[re.Pattern[str]] = []
        self._any_case: list[re.Pattern[str]] = []
        for name in names:
            words = _plain(name).split()
            if not words:
                continue
            # Broken within a word, it counts only in its own case: "no\nor" is not Noor.
            broken = [_WITHIN_A_WORD.join(map(re.escape, word)) for word in words]
            self._exact_case.append(re.compile(_BETWEEN_WORDS.join(broken)))
            if not is_common(name):  # "Will" must not take every "will" with it
                folded = [re.escape(word.casefold()) for word in words]
                self._any_case.append(re.compile(_BETWEEN_WORDS.join(folded)))

    def occur_in(self, value: object) -> bool:
        """Whether one stands as a whole word in a string, or in any string within a list or a dict."""
        if isinstance(value, Mapping):
            return self.occur_in(list(value.items()))
        if isinstance(value, list | tuple):
            return any(map(self.occur_in, value))
        if not isinstance(value, str):
            return False
        for text in map(_plain, {value, _unescaped(value)}):
            if _has_word(text, self._exact_case) or _has_word(text.casefold(), self._any_case):
                return True
        return False


def _has_word(text: str, patterns: Iterable[re.Pattern[str]]) -> bool:
    for pattern in patterns:
        for found in pattern.finditer(text):
            start, end = found.span()
            if not any(map(_continues_a_word, text[max(start - 1, 0) : start] + text[end : end + 1])):
                return True
    return False


def _continues_a_word(character: str) -> bool:
    return unicodedata.category(character)[0] in "LMN" and not _UNSPACED.match(character)


def _plain(text: str) -> str:
    if text.isascii():
        return text
    bare = _UNSEEN.sub("", unicodedata.normalize("NFKD", text))
    return unicodedata.normalize("NFC", bare.translate(_STROKES))


def _unescaped(text: str) -> str:
    decoded = _ESCAPE.sub(_character, text)
    paired = decoded.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    try:
        return html.unescape(unquote(paired))
    except ValueError:  # a character reference with thousands of digits
        return unquote(paired)


def _character(escape: re.Match[str]) -> str:
    if digits := escape[1] or escape[2]:
        return chr(int(digits, 16))
    return _CONTROLS[escape[3]]
