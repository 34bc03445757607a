"""Readers that take a fact's values from the words after a verb. Each gives nothing when in doubt."""

import re
from collections.abc import Callable, Container
from typing import TypeAlias

from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.extent import ARTICLE, items, name, phrase, trimmed, whole_phrase
from kgmem.text.english import word_set
from kgmem.text.patterns import deferred

Reader: TypeAlias = Callable[[str], list[str]]

# A value that opens with one of these only describes a fact, which the extractor must find among those held.
INSTEAD_OF, NAMED = "instead of ", "named "

_FOR_ANOTHER = deferred(
    r"\bfor (?:her|him|them|a friend|[A-Z]|(?:my|our) (?:\w+ )?(?:"
    + "|".join(words.RELATIONS)
    + r"))|\b(?:gift|present|in mind|reserved|booked|rented|on loan)\b"
)
# "A good driver" and "a former nurse" are not paid to be.
_NO_JOB = word_set(
    """advanced amateur amazing aspiring avid awful bad beginner better big careful casual decent ex
    excellent fantastic fast former future good great hard hobby hobbyist intermediate keen new novice
    poor retired safe slow talented terrible wonderful"""
)


def _one(value: str) -> list[str]:
    return [value] if value else []


def _if(condition: object, value: str) -> list[str]:
    """A reader's result: the value, if there is one and the condition holds."""
    return _one(value) if condition else []


def _named(text: str) -> str:
    return "".join(name(text))


def each(read: Reader) -> Reader:
    """Reads every member of a list."""

    def read_all(text: str) -> list[str]:
        found = []
        for item in items(text):
            found += read(item)
        return found

    return read_all


def one_of(kinds: Container[str]) -> Reader:
    """Reads a phrase whose last word is of a known kind."""

    def read(text: str) -> list[str]:
        found = phrase(text)
        head = found.rpartition(" ")[2].lower()
        is_known = head in kinds or head.removesuffix("s") in kinds or re.sub("ies$", "y", head) in kinds
        return _if(is_known and "'s" not in found, found)

    return read


def is_tool(text: str) -> bool:
    first = text.partition(" ")[0]
    return first.lower() in words.TOOLS or bool(re.search(r"[a-z](?:DB|QL|JS|\.js)|[\d+#_]", first))


def place(text: str) -> list[str]:
    """A named place, also in "a small flat in Porto"."""
    home = re.match(r"(?:an?|my|our) (?:[\w-]+ ){0,3}?(\w+) (?:in|called) ", text)
    if home and home[1] in words.HOMES:
        text = text[home.end() :]
    text = re.sub(
        r"^(?:downtown|central|rural|sunny|the (?:city|town|heart|suburbs|centre|center) of) ", "", text
    )
    found = _named(text)
    return _if(not is_tool(found) and found.lower() not in words.FIELDS, found)


def tool(text: str) -> list[str]:
    """Software or a product, by name."""
    if app := re.match(r"the ((?:[A-Z]\S* ){1,3})app\b", text):
        return [app[1].strip()]
    if text.startswith(("my ", "our ", "a ", "an ", "the ")):
        return []
    found = phrase(text)
    if re.fullmatch(r"\S+ v?\d[\d.]*", found):
        return _if(tool(found.split()[0]), found)
    return _if(found.lower() in words.TOOLS, found) or name(text.partition(" and ")[0])


def known_tool(text: str) -> list[str]:
    return list(filter(is_tool, tool(text)))


def new_place(text: str) -> list[str]:
    """The B of "A to B", unless A is a tool."""
    old, _, new = text.partition(" to ")
    if known_tool(old):
        return []
    return place(new)


def new_tool(text: str) -> list[str]:
    """The B of "A to B", if either is known to be a tool."""
    old, _, new = text.partition(" to ")
    if known_tool(old):
        return tool(new)
    return known_tool(new)


def rival(text: str) -> list[str]:
    """Stands for whichever tool the named one replaces."""
    return [INSTEAD_OF + found for found in known_tool(text)]


def employer(text: str) -> list[str]:
    if called := re.match(r"an? (?:[\w-]+ ){1,3}(?:called|named) ", text):
        return name(text[called.end() :])
    if re.match("an? |the ", text):
        return name(text) or one_of(words.WORKPLACES)(text)
    return name(text)


def organisation(text: str) -> list[str]:
    return name(text) or _if(re.match(r"an? |the (?:local|\w+ \w+)", text), phrase(text))


def company(text: str) -> list[str]:
    """What one joins to work there: a bare name that is not a club or a website."""
    found = _named(text)
    is_social = re.search(r"\b(?:club|team|group|society|league|gym|fitness|church|choir)\b", found, re.I)
    return _if(not text.startswith("the ") and not is_tool(found) and not is_social, found)


def school(text: str) -> list[str]:
    found = _named(text)
    kinds = r"\b(?:university|college|school|institute|academy|(?-i:MIT|U[A-Z]{2,3}|[A-Z]{2,3}U))\b"
    return _if(re.search(kinds, found, re.IGNORECASE), found)


