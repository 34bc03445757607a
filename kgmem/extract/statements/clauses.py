"""Cuts a turn into clauses, word for word, with no parser."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from kgmem.text.patterns import deferred


def pattern(source: str) -> re.Pattern[str]:
    """A pattern that ignores case, and takes either apostrophe."""
    return deferred(source.replace("'", "['’]"), re.IGNORECASE)


_SENTENCE = deferred(
    r"\S(?:[^\n.!?]|[.!?](?![\s.!?]|[\"”]\s+[A-Z])|(?<=\b[DMS][rst])\.|(?<=\bMrs)\.|(?<=\bvs)\."
    r"|(?<=\b[A-HJ-Z])\.|(?<=\b[aepi]\.[mge])\.(?! [A-Z]))*+[.!?]*+[\"”]?"
)
_SELF = r"(?:i|im|ive|we|weve|my|our)\b"
_QUESTION = (
    r"(?:(?:what|where|which|who|why|how|when)(?:'?s| (?:is|are|was|do|does|did|can|could|should|would|will"
    r"|about|much|many|long|often|kind|else))|(?:can|could|would|should|shall|will|do|does|did|is|are|am)"
    r"(?:n'?t)? (?:you|u|i|we|there)|(?:is|does|would|will|could|can) (?:it|that|this|ok)|have you"
    r"|(?:does|will|would|can|could|should) (?:the|my|an?)"
    r"|any (?:\w+ )?(?:tips|ideas|advice|suggestions|recommendations|thoughts|recs|chance))\b"
)
_REQUEST = (
    r"(?:please|pls|plz|let me know|tell me|give me|show me|help me|(?:was |am )?wonder(?:ing|ed)"
    r"|(?:need|could use|would (?:love|like|appreciate)) (?:some|help|advice|your|to know)"
    r"|want(?:ed)? to (?:know|ask|make sure)|thanks|thank you)\b"
)
_ORDER = r"(?:always|never|don'?t|do not|write|draft|suggest|recommend|make|keep|find|explain|translate)\b"
# After "so" these too open an order: "I hate fennel so leave that out".
_SO_ORDER = r"(?:go|skip|leave|use|avoid|add|put|pick|swap|stick|be|feel free|no|nothing)\b"
_ADVERB = r"(?:(?:now|then|also|yes|yeah|actually|honestly|btw|by the way),? )?"
_BECAUSE = r"(?:because|since|as|cos|coz|cuz|considering|given)(?: that)?"
# No cut comes before "he", "she", "it" or "they": such a clause is best left with what it speaks of.
_JOINT = pattern(
    rf"(?:,? (?:and|but|so|plus|n)|[,;]| [-–]{{1,2}}) (?={_ADVERB}{_SELF}|{_QUESTION}|{_REQUEST})"
    rf"|(?P<reason>,? (?:especially )?{_BECAUSE} )(?={_SELF})"
    rf"|(?:,? so|;|,(?! never| always)| [-–]) (?={_ORDER})|, (?=(?:right|ok|okay|yeah|remember)\?)"
    rf"| so (?={_SO_ORDER})"
    rf"|(?:—|(?<=\w)--? )(?={_SELF}|{_QUESTION})|, so |,? (?=by the way\b)"
    r"| (?=(?:(?:can|could|do) (?:you|u)|(?:how|what|where) (?:do|can|should) (?:i|we)|should i)\b)"
    r"| (?=(?:any (?:tips|ideas|advice)|does (?:that|it) (?:count|matter|change|help|work))\b)"
)
# These hold for the rest of their sentence, so no later part of it may be taken alone.
_SCOPE = pattern(
    r"\b(?:(?<!wondering )(?<!know )if(?! (?:you|u|that|it|possible))|unless|whether|wish|dream(?:t|ed)"
    r"|sa(?:ys|id)|tells?|told|claim(?:s|ed)|thinks|believes|assum\w+|pretend\w*|lied|rumou?r|not true)\b"
)
# A lead-in belongs to the clause that follows its comma: "Last Friday, I ...".
_LEAD_IN = pattern(
    r"(?:last|next|this \w+$|yesterday|today|tomorrow|tonight|lately|recently|earlier|back|in|on|at|for|from"
    r"|between|by|despite|besides|without|through|throughout|along|apart from|thanks to|according"
    r"|to|with|after|before|during|when|whenever|where|while|once|until|although|though|even|every|each|ever"
    r"|(?:since|as)(?! (?:i|we|my)\b)|speaking of|over|growing|being|sometimes|usually|.{0,30} (?:ago|back)$"
    r"|(?:my|our) \w+(?: \w+)?$)\b"
)
_OPENER = pattern(
    r"(?:[^\w\"“`$£€]*+(?:\d{1,2}[.)](?= )|(?:actually|also|and|anyways?|btw|but|by the way|fyi|hey|hi|hiya"
    r"|hello|honestly|oh|ok|okay|plus|so+|well(?=,)|wow|omg|lol|ugh+|(?:ha){2,}|hm+|um+|ah+|oo+h+|"
    r"sorry(?=,)|you know(?=,)"
    r"|as i (?:mentioned|said)(?: earlier| before)?(?=,)|i (?:remember|forgot to mention) that"
    r"|(?:since|because|as)(?= (?:i|we)\b)|(?:please )?(?:remember|note|keep in mind)(?: that|(?=:))"
    r"|for (?:the record|context)|speaking of which|on (?:another|a side|a different) note|quick q"
    r"|(?:context|background|update|edit|correction|ps|about me)(?=:)"
    r"|(?:(?:totally|completely|kinda|bit) )?(?:unrelated|random|off[- ]topic|side ?note|fun fact|tmi"
    r"|(?:big|good|bad) news|long story short|not gonna lie|no offen[cs]e)(?= but\b|[,:])|ngl|tbh|welp|yay"
    r"|just so you know|guess what|that reminds me|thanks(?=,))\b(?!-)))*+[^\w\"“`$£€]*+"
)
_ASSENT = pattern(
    rf"(?:yes|yeah|yep|yup|no|nope|nah|sure|definitely|absolutely)(?:,|(?<!no)) (?={_SELF}|(?:\S+ ){{6}})"
)
_GREETING = pattern(
    r"\W*(?:hey|hi|hello|wow|woah|whoa|thanks|thank you|yeah|yep|yup|oh|congrats|sorry)"
    r",? (?-i:[A-Z][a-z]+)(?:[,!.]| -)"
)
_ASKING = pattern(_QUESTION)
_NOUN_AND_VERB = pattern(r"\w+ (?:\w+ ){1,3}(?:is|are|was|were|has|have|\w+(?:s|ed)) \w|\w+ \w+'s ")
_RELATIVE = pattern(r"(?:which|who|where|when)\b")
_SUPPOSED_OF_SELF = pattern(rf"\b(?:if|that|say|saying) {_SELF}")
FIRST_PERSON = pattern(rf"\b(?:{_SELF}|me\b|us\b)")


@dataclass(frozen=True, slots=True)
class Clause:
    """Part of a sentence. `start` and `end` are its place in its turn's own words."""

    text: str
    start: int
    end: int
    asked: bool = False


