"""Where a value starts and ends: a noun phrase, a name, the members of a list."""

import re

from kgmem.extract.rules.vocabulary import INTERJECTIONS
from kgmem.text.english import CALENDAR, FUNCTION_WORDS, is_also_a_name, is_common, looks_english, word_set
from kgmem.text.patterns import deferred
from kgmem.text.shapes import is_filler

_ASIDE = (
    r"now|nowadays|these days|again|too|also|as well|any ?more|any longer|though|lately|recently|currently"
    r"|already|instead|actually|a lot|(?:so|very) much|at all|right now|at the moment|for good|originally"
    r"|yesterday|today|tonight|earlier|ago|daily|regularly|especially|because|since|after all|anyway"
    r"|by the way|you know|unfortunately|sadly|honestly|obviously|apparently|(?:the )?(?:best|most)(?=\W*$)"
    r"|(?:last|this|next|every|each|most) \w+|(?:about |around |over |almost )?(?:an? |\d+ )?"
    r"(?:(?:few|couple of|couple|two|three|four|five|six|several) )?(?:day|week|month|year|while)s? (?:ago"
    rf"|back)|(?-i:{'|'.join(sorted(INTERJECTIONS))}|LOL|BTW|FYI|(?:ha){{2,}}h?|(?:he){{2,}}|xx+|xD)"
)
_END = deferred(
    rf"(?:^| )(?:{_ASIDE})(?![\w-])|[,;:!?](?!\d)|\.(?:\s|$)| ?[(\"\u2600-\u27bf\U0001f000-\U0001faff]"
    r"| [^\w$€£&#+~/.]",
    re.IGNORECASE,
)
_LINK = deferred(
    r" (?:in|on|at|for|with|from|to|by|as|of|about|over|near|during|after|before|around|like|through|and"
    r"|or|but|so|that|which|who|where|while|called|named|than|back|here|there|not|i|we|myself)(?= |$)",
    re.IGNORECASE,
)
ARTICLE = deferred(
    r"^(?:an?|another|the|my|our|his|her|some) (?:own )?(?:brand[- ])?(?:(?-i:new) )?", re.IGNORECASE
)
_AND = deferred(
    r",? (?:oh,? )?(?:and|or|plus|as well as|n|\+|&(?! (?-i:[A-Z])))(?: also)?(?: to(?= \S+$))? ",
    re.IGNORECASE,
)
_POINTING = word_set(
    """it its that this these those them they their you your yours him his her me us how what where why
    which who there here one ones something anything everything nothing such both all each other another
    more same any no not either or i we is are was"""
)
_VAGUE = word_set(
    """idea ideas way sound lot lots loads plenty bit thing things stuff kind sort option options
    suggestion much"""
)
_NAME_JOINTS = word_set("of de da del la van von upon am & and")
# Common words that are part of a name though they be typed in lower case.
_HASTY_PARTS = word_set("new north south")
_HASTY_NAMES = word_set("china turkey japan google amazon apple")


def trimmed(text: str) -> str:
    """The words up to the first stop or aside, such as "now" or "last week"."""
    return _END.split(text, maxsplit=1)[0].strip()


def is_vague(parts: list[str]) -> bool:
    """Whether lower-case words point back into the talk, or name nothing in particular."""
    return not parts or not _POINTING.isdisjoint(parts) or not _VAGUE.isdisjoint(parts)


def phrase(text: str) -> str:
    """A bare noun phrase: no article, and nothing from the first preposition on."""
    core = ARTICLE.sub("", _LINK.split(trimmed(text), maxsplit=1)[0])
    parts = core.lower().split()
    if is_vague(parts) or len(parts) > 5 or parts[0] in FUNCTION_WORDS:
        return ""
    # An article inside it shows that it opens with a verb: "need a recipe".
    return "" if {"a", "an", "the", "my"}.intersection(core.split()) else core


def whole_phrase(text: str) -> str:
    """A noun phrase with the "of" that completes it: "history of art"."""
    head = phrase(text)
    _, joint, rest = trimmed(text).partition(f"{head} of ")
    if not head or not joint:
        return head
    tail = phrase(rest)
    if not tail:
        return ""
    return f"{head} of {rest[: rest.index(tail)]}{tail}"


