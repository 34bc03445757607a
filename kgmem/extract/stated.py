"""The facts that another memory system stated. They are its data, so they hold whatever the extractor is."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import fields, replace
from datetime import datetime

from kgmem.beliefs.claims import Stated
from kgmem.beliefs.predicates import PHRASES, STATEMENT
from kgmem.errors import InvalidInputError
from kgmem.extract.rules import RuleExtractor
from kgmem.extract.statements.secrets import reveals_secret
from kgmem.formats import moved
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim, Excerpt
from kgmem.records import Message
from kgmem.text.english import CALENDAR, FUNCTION_WORDS, is_also_a_name, is_common
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms
from kgmem.validation import MAX_VALUE_CHARACTERS, as_time

_SPARE_TERMS = 2  # a memory with more than so many words beyond its typed facts is kept whole too
_NAME_OR_NUMBER = deferred(r" ([^\W_a-z]\w*)")

# mem0 writes "Lives in Oslo" or "User lives in Oslo", and the rules read "I live in Oslo".
_REGULAR = """live reside work like love enjoy dislike hate prefer own play speak use drive commute follow eat
come"""
_VERBS = {"is": "am", "has": "have", "does": "do", "doesn't": "don't", "studies": "study"}
_VERBS |= {f"{verb}s": verb for verb in _REGULAR.split()}
_VERB = deferred(rf"(^(?:\w+ly |also |now |no longer )?|\band )({'|'.join(_VERBS)})\b", re.IGNORECASE)
_EMPLOYED = deferred(r"^(?:is )?(?:employed (?:by|at)|an employee (?:of|at)) ")
_OF_THE_USER = deferred(r"(?:the )?user['’]s |(?=(?:name|age|birthday|favou?rite \w+) is )", re.IGNORECASE)
_THE_USER = deferred(r"(?:the )?user(?: |$)", re.IGNORECASE)
_LACKS_AM = deferred(r"(?:allergic to|married to|vegetarian\W*$|vegan\W*$|\d+ years old)", re.IGNORECASE)
_DONE = deferred(r"(?:\w+ly )?(?:moved|relocated|joined|started|adopted|was born|can)\b", re.IGNORECASE)

_SAYS_LITTLE = ("", "relates_to", "related_to", "mentions", STATEMENT)
_DENIES = deferred(r"(?<![a-z])(?:not|no|never|formerly|previously|used to|stopped)(?![a-z])|n['’]t\b")
_ONE_NAME = r"(?:[Tt]he )?[Uu]ser|[^\W\d_a-z][\w.-]*(?: [^\W\d_a-z][\w.-]*){0,3}"
_GOES_ON = deferred(r"[,;(]| (?:and|as|with|since|from|for|in|on|at|until|but|because|when|who|which) ")


def stated_claims(messages: Iterable[Message], user_name: str, pipeline: Pipeline) -> Iterator[Stated]:
    for message in messages:
        if len(message.text) > MAX_VALUE_CHARACTERS or reveals_secret(message.text):
            continue  # it is still recalled as a turn
        if message.metadata[moved.RECORD] == moved.EDGE:
            claims = _of_edge(message, user_name, pipeline)
        else:
            claims = _of_memory(message, user_name, pipeline)
        for claim in claims:
            yield _with_period(claim, message)


def _of_memory(message: Message, user_name: str, pipeline: Pipeline) -> list[Claim]:
    if message.role != "user":
        return [_statement(message, message.speaker or message.role)]
    claims = _read_by_rules(message, message.text.strip(), user_name, pipeline)
    unsaid = set(terms(_THE_USER.sub("", message.text)))
    for claim in claims:
        unsaid.difference_update(terms(f"{claim.predicate} {claim.value}"))
    drops_a_name = not unsaid.isdisjoint(terms(" ".join(_NAME_OR_NUMBER.findall(message.text))))
    if len(unsaid) > _SPARE_TERMS or drops_a_name or all(claim.action != "assert" for claim in claims):
        claims.append(_statement(message, message.speaker or user_name))
    return claims


def _read_by_rules(message: Message, text: str, user_name: str, pipeline: Pipeline) -> list[Claim]:
    """The typed claims of `text`, had the one that it is about said it."""
    said = _in_first_person(text)
    if not said:
        return []
    excerpt = Excerpt(session_id="", messages=[replace(message, text=said, role="user")], user_name=user_name)
    # A model worded it, so it is no instruction of the user's.
    return [claim for claim in RuleExtractor(pipeline).claims_in([excerpt]) if claim.predicate != STATEMENT]


def _in_first_person(text: str) -> str | None:
    if owner := _OF_THE_USER.match(text):
        rest = text[owner.end() :]
        return f"My {rest[:1].lower()}{rest[1:]}"
    rest = text[:1].lower() + text[1:]
    if named := _THE_USER.match(text):
        rest = text[named.end() :]
    rest = _EMPLOYED.sub("works at ", rest)
    if _LACKS_AM.match(rest):
        return f"I am {rest}"
    if not (named or _VERB.match(rest) or _DONE.match(rest)):
        return None
    return "I " + _VERB.sub(lambda verb: verb[1] + _VERBS.get(verb[2].lower(), verb[2]), rest)


def _of_edge(message: Message, user_name: str, pipeline: Pipeline) -> list[Claim]:
    """A typed fact where the edge's sentence bears that out, and otherwise the sentence itself."""
    about, text = message.metadata, message.text.strip()
    predicate = "_".join(str(about.get("name", "")).lower().split())
    source, target = str(about.get("source_node_name", "")), str(about.get("target_node_name", ""))
    if not (source and target):
        source, target = _ends_in(text, predicate)
    subject = source
    if not source or _THE_USER.fullmatch(source):
        subject = user_name
    lowered = text.casefold()
    if _DENIES.search(lowered) and not _DENIES.search(predicate):
        return [_statement(message, subject)]

    read = []
    if source and lowered.startswith(source.casefold()):
        for claim in _read_by_rules(message, "User" + text[len(source) :], subject, pipeline):
            if claim.action == "assert" and target.casefold() in claim.value.casefold():
                read.append(claim)
    names_both = source and target and source.casefold() in lowered and target.casefold() in lowered
    if names_both and predicate not in _SAYS_LITTLE:
        claims = [Claim(subject=subject, predicate=predicate, value=target, sources=[message.id])]
    elif named := [claim for claim in read if claim.predicate == predicate]:
        claims = named
    else:
        claims = [_statement(message, subject)]
    return claims + _endings(read, claims[0], _time(message, moved.ENDS))


