"""Keeps what speakers say of themselves, their people, their things and their work, in their own words.

`pasted` sets aside what is not the speaker's, `clauses` cuts the rest, `candidates` gives each clause its
context, and `model` scores it by its `features`. `selection` keeps the best, but none that holds `secrets`,
none that a typed fact is `covering`, and no `orders` that are only for now.
"""

from collections.abc import Mapping, Sequence

from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract.statements.model import Model
from kgmem.extract.statements.pasted import is_role_play, own_words
from kgmem.extract.statements.selection import statements
from kgmem.protocols import Claim, Excerpt
from kgmem.records import Message

_GAME_LASTS = 4  # turns, after the one that sets up a role-play


def statement_claims(excerpt: Excerpt, typed: Mapping[str, Sequence[Claim]], model: Model) -> list[Claim]:
    """The statements in an excerpt. `typed` has the rules' claims, by the id of their message."""
    claims = []
    turns = [*excerpt.earlier, *excerpt.messages]
    for index, message in enumerate(excerpt.messages, start=len(excerpt.earlier)):
        if message.role != "user":
            continue
        before = turns[max(0, index - _GAME_LASTS) : index]
        words = own_words(message.text)
        found = statements(words, _answered(message, before), typed.get(message.id, ()), model)
        if found and any(turn.role == "user" and is_role_play(turn.text) for turn in before):
            continue
        for text, judgement in found:
            if judgement.kind == "instruction" and _is_between_people(message, before):
                continue
            claim = Claim(
                subject=message.speaker or excerpt.user_name,
                predicate=STATEMENT,
                value=text,
                sources=(message.id,),
                confidence=round(judgement.keep, 2),
                kind=judgement.kind,
                lasting=judgement.lasting,
            )
            claims.append(claim)
    return claims


def _is_between_people(message: Message, before: Sequence[Message]) -> bool:
    """What one person urges on another is no instruction to an assistant."""
    speakers = {turn.speaker for turn in (*before, message)}
    return len(speakers) > 1 and all(turn.role == "user" for turn in before)


def _answered(message: Message, before: Sequence[Message]) -> str:
    """The turn that a message replies to, if that is someone else's."""
    if before and (before[-1].role, before[-1].speaker) != (message.role, message.speaker):
        return before[-1].text
    return ""