def is_noun(text: str) -> bool:
    """Whether words that stand alone can name a thing: "kiwi", but not "sadly", "tired" or "thanks"."""
    parts = phrase(text).lower().split()
    if not parts or (is_filler(parts[0]) and parts[0] not in CALENDAR and len(parts) == 1):
        return False
    if parts[0] in ("thanks", "thank", "please", "sorry"):
        return False
    is_derived = re.search(r"(?:[^e]ed|[^lf]ly)$", parts[-1]) is not None and len(parts[-1]) > 4
    return not (is_derived and is_common(parts[-1]) and parts[-1] not in ("family", "hundred"))


def items(text: str) -> list[str]:
    """The members of "A, B and C", the last with the words that follow it; or else the text alone."""
    text = text.removeprefix("both ")
    has_and = _AND.search(text) is not None
    members = _AND.sub(", ", text).split(", ")
    if re.match("the [a-z]", text):
        return [text]
    count = 1
    while count < len(members) and _is_bare(members[count - 1]) and is_noun(members[count]):
        count += 1
    # With no "and", a word after one comma is more often an afterthought than a member.
    if count == 1 or (count == 2 and not has_and and not re.fullmatch(r"[a-z]+s", trimmed(members[1]))):
        return [text]
    if has_and and count < len(members) and not _AND.search(text, 0, text.find(members[count])):
        return [text]
    return members[:count]


def _is_bare(member: str) -> bool:
    """Whether a member is short and has nothing after it, so that the list may go on."""
    parts = member.split()
    if re.match("the [a-z]", member):
        return False
    if not 0 < len(parts) <= 4 or _END.search(member) or not _POINTING.isdisjoint(parts):
        return False
    return not _LINK.search(re.sub(" (?:named|called) ", " ", member))


def is_name(word: str) -> bool:
    """Whether a word that is not first in its sentence is a name, though it be typed in lower case."""
    if not word[:1].isalpha() or word.lower() in CALENDAR:
        return False
    if word.islower():
        return not looks_english(word) and not is_filler(word) and "-" not in word
    return not is_filler(word) or word in ("US", "St", "Nice")


def name(text: str) -> list[str]:
    """The name that the text opens with, unless it only describes the next word: "Porto cafes"."""
    parts = trimmed(text).removeprefix("the ").split()
    typed_in_haste = trimmed(text).islower()
    length = _name_length(parts, typed_in_haste)
    found, rest = " ".join(parts[:length]), " ".join(["", *parts[length:]])
    if not found or re.search(r"'s\b", found) or (rest and not _LINK.match(rest)) or rest.startswith(" or "):
        return []
    if typed_in_haste and length == 1 and is_common(found) and found not in _HASTY_NAMES:
        return []
    return [found]


def _name_length(parts: list[str], typed_in_haste: bool) -> int:
    length = 0
    for index, word in enumerate(parts[:7]):
        if index == 0 and word == "The":
            continue
        if index and parts[index - 1] == "for" and word.islower() and not typed_in_haste:
            break  # "Halden Foods for yonks"
        if is_name(word) or (typed_in_haste and _is_hasty_name(word)):
            length = index + 1
        elif length != index or index == 0 or not _joins(parts[index - 1], word, typed_in_haste):
            break
    return length


def _is_hasty_name(word: str) -> bool:
    # "italy" and "portugal" end as English words do.
    is_unknown = word.isalpha() and not is_common(word) and not is_filler(word)
    return is_also_a_name(word) or word in _HASTY_PARTS or (is_unknown and not word.endswith(("ing", "ed")))


def _joins(before: str, word: str, typed_in_haste: bool) -> bool:
    """Whether a small word can stand inside a name: "Marks and Spencer", "Institute for Advanced Study"."""
    if word == "for":
        return is_common(before) and not is_also_a_name(before)
    if word == "and":
        return not typed_in_haste
    return word in _NAME_JOINTS
