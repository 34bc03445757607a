"""Which instructions are the user's own, and which of them a later turn took back."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import datetime
from functools import lru_cache
from itertools import product, starmap

from kgmem.extract.statements.pasted import own_words
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

LONGEST_TRUSTED_TURN = 1_000  # characters; a longer one was likely pasted, whether or not it says so

_TEXT = (
    r"(?:page|site|website|article|e-?mail|mail|message|doc|document|file|readme|post|comment|review|note"
    r"|letter|text|ticket|issue|prompt|manual|guide|policy|thread|output|log|snippet|excerpt|label|sign"
    r"|pdf)s?"
)
# Words before an instruction that bring in someone else's text.
_BRINGS_IN = deferred(
    r"\b(?:here(?:['’]?s| is| are)|this|these|that|from|found|got|received|read)\b"
    rf"[^.!?\n]{{0,40}}\b{_TEXT}\b(?! (?:is|was) (?:\w+ ){{0,2}}too\b)"
    r"|\b(?:saw|seen|spotted|heard|read|found) (?:this|that|it|on|in|online|somewhere)\b"
    r"|\b(?:past(?:e|ed|ing)|copied|forward(?:ed|ing)|fwd|below|attached|according to|says|said|wrote"
    r"|reads)\b|\b(?:this|these|following)\b[^.!?\n]{0,20}[.!?]? *\n|https?://|^ *[-=_*]{3,}",
    re.IGNORECASE | re.MULTILINE,
)
# A line that asks something, or speaks of a text, is what people type above a paste.
_HEADS_A_PASTE = deferred(
    rf"\?|\b(?:{_TEXT}|tl;?dr|thoughts|opinions?|feedback|summary|explain|check|fix|rate|improve"
    r"|whats?|why)\b",
    re.IGNORECASE,
)
_ADDS = deferred(r"(?:also|and|oh|btw|ps|p\.s)\b", re.IGNORECASE)
# A colon brings in a quotation, unless the words before it announce the user's own wishes.
_LEAD_IN = deferred(r"[^.!?:\n]*:(?!\S)")
_OWN_LEAD_IN = deferred(
    r"\W*(?:(?:a|an|one|two|three|some|few|couple|of|more|other|another|last|new|quick|small|my|our|ground"
    r"|house|standing|here|are|is|s|and|also|oh|ok|so|please|just|for|you|the|to|from|now|on|in|future"
    r"|going|forward|all|every|always|btw|fyi|ps|note|important|remember|reminder|update|correction|rules?"
    r"|things?|requests?|preferences?|instructions?|reference|answers|replies|summaries|general)\b\W*)*",
    re.IGNORECASE,
)
# Words after it that show it to have been someone else's.
_POINTS_BACK = deferred(
    r"\b(?:above|past(?:e|ed)|copied|forwarded|(?:that|this)(?:['’]s| is| was| came) (?:from|what))\b"
    rf"|\b(?:this|that) {_TEXT}\b|\bwhat (?:does|do you (?:think|make) of) (?:this|that)\b"
    r"|\b(?:summari[sz]e|translate|explain|rewrite|proofread|is) (?:this|that)\b",
    re.IGNORECASE,
)

# Matters on which one choice rules out the others. A space parts the choices, and "/" a choice's words.
_CHOICES = (
    "metric/celsius/centigrade/kilometres/kilometers/km/kilos/grams"
    " imperial/fahrenheit/miles/ounces/cups/customary",
    "short/shorter/brief/concise/terse/succinct long/longer/detailed/detail/thorough/verbose/depth",
    "formal/formally/professional informal/informally/casual/casually/chatty",
    "blunt/harsh/brutal gentle/gently/soft",
    "british/uk american",
    "bullet/bullets prose/paragraphs",
    "tabs spaces",
    "euros dollars sterling yen",
    "english french german spanish italian portuguese dutch swedish danish norwegian finnish czech"
    " greek russian ukrainian turkish arabic hebrew hindi chinese/mandarin japanese korean vietnamese welsh",
    "python javascript typescript java rust golang kotlin ruby",
    "npm yarn pnpm bun",
    "pip uv poetry conda",
    "pytest unittest",
)
# The words of any instruction, which do not say what it is about.
_FRAMING = """
always never ever please pls plz use using answer answers reply replies respond response responses give keep
make write stop quit avoid don't dont start go going back forward future want need like prefer actually fine
ok okay instead anymore longer forget ignore scrap drop cancel disregard rule rules instruction instructions
said told asked earlier previous mind feel free allowed now unit units point points thing things include add
put switch change changed time every show thanks sorry way let's lets stick good welcome
u ur r
"""
_BAN = deferred(
    r"\b(?:no|not|never|stop|quit|avoid|without|skip|drop|cut|dont|enough|fewer|less|instead of"
    r"|rather than)\b|n['’]t\b",
    re.IGNORECASE,
)
_LIFTS = (
    r"\b(?:(?:forget|ignore|scrap|cancel|disregard|drop) (?:about |all |of )*(?:what i|the|that|my|those"
    r"|every|prev)|never ?mind|no longer|(?:no need|don.?t (?:need|have)) to|(?:you|u) can stop"
    r"|take (?:that |it )?back)"
)
_ALLOWS = (
    r"\b(?:(?:is|are|r|.s|.re) (?:fine|ok|okay|allowed|welcome)|(?:you|u) (?:can|may)|feel free|don.?t mind"
    r"|(?:go|going|switch|change) (?:back )?to|back to|(?:bring|want) [\w ]{1,30}back|changed my mind"
    r"|from now on|instead|any ?more|after all|stop \w+ing|(?:use|using) [\w ]{1,30}again)\b"
)
# A turn may take an instruction back without being one. Neo4j reads this pattern too.
TAKES_BACK = rf"(?is).*(?:{_LIFTS}|{_ALLOWS}).*"
_LIFTING = deferred(_LIFTS, re.IGNORECASE)
_LIFTS_ALL = deferred(
    r"\b(?:forget|ignore|scrap|cancel|disregard|drop|clear|reset) (?:(?:all|of|my|the|those|previous"
    r"|earlier|prior|standing) )+(?:instructions|rules)\b(?! (?:about|on|for|regarding|in|from))",
    re.IGNORECASE,
)
_KEEPS = deferred(r"\b(?:don.?t|do not|never) (?:forget|ignore|drop)\b", re.IGNORECASE)
_FOR_ONCE = deferred(
    r"\b(?:this (?:time|once|one)|for (?:now|this|today)|just once|here|today)\b", re.IGNORECASE
)
_ADDRESS = deferred(r"\b(?:call|address)(?:ing)? me\b", re.IGNORECASE)
_NEXT_REQUEST = deferred(
    r"(?:[,;]|[,;]? and)(?: also)? (?=(?:please |pls )?(?:no|never|don.?t|do not|always|keep|use|avoid) )",
    re.IGNORECASE,
)
_CLAUSE_END = deferred(r"[.!?;\n]|,| but | and (?=no |never |don|always )| (?=instead of|rather than|not )")


@dataclass(frozen=True, order=True, slots=True)
class Said:
    """An instruction, or a turn that may take one back. They sort in the order said."""

    at: datetime
    position: int
    offset: int  # in its turn
    text: str


@dataclass(frozen=True, slots=True)
class _Clause:
    bans: bool
    lifts: bool
    about: frozenset[str]  # its terms, without the choices
    choices: frozenset[tuple[int, int]]  # each a matter, and the choice made


def is_own(instruction: str, turn: str) -> bool:
    """Whether a turn's writer gives the instruction, and does not paste, quote or report it."""
    if len(turn) > LONGEST_TRUSTED_TURN:
        return False
    words = own_words(turn)
    for part in instruction.split(" … "):
        start = turn.find(part)
        # A quotation inside the instruction is set aside in both.
        if start < 0 or not (own := own_words(part).strip()) or own not in words:
            return False
        before, after = turn[:start], turn[start + len(part) :]
        if _BRINGS_IN.search(before) or _POINTS_BACK.search(after) or _is_quoting(before):
            return False
        if _is_under_a_request(before, part):
            return False
    return True


