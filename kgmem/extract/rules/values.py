"""Readers that take a fact's values from the words after a verb. Each gives nothing when in doubt."""

import re
from collections.abc import Callable, Container
from typing import TypeAlias

from kgmem.extract.rules import vocabulary as words
from kgmem.text.english import (
    CALENDAR,
    FUNCTION_WORDS,
    is_also_a_name,
    is_common,
    looks_english,
    word_set,
)
from kgmem.text.shapes import is_filler

Reader: TypeAlias = Callable[[str], list[str]]

# A value that opens with one of these only describes a fact, which the extractor must find among those held.
INSTEAD_OF, NAMED = "instead of ", "named "

_ASIDE = (
    r"now|nowadays|these days|again|too|also|as well|any ?more|any longer|though|lately|recently|currently"
    r"|already|instead|actually|a lot|(?:so|very) much|at all|right now|at the moment|for good|btw|lol"
    r"|yesterday|today|tonight|earlier|ago|daily|regularly|especially|because|since|after all|anyway|haha"
    r"|(?:last|this|next|every|each|most) \w+|(?:about |around |over |almost )?(?:an? |\d+ )?"
    r"(?:(?:few|couple of|couple|two|three|four|five|six|several) )?(?:day|week|month|year|while)s? (?:ago"
    r"|back)"
)
_END = re.compile(rf"(?:^| )(?:{_ASIDE})(?![\w-])|[,;:!?](?!\d)|\.(?:\s|$)| ?[(\"]| [^\w$€£&#+~/.]", re.I)
_LINK = re.compile(
    r" (?:in|on|at|for|with|from|to|by|as|of|about|over|near|during|after|before|around|like|through|and"
    r"|or|but|so|that|which|who|where|while|called|named|than|back|here|there|not|i|we|myself)(?= |$)",
    re.I,
)
_ARTICLE = re.compile(
    r"^(?:an?|another|the|my|our|his|her|some) (?:own )?(?:brand[- ])?(?:(?-i:new) )?", re.I
)
_POINTING = word_set(
    """it its that this these those them they their you your yours him his her me us how what where why
    which who there here one ones something anything everything nothing such both all each other another
    more same any no not either or i we is are was"""
)
_VAGUE = word_set("idea ideas way sound lot bit thing things stuff kind sort option options suggestion much")
# "Modern and plain styles" is no list, and "better food" no taste.
_ADJECTIVE = re.compile(
    r"(?:[a-z]+(?:ional|ical|ous|ive|ful|less|able|ist)|electronic|acoustic|rustic|modern|classic|casual|simple|clean|bold|bright"
    r"|dark|light|warm|cool|hot|cold|sweet|spicy|fresh|quiet|small|big|short|long|old|new|natural|neutral"
    r"|healthy|cozy)$|(?:better|less|fewer|number)\b"
)
_FOR_ANOTHER = re.compile(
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
_NAME_JOINTS = word_set("of de da del la van von upon am &")


def trimmed(text: str) -> str:
    """The words up to the first stop or aside, such as "now" or "last week"."""
    return _END.split(text, maxsplit=1)[0].strip()


def phrase(text: str) -> str:
    """A bare noun phrase: no article, and nothing from the first preposition on."""
    core = _ARTICLE.sub("", _LINK.split(trimmed(text), maxsplit=1)[0])
    parts = core.lower().split()
    vague = not _POINTING.isdisjoint(parts) or not _VAGUE.isdisjoint(parts)
    return "" if vague or not parts or len(parts) > 5 or parts[0] in FUNCTION_WORDS else core


def items(text: str) -> list[str]:
    """The members of "A, B and C", each with the words that follow it; or else the text alone."""
    listed = re.match(r"((?:[^ ,]+(?: [^ ,]+){0,2}, )*[^ ,]+(?: [^ ,]+){0,3}?),? and (.+)", text)
    if not listed or re.match("the [a-z]", text) or _END.search(listed[1].replace(",", "")):
        return [text]
    if _LINK.search(re.sub(" (?:named|called) ", " ", listed[1])) or not _POINTING.isdisjoint(
        listed[1].split()
    ):
        return [text]
    return [*listed[1].split(", "), listed[2]]


def each(read: Reader) -> Reader:
    return lambda text: [value for item in items(text) for value in read(item)]


def is_name(word: str) -> bool:
    """Whether a word that is not first in its sentence is a name, though it be typed in lower case."""
    if not word[:1].isalnum() or word.isdigit() or word.lower() in CALENDAR:
        return False
    if word.islower():
        return not looks_english(word) and not is_filler(word) and "-" not in word and word[0].isalpha()
    return word[0].isalpha() and (not is_filler(word) or word in ("US", "St", "Nice"))


def name(text: str) -> list[str]:
    """The name that the text opens with, unless it only describes the next word: "Porto cafes"."""
    parts = trimmed(text).removeprefix("the ").split()
    typed_in_haste = text.islower()
    length = 0
    for index, word in enumerate(parts[:6]):
        if index == 0 and word == "The":
            continue
        if is_name(word) or (typed_in_haste and (is_also_a_name(word) or word in ("new", "north", "south"))):
            length = index + 1
        elif not (length == index > 0 and word in _NAME_JOINTS):
            break
    found, rest = " ".join(parts[:length]), " ".join(["", *parts[length:]])
    if not found or re.search(r"'s\b", found) or (rest and not _LINK.match(rest)) or rest.startswith(" or "):
        return []
    if typed_in_haste and length == 1 and is_common(found) and found not in ("china", "turkey", "japan"):
        return []
    return [found]


def is_tool(text: str) -> bool:
    first = text.split()[0]
    return first.lower() in words.TOOLS or bool(re.search(r"[a-z](?:DB|QL|JS|\.js)|[\d+#_]", first))


def place(text: str) -> list[str]:
    """A named place, also in "a small flat in Porto"."""
    if (home := re.match(r"(?:an?|my|our) (?:[\w-]+ ){0,3}?(\w+) (?:in|called) ", text)) and home[
        1
    ] in words.HOMES:
        text = text[home.end() :]
    text = re.sub(
        r"^(?:downtown|central|rural|sunny|the (?:city|town|heart|suburbs|centre|center) of) ", "", text
    )
    return [found for found in name(text) if not is_tool(found) and found.lower() not in words.FIELDS]


def tool(text: str) -> list[str]:
    """Software or a product, by name."""
    found = phrase(text)
    if app := re.match(r"the ((?:[A-Z]\S* ){1,3})app\b", text):
        return [app[1].strip()]
    if text.startswith(("my ", "our ", "a ", "an ", "the ")):
        return []
    if re.fullmatch(r"\S+ v?\d[\d.]*", found):
        return [found] if tool(found.split()[0]) else []
    return [found] if found.lower() in words.TOOLS else name(text)


def known_tool(text: str) -> list[str]:
    return [found for found in tool(text) if is_tool(found)]


def new_place(text: str) -> list[str]:
    """The B of "A to B", unless A is a tool."""
    old, _, new = text.partition(" to ")
    return [] if known_tool(old) else place(new)


def new_tool(text: str) -> list[str]:
    """The B of "A to B", if either is known to be a tool."""
    old, _, new = text.partition(" to ")
    return tool(new) if known_tool(old) else known_tool(new)


def rival(text: str) -> list[str]:
    """Stands for whichever tool the named one replaces."""
    return [INSTEAD_OF + found for found in known_tool(text)]


def one_of(kinds: Container[str]) -> Reader:
    """Reads a phrase whose last word is of a known kind."""

    def read(text: str) -> list[str]:
        found = phrase(text)
        head = found.rpartition(" ")[2].lower()
        singular = (head, head.removesuffix("s"), re.sub("ies$", "y", head))
        return [found] if any(form in kinds for form in singular) and "'s" not in found else []

    return read


def employer(text: str) -> list[str]:
    if called := re.match(r"an? (?:[\w-]+ ){1,3}(?:called|named) ", text):
        return name(text[called.end() :])
    return name(text) or (one_of(words.WORKPLACES)(text) if re.match("an? |the ", text) else [])


def organisation(text: str) -> list[str]:
    return name(text) or (thing(text) if re.match("an? |the (?:local|\\w+ \\w+)", text) else [])


def company(text: str) -> list[str]:
    """What one joins to work there: a bare name that is not a club or a website."""
    social = re.compile(r"\b(?:club|team|group|society|league|gym|fitness|church|choir)\b", re.I)
    found = [] if text.startswith("the ") else name(text)
    return [value for value in found if not is_tool(value) and not social.search(value)]


def school(text: str) -> list[str]:
    kinds = r"\b(?:university|college|school|institute|academy|(?-i:MIT|U[A-Z]{2,3}|[A-Z]{2,3}U))\b"
    return [found for found in name(text) if re.search(kinds, found, re.I)]


def job(text: str) -> list[str]:
    found = one_of(words.JOBS)(text)
    return [value for value in found if _NO_JOB.isdisjoint(re.split("[ -]", value.lower()))]


def thing(text: str) -> list[str]:
    found = phrase(text)
    return [found] if found else []


def kind(text: str) -> list[str]:
    """A kind of thing, with no article: "stamps", not "the parcel"."""
    return [] if _ARTICLE.match(text) or re.match(r"tired|older|old\b|\w+ly\b", text) else thing(text)


def possession(text: str) -> list[str]:
    """A lasting thing, unless it is a present for someone else."""
    if _FOR_ANOTHER.search(text) or not re.match(r"an? |another |(?:my|our) (?:new|own|first) |two ", text):
        return []
    return one_of(words.POSSESSIONS)(re.sub(r"^an? (?:new )?(?:pair|set) of ", "a ", text))


def pet(text: str) -> list[str]:
    found = one_of(words.PETS)(text)
    if not found or re.search(r"\b(?:stuffed|toy|hot|plush|rubber|roast|fried|whole)\b", found[0]):
        return []
    called = re.search(rf"{re.escape(found[0])},? (?:named|called) (.+)", text)
    names = name(called[1]) if called else []
    return [f"{found[0]} named {names[0]}"] if names and not found[0].endswith("s") else found


def person(text: str) -> list[str]:
    found = [] if text.startswith("the ") else name(text)
    return [value for value in found if len(value.split()) <= 3]


def tastes(text: str) -> list[str]:
    """What is liked or disliked, unless it is an idea that the other speaker has just offered."""
    if re.search(r"\b(?:idea|suggestion|option|recommendation|concept)s?\b", text):
        return []
    return each(_taste)(text)


def _taste(text: str) -> list[str]:
    """Something liked, whole: "walking in the rain". What points back into the talk says nothing later."""
    found = re.split(r"(?<!to go) (?:over|more than|rather than|but|so|as|which|for|and) ", trimmed(text))[0]
    parts = re.sub(r"(?<=s) that (?=\w+ \w)", " ", found.lower()).split()
    if not parts or len(parts) > 8 or not _POINTING.isdisjoint(parts) or not _VAGUE.isdisjoint(parts):
        return []
    if _ADJECTIVE.match(found) or re.search(r"\ban? \w+,", text):
        return []
    if parts[0] == "the" and (title := name(found)):
        return title
    if re.fullmatch("the (?:sea|ocean|beach|mountains|outdoors|countryside|rain|snow|cold|heat)", found):
        return [found]
    if parts[0] == "to" and len(parts) > 1:
        return [] if parts[1] in word_set("think be have know see hear get keep make do start") else [found]
    dangling = parts[-1] in FUNCTION_WORDS | {"like"} or parts[0] in word_set(
        "hearing seeing having being getting"
    )
    return [] if parts[0] in FUNCTION_WORDS or dangling or "the" in parts[1:2] else [found]


def pastime(text: str) -> list[str]:
    return one_of(words.PASTIMES)(re.sub(r"^(?:doing|practi[sc]ing) ", "", text))


def lessons(text: str) -> list[str]:
    return [found for found in one_of({"lessons", "classes"})(text) if " " in found]


def game(text: str) -> list[str]:
    """An instrument, a sport, or a game by its name."""
    text = text.removeprefix("a lot of ")
    return one_of(words.PLAYED)(text) or ([] if text.islower() or text.startswith("the ") else name(text))


def transport(text: str) -> list[str]:
    found = words.TRANSPORT.get(phrase(text).lower())
    return [found] if found else []


def diet(text: str) -> list[str]:
    found = re.sub(r"^(?:strict(?:ly)?|fully) | diet$", "", phrase(text).lower()).replace(" ", "-")
    return [form for form in {found, found.removesuffix("s")} if form in words.DIETS]


def restriction(text: str) -> list[str]:
    found = phrase(text).lower().removesuffix(" diet").replace(" ", "-")
    return [found] if found in words.RESTRICTIONS else []


def left_out(text: str) -> list[str]:
    """The gluten of "gluten-free"."""
    free = re.fullmatch(r"(gluten|dairy|lactose|nut|sugar|wheat)[- ]free(?: diet)?", phrase(text).lower())
    return [free[1]] if free else []


def language(text: str) -> list[str]:
    found = phrase(re.sub(r"^(?:fluent|some|a little|basic|native) | fluently", "", text))
    return [found] if found.lower() in words.LANGUAGES else []


def subject_of_study(text: str) -> list[str]:
    found = phrase(text)
    manner = re.search(r"\b(?:hard|abroad|late|best|better|alone|together|\w+ly)\b", found)
    return [found] if found and not manner and not _ARTICLE.match(text) else []


def destination(text: str) -> list[str]:
    return ["home"] if phrase(text).lower() == "home" else place(text)


def property_(text: str) -> list[str]:
    """What one owns, apart from a pet."""
    return [] if pet(text) or re.match(r"up |.{0,30} of ", text) else thing(text)


def branded(text: str) -> list[str]:
    """A thing known by its make alone: "a Volvo"."""
    found = phrase(text)
    return (
        [found] if found and all(not word.islower() for word in found.split()) and " for " not in text else []
    )


def car(text: str) -> list[str]:
    return [found for found in branded(text) if not words.CAR_MAKES.isdisjoint(found.lower().split())]


def vehicle(text: str) -> list[str]:
    return branded(text) or possession(text)


def age(text: str) -> list[str]:
    found = phrase(text)
    return [found] if found.isdecimal() and len(found) <= 3 and 0 < int(found) < 120 else []


def date(text: str) -> list[str]:
    found = re.match(
        r"(?:the )?(\d\w* (?:of )?[a-z]+|[a-z]+ \d\w*|\d+[-/.]\d+[-/.]\d+)(,? \d{4})?", text, re.I
    )
    return [found[1] + (found[2] or "")] if found else []


def anything(text: str) -> list[str]:
    """The empty value, which ends whatever a predicate holds, if the clause says no more."""
    return [] if phrase(text) else [""]