def job(text: str) -> list[str]:
    found = "".join(one_of(words.JOBS)(text))
    return _if(_NO_JOB.isdisjoint(re.split("[ -]", found.lower())), found)


def thing(text: str) -> list[str]:
    return _one(whole_phrase(text))


def own_thing(text: str) -> list[str]:
    """One thing in particular. Who sold "a guitar" or "15 candles" may well have another."""
    if re.match(rf"(?:an?|some|\d+|{'|'.join(words.NUMBERS)}) ", text):
        return []
    return thing(text)


def kind(text: str) -> list[str]:
    """A kind of thing, with no article: "stamps", not "the parcel"."""
    if ARTICLE.match(text) or re.match(r"tired|older|old\b|\w+ly\b", text):
        return []
    return thing(text)


def possession(text: str) -> list[str]:
    """A lasting thing, unless it is a present for someone else."""
    if _FOR_ANOTHER.search(text) or not re.match(r"an? |another |(?:my|our) (?:new|own|first) |two ", text):
        return []
    return one_of(words.POSSESSIONS)(re.sub(r"^an? (?:new )?(?:pair|set) of ", "a ", text))


def pet(text: str) -> list[str]:
    found = "".join(one_of(words.PETS)(text))
    if not found or re.search(r"\b(?:stuffed|toy|hot|plush|rubber|roast|fried|whole)\b", found):
        return []
    called = re.search(rf"{re.escape(found)},? (?:named|called) (.+)", text)
    if called and not found.endswith("s") and (pets_name := _named(called[1])):
        return [f"{found} named {pets_name}"]
    return [found]


def person(text: str) -> list[str]:
    found = _named(text.partition(" and ")[0])
    return _if(not text.startswith("the ") and len(found.split()) <= 3, found)


def pastime(text: str) -> list[str]:
    return one_of(words.PASTIMES)(re.sub(r"^(?:doing|practi[sc]ing) ", "", text))


def lessons(text: str) -> list[str]:
    found = "".join(one_of({"lessons", "classes"})(text))
    return _if(" " in found, found)


def game(text: str) -> list[str]:
    """An instrument, a sport, or a game by its name."""
    text = text.removeprefix("a lot of ")
    may_be_a_title = not text.islower() and not text.startswith("the ")
    return one_of(words.PLAYED)(text) or _if(may_be_a_title, _named(text))


def transport(text: str) -> list[str]:
    return _one(words.TRANSPORT.get(phrase(text).lower(), ""))


def diet(text: str) -> list[str]:
    found = re.sub(r"^(?:strict(?:ly)?|fully) | diet$", "", phrase(text).lower()).replace(" ", "-")
    found = found.removesuffix("s")
    return _if(found in words.DIETS, found)


def restriction(text: str) -> list[str]:
    found = phrase(text).lower().removesuffix(" diet").replace(" ", "-")
    return _if(found in words.RESTRICTIONS, found)


def left_out(text: str) -> list[str]:
    """The gluten of "gluten-free"."""
    return re.findall(r"^(gluten|dairy|lactose|nut|sugar|wheat)[- ]free(?: diet)?$", phrase(text).lower())


def language(text: str) -> list[str]:
    found = phrase(re.sub(r"^(?:fluent|some|a little|a bit of|basic|native) | fluently", "", text))
    return _if(found.lower() in words.LANGUAGES, found)


def subject_of_study(text: str) -> list[str]:
    found = whole_phrase(text)
    manner = re.search(r"\b(?:hard|abroad|late|best|better|alone|together|\w+ly)\b", found)
    return _if(not manner and not ARTICLE.match(text), found)


def destination(text: str) -> list[str]:
    return _if(phrase(text).lower() == "home", "home") or each(place)(text)


def property_(text: str) -> list[str]:
    """What one owns, apart from a pet."""
    return _if(not pet(text) and not re.match(r"up |.{0,30} of ", text), phrase(text))


def branded(text: str) -> list[str]:
    """A thing known by its make alone: "a Volvo"."""
    found = phrase(text)
    return _if(not any(map(str.islower, found.split())) and " for " not in text, found)


def car(text: str) -> list[str]:
    found = phrase(text)
    parts = found.lower().split()
    is_a_make = len(parts) == 1 or bool(branded(text))
    return _if(is_a_make and not words.CAR_MAKES.isdisjoint(parts) and " for " not in text, found)


def vehicle(text: str) -> list[str]:
    return branded(text) or car(text) or possession(text)


def age(text: str) -> list[str]:
    found = phrase(text)
    return _if(found.isdecimal() and len(found) <= 3 and 0 < int(found) < 120, found)


def date(text: str) -> list[str]:
    found = re.match(
        r"(?:the )?((?:\d\w* (?:of )?[a-z]+|[a-z]+ \d\w*|\d+[-/.]\d+[-/.]\d+)(?:,? \d{4})?)", text, re.I
    )
    if found is None:
        return []
    return [found[1]]


def anything(text: str) -> list[str]:
    """The empty value, which ends whatever a predicate holds, if the clause says no more than when."""
    if re.fullmatch(r"(?:(?:back )?(?:in|on) \w+(?: \d{4})?)?", trimmed(text)):
        return [""]
    return []
