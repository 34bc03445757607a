"""Tells whether the rules' claims from a turn already say what one of its clauses says."""

import re
from collections.abc import Sequence

from kgmem.beliefs.predicates import PREDICATES, STATEMENT
from kgmem.protocols import Claim
from kgmem.text.english import CALENDAR, CHATTER
from kgmem.text.terms import terms

# Words that add nothing to a typed fact: stress, when it began, and the ties that its predicate names.
_IMPLIED = frozenset(
    terms(
        """absolutely actually ago already always anymore big completely currently day definitely fan finally
        get huge last lately longer lot meant month much name named called never new now old older quite
        really recently severely sorry start still totally week year younger little adopt buy full time job
        brother sister mother mum mom father dad son daughter friend best wife husband partner girlfriend
        boyfriend pet dog cat correction typo"""
    )
    + terms(" ".join(sorted(CALENDAR | CHATTER - {"love"})))
)
_ENDING = re.compile(
    r"\b(?:not|no|never|quit|left|stopped|split|broke|divorced|separated|retired|fired|laid off|lost|used to"
    r"|resigned|moved|gave|sold|died|passed|dropped|graduated|single|unemployed|\w+n['’]?t)\b",
    re.IGNORECASE,
)
_YEAR = re.compile(r"(?:19|20)\d\d")


def is_covered(clause: str, typed: Sequence[Claim]) -> bool:
    """It is, unless words are left over once each claim has taken its value, its subject and a verb."""
    words = set(terms(clause))
    left = words - _IMPLIED
    claims = [claim for claim in typed if _comes_from(claim, clause, words)]
    verbs: set[str] = set()
    for claim in claims:
        if claim.predicate == STATEMENT:
            return True
        left -= {*terms(claim.value), *terms(claim.subject), *_noun(claim)}
        if claim.at:
            left = {word for word in left if not _YEAR.fullmatch(word)}
        if claim.action != "assert":
            verbs |= {"ending", "what ended"}
        elif not claim.predicate.startswith("has_") and claim.predicate not in ("owns", "works_as", "diet"):
            verbs.add(claim.predicate)
    if any(claim.predicate == "works_as" for claim in claims):
        left.discard("work")
    left -= {"own"}
    return bool(claims) and len(left) <= len(verbs) and not any(word[0].isdigit() for word in left)


def _noun(claim: Claim) -> list[str]:
    """The words of a predicate that the rules made of the speaker's own, as from "my order number"."""
    if claim.predicate in PREDICATES:
        return []
    return terms(f"{claim.predicate} {claim.predicate.replace('our', 'or')}")  # the rules spell it "colour"


def _comes_from(claim: Claim, clause: str, words: set[str]) -> bool:
    value = set(terms(claim.value))
    if claim.action != "assert":
        # Its value is the held one, "blue car" for "the car", or none at all.
        return bool(value & words) or (not value and _ENDING.search(clause) is not None)
    if claim.predicate == STATEMENT:
        return claim.value.lower() in clause.lower() or clause.lower() in claim.value.lower()
    return bool(value) and 2 * len(value & words) >= len(value)
