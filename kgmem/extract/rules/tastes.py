"""Reads what is liked or disliked. It may be any words at all, so it is taken whole or not at all."""

import re

from kgmem.extract.rules import extent
from kgmem.text.english import FUNCTION_WORDS, is_common, word_set
from kgmem.text.patterns import deferred

_LONGEST = 10  # words
_OFFERED = deferred(r"\b(?:idea|suggestion|option|recommendation|concept)s?\b")
_COMPARISON = deferred(
    r" (?:over|more than|rather than|instead of|but|so|as|which|for (?:its|their|the \w+ it))(?: |$)"
)
_ONE_DISH = deferred(
    r"mac(?:aroni)? (?:and|n|&) cheese|fish (?:and|n|&) chips|rock (?:and|n|&) roll|drum (?:and|n|&) bass"
    r"|rhythm and blues|gin (?:and|&) tonic|salt (?:and|&) vinegar|black and white|sweet and sour",
    re.IGNORECASE,
)
# "Modern and plain styles" is no list, and "better food" no taste.
_ADJECTIVE = deferred(
    r"(?:[a-z]+(?:ional|ical|ous|ive|ful|less|able|ist)|electronic|acoustic|rustic|modern|classic|casual"
    r"|simple|clean|bold|bright|dark|light|warm|cool|hot|cold|sweet|spicy|fresh|quiet|small|big|short|long"
    r"|old|new|natural|neutral|healthy|cozy)$|(?:better|less|fewer|number)\b"
)
_OUTDOORS = deferred("the (?:sea|ocean|beach|mountains|outdoors|countryside|rain|snow|cold|heat)")
# Verbs that name a pastime with no object. "I love to help" is only good manners.
_PASTIMES = word_set("bake cook dance draw fish garden hike knit paint read run sing ski swim travel write")
_LIGHT_VERBS = word_set("think be have know see hear get keep make do start help")
_LIGHT_GERUNDS = word_set(
    "going helping doing making taking trying using looking playing finding giving sharing chatting talking"
)
_REMARKS = word_set("hearing seeing having being getting")


def tastes(text: str, *, as_one: bool = False) -> list[str]:
    """What is liked or disliked, unless it is an idea that the other speaker has just offered."""
    if _OFFERED.search(text):
        return []
    members = extent.items(text)
    if as_one or _ONE_DISH.match(text) or _shares_its_last_word(members):
        members = [text]
    found = []
    for member in members:
        found += _taste(member)
    return found


def _shares_its_last_word(members: list[str]) -> bool:
    """Whether two members may be one phrase, as in "reading and writing stories" or "red and white wine"."""
    if len(members) != 2 or " " in members[0] or not members[0].islower() or members[0].endswith("s"):
        return False
    return " " in extent.phrase(members[1])


def _taste(text: str) -> list[str]:
    """Something liked, whole: "walking in the rain". What points back into the talk says nothing later."""
    found = _COMPARISON.split(extent.trimmed(text))[0]
    found = _without_afterthought(found)
    parts = re.sub(r"(?<=s) that (?=\w+ \w)", " ", found.lower()).split()
    if extent.is_vague(parts) or len(parts) > _LONGEST or _ADJECTIVE.match(found) or parts[0].isdigit():
        return []
    if len(parts) == 1 and found.endswith("ly") and is_common(found.removesuffix("ly")):
        return []  # in "I'm vegan, like strictly", "like" is no verb
    if _stops_among_adjectives(found, text):
        return []
    if parts[0] == "the" and (title := extent.name(found)):
        return title
    if _OUTDOORS.fullmatch(found) or _is_whole(parts):
        return [found]
    return []


def _without_afterthought(text: str) -> str:
    """ "Jazz and would like more" likes jazz."""
    head, _, tail = text.partition(" and ")
    if tail and not extent.is_noun(tail) and not re.match(r"\w+ing\b", tail):
        return head
    return text


def _stops_among_adjectives(found: str, text: str) -> bool:
    """Whether a comma cuts the value off before its noun: "complex, layered stories"."""
    if re.search(r"\ban? \w+,", text):
        return True
    after = text.removeprefix(f"{found}, ")
    last = found.split()[-1]
    if after == text or not last.islower() or last.endswith(("s", "ing")):
        return False
    following = extent.phrase(after)
    return " " in following and following.islower()


def _is_whole(parts: list[str]) -> bool:
    first, last = parts[0], parts[-1]
    if last in FUNCTION_WORDS or last == "like":
        return False
    if first == "to":
        return parts[1] in _PASTIMES or (len(parts) > 2 and parts[1] not in _LIGHT_VERBS)
    if len(parts) == 1 and first in _LIGHT_GERUNDS:
        return False
    return first not in FUNCTION_WORDS and first not in _REMARKS and "the" not in parts[1:2]
