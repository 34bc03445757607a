"""Tells whether the rules' claims from a turn already say what one of its clauses says."""

import re
from collections.abc import Sequence
from dataclasses import replace

from kgmem.beliefs.predicates import PREDICATES, STATEMENT
from kgmem.extract.statements.clauses import Clause
from kgmem.protocols import Claim
from kgmem.text.english import CALENDAR, CHATTER
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

# Words that add nothing to a typed fact: stress, when it began, and the ties that its predicate names.
_IMPLIED = frozenset(
    terms(
        """absolutely actually ago already always anymore big completely currently day definitely fan finally
        get huge last lately longer lot meant month much name named called never new now old older quite
        really recently severely sorry start still totally week year younger little adopt buy full time job
        brother sister mother mum mom father dad son daughter friend best wife husband partner girlfriend
        boyfriend pet dog cat correction typo ages forever while"""
    )
    + terms(" ".join(sorted(CALENDAR | CHATTER - {"love"})))
)
_OFTEN_REPLACED = ("lives_in", "works_at", "studies_at", "commutes_by")
_ENDING = deferred(
    r"\b(?:not|no|never|quit|left|stopped|split|broke|divorced|separated|retired|fired|laid off|lost|used to"
    r"|resigned|moved|gave|sold|died|passed|dropped|graduated|single|unemployed|\w+n['’]?t)\b",
    re.IGNORECASE,
)
# The speaker goes on, with no new subject: "I live in Porto and can't drive".
_GOES_ON = deferred(
    r",? (?:and|but) (?=(?:still |also |now )?(?:(?:can|do|have)(?:n?['’]?t)?|cannot|am|never|love|hate) )",
    re.IGNORECASE,
)
_SPEAKER = deferred(r"(?:i|im|ive|we|been|moved|live|living|work|working)\b", re.IGNORECASE)
_YEAR = deferred(r"(?:19|20)\d\d")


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


def uncovered(clause: Clause, typed: Sequence[Claim]) -> Clause:
    """A clause without its first half, if the claims cover that half and the second can stand alone."""
    joint = _GOES_ON.search(clause.text)
    if joint and _SPEAKER.match(clause.text) and is_covered(clause.text[: joint.start()], typed):
        return replace(clause, text=clause.text[joint.end() :], start=clause.start + joint.end())
    return clause


def may_go_stale(text: str, typed: Sequence[Claim]) -> bool:
    """Whether it repeats a value that a later one will replace. A statement would go on holding then."""
    words = set(terms(text))
    for claim in typed:
        if (
            claim.action == "assert"
            and claim.predicate in _OFTEN_REPLACED
            and _comes_from(claim, text, words)
        ):
            return True
    return False


def repeats(text: str, value: str) -> bool:
    """Whether a text has at least half of a value's words."""
    words = set(terms(value))
    return bool(words) and 2 * len(words.intersection(terms(text))) >= len(words)


def _noun(claim: Claim) -> list[str]:
    """The words of a predicate that the rules made of the speaker's own, as from "my order number"."""
    if claim.predicate in PREDICATES:
        return []
    return terms(f"{claim.predicate} {claim.predicate.replace('our', 'or')}")  # the rules spell it "colour"


def _comes_from(claim: Claim, clause: str, words: set[str]) -> bool:
    if claim.action != "assert":
        value = set(terms(claim.value))
        # Its value is the held one, "blue car" for "the car", or none at all.
        return bool(value & words) or (not value and _ENDING.search(clause) is not None)
    if claim.predicate == STATEMENT:
        return claim.value.lower() in clause.lower() or clause.lower() in claim.value.lower()
    return repeats(clause, claim.value)
