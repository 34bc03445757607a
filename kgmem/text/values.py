"""The values that a sentence gives, such as an amount, a time or a name, and what it gives them for."""

import re
from typing import Literal, NamedTuple, TypeAlias

from kgmem.text.english import CALENDAR, CHATTER, FUNCTION_WORDS, is_verb, word_set
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

ValueKind: TypeAlias = Literal["date", "clock", "money", "frequency", "duration", "number", "weekday", "name"]

_WORDS = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
    sixteen seventeen eighteen nineteen twenty"""
_FIGURES = {word: str(figure) for figure, word in enumerate(_WORDS.split())} | {"single": "1"}
_DIGITS = r"\d+(?:,\d{3})*(?:\.\d+)?"
_TENS = r"(?:twenty|thirty|forty|fifty|sixty|seventy|eighty|ninety)(?:-\w+)?"
_NUMBER = rf"(?:{_DIGITS}|(?:{_TENS}|{'|'.join(_FIGURES)})\b)"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\b"
)
_PERIOD = r"(?:second|sec|minute|min|hour|hr|day|week|fortnight|month|year|yr)"
_WEEKDAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_MEASURE = r"%|(?:percent|[km]?g|kilo|gram|lb|oz|[kcm]?m|met(?:re|er)|mile|m?l|lit(?:re|er)|[gt]b|degree)s?\b"

_FORMS: dict[ValueKind, str] = {
    "date": rf"\d{{4}}-\d\d-\d\d|{_MONTH} \d\d?(?:st|nd|rd|th)?\b|\d\d?(?:st|nd|rd|th)? (?:of )?{_MONTH}",
    "clock": r"\d\d?(?:[:.]\d\d)? ?(?:[ap]\.?m\b|o['’]clock)|\d\d?(?::\d\d){1,2}\b|noon\b",
    "money": rf"[$£€¥₹] ?{_DIGITS}[km]?|{_NUMBER}k? ?(?:dollar|euro|pound|buck|quid|usd|eur|gbp)s?\b",
    "frequency": rf"(?:once|twice|{_NUMBER} (?:times|days)|\dx) (?:a|per|every) {_PERIOD}\b"
    rf"|every (?:other |{_NUMBER} )?{_PERIOD}s?\b|(?:dai|week|month)ly\b",
    "duration": rf"(?:\d+-)?{_NUMBER} ?{_PERIOD}s?\b|(?:(?<=for )|(?<=been )|(?<=about ))an? {_PERIOD}\b",
    "number": rf"{_NUMBER}(?: ?(?P<measure>{_MEASURE})|(?:k|st|nd|rd|th)?\b(?![-:/]\w))",
    "weekday": rf"(?<!last )(?<!this )(?<!next ){_WEEKDAY}s?\b",
    "name": r"(?<=[\w,] )(?-i:[A-Z][\w&-]+(?: [A-Z][\w&-]+){0,4})\b(?!['’])",
}
# Where forms overlap, the first wins. That is also the order in which they count as a sentence's point.
_KINDS = tuple(_FORMS)
_VALUE = deferred(
    r"(?<![\w.:/-])(?:" + "|".join(f"(?P<{kind}>{form})" for kind, form in _FORMS.items()) + ")",
    re.IGNORECASE,
)
_YEAR = deferred(r"(?:19|20)\d\d")
# A number that tells which thing is meant, and not how much of it: "my 5k best", "a Pixel 8".
_LABELS_NEXT = deferred(r"(?:\b(?i:my|our|the|these|those)|\w [A-Z]\w*) $")
_COUNTS_NEXT = deferred(r"\b(?:have|has|got|only|just|to|a) $", re.IGNORECASE)
_CLAUSE_END = deferred(r"[,;!?.](?= |$)|\n| [-–—…] | (?=(?:and|but|so|which|because|since|after) )")

_OWNER = deferred(r"\b(?!(?:it|that|he|she|t?here|what|let)['’])(\w+)['’]s (?!an? |the )", re.IGNORECASE)
_PRONOUN = deferred(r"\b(?:its?|they|them|s?he|ones)\b", re.IGNORECASE)
_CHANGE = deferred(
    r"\b(?:now(?:adays)?|currently|these days|so far|already|instead|(?:up|down|back|forward) to|new"
    r"|(?:mov|chang|switch|shift|increas|decreas|reduc|rais|lower|dropp|bump|push|reach|cross|relocat"
    r"|reschedul|upgrad|settl|doubl|halv)ed|cut|rose|risen|grown|grew"
    r"|this (?:year|month|season)|in total|left)\b",
    re.IGNORECASE,
)
_OCCASION = deferred(
    r"\b(?:today|yesterday|tonight|tomorrow|this (?:morning|afternoon|evening|time|week(?:end)?)"
    rf"|last (?:night|week(?:end)?|year|{_WEEKDAY}))\b",
    re.IGNORECASE,
)
_IRREGULAR = word_set(
    """ate bought did drank drove flew gave got had lost made paid ran rode shot slept sold spent swam took
    went won wrote"""
)
_DOER = deferred(r"\W*(?:and |but )?(?:(?:i|we) )?(?:just |also |\w+ly )?(?P<verb>\w+)", re.IGNORECASE)
# Words that tell of a change or hedge a figure, and so do not say what it is a figure of.
_FILLER = frozenset(
    terms(
        """actually almost approximately around called come different finally get go got great hit lately like
        name nearly one put really recently roughly still think total way hour day week month year per"""
    )
    + terms(" ".join(sorted(CHATTER | CALENDAR | FUNCTION_WORDS)))
) - frozenset(terms("wedding"))  # it has the stem of "Wed"


class Value(NamedTuple):
    kind: ValueKind
    amount: str  # spelt alike wherever it is the same: "three" is "3"
    measure: str  # "kg" or "%", where a number has one
    start: int
    end: int

    def is_like(self, other: "Value") -> bool:
        """Whether it is of the same sort, whatever its amount."""
        return self.kind == other.kind and len({self.measure, other.measure} - {""}) < 2


def values_in(text: str) -> list[Value]:
    """Those most likely to be the text's point come first: a price before a count, a count before a name."""
    found = []
    for match in _VALUE.finditer(text):
        kind = next(kind for kind in _KINDS if match[kind])
        if _is_a_value(kind, match):
            measure = (match["measure"] or "").lower().removesuffix("s")
            found.append(Value(kind, _amount(kind, match), measure, *match.span()))

    def prominence(value: Value) -> tuple[bool, int, bool]:
        # In "12 cigarettes daily" the point is 12, and in "from 6 to 8" it is 8.
        is_aside = value.kind == "name" or value.amount in ("daily", "weekly", "monthly")
        return is_aside, _KINDS.index(value.kind), not text.endswith(" to ", 0, value.start)

    return sorted(found, key=prominence)


