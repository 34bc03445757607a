"""Cuts a clause where no punctuation or subject marks the start of the next one.

Such a cut is made only where the rules can read what follows it, so it needs no list of verbs of its own.
"""

import re

from kgmem.extract.rules import nouns
from kgmem.extract.rules.phrases import findings, opens_a_rule
from kgmem.text.english import is_common, word_set
from kgmem.text.patterns import deferred

_LONGEST_LEAD_IN = 5  # words
_AND = deferred(r"(?:,? (?:and|but|&)|,) (?!(?:left|quit) (?:in|after) )| (?=(?:living|based) in )", re.I)
_BEING = deferred(r"(?:\w+ ){0,3}?(am|is|are) (?!not |no )", re.IGNORECASE)
_NEXT_CLAUSE = deferred(
    r" (?=(?:i|we|my) |(?P<question>(?:(?:what|where|how) )?(?:can|could|should|would|do) (?:you|i) |any "
    r"(?:idea|tip|advice|suggestion|rec)))",
    re.IGNORECASE,
)
# After one of these, "I ..." is part of the same clause, or is not put forward as true.
_BINDING = word_set(
    """after am are before bet can could did do does except guess had has have how is like may might must nor
    not or reckon shall should sure suspect than that till time was were what where which who whom why will
    would afraid for to with of in on at about from by"""
)
_DETERMINERS = word_set("a an the this that these those every each any all some my our your")
_PRONOUNS = word_set("i you he she we they it people")


def split(clause: str) -> list[str]:
    """The clauses in "im vegan im from cork", "I live in Ghent and collect stamps" or "I am 34 and vegan"."""
    parts = []
    for part in _split_run_on(clause):
        parts += _split_list(part)
    return parts


def _split_run_on(clause: str) -> list[str]:
    parts, start = [], 0
    for gap in _NEXT_CLAUSE.finditer(clause):
        head, tail = clause[start : gap.start()], clause[gap.end() :]
        if gap["question"]:
            is_joint = _states(head)
        else:
            is_joint = _can_end(head) and (_is_lead_in(head) or _states(head)) and _opens_a_statement(tail)
        if is_joint:
            parts.append(head)
            start = gap.end()
    return [*parts, clause[start:]]


def _split_list(clause: str) -> list[str]:
    """A later part has no subject. One that leans on the first part's "am" or "is" gets that back."""
    for joint in _AND.finditer(clause):
        head, tail = clause[: joint.start()], clause[joint.end() :]
        being = _BEING.match(head)
        if being and findings(f"{being[1]} {tail}", third_person=False):
            return [head, *_split_list(f"{being[1]} {tail}")]
        if joint[0] != " " and " " in tail and opens_a_rule(tail):
            return [head, *_split_list(tail)]
    return [clause]


def _states(clause: str) -> bool:
    """Whether a clause in the first person gives a fact."""
    subject, _, rest = clause.partition(" ")
    if subject.lower() == "my":
        return bool(nouns.owned(rest))
    return subject.lower() in ("i", "we") and bool(findings(rest, third_person=False))


def _opens_a_statement(text: str) -> bool:
    return _states(text) or _states(_NEXT_CLAUSE.split(text, maxsplit=1)[0])


def _can_end(head: str) -> bool:
    """Whether a clause can end here. "The year I moved" and "it is not like I live" go on."""
    parts = head.lower().split()
    return (
        bool(parts) and parts[-1] not in _BINDING and (_states(head) or _DETERMINERS.isdisjoint(parts[-3:]))
    )


def _is_lead_in(head: str) -> bool:
    """Whether a few words only lead in, as "heads up" does. "Sam bets" and "worried" cast doubt."""
    parts = head.split()
    if len(parts) > _LONGEST_LEAD_IN or not _PRONOUNS.isdisjoint(head.lower().split()):
        return False
    last = parts[-1].lower()
    if last.endswith(("ed", "ing")) and last not in ("thing", "morning", "evening", "warning"):
        return False
    has_a_subject = len(parts) > 1 and not is_common(parts[-2]) and last.endswith("s")
    return not has_a_subject
