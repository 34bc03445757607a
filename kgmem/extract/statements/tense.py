"""What a clause's grammar says of when it holds. These cues count for more than any one word."""

import re
from collections.abc import Iterator

from kgmem.extract.statements.clauses import pattern
from kgmem.text.english import FUNCTION_WORDS, is_verb

IRREGULAR_PAST = """ate became began bought broke brought built came caught chose drew drove fell flew found
    gave grew held left lost made met paid ran rode sang sat saw sent sold spent swam taught took went won
    wore wrote blew burnt dug drank forgot froze hid hung rang said shook slept stole stood threw told
    tore woke"""
PAST_TENSE = rf"[a-z]{{2,}}[a-df-z]ed|{'|'.join(IRREGULAR_PAST.split())}"

_BE = r"(?:am|is|are|'m|'re|'s|im|hes|shes|its|theyre)"
_DAY = r"(?:mon|tues|wednes|thurs|fri|satur|sun)day"
_CUES = {
    "past": pattern(
        rf"^(?:(?!\b(?:{_BE}|have|has|'ve|ive|be|get|an?|the)\b).)*?"
        rf"\b(?:{PAST_TENSE}|was|had|did|(?<!ve )got)\b"
    ),
    "ongoing": pattern(rf"\b{_BE} (?:(?:still|already|just|currently|so|not) )?(?!\w*thing)\w{{2,}}ing\b"),
    "so far": pattern(r"\b(?:have|has|'ve|ive) (?:been|had|always|never)\b|^been\b|\bsince\b"),
    "future": pattern(
        r"\b(?:will|'ll|gonna|going to|about to|planning|tomorrow|tmrw|next \w+|later|soon|upcoming|due)\b"
    ),
    "moment": pattern(
        r"\b(?:today|tonight|this (?:morning|afternoon|evening|week|weekend)|right now|rn|atm|at the moment"
        r"|already|again|last night|yesterday|earlier|all (?:day|night|morning)|(?:at|till) \d\d?(?:[ap]m)?$"
        rf"|(?:till|until) (?:{_DAY}|tomorrow)|(?:for|in) (?:an?|\w+) (?:hour|min|minute)s?)\b"
        r"|\bis (?:at|on) \d\d?%"
    ),
    "habit": pattern(
        rf"\b(?:always|never|usually|every|each|whenever|{_DAY}s|weekends|daily|weekly|most \w+s"
        r"|(?:an?|per) (?:day|week|month|year)(?! ago))\b"
    ),
    "years": pattern(r"\b(?:years?|decades?|ages|(?:19|20)\d\d|childhood|as a (?:kid|child))\b"),
    "body": pattern(
        r"\bmy (?:head|hands?|feet|legs?|arms?|eyes?|ears?|nose|throat|stomach|heart|face|brain|fingers"
        r"|back|knees?|neck|mouth) (?:is|are|hurts?|aches?|feels?)\b"
    ),
}
_ORDER = pattern(
    r"(?:(?:please|pls|just|only|can (?:you|u)) )*(?P<ban>(?:don'?t|do not|no|never|stop|avoid) )?"
    r"(?P<verb>[a-z]+)\b(?! (?:is|are|was|were|has|of)\b)"
)
_PARTICULAR = pattern(r"\b(?:it|this|that|these|those|them|one|here|there|now|yet|again|\d+)\b")


def cues(text: str) -> Iterator[str]:
    for name, cue in _CUES.items():
        if cue.search(text):
            yield name
    if order := _order(text):
        yield "order"
        yield f"{order} about {_object(text)}"


def _order(text: str) -> str:
    order = _ORDER.match(text)
    if order is None:
        return ""
    if order["ban"]:
        return "ban"
    if is_verb(order["verb"]) and order["verb"].lower() not in FUNCTION_WORDS:
        return "order"
    return ""


def _object(text: str) -> str:
    """An order about "that file" is for now, and one about "files" is for good."""
    if _PARTICULAR.search(text):
        return "this"
    if re.search(r"^(?:\S+ ){1,3}(?:the|an?) ", text):
        return "one thing"
    if re.search(r"\w{2}[^\Wsui]s\b|\bany", text):
        return "things"
    return "stuff"
