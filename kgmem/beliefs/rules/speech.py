"""Cuts a message down to the clauses that its speaker puts forward as true."""

import re
from collections.abc import Iterator
from typing import NamedTuple

LONGEST_SENTENCE = 500


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


# Code, quotations, and tagged blocks such as recalled memory. One that is never closed runs to the end.
_FOREIGN = _pattern(
    r"(?s:```.*?(?:```|\Z)|\"\"\".*?(?:\"\"\"|\Z)|<(?P<tag>[a-z][\w-]*+)(?: [^<>]{0,200}+)?>.*?(?:</(?P=tag)>|\Z))"
    r"|^(?:[ ]{4}|\t| {0,3}(?:>|#|//|\[)).*"
    r"|^ {0,3}(?!correction|update|note|fyi|btw|also|edit|ps|news|reminder)[\w-]{1,20}(?: \w{1,20})?: .*"
)
_QUOTED = _pattern(r'"[^"]*+(?:"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|(?<!\w)\'(?:[^\'\n]|\'(?=\w)){1,300}+\'')
_ROLE_PLAY = (
    r"role[- ]?play|pretend|in character|let's play|you(?: are|'re| will be) (?:now |playing )"
    r"|play the (?:role|part)"
)
# What follows one of these is someone else's words, or make-believe.
_FRAME = _pattern(
    rf"\b(?:{_ROLE_PLAY}|act as|(?<!I )(?<!'t )(?<!only )(?<!can )(?:imagine|suppose)|hypothetical|let's (?:say|assume)"
    r"|re-?write|rephrase|paraphrase|translate|proofread|summari[sz]e|(?:fix|correct|check) (?:the|my) grammar"
    r"|write (?:me )?(?:an?|the|some|my) |the following|(?:text|email|letter|message|story|post) below"
    r"|from the (?:perspective|point of view)|in (?:my|the|this) (?:dream|story|novel|script)"
    r"|(?:relevant|recalled|retrieved|stored|known) (?:memor|fact|context|record)|memories:"
    r"|(?:wrote|writes|says|said|reads|sent(?: me)?|this|e-?mail|letter|message|text|story|review|post"
    r"|example|transcript|article|draft|essay|poem|lyrics|bio)(?: from [\w ]{1,30})? ?:)|^dear \w"
)
_PLAYING = _pattern(rf"\b(?:{_ROLE_PLAY})")
_JOKE = _pattern(r"\b(?:(?:just|only|i'm|i am) (?:kidding|joking)|jk|yeah,? right|said no one)\b|\s/s\b")