def clause_around(text: str, value: Value) -> tuple[int, int]:
    """Where the clause that gives a value starts and ends."""
    start = 0
    for joint in _CLAUSE_END.finditer(text):
        if joint.start() >= value.end:
            return start, joint.start()
        if joint.end() <= value.start:
            start = joint.end()
    return start, len(text)


def topic_of(text: str) -> frozenset[str]:
    """The terms that say what a text is about."""
    return frozenset(terms(_CHANGE.sub(" ", text))) - _FILLER


def counted_in(after: str) -> str:
    """The term for what a figure counts, given the text after it: "hen" for " hens in the barn". Or ""."""
    first_word = "".join(after.split()[:1])
    return min(topic_of(first_word), default="")


def owners_in(text: str) -> list[str]:
    """Whose things it speaks of: "sister" in "my sister's car"."""
    return _OWNER.findall(text)


def points_back(text: str) -> bool:
    """Whether it has a word such as "it", whose meaning lies in what came before."""
    return _PRONOUN.search(text) is not None


def tells_of_change(text: str) -> bool:
    """Whether it speaks of how things now stand, as against before: "up to", "so far", "moved"."""
    return _CHANGE.search(text) is not None


def is_one_off(clause: str) -> bool:
    """Whether it tells of one occasion, as "I spent $40" does, so that another amount is another event."""
    if tells_of_change(clause):
        return False
    if _OCCASION.search(clause):
        return True
    doer = _DOER.match(clause)
    return doer is not None and _is_past(doer["verb"])


def _is_past(verb: str) -> bool:
    word = verb.lower()
    if word.endswith("ed"):
        return not is_verb(word)  # "feed" and "need" are plain forms
    return word in _IRREGULAR


def _is_a_value(kind: ValueKind, match: re.Match[str]) -> bool:
    word, before = match[0].lower(), match.string[max(0, match.start() - 30) : match.start()]
    if kind == "name":
        return word not in CALENDAR and word not in FUNCTION_WORDS
    if kind == "duration":
        return not match.string.startswith(" ago", match.end())
    if kind != "number" or match["measure"]:
        return True
    if word in ("one", "single"):
        return _COUNTS_NEXT.search(before) is not None
    if "." in word:
        return True  # a version, even after a name
    return not (_YEAR.fullmatch(word) or _LABELS_NEXT.search(before))


def _amount(kind: ValueKind, match: re.Match[str]) -> str:
    text = match[0].lower().replace(",", "")
    if match["measure"]:
        text = text.removesuffix(match["measure"].lower())
    parts = []
    for part in re.findall(r"\d+|[^\W\d]+", text):
        if part.isdigit() or part in _FIGURES or kind != "money":
            parts.append(_FIGURES.get(part, part).removesuffix("s"))
    return " ".join(parts)