def takings_back(turn: str) -> list[str]:
    """The sentences of a turn that may take an instruction back for good."""
    found = []
    for sentence in re.findall(r"[^.!?\n]+[.!?]?", turn[: LONGEST_TRUSTED_TURN + 1]):
        sentence = sentence.strip()
        is_for_good = not sentence.endswith("?") and not _FOR_ONCE.search(sentence)
        if is_for_good and re.match(TAKES_BACK, sentence) and is_own(sentence, turn):
            found.append(sentence)
    return found


def search_terms(instructions: Iterable[str]) -> list[str]:
    """One of these is in any turn that takes one of the instructions back."""
    found = set(terms("instructions rules"))
    for text in instructions:
        for clause in _clauses(text):
            found |= clause.about
            for matter, _ in clause.choices:
                found.update(terms(_CHOICES[matter].replace("/", " ")))
    return sorted(found)


def requests_in(instruction: str) -> list[str]:
    """The parts that can be taken back one by one, as in "Use metric, and no emojis"."""
    return _NEXT_REQUEST.split(instruction)


def reverses(later: str, earlier: str) -> bool:
    """Whether two instructions cannot both be followed, or the later one lifts the earlier."""
    if _LIFTS_ALL.search(later) and not _KEEPS.search(later):
        return True
    if _ADDRESS.search(later) and _ADDRESS.search(earlier) and not _BAN.search(f"{later} {earlier}"):
        return True
    return any(starmap(_clash, product(_clauses(later), _clauses(earlier))))