_SENTENCE = re.compile(r"\S(?:[^\n.!?]|[.!?](?!\s)|(?<=\b[DMS][rst])\.|(?<=\bMrs)\.)*+[.!?]?")
_CONTRACTIONS = [
    (_pattern(source), replacement)
    for source, replacement in {
        r"\bcan(?:'?t|not)\b": "can not",
        r"\b(do|does|did|is|are|was|have|has|would)n'?t\b": r"\1 not",
        r"\b(i)'?m\b": r"\1 am",
        r"\b(i|we)'?ve\b": r"\1 have",
        r"\b(we|you|they)'re\b": r"\1 are",
        r"(?<=\w)'s (?=(?:just |recently )?(?:been|got|moved|lived|worked|started|joined)\b)": " has ",
        r"\b(s?he|it|that|what|name)'s\b": r"\1 is",
        r"(?<=\w)'s (?=(?:an?|from|allergic|married)\b)": " is ",
    }.items()
]
_CORRECTING = _pattern(
    r"^\W*(?:(?:oh|no|oops|sorry|wait|actually|quick|small|one|a)\W+)*(?:correction|typo|my (?:mistake|bad)"
    r"|(?:scratch|strike) that|i (?:misspoke|mistyped|was (?:wrong|mistaken)|made a (?:mistake|typo))"
    r"|i got (?:that|it) wrong|that (?:is|was) (?:wrong|not right|incorrect|a (?:mistake|typo))"
    r"|i meant(?: to say)?(?: that)?(?! to\b))\b(?: earlier| before)?\W*"
)
_ASKING = _pattern(
    r"(?:what|where|which|who|why|how|any|(?:can|could|would|should|will|do|does|did|is|are|am|was|have|has)"
    r"(?: not)? (?:you|i|we|it|there|they|that|this|my|s?he))\b"
)
# From one of these to the end of its sentence, nothing is put forward as true.
_UNREAL = _pattern(
    r"\b(?:if|unless|whether|when|whenever|once(?! a)|until|assum(?:e|ing)|wish|hope|hopefully|dreamt?|dreamed"
    r"|maybe|perhaps|probably|possibly|supposedly|apparently|ideally|someday|one day|for example|in case|as though"
    r"|sa(?:y|ys|id)|tells?|told|claims?|claimed|thinks?|thought|believes?|heard|doubt|not (?:true|sure|like i)"
    r"|lied?|rumou?r|according to|back then|as a (?:kid|child|teen\w*)|growing up|in (?:a|the) game)\b"
)
_SUBJECT = r"(?:i|we|s?he|it|they|you|my|our|her|his)\b"
_VERB = (
    r"(?:(?:now|also|just|then|recently|still|really|currently) )?(?:am|is|have|has|no longer|do not|does not"
    r"|can not|(?:live|work|love|like|hate|enjoy|own|speak|play|use|take|keep|drive|cycle|commute|prefer)s?"
    r"|study|studies|moved|joined|started|bought|sold|got|adopted|quit|left|switched|became|went)\b"
)
_JOINT = _pattern(
    rf"(?:,? (?:and|but|so|because|although|though|while|as|since|yet)|,) (?=(?:(?:now|then|also|yes|no),? )?{_SUBJECT})"
    rf"|(?:,? (?:and|but)|,) (?={_VERB} )"
    rf"|,? (?:and|but) (?=(?-i:[A-Z])\w+ (?:is|has|\w+(?:s|ed)) \w)"
    rf"|(?:,? (?:and|but|so)|,) (?={_ASKING.pattern})"
    r"|; | [-–]{1,2} |(?<=\w)- |—|: |, (?:but|so) |\.{3} ?"
)
_OPENER = _pattern(
    r"(?:\W*+(?:actually|also|and|anyway|btw|but|by the way|currently|fyi|hey|hi|hello|honestly|lately|now|oh|ok"
    r"|okay|personally|plus|recently|so|then|these days|nowadays|well|yeah|yes|yep|no(?=,)|sorry|since|because"
    r"|as(?= i | you know)|you know|(?:please )?(?:remember|note|keep in mind)(?: that)?|for the record|finally"
    r"|just so you know|guess what|unfortunately|sadly)\b)*+[^\w\"]*+"
)


class Clause(NamedTuple):
    text: str
    correcting: bool  # it follows "correction", "I meant" or the like
    continues: bool  # it is not the first of its sentence, and so may lean on the last one's subject


def is_role_play(text: str) -> bool:
    """Whether a message sets up a game, in which "I" is a character."""
    return _PLAYING.search(text.replace("’", "'")) is not None


def own_words(text: str) -> str:
    """A message without what is pasted, quoted or made up. A short quoted title stays."""
    text = text.replace("’", "'").replace("‘", "'")
    if _JOKE.search(text):
        return ""
    if frame := _FRAME.search(text):
        text = text[: max(text.rfind(mark, 0, frame.start()) for mark in (". ", "! ", "? ", "\n")) + 1]
    return _QUOTED.sub(_title_or_gap, _FOREIGN.sub("\n", text))


def clauses(text: str) -> Iterator[Clause]:
    """The clauses of `own_words`, with contractions spelled out and without their opening words."""
    correcting = False
    for match in _SENTENCE.finditer(text):
        if len(match[0]) > LONGEST_SENTENCE:
            continue
        sentence = " ".join(match[0].split())
        for contraction, spelled_out in _CONTRACTIONS:
            sentence = contraction.sub(spelled_out, sentence)
        if marker := _CORRECTING.match(sentence):
            correcting, sentence = True, sentence[marker.end() :]
        for index, part in enumerate(_stated(sentence)):
            yield Clause(part, correcting, index > 0)
        # A marker that is a sentence of its own holds for the next one.
        correcting = correcting and not sentence


def _title_or_gap(quoted: re.Match[str]) -> str:
    inner = quoted[0][1:-1]
    is_title = len(inner.split()) <= 5 and not re.search(rf"[.!?,;\n]|\b{_SUBJECT}", inner, re.IGNORECASE)
    return inner if is_title and (inner[:1].isupper() or " " not in inner) else '"'


def _stated(sentence: str) -> list[str]:
    parts = [_OPENER.sub("", part, count=1).rstrip(" .!,") for part in _JOINT.split(sentence)]
    for index, part in enumerate(parts):
        if _ASKING.match(part):
            return parts[:index] if len(part.split()) > 3 or part.startswith("any") else []
        if _UNREAL.search(part):
            return parts[:index]
    return [] if "?" in sentence[-3:] else [part for part in parts if part]
