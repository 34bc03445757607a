"""Finds facts with rules, and no LLM. Precision comes first: in doubt, a rule says nothing.

`speech` cuts a message into clauses, and `replies` spells out what a bare answer means. `people` finds whom
each clause is about, `table` and `nouns` say what it states, and `turns` makes claims of that. `held` then
weighs each claim against what is believed already. `instructions` finds the standing orders.
"""

from collections.abc import Iterable

from kgmem.extract.rules.held import Held
from kgmem.extract.rules.instructions import instructions
from kgmem.extract.rules.turns import Turn
from kgmem.models.spacy_pipeline import Pipeline
from kgmem.protocols import Claim, Excerpt, Extraction

CONTEXT_TURNS = 4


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
        held = Held()
        for excerpt in excerpts:
            held.start(excerpt)
            messages = [*excerpt.earlier, *excerpt.messages]
            for index, message in enumerate(excerpt.messages, start=len(excerpt.earlier)):
                before = messages[max(0, index - CONTEXT_TURNS) : index]
                for reading in Turn(message, before, excerpt.user_name, self._pipeline).readings():
                    claims += held.settle(reading, message)
                claims += instructions(message, before, excerpt.user_name)
        return claims