def clauses(words: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.finditer(words):
        parts = list(_parts(sentence[0]))
        has_question = any(_ASKING.match(sentence[0], start) for start, _ in parts)
        ends_asking = "?" in sentence[0][-3:]
        for start, end in parts:
            text = sentence[0][start:end].rstrip(" \t\r.!,;:-")
            asked = _ASKING.match(text) is not None
            if ends_asking and end == len(sentence[0]):
                # "Which is best, since I'm vegan?" ends in a statement.
                asked = asked or not has_question or not FIRST_PERSON.match(text)
            if not asked:
                text = text.rstrip("?!")
            if text:
                offset = sentence.start() + start
                yield Clause(text, offset, offset + len(text), asked)


def last_sentences(words: str, count: int) -> list[str]:
    """The sentences that a text ends with, without their opening words."""
    return [sentence[_after_opener(sentence, 0) :] for sentence in _SENTENCE.findall(words)[-count:]]


def _parts(sentence: str) -> Iterator[tuple[int, int]]:
    """Where each clause of a sentence starts, after its opening words, and ends."""
    start = _after_opener(sentence, 0)
    for joint in _JOINT.finditer(sentence):
        if joint.start() > start and _divides(sentence[start : joint.start()], joint):
            yield start, joint.start()
            start = _after_opener(sentence, joint.end())
    yield start, len(sentence)


def _after_opener(sentence: str, start: int) -> int:
    for opener in (_GREETING, _OPENER, _ASSENT, _OPENER):
        if match := opener.match(sentence, start):
            start = match.end()
    return start


def _divides(left: str, joint: re.Match[str]) -> bool:
    """Whether what follows a joint can stand apart from the clause so far."""
    right = joint.string[joint.end() :]
    if _ASKING.match(right):
        return right.endswith("?") or not _RELATIVE.match(right)
    if _ASKING.match(left) and not _SUPPOSED_OF_SELF.search(left):
        return bool(joint["reason"]) or joint[0] in (", ", " - ", "; ")
    if _SCOPE.search(left) or left.count("(") > left.count(")") or left.count('"') % 2:
        return False
    if joint["reason"]:
        return joint[0].startswith(",")
    if joint[0] == ", ":
        return not _ends_in_lead_in(left)
    if joint[0].endswith("and "):
        return not _joins_nouns(left, right)
    return True


def _ends_in_lead_in(left: str) -> bool:
    if _LEAD_IN.match(left) and not ("," in left and FIRST_PERSON.search(left)):
        return True
    last_phrase = re.split(r",? but |, and | - ", left)[-1]
    return last_phrase != left and _LEAD_IN.match(last_phrase) is not None


def _joins_nouns(left: str, right: str) -> bool:
    """Whether an "and" is that of "Tavi and I", or of "with my son and my niece"."""
    if right.lower().startswith(("my ", "our ")):
        return not _NOUN_AND_VERB.match(right)
    if not re.match(r"[Ii] ", right):
        return False
    last = left.rpartition(", ")[2]
    if re.search(r"\b(?:i|im|ive|we|is|was|are|has|it|that)\b", last, re.IGNORECASE):
        return False
    return len(last.split()) <= 5
