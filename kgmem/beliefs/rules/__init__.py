"""Finds facts with rules, and no LLM. Precision comes first: in doubt, a rule says nothing.

`speech` cuts a message into clauses, `people` finds whom each is about, `table` and `nouns` say what it
states, and `turns` makes claims of that.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from kgmem.beliefs.rules.turns import Turn
from kgmem.language.entities import Pipeline, name_key
from kgmem.protocols import Claim, Excerpt, Extraction
from kgmem.records import Fact

CONTEXT_TURNS = 4
_KNOWN_FACTS = 200


class RuleExtractor:
    """Takes what speakers say of themselves and of the people they name.

    The pipeline tells who is named before a "she" or a "he".
    """

    def __init__(self, pipeline: Pipeline) -> None:
        self._pipeline = pipeline

    def extract(self, excerpt: Excerpt, /) -> Extraction:
        return Extraction(claims=self.claims_in([excerpt]))

    def claims_in(self, excerpts: Iterable[Excerpt]) -> list[Claim]:
        """Read excerpts that are stored together, so that a later one can end what an earlier one said."""
        claims: list[Claim] = []
        for excerpt in excerpts:
            known = cache(partial(excerpt.known_facts, _KNOWN_FACTS))
            messages = [*excerpt.earlier, *excerpt.messages]
            for index, message in enumerate(excerpt.messages, start=len(excerpt.earlier)):
                before = messages[max(0, index - CONTEXT_TURNS) : index]
                for claim in Turn(message, before, excerpt.user_name, self._pipeline).claims():
                    if claim.action != "assert" and claim.predicate in ("owns", "has_pet"):
                        claim = _aimed(claim, [*(c for c in claims if c.action == "assert"), *known()])
                    claims.append(claim)
        return claims


def _aimed(claim: Claim, held: Iterable[Claim | Fact]) -> Claim:
    """Make "I sold the car" end "blue car", if that is the only car."""
    words = set(name_key(claim.value).split()) - {"old"}
    matches = {
        name_key(other.value): other.value
        for other in held
        if other.predicate == claim.predicate
        and name_key(other.subject) == name_key(claim.subject)
        and words <= set(name_key(other.value).split())
    }
    return replace(claim, value=matches.popitem()[1]) if words and len(matches) == 1 else claim
