"""Who a clause is about."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kgmem.extract.rules import values
from kgmem.extract.rules import vocabulary as words
from kgmem.extract.rules.nouns import KIND, NAME, RELATION
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.text.english import is_also_a_name, is_common, looks_english
from kgmem.text.entities import name_key
from kgmem.text.shapes import is_filler

_SUBJECT = re.compile(
    rf"(?:(?P<self>i|we)|(?P<pronoun>s?he)"
    rf"|(?:my|our) {KIND}(?P<relation>{RELATION})(?: (?P<relative>{NAME})| (?P<hasty>[a-z]+)(?= \w+s ))?"
    rf"|(?P<name>{NAME}|[a-z]+))(?P<owner>'s)? (?P<rest>.+)",
    re.IGNORECASE,
)
_OWNER = re.compile(r"(?:(?P<self>my|our)|(?P<pronoun>her|his)) (?P<rest>.+)", re.IGNORECASE)
_PEOPLE = re.compile(rf"\b(?:{RELATION}|woman|man|girl|boy|guy|lady|someone|{'|'.join(words.PETS)})\b", re.I)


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
        found.append(
            Subject("self" if match["self"] else "pronoun", match[1] or match[2], match["rest"], True)
        )
    if match := _SUBJECT.match(clause):
        rest, possessive = match["rest"], bool(match["owner"])
        name = match["relative"] or match["hasty"] or match["name"]
        if match["self"] or match["pronoun"]:
            found.append(Subject("self" if match["self"] else "pronoun", match[1] or match[2], rest))
        elif name and _is_person(name, introduced=bool(match["relation"])):
            found.append(Subject("name", name, rest, possessive))
        elif (match["relation"] or "").lower() in words.SOLE_RELATIONS:
            rest = f"{name} {rest}" if name else rest
            found.append(Subject("relation", match["relation"].lower(), rest, possessive))
    return found


def antecedent(pronoun: str, before: str, speakers: Sequence[str], pipeline: Pipeline) -> str | None:
    """The one person whom `before` names, if it speaks of nobody else."""
    names = [
        name.text
        for name in pipeline.entities([before])[0]
        if name.type not in ("code", "path", "email", "language")
        and name_key(name.text) not in map(name_key, speakers)
        and not re.search(rf"\b(?:in|at) (?:the )?{re.escape(name.text)}", before)
        and not re.search(rf"\b(?:moved to|works for|from) {re.escape(name.text)}", before)
        and not (name.type in ("place", "product", "work", "event") and not _leads(name.text, before))
    ]
    if len(names) != 1 or not _is_person(names[0], introduced=False):
        return None
    other_sex = words.MEN if pronoun.lower() in ("she", "her") else words.WOMEN
    introduced = False
    for person in _PEOPLE.finditer(before):
        is_them = bool(
            re.match(rf"(?:,| is| named| called|'s name is)? {re.escape(names[0])}", before[person.end() :])
            or re.search(rf"{re.escape(names[0])} is (?:an?|my) (?:\w+ )?$", before[: person.start()])
        )
        if is_them == (person[0].lower() in other_sex):
            return None
        introduced |= is_them
    return names[0] if introduced or _leads(names[0], before) else None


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
