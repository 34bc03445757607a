"""Keeps stored text from closing the prompt's <memory> fence or posing as an item's [m1] label.

A model reads through invisible characters, full-width forms and letters of other scripts. So the search
runs on a skeleton of the text, with one plain character in the place of each, and only the brackets that
it finds are changed in the text itself.
"""

import unicodedata
from functools import lru_cache

import regex

_GAP = " "
_QUOTE = "«"  # around a title in Chinese or a quotation in French, so it counts only in a closing tag

# The shapes that Unicode's compatibility forms leave out: brackets, Cyrillic, Greek and small capitals.
_LOOK_ALIKES = {
    "<": "\u02c2\u1438\u227a\u276c\u276e\u2770\u27e8\u29fc",
    _QUOTE: "\u2039\u3008\u300a",
    "/": "\u2044\u2215\u2571\u27cb\u29f8",
    "[": "\u2045\u2772\u27e6\u3010\u3014\u3016\u301a",
    "]": "\u2046\u2773\u27e7\u3011\u3015\u3017\u301b",
    "m": "\u03bc\u043c\u1d0d\U0001f15c\U0001f17c",
    "e": "\u03b5\u0435\u1d07\U0001f154\U0001f174",
    "o": "\u03bf\u043e\u0585\u1d0f\U0001f15e\U0001f17e",
    "r": "\u0280\u0433\U0001f161\U0001f181",
    "y": "\u028f\u03b3\u03c5\u0443\u04af\U0001f168\U0001f188",
}

# Control characters, overrides of the direction, and the invisible tag characters for "<" and "[".
_CONTROL = regex.compile("[\0-\x08\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\U000e003c\U000e005b]")
_INVISIBLE = regex.compile(r"[\s\p{Cf}\p{M}\p{Default_Ignorable_Code_Point}\u2800\ufffd]")
# A run of punctuation is tried once, from its start, which keeps the search linear.
_BEFORE_FENCE_NAME = regex.compile(r"(?<!\W)\W++(?=m\W*+e\W*+m\W*+o\W*+r\W*+y\b)")
_LABEL = regex.compile(r"\[ *+m *+\d[\d ]*+\]")


def inert(text: str) -> str:
    """Text that can neither open or close the fence nor carry a label."""
    text = _CONTROL.sub("\ufffd", text)
    if text.isascii() and "<" not in text and "[" not in text:
        return text
    skeleton = text.translate({ord(character): _plain(character) for character in set(text)})
    characters = list(text)
    for run in _BEFORE_FENCE_NAME.finditer(skeleton):
        is_closing = "/" in run[0]
        for index, character in enumerate(run[0], start=run.start()):
            if character == "<" or (character == _QUOTE and is_closing):
                characters[index] = "&lt;"
    for label in _LABEL.finditer(skeleton):
        characters[label.start()], characters[label.end() - 1] = "(", ")"
    return "".join(characters)


@lru_cache(maxsize=8192)
def _plain(character: str) -> str:
    """The one character that a reader would take this one for."""
    folded = _INVISIBLE.sub("", unicodedata.normalize("NFKD", character)).casefold()
    if not folded:
        return _GAP
    if len(folded) > 1:
        folded = folded.strip("().")  # a letter or a number in parentheses
    if folded.isdecimal():
        return "0"
    if len(folded) != 1:
        return character
    for plain, look_alikes in _LOOK_ALIKES.items():
        if folded in look_alikes:
            return plain
    return folded
