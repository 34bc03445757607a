"""Finds facts with rules, and no LLM. Precision comes first: in doubt, a rule says nothing.

`speech` cuts a message into clauses, `people` finds whom each is about, `table` and `nouns` say what it
states, and `turns` makes claims of that.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache, partial

from kgmem.extract.rules.turns import Turn
from kgmem.extract.rules.values import INSTEAD_OF, NAMED
from kgmem.extract.rules.vocabulary import RIVALS
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim, Excerpt, Extraction
from kgmem.records import Fact
from kgmem.text.entities import name_key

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
                    described = claim.value.startswith((INSTEAD_OF, NAMED))
                    if claim.action != "assert" and (described or claim.predicate in ("owns", "has_pet")):
                        if value := _meant(claim, [*known(), *claims]):
                            claim = replace(claim, value=value)
                        elif described:
                            continue
                    claims.append(claim)
        return claims


def _meant(ending: Claim, history: Iterable[Claim | Fact]) -> str | None:
    """The one value still held that an ending fits: "I sold the car" means "blue car", the only car."""
    held: dict[str, str] = {}
    for other in history:
        if other.predicate == ending.predicate and name_key(other.subject) == name_key(ending.subject):
            if isinstance(other, Claim) and other.action != "assert":
                held.pop(name_key(other.value), None)
            else:
                held[name_key(other.value)] = other.value
    matches = [value for key, value in held.items() if _fits(ending.value, set(key.split()))]
    return matches[0] if len(matches) == 1 else None


def _fits(description: str, held: set[str]) -> bool:
    words = set(name_key(description.removeprefix(INSTEAD_OF)).split()) - {"old"}
    if description.startswith(INSTEAD_OF):
        # Postgres is no rival of PostgreSQL.
        same = any(one.startswith(other) or other.startswith(one) for one in words for other in held)
        return not same and any(tools & words and tools & held for tools in RIVALS)
    return bool(words) and words <= held
