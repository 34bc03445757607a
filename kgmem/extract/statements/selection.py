"""Chooses which of a turn's clauses to keep, and words each so that it stands alone."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kgmem.extract.statements.candidates import Candidate, candidates
from kgmem.extract.statements.clauses import Clause
from kgmem.extract.statements.covering import is_covered, may_go_stale, uncovered
from kgmem.extract.statements.model import Judgement, Model
from kgmem.extract.statements.orders import stands
from kgmem.extract.statements.secrets import reveals_secret
from kgmem.models.health import names_health
from kgmem.protocols import Claim
from kgmem.text.patterns import deferred

# A turn's best clause needs less than the others: one fact from each of three turns beats three from one.
KEEP_BEST = 0.3
KEEP_OTHER = 0.5
KEEP_SEQUEL = 0.25  # a clause that goes on about a kept one only lengthens its fact
STALE_LASTING = 0.4  # too little for the profile, where the typed fact stands until it is replaced
HEALTH_LASTING = 0.5  # enough for it: a condition left out costs more than a bad day left in
MAX_PER_TURN = 12
LONGEST_VALUE = 420
_NEARBY = 200  # characters
LONGEST_CHAT = 700  # in a longer turn, what has no "I" or "my" was most likely pasted in

# A supposition, a question or an order says nothing of its speaker, though it may be a standing instruction.
_NOT_ASSERTED = deferred(
    r"(?:now |then |just |please |pls )?(?:if|unless|what if|in case|(?:i )?wish|maybe if|assuming"
    r"|write|draft|create|generate|give|find|tell|show|make|add|change|help|translate|say|explain"
    r"|go|describe|list|rewrite|modify|compare|let['’]?s|(?:what|how|why)(?! (?:i|we|my)\b)|does|could|should"
    r"|i (?:want|need) you)\b",
    re.IGNORECASE,
)
_OWN_FIGURE = deferred(r"(?:i|ive|we|my)\b.*\d", re.IGNORECASE)


class Statement(NamedTuple):
    text: str
    judgement: Judgement


def statements(words: str, previous_turn: str, typed: Sequence[Claim], model: Model) -> list[Statement]:
    """What is worth keeping of a turn's own words, beyond its `typed` claims, in the order said."""
    judged = {}
    for whole in candidates(words, previous_turn):
        candidate = replace(whole, clause=uncovered(whole.clause, typed))
        spelled_out = whole
        if candidate != whole:  # its subject went with the half that was covered
            spelled_out = replace(whole, clause=replace(whole.clause, text=f"I {candidate.clause.text}"))
        judgement = model.judge(spelled_out)
        if judgement.keep < KEEP_SEQUEL or is_covered(candidate.clause.text, typed):
            continue
        if _may_be_kept(candidate, judgement, words, previous_turn):
            judged[candidate] = judgement

    # Clauses about the same thing make one fact, under the clause that names it.
    topics: dict[Clause, list[Candidate]] = {}
    for candidate in sorted(judged, key=lambda candidate: -judged[candidate].keep):
        topic = candidate.antecedent or candidate.clause
        least = KEEP_OTHER if topics or typed else KEEP_BEST
        if topic in topics:
            topics[topic].append(candidate)
        elif judged[candidate].keep >= least and len(topics) < MAX_PER_TURN:
            topics[topic] = [candidate]

    found = []
    for topic in sorted(topics, key=lambda clause: clause.start):
        text, judgement = _worded(topic, topics[topic], words), judged[topics[topic][0]]
        found.append(Statement(text, judgement._replace(lasting=_lasting(text, judgement, typed))))
    return found


def _lasting(text: str, judgement: Judgement, typed: Sequence[Claim]) -> float:
    if judgement.kind == "state" and names_health(text):
        return max(judgement.lasting, HEALTH_LASTING)
    if may_go_stale(text, typed):
        return min(judgement.lasting, STALE_LASTING)
    return judgement.lasting


def _may_be_kept(candidate: Candidate, judgement: Judgement, words: str, previous_turn: str) -> bool:
    clause = candidate.clause
    if judgement.kind == "instruction":
        if not stands(candidate, judgement.keep):
            return False
    else:
        pasted = len(words) > LONGEST_CHAT and not candidate.is_first_person
        # "I've done 2,000 miles on it" does not say on what, but a question may well ask for the figure.
        unclear = candidate.dangling and not _OWN_FIGURE.match(clause.text)
        if pasted or unclear or _NOT_ASSERTED.match(clause.text):
            return False
    before = f"{previous_turn[-_NEARBY:]} {words[: clause.start]}"[-_NEARBY:]
    return not reveals_secret(f"{candidate.context} {clause.text}".strip(), before)


def _worded(topic: Clause, members: Sequence[Candidate], words: str) -> str:
    """The topic's clause and those that follow on from it, with an ellipsis for what lay between."""
    question = ""
    clauses = {topic}
    for member in members:
        if (
            sum(len(clause.text) for clause in clauses | {member.clause}) <= LONGEST_VALUE
            or member is members[0]
        ):
            clauses.add(member.clause)
            question = question or member.question
    text, end = topic.text, topic.end
    for clause in sorted(clauses - {topic}, key=lambda clause: clause.start):
        between = words[end : clause.start]
        if len(between.split()) > 3 or "\n" in between:
            between = " … "
        text, end = text + between + clause.text, clause.end
    return f"{question} {text}".strip()
