"""Finds a model's words in a turn, in any language, through typing slips and changed endings."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import regex

from kgmem.extract.llm.numerals import joint_readings, readings
from kgmem.extract.statements.pasted import without_marked
from kgmem.text.entities import fold
from kgmem.text.terms import terms

MONTHS = (
    *("january", "february", "march", "april", "may", "june"),
    *("july", "august", "september", "october", "november", "december"),
)

_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St)\.)(?<!Mrs\.)\s+|(?<=[。！？؟])|\n")
_CLAUSE_END = re.compile(r"[,;:.!?](?:\s|$)|[，、。！？—–\n]| - |\b(?:and|but|because|so)\b", re.IGNORECASE)

_UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
_TOKEN = regex.compile(
    r"(?P<number>\d+(?:[.,]\d+)*)(?:(?i:st|nd|rd|th)\b)?"
    rf"|(?P<unspaced>[{_UNSPACED}]+)"
    rf"|(?P<letters>[[\p{{L}}\p{{M}}]--[{_UNSPACED}]]+(?:'\p{{Latin}}{{1,2}}\b|\+\+|#)?)",
    regex.V1,
)
_NOT_LATIN = regex.compile(r"[\p{L}--\p{Latin}]", regex.V1)


def any_of(words: str, anywhere: str = "") -> re.Pattern[str]:
    """Matches whole `words`, where _ is a space and * any ending, and text from scripts with no spaces."""
    spaced = "|".join(words.split()).replace("_", " ").replace("*", r"\w*")
    return re.compile("|".join([rf"\b(?:{spaced})\b", *anywhere.split()]), re.IGNORECASE)


_ENGLISH = any_of(
    "(?-i:I) the and my with you your this that they she it i'm have has our from for of to at is"
)
_FOREIGN = any_of(
    "ich wir und nicht ist sind bin habe hat der das ein* mein* nach seit mit ik het een van mijn heb je "
    "j'ai le les la est suis une des et dans depuis el los una que en de del mi soy tengo y não eu um uma em "
    "meu minha il di che sono ho jag jeg och og har się jest nie mam na ve bir saya dan (?-i:[a-z]*[à-ž]*)"
)


@dataclass(frozen=True, slots=True)
class Word:
    """A word that carries meaning. Stop words are none."""

    spelling: str  # without case or accents
    forms: frozenset[str]  # its stem, and the numbers that it may stand for
    is_number: bool = False
    is_name: bool = False


class Text:
    """What was said, ready for words to be looked up in it."""

    def __init__(self, text: str) -> None:
        self.text = text
        self.foreign = is_foreign(text)
        self._forms: set[str] = set()
        self._spellings: set[str] = set()
        for word in words(text):
            self._forms |= word.forms | readings(word.spelling, foreign=self.foreign)
            if not word.is_number:
                self._spellings.add(word.spelling)
        for character in set(regex.findall(rf"[{_UNSPACED}]", text)):
            self._forms |= {character} | readings(character, foreign=True)

    def has(self, word: Word) -> bool:
        if word.forms & self._forms:
            return True
        if word.is_number:
            return False
        for spelling in self._spellings:
            if _is_slip(word.spelling, spelling) or _is_shortened_month(word.spelling, spelling):
                return True
            if self.foreign and _is_inflected(word.spelling, spelling):
                return True
        return False

    def lacks(self, wanted: Sequence[Word]) -> list[Word]:
        return [word for word in wanted if not self.has(word)]

    def has_any(self, wanted: Sequence[Word]) -> bool:
        return any(map(self.has, wanted))

    def names(self, name: str) -> bool:
        """Whether it has every word of a name. One made of stop words or signs must be there as it is."""
        if wanted := words(name):
            return not self.lacks(wanted)
        return bool(name.strip() and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", self.text, re.IGNORECASE))


@lru_cache(maxsize=128)
def text_of(*parts: str) -> Text:
    return Text("\n".join(parts))


@lru_cache(maxsize=256)
def words(text: str) -> tuple[Word, ...]:
    text = text.replace("’", "'")
    found: list[Word] = []
    for token in _TOKEN.finditer(text):
        if number := token["number"]:
            found.append(Word(number, frozenset(readings(number)), is_number=True))
        elif run := token["unspaced"]:
            for pair in list(map("".join, pairwise(run))) or [run]:
                found.append(Word(pair, frozenset([pair])))
        elif word := _word(token[0], in_code=text[token.end() : token.end() + 1].isdecimal()):
            if found and (joint := joint_readings(found[-1].spelling, word.spelling)):
                found[-1] = Word(found[-1].spelling, found[-1].forms | joint, is_number=True)
                word = Word(word.spelling, word.forms | joint)
            found.append(word)
    return tuple(found)


@lru_cache(maxsize=64)
def own_words(text: str) -> str:
    return without_marked(text).replace("’", "'")


def sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def clauses(text: str) -> list[str]:
    return _CLAUSE_END.split(text)


def asks(text: str) -> bool:
    return bool(re.search(r"[?？؟](?!\w)|[？؟]", text))


def is_latin(text: str) -> bool:
    return 4 * len(_NOT_LATIN.findall(text)) <= len(text)


def is_foreign(text: str) -> bool:
    """Whether it is in another language than English, whose stems and dates kgmem cannot read."""
    return not is_latin(text) or len(_FOREIGN.findall(text)) > len(_ENGLISH.findall(text))


@lru_cache(maxsize=20_000)
def _word(letters: str, in_code: bool) -> Word | None:
    """`in_code` is for letters that lead into digits, as in "A15", which count even as a stop word."""
    spelling = fold(letters)
    stems = terms(letters)[:1]
    if not stems and not in_code and not readings(spelling):
        return None
    if letters.islower() and len(spelling) >= 7 and spelling.endswith("er"):
        stems += terms(spelling[:-2])  # "I teach" makes a teacher
    numbers = readings(spelling)
    forms = frozenset([spelling, *stems, *numbers])
    return Word(spelling, forms, is_number=bool(numbers), is_name=in_code or letters[0].isupper())


def _is_slip(word: str, typed: str) -> bool:
    """One letter dropped, doubled or swapped. A changed one makes Ireland Iceland, so only in long words."""
    if len(word) < 5 or abs(len(word) - len(typed)) > 1 or word[0] != typed[0]:
        return False
    same = _shared_start(word, typed)
    rest, typed_rest = word[same:], typed[same:]
    if len(word) == 5:
        return rest[:1] in "aeiou" and rest[1:] == typed_rest != ""
    dropped_or_added = rest[1:] == typed_rest or rest == typed_rest[1:]
    swapped = rest[1::-1] + rest[2:] == typed_rest
    return dropped_or_added or swapped or (len(word) >= 9 and rest[1:] == typed_rest[1:])


def _is_shortened_month(word: str, other: str) -> bool:
    short, full = sorted((word, other), key=len)
    return len(short) in (3, 4) and full in MONTHS and full.startswith(short)


def _is_inflected(word: str, other: str) -> bool:
    """As Москве is Москва, and Haselnussallergie holds Haselnuss."""
    same = _shared_start(word, other)
    shorter, longer = sorted((len(word), len(other)))
    return (shorter >= 4 and shorter - same <= 1 and longer - same <= 3) or (len(word) >= 6 and word in other)


def _shared_start(word: str, other: str) -> int:
    length = 0
    while length < min(len(word), len(other)) and word[length] == other[length]:
        length += 1
    return length
