"""Checks what the model takes for an instruction. A wrong one would be obeyed in every later prompt."""

from kgmem.extract.statements.candidates import Candidate
from kgmem.extract.statements.clauses import pattern
from kgmem.text.english import FUNCTION_WORDS, is_verb

_SURE = 0.7  # the least score of an order about one particular thing: "leave the lockfile alone"
_LONGEST_TURN = 400  # a longer one is the brief for a task, and its orders are about that task

_OPENING = pattern(
    r"(?:(?:please|pls|just|only|always|never|don'?t|do not) )*(?P<verb>[a-z]+)\b"
    r"(?! (?:is|are|was|were|has|of|takes|goes|keeps|gives|gets|says|suits|comes?|\w+ed)\b)"
)
_BAN = pattern(r"(?:no|less|fewer|enough with) (?!(?:i|we|it|only|thanks|one)\b)")
_OF_THE_SPEAKER = pattern(r"(?:i'?m|i am|need|don'?t forget (?!to))\b")
_DEMAND = pattern(r"\b(?:(?:should|must)(?! i| we)|you|u|please|pls|from now on|going forward)\b| only$")
_FOR_NOW = pattern(
    r"\b(?:this (?:time|one|once)|for (?:now|this|today)|todays?|tonight|tomorrow|yet|either|though)\b"
)
_TASK = pattern(
    r"(?:please |pls )?(?:(?:list|give|find|write|plan|tell|suggest|provide|name|make|create|draft|show|get)"
    r"(?: me)?(?: with)? (?:an?|some|more|two|three|four|five|ten|\d+)\b"
    r"|(?:remind me|translate|calculate|regenerate|generate|rename|rewrite|render)\b)"
)
_PARTICULAR = pattern(r"\b(?:the|it|this|that|these|those|them|he|she|my|\d+)\b")
_REPEATED = pattern(r"\b(?:always|ever|every|each|whenever|unless|from now on|going forward)\b|^never\b")


def is_worded_as_an_order(candidate: Candidate) -> bool:
    text = candidate.clause.text
    if _OF_THE_SPEAKER.match(text):
        return False
    if _BAN.match(text):
        return not candidate.question  # "Any pets? No pets."
    opening = _OPENING.match(text)
    if opening and opening["verb"].lower() not in FUNCTION_WORDS and is_verb(opening["verb"]):
        return True
    return _DEMAND.search(text) is not None


def stands(candidate: Candidate, score: float) -> bool:
    """Whether an order is meant for later turns too."""
    text = candidate.clause.text
    if _FOR_NOW.search(text):
        return False
    if _REPEATED.search(text.partition('"')[0]):
        return True
    if candidate.about_the_task or candidate.turn_length > _LONGEST_TURN or _TASK.match(text):
        return False
    return score >= _SURE or not _PARTICULAR.search(text)