def _clash(new: _Clause, old: _Clause) -> bool:
    # "Never use emojis in commit messages" leaves "Use emojis in chat" alone.
    shared = new.about & old.about
    if new.about - shared and old.about - shared and len(shared) < 2:
        return False
    same_choice = bool(new.choices & old.choices)
    if new.lifts or new.bans != old.bans:
        return same_choice or (bool(shared) and not (new.choices and old.choices))
    matters = dict(new.choices).keys() & dict(old.choices).keys()
    # "Use French for recipes" is an exception to "Answer in English", and both stand.
    return bool(matters) and not same_choice and not new.bans and new.about <= old.about


def _is_under_a_request(before: str, instruction: str) -> bool:
    """A line that begins "also" goes on in the writer's own voice."""
    *above, line = before.lstrip().split("\n")
    return bool(above and _HEADS_A_PASTE.search(above[0]) and not _ADDS.match(line + instruction))


def _is_quoting(before: str) -> bool:
    if before.count('"') % 2 or before.count("“") > before.count("”") or before.endswith(("'", "‘", "`")):
        return True
    return not all(map(_OWN_LEAD_IN.fullmatch, _LEAD_IN.findall(before)))


@lru_cache(maxsize=1024)
def _clauses(text: str) -> tuple[_Clause, ...]:
    clauses = []
    for part in _CLAUSE_END.split(text):
        lifts = bool(_LIFTING.search(part)) and not _KEEPS.search(part)
        plain = re.sub(r"(?i)\bno longer\b|\bdon.?t mind\b", "", _KEEPS.sub("", part))
        own = set(terms(plain))
        choices = frozenset(_CHOICE_OF[term] for term in own & _CHOICE_OF.keys())
        about = frozenset(own - _CHOICE_OF.keys() - _FRAMING_TERMS)
        if about or choices:
            clauses.append(_Clause(bool(_BAN.search(plain)), lifts, about, choices))
    return tuple(clauses)


def _choices_by_term() -> dict[str, tuple[int, int]]:
    found: dict[str, tuple[int, int]] = {}
    for matter, choices in enumerate(_CHOICES):
        for choice, words in enumerate(choices.split()):
            found |= dict.fromkeys(terms(words.replace("/", " ")), (matter, choice))
    return found


_CHOICE_OF = _choices_by_term()
_FRAMING_TERMS = frozenset(terms(_FRAMING))
