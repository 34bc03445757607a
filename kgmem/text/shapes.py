"""Names that spelling alone gives away: identifiers, paths, capitalised runs and words English lacks."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kgmem.text.english import (
    CALENDAR,
    CHATTER,
    FUNCTION_WORDS,
    is_a_typo,
    is_also_a_name,
    is_common,
    looks_english,
    word_set,
)
from kgmem.text.patterns import deferred

LONGEST_NAME = 120
_LONGEST_WORD = 30
_LONGEST_HEADING = 100
_LONGEST_HASTY = 500  # characters. Whoever writes more, and with capitals, gives names theirs


class Span(NamedTuple):
    start: int
    end: int
    type: str | None = None


_EXTENSIONS = (
    "bash|c|cc|cfg|conf|cpp|cs|css|csv|cypher|docx|env|go|h|hpp|html|ini|ipynb|java|jpg|js|json|jsonl|jsx|kt|"
    "lock|log|md|pdf|php|png|proto|py|rb|rs|rst|scss|sh|sql|svg|swift|tf|toml|ts|tsx|txt|vue|xlsx|xml|yaml|yml"
)
# Every branch starts at a word's edge and never backtracks into one, so hostile text stays linear.
_TOKEN = deferred(
    rf"""
    (?P<url>https?://[^\s<>"')\]]++)
  | `(?P<quoted>[A-Za-z_][\w.:-]{{1,80}}+)(?:\(\))?`
  | (?<![\w./\\~@-])(?:
        (?P<path>(?:~|\.\.?)?(?:/[\w.@-]++){{2,}}+ | (?:~|\.\.?)/[\w.@-]++ | [A-Z]:(?:\\[\w.@-]++)++
          | (?:[\w.-]++/)*+(?:[\w-]++\.){{1,4}}(?:{_EXTENSIONS})\b | (?:src|lib|tests?|docs)(?:/[\w.-]++)++)
      | (?P<email>[\w.+-]{{1,64}}+@[\w-]++(?:\.[\w-]++)++)
      | (?P<dotted>\.NET\b | [A-Za-z_]\w++(?:(?:\.|::)[a-z_]\w++)++ | [A-Za-z_]\w++(?=\(\))
          | [A-Z]{{2,10}}+-\d++\b | [A-Za-z]{{1,12}}+(?:\+\+|\#)(?![\w+\#]))
    )
  | (?P<word>\w[\w\u0300-\u036f]*+(?:(?:[-&]|['’](?!(?i:s|m|d|t|ll|ve|re)\b))\w++)*+)
    (?P<clitic>['’](?i:s|m|d|t|ll|ve|re)\b)?
    """,
    re.VERBOSE,
)
_IDENTIFIER = deferred(r"_*[A-Za-z][A-Za-z\d]*+_\w*|[a-z]{2,}+[A-Z]\w+|[A-Za-z]++\d\w*", re.ASCII)
_ENDS_SENTENCE = deferred(r"[.!?:\n\"“”(\[*|•#>…—–]|\s-|-\s|[^\x00-\u2000’]")
_COMPOUND = deferred(r"([A-Z]\w+)-([a-z]{4,})")  # "Ghent-based"
_LOWER_CASE_WORD = deferred(r"\b(?!with\b|from\b)[a-z]{4}")
_OPENS_ITEM = deferred(r'(?:\*\*|\n\d\d?\. |[ \n]["“]|\| )\Z')
_NUMBER = deferred(r"\d{1,6}[A-Za-z]?")
_TITLES = word_set("dr mr mrs ms prof sir st")
# Common words that begin many names, and twins of names that more often begin an order.
_FIRST_WORDS = word_set("Big East Fort Grand Lake Mount National New North Royal Saint South United West")
_ORDERS = word_set("Book Call Drive Find Go Keep Meet Read See Tell Use Watch")
_PARTICLES = word_set("of de del della der di du da van von bin al la le")
# Things that a number names, whatever their case: "locker 214".
_NUMBERED = word_set(
    "apartment bay building bus desk flat flight gate invoice issue locker platform room route "
    "seat suite ticket unit ward"
)
_NOT_NUMBERED = (
    CALENDAR | FUNCTION_WORDS | CHATTER | word_set("step day week part option tip top last around")
)
_BEFORE_A_PERSON = word_set("tell told ask asked met with friend sister daughter")
_BEFORE_A_NOUN = word_set("a an some any another every each more few several many much no these those your")
_BEFORE_A_MONTH = word_set("in of on last next this since until by from")
_UNITS = word_set("am pm cm mm km kg mg ml oz lb lbs ft hr hrs min mins sec tbsp tsp mph st nd rd th")
# These have capitals wherever they stand, and alone they name nothing.
_COMMON_NOUNS = word_set(
    """AC AI API APIs ATM BBQ CD CEO CPU CTA CV DIY DJ DVD ETA FAQ FAQs GB GPS GPU HD HR ID IDs LED LP MB MSRP
    OS PC PDF POV RAM ROI RSVP SD SLR SPF SSD SUV TB TV TVs UI URL URLs USB UV VIP Wi-Fi WiFi
    II III IV VI VII VIII IX XI XII Central Eastern Northern Southern Western"""
)
_PAST = word_set(
    "is was has had does did said told met went got took gave made bought sold left came found wrote ran won "
    "lost kept sent built broke brought taught flew drove paid saw began"
)


class _Word(NamedTuple):
    text: str
    start: int
    end: int
    opens: bool  # first in its sentence, where a capital says nothing
    joined: bool  # one space after the word before
    clitic: str


def shaped_names(text: str) -> list[Span]:
    """The names in a text, in order and without overlap."""
    spans, words = _scan(text)
    plain = [word.text for word in words if word.text.isalpha() and word.text.islower()]
    # In another language every word is unknown, which then says nothing.
    english = sum(not is_common(word) for word in plain) <= max(1, len(plain) / 3)
    is_long = len(text) > _LONGEST_HASTY
    has_capitals = any(word.text.istitle() and not word.opens and word.text != "I" for word in words)
    hasty = not is_long or not _is_careful(words)
    lower_case = set(plain) if is_long else set()
    shouting = not plain and sum(word.text.isupper() for word in words) > 2
    index = 0
    while index < len(words):
        word = words[index]
        last = index
        if _IDENTIFIER.fullmatch(word.text):
            spans.append(Span(word.start, word.end, "code"))
        elif _is_numbered(words, index, text):
            last = index + 1
            spans.append(Span(word.start, words[last].end))
        elif _starts_name(words, index, shouting) or _starts_title(words, index, text):
            last = index if shouting else _end_of_run(words, index)
            last += _is_numbered(words, last, text)
            run = words[index : last + 1]
            if not _is_heading(run, text) and not _is_ordinary(run, lower_case):
                spans.append(Span(word.start, words[last].end))
        elif english and hasty and _is_unknown(word) and not _is_counted(words, index):
            # Whoever gives other names their capitals means no name by "audiobooks".
            is_a_word = has_capitals and _is_compound(word.text)
            if not is_a_word:
                spans.append(Span(word.start, word.end))
        index = last + 1
    return sorted((span for span in spans if span.end - span.start <= LONGEST_NAME), key=lambda s: s.start)


def is_filler(word: str) -> bool:
    """Whether a word is no part of a name even with a capital."""
    lower = word.lower()
    return lower in FUNCTION_WORDS or lower in CHATTER or lower in CALENDAR or lower in _UNITS


def _scan(text: str) -> tuple[list[Span], list[_Word]]:
    spans: list[Span] = []
    words: list[_Word] = []
    previous = 0
    for match in _TOKEN.finditer(text):
        if match["word"]:
            gap = text[previous : match.start()]
            after_title = gap == ". " and bool(words) and words[-1].text.lower() in _TITLES
            opens = not previous or (gap != " " and not after_title and bool(_ENDS_SENTENCE.search(gap)))
            # "Salt & Timber" is one name.
            in_a_firm = gap == " & " and match["word"][0].isupper()
            joined = (gap == " " or in_a_firm) and bool(words) and words[-1].end == previous
            word = match["word"]
            if (compound := _COMPOUND.fullmatch(word)) and is_common(compound[2]):
                word = compound[1]
            start = match.start("word")
            words.append(_Word(word, start, start + len(word), opens, joined, match["clitic"] or ""))
        elif (kind := match.lastgroup) and kind != "url":
            start = match.start(kind)
            label = kind if kind in ("path", "email") else "code"
            spans.extend(_code(match[kind].rstrip("."), start, label))
        previous = match.end()
    return spans, words


def _code(text: str, start: int, label: str) -> Iterator[Span]:
    if text.lower() not in FUNCTION_WORDS and any(map(str.isalpha, text)):
        yield Span(start, start + len(text), label)


def _is_capitalised(word: _Word) -> bool:
    text = word.text
    if len(text) < 2 or word.clitic[1:].lower() == "t" or text.lower() in _TITLES:
        return False
    if text in ("US", "WHO"):
        return True
    return (text[0].isupper() or text[1].isupper()) and not text[0].isdigit() and not is_filler(text)


def _starts_name(words: Sequence[_Word], index: int, shouting: bool) -> bool:
    word = words[index]
    following = words[index + 1] if index + 1 < len(words) and words[index + 1].joined else None
    if word.text in ("April", "May", "June", "August", "Jan"):
        before = words[index - 1].text.lower() if word.joined else ""
        return before in _BEFORE_A_PERSON or (
            before not in _BEFORE_A_MONTH and _acts_as_a_name(word, following)
        )
    if not _is_capitalised(word):
        return False
    if word.text.isupper():
        # Capitals in a short word make an acronym, and in a long common one only emphasis.
        return not is_common(word.text) or (len(word.text) <= 4 and not shouting)
    if not word.opens or not all(map(is_common, word.text.split("-"))):
        return not (word.opens and len(word.text) > 7 and looks_english(word.text) and _is_derived(word.text))
    if following and _is_capitalised(following):
        return word.text in _FIRST_WORDS or (is_also_a_name(word.text) and word.text not in _ORDERS)
    return is_also_a_name(word.text) and _acts_as_a_name(word, following)


def _starts_title(words: Sequence[_Word], index: int, text: str) -> bool:
    """Whether a common first word belongs with the plain one after it, as in the item "1. Death Grips"."""
    word = words[index]
    if not _is_capitalised(word) or not _OPENS_ITEM.search(text, max(0, word.start - 8), word.start):
        return False
    rest = words[index + 1 : _end_of_run(words, index) + 1]
    return len(rest) == 1 and _is_only_a_word(rest[0].text) and word.text not in _ORDERS


def _is_careful(words: Sequence[_Word]) -> bool:
    """Whether a text's writer uses capitals: within a sentence, or to open most of them."""
    openers = [word.text[0].isupper() for word in words if word.opens]
    return 2 * sum(openers) > len(openers) or any(word.text.istitle() and not word.opens for word in words)


def _is_ordinary(run: Sequence[_Word], lower_case: set[str]) -> bool:
    """Whether a run is only a common noun: "USB", or "Budget" in a text that has "budget" too."""
    if all(word.text in _COMMON_NOUNS for word in run):
        return True
    return len(run) == 1 and _is_only_a_word(run[0].text) and run[0].text.lower() in lower_case


def _is_compound(word: str) -> bool:
    return any(is_common(word[:cut]) and is_common(word[cut:]) for cut in range(3, len(word) - 3))


def _is_heading(run: Sequence[_Word], text: str) -> bool:
    """Whether a run is plain words that have capitals only as part of a heading: "**Tips for Travel**"."""
    if not all(word.text in _PARTICLES or all(map(_is_plain, word.text.split("-"))) for word in run):
        return False
    if text.startswith((":", "**:"), run[-1].end):
        return True
    before = text[max(0, run[0].start - _LONGEST_HEADING) : run[0].start].rpartition("\n")[2]
    after = text[run[-1].end : run[-1].end + _LONGEST_HEADING].partition("\n")[0]
    if before.count("**") % 2 or before.startswith(("#", "|")):
        return not (is_also_a_name(run[0].text) if len(run) == 1 else run[0].text in _FIRST_WORDS)
    # The head of a list's item, or a line of its own.
    head = f"{before}{text[run[0].start : run[-1].end]}{after.partition(':')[0]}"
    is_apart = "\n" in text and not head.rstrip().endswith((".", "!", "?"))
    return is_apart and not _LOWER_CASE_WORD.search(head) and not is_also_a_name(run[0].text)


def _is_plain(word: str) -> bool:
    return word in _COMMON_NOUNS or (is_common(word) and not word.isupper())


def _is_only_a_word(word: str) -> bool:
    return _is_plain(word) and not is_also_a_name(word)


def _is_derived(word: str) -> bool:
    return word.endswith(("ing", "ly", "ed", "ness", "tion", "ful", "ity"))


def _acts_as_a_name(word: _Word, following: _Word | None) -> bool:
    """Whether a word that may be a name owns something or is the subject of a verb."""
    if word.clitic:
        return True
    if following is None or (word.text.lower() in CALENDAR and following.text in ("is", "was", "has", "had")):
        return False
    verb = following.text
    if verb in _PAST or (verb.endswith("ed") and len(verb) > 4):
        return True
    stem = verb.removesuffix("s")
    return stem != verb and not is_filler(verb) and is_common(stem.removesuffix("e") + "ing")


def _end_of_run(words: Sequence[_Word], index: int) -> int:
    while True:
        ahead = words[index + 1 : index + 3]
        if ahead and ahead[0].joined and _is_capitalised(ahead[0]):
            index += 1
        elif len(ahead) == 2 and _is_inside_a_name(ahead[0].text) and all(word.joined for word in ahead):
            if not _is_capitalised(ahead[1]):
                return index
            index += 2
        else:
            return index


def _is_inside_a_name(word: str) -> bool:
    """Whether a word may join two with capitals: "Museum of Art", "Logitech G Pro"."""
    return word in _PARTICLES or (len(word) == 1 and word.isupper() and word != "I")


def _is_numbered(words: Sequence[_Word], index: int, text: str) -> bool:
    """Whether the number after a word is part of its name, as in "Locker 214" and "Apollo 11"."""
    if index + 1 == len(words) or not (number := words[index + 1]).joined:
        return False
    word = words[index]
    if not _NUMBER.fullmatch(number.text) or re.match(r"[.,:/]\d|%", text[number.end : number.end + 2]):
        return False
    lower = word.text.lower()
    unit = words[index + 2].text if index + 2 < len(words) and words[index + 2].joined else ""
    if lower in _NOT_NUMBERED or unit in _UNITS or re.fullmatch(r"(?:year|month|week|day|hour|time)s?", unit):
        return False
    if lower in _NUMBERED:
        return True
    return _is_capitalised(word) and not (word.opens and is_common(lower)) and not _is_year(number.text)


def _is_year(number: str) -> bool:
    return len(number) == 4 and number.startswith(("19", "20"))


def _is_unknown(word: _Word) -> bool:
    """A lower-case word that English lacks is most often a name typed in haste: "qzl", "postgres"."""
    text = word.text
    if len(text) < 3 or not (text.isascii() and text.isalpha() and text.islower()):
        return False
    if word.clitic[1:].lower() not in ("", "s") or is_filler(text) or looks_english(text):
        return False
    return len(text) <= _LONGEST_WORD and not is_a_typo(text)


def _is_counted(words: Sequence[_Word], index: int) -> bool:
    """Whether the word before shows a common noun, as in "a rollercoaster" or "some gochujang"."""
    return words[index].joined and words[index - 1].text.lower() in _BEFORE_A_NOUN