def _endings(read: list[Claim], stated: Claim, end: datetime | None) -> list[Claim]:
    """An EMPLOYED_BY that is over also ends the `works_at` that is extracted from its episode."""
    if end is None or len(read) != 1:  # of "a nurse at Acme", either part may still hold
        return []
    if (read[0].predicate, read[0].value) == (stated.predicate, stated.value):
        return []
    return [replace(read[0], action="end", at=end)]


def _ends_in(text: str, predicate: str) -> tuple[str, str]:
    """With no nodes, "Ana lives in Oslo" still shows both ends of LIVES_IN."""
    phrases = {predicate.replace("_", " "), PHRASES.get(predicate, predicate)}
    found = re.fullmatch(rf"({_ONE_NAME}) (?:is )?(?:{'|'.join(map(re.escape, phrases))}) (.+?)\.?", text)
    if not found:
        return _opening_name(text), ""
    if _GOES_ON.search(found[2]):  # more than one thing's name
        return found[1], ""
    return found[1], found[2]


def _opening_name(text: str) -> str:
    """Whom "Bo has a dog" is about. "The boat was hers" names no one."""
    found = re.match(rf"({_ONE_NAME})(?:['’]s)? (\w+)", text)
    if not found:
        return ""
    name, first = found[1], found[1].split()[0].lower()
    if _THE_USER.fullmatch(name):
        return name
    if first in FUNCTION_WORDS or first in CALENDAR:
        return ""
    # Any word has a capital here, so an ordinary one needs its verb after it: "Acme sells vans".
    if is_common(first) and not is_also_a_name(first) and not found[2].endswith("s"):
        return ""
    return name


def _statement(message: Message, subject: str) -> Claim:
    return Claim(subject=subject, predicate=STATEMENT, value=message.text, sources=[message.id])


def _with_period(claim: Claim, message: Message) -> Stated:
    given, end = _time(message, moved.STARTS), _time(message, moved.ENDS)
    start = given or claim.at or message.at
    if claim.action == "end" and claim.at:
        start = claim.at
    elif start and end and end <= start:
        # What was already over when it was learned has an open start. What ends before it starts never held.
        start, end = given, given or end
    values = {each.name: getattr(claim, each.name) for each in fields(Claim)}
    return replace(Stated(**values), at=start, until=end if claim.action == "assert" else None)


def _time(message: Message, key: str) -> datetime | None:
    try:
        return as_time(message.metadata.get(key), key)
    except InvalidInputError:  # the readers check it, but a caller may have replaced the metadata
        return None
