"""Who a clause is about."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kgmem.extract.rules import values
from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.nouns import KIND, NAME, RELATION
from kgmem.extract.rules.phrases import PAST
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.text.english import is_also_a_name, is_common, looks_english
from kgmem.text.entities import Name, name_key
from kgmem.text.patterns import deferred
from kgmem.text.shapes import is_filler

_SUBJECT = deferred(
    rf"(?:(?P<self>i|we)|(?P<pronoun>s?he)"
    rf"|(?:my|our) {KIND}(?P<relation>{RELATION})(?: (?P<relative>{NAME})| (?P<hasty>[a-z]+)(?= \w+s ))?"
    rf"|(?P<name>{NAME}|[a-z]+))(?P<owner>'s)? (?P<rest>.+)",
    re.IGNORECASE,
)
_OWNER = deferred(r"(?:(?P<self>my|our)|(?P<pronoun>her|his)) (?P<rest>.+)", re.IGNORECASE)
_DROPPED_I = deferred(
    rf"(?:(?:just|recently|finally) (?:{PAST})|been|moved|relocated|started|joined|adopted|bought|got"
    r"|switched|grew up|went|live in|work (?:at|for|as)"
    # "Quit Slack" is an order and "left column" a thing, so the other past forms need a "my" or a time.
    rf"|(?:{PAST})(?= my | (?:\S+ ){{0,4}}(?:last (?:week|month|year)|yesterday|ago)\W*$)) ",
    re.IGNORECASE,
)
# "Love Island is on" and "hate speech is banned" open with a noun, and "love to" accepts an offer.
_DROPPED_I_TASTE = deferred(
    r"(?:(?i:really|absolutely) )?(?:[Ll]ove|[Hh]ate|[Aa]dore|[Cc]an not stand) (?!to |and |or |from |ya\b)"
    r"(?!(?:\S+ ){0,2}(?:is|are|was|has|can|will|\w+s (?:an?|the|all|\w+ing))\b)[a-z]"
)
_DROPPED_I_AM = deferred(
    r"(?:(?:\w+ly )?allergic to|living in|based in|working (?:at|for|as)|married to|originally from) "
    r"|lactose intolerant|[a-z-]+,? (?:btw|here|fyi|now)\W*$",
    re.IGNORECASE,
)
_PEOPLE = deferred(rf"\b(?:{RELATION}|woman|man|girl|boy|guy|lady|someone|{'|'.join(words.PETS)})\b", re.I)


class Subject(NamedTuple):
    """`kind` is "self", "name", "relation" (as in "my wife") or "pronoun"."""

    kind: str
    text: str
    rest: str
    possessive: bool = False


def subjects(clause: str) -> list[Subject]:
    """The ways to read a clause's opening. "My wife is Ana" is about both me and my wife."""
    found = []
    if match := _OWNER.match(clause):
        found.append(_by_pronoun(match)._replace(possessive=True))
    if match := _SUBJECT.match(clause):
        rest, possessive = match["rest"], bool(match["owner"])
        name = match["relative"] or match["hasty"] or match["name"] or ""
        if match["self"] or match["pronoun"]:
            found.append(_by_pronoun(match))
        elif name and _is_person(name, introduced=bool(match["relation"])):
            found.append(Subject("name", name, rest, possessive))
        elif (match["relation"] or "").lower() in words.SOLE_RELATIONS:
            found.append(Subject("relation", match["relation"].lower(), f"{name} {rest}".strip(), possessive))
    return found


def unspoken_subject(clause: str) -> list[Subject]:
    """The "I" that chat leaves out: "moved to Ghent", "allergic to nuts btw". A bare verb is an order."""
    if _DROPPED_I.match(clause) or _DROPPED_I_TASTE.match(clause):
        return [Subject("self", "I", clause[0].lower() + clause[1:])]
    if _DROPPED_I_AM.match(clause):
        return [Subject("self", "I", f"am {clause[0].lower()}{clause[1:]}")]
    return []


def speaks_of_others(text: str) -> bool:
    """Whether a text brings in someone who could be the subject that a later clause leaves out."""
    if _PEOPLE.search(text) or re.search(r"\b(?:s?he|her|his|him|they|their)\b", text, re.IGNORECASE):
        return True
    text = re.sub(rf"\b(?i:i['’]?m|i am|my name is|call me) {NAME}", "", text)  # that is the speaker
    return any(_is_person(name, introduced=False) for name in re.findall(rf"(?<!in )(?<!to )\b{NAME}", text))


def antecedent(pronoun: str, before: str, speakers: Sequence[str], pipeline: Pipeline) -> str | None:
    """The one person whom `before` names, if it speaks of nobody else."""
    names = []
    for found in pipeline.entities([before])[0]:
        if name_key(found.text) not in map(name_key, speakers) and _may_be_someone(found, before):
            names.append(found.text)
    if len(names) != 1 or not _is_person(names[0], introduced=False):
        return None
    name = re.escape(names[0])
    other_sex = words.MEN if pronoun.lower() in ("she", "her") else words.WOMEN
    introduced = False
    for person in _PEOPLE.finditer(before):
        is_them = bool(
            re.match(rf"(?:,| is| named| called|'s name is)? {name}", before[person.end() :])
            or re.search(rf"{name} is (?:an?|my) (?:\w+ )?$", before[: person.start()])
        )
        if is_them == (person[0].lower() in other_sex):
            return None
        introduced |= is_them
    return names[0] if introduced or _leads(names[0], before) else None


def _by_pronoun(match: re.Match[str]) -> Subject:
    if match["self"]:
        return Subject("self", match["self"], match["rest"])
    return Subject("pronoun", match["pronoun"], match["rest"])


def _may_be_someone(name: Name, text: str) -> bool:
    if name.type in ("code", "path", "email", "language"):
        return False
    if re.search(rf"\b(?:(?:in|at)(?: the)?|moved to|works for|from) {re.escape(name.text)}", text):
        return False
    return name.type not in ("place", "product", "work", "event") or _leads(name.text, text)


def _leads(name: str, text: str) -> bool:
    """Whether a name stands where people do: first in a sentence, or after a verb of meeting."""
    lead = rf"(?:^|[.!?\n]\s*|\b(?:met|saw|called|with|{RELATION}),? )"
    return re.search(lead + re.escape(name), text) is not None


def _is_person(name: str, *, introduced: bool) -> bool:
    parts = name.split()
    if any(values.is_tool(part) or part.isupper() for part in parts) and not introduced:
        return False
    if name.islower():
        return not looks_english(name) and not is_filler(name)
    if name in ("April", "May", "June"):
        return True
    first = parts[0]
    return not any(map(is_filler, parts)) and (introduced or not is_common(first) or is_also_a_name(first))
