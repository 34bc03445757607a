"""Cuts a message down to the clauses that its speaker puts forward as true."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kgmem.extract.rules import joints
from kgmem.extract.rules.vocabulary import PETS, RELATIONS
from kgmem.extract.statements.pasted import without_blocks
from kgmem.text.patterns import deferred

LONGEST_SENTENCE = 500


def _pattern(source: str) -> re.Pattern[str]:
    return deferred(source, re.IGNORECASE | re.MULTILINE)


_APOSTROPHES = str.maketrans("’‘", "''")
# Lines of code, of quoted mail and of transcripts.
_LABELS = (
    r"correction|update|note|fyi|btw|also|edit|ps|reminder|context|important|fun fact|heads up|\w* ?news"
)
_FOREIGN_LINE = _pattern(
    r"^(?:[ ]{4}|\t| {0,3}(?:>|#|//|\[)).*"
    rf"|^ {{0,3}}(?!{_LABELS}|quick |\w+ context)[\w-]{{1,20}}(?: \w{{1,20}})?: .*"
)
_QUOTED = _pattern(
    r'"[^"]*+(?:"|\Z)|“[^”]*+(?:”|\Z)|«[^»]*+(?:»|\Z)|`[^`\n]*+`|(?<!\w)\'(?:[^\'\n]|\'(?=\w)){1,300}+\''
)
_ROLE_PLAY = (
    r"role[- ]?play|pretend|in character|let's play|you(?: are|'re| will be) (?:now |playing )"
    r"|play the (?:role|part)"
)
# What follows one of these is someone else's words, or make-believe.
_FRAME = _pattern(
    rf"\b(?:{_ROLE_PLAY}|act as|(?<!I )(?<!'t )(?<!only )(?<!can )(?:imagine|suppose)|hypothetical"
    r"|let's (?:say|assume)|re-?write|rephrase|paraphrase|translate|proofread|summari[sz]e|(?:fix|correct"
    r"|check) (?:the|my) grammar|write (?:me )?(?:an?|the|some|my) |the following|(?:text|email|letter"
    r"|message|story|post) below|from the (?:perspective|point of view)|in (?:my|the|this) (?:dream|story"
    r"|novel|script)|(?:relevant|recalled|retrieved|stored|known) (?:memor|fact|context|record)|memories:"
    r"|(?:wrote|writes|says|said|reads|sent(?: me)?|this|e-?mail|letter|message|text|story|review|post"
    r"|example|sentence|transcript|article|draft|essay|poem|lyrics|bio)(?: from [\w ]{1,30})? ?:)|^dear \w"
    r"|(?-i:Q\d?[.:] )|transcript \d"
)
_PLAYING = _pattern(rf"\b(?:{_ROLE_PLAY})")
_JOKE = _pattern(r"\b(?:(?:just|only|i'm|i am) (?:kidding|joking)|jk|yeah,? right|said no one)\b|\s/s\b")

_SENTENCE = deferred(r"\S(?:[^\n.!?]|[.!?](?!\s)|(?<=\b[DMS][rst])\.|(?<=\bMrs)\.)*+[.!?]?")
_MY_SISTER = rf"(?:my|our) (?:\w+ )?(?:{'|'.join([*RELATIONS, *PETS])})"
# "I'm allergic to nuts. And kiwi." is one list.
_AFTERTHOUGHT = _pattern(
    r"(?<=\w)[.!]{1,3} (?:oh,? )?(?:and(?: also)?|also|plus) "
    r"(?=(?!i |im |we |my )\w+(?: \w+)?(?: too)?(?:[.!]|$))"
)
_SPELLED_OUT = {"u": "you", "ur": "your", "luv": "love", "gf": "girlfriend", "bf": "boyfriend"}
_SPELLED_OUT |= {"hubby": "husband", "w/": "with", "bc": "because", "cuz": "because", "coz": "because"}
_SHORT_WORD = deferred(rf"(?<!\S)(?:{'|'.join(_SPELLED_OUT)})(?![^\s,!?])")
_OTHER_HALF = r"(my (?:\w+friend|partner|wife|husband|fianc[eé]e?)(?: (?!and )\w+)?|\w+)"
_COUPLE = rf"\b(?:{_OTHER_HALF} and (?:i|me)|me and {_OTHER_HALF}) (?:(?:have|just|recently|finally|sadly) )*"
_PARTED = (
    r"(?:(?:broke|broken|split) up|split|(?:got |are )?divorced|got a divorce|(?:are )?separated|are over"
    r"|called it quits|ended (?:it|things)|are (?:no longer|not) (?:together|married|a couple))"
)
# Nothing follows but when it was. "We split up the bill" and "we split up at the station" part nobody.
_FOR_GOOD = (
    r"(?=[^\w\s]| *$| (?:[^\w\s]|(?:last|this|yesterday|recently|now|any ?more|for good|and|but|so|because"
    r"|after \w+ years|btw|lol|tbh|unfortunately|sadly|earlier|over the|(?:back )?in (?!the |an? )\w+"
    r"|(?:\w+ ){1,4}ago)\b))"
)
_PLAIN_FORMS = [
    (_pattern(source), replacement)
    for source, replacement in {
        r"\b(?-i:(Dr|Mrs?|Ms|St))\. ": r"\1 ",
        rf"\b({_MY_SISTER}), (?-i:([A-Z]\w+),(?! (?:and )?[A-Z]\w))": r"\1 \2",
        r"^(?:our|my|the) team (?:(use|prefer)s|(?:has )?(?=decided|chose|switched|migrated))": r"we \1",
        r"^(?:please |you can |just )?call me (?-i:(?=[A-Z]))": "I go by ",
        r"\bcan(?:'?t|not)\b": "can not",
        r"\b(do|does|did|is|are|was|have|has|would)n'?t\b": r"\1 not",
        r"\b(i)'?m\b": r"\1 am",
        r"\b(i|we)'?ve\b": r"\1 have",
        r"\b(we|you|they)'re\b": r"\1 are",
        r"(?<=\w)'s (?=(?:just |recently )?(?:been|got|moved|lived|worked|started|joined)\b)": " has ",
        r"\b(s?he|it|that|what|name)'s\b": r"\1 is",
        r"(?<=\w)'s (?=(?:an?|from|allergic|married)\b)": " is ",
        rf"{_COUPLE}{_PARTED}{_FOR_GOOD}": r"I broke up with \1\2",
        rf"{_COUPLE}got (married|engaged)\b": r"I got \3 to \1\2",
        rf"\b{_OTHER_HALF} (?:has |just )*(?:left|dumped|divorced|broke up with) me{_FOR_GOOD}": (
            r"I broke up with \1"
        ),
        # To say that one is saying it casts no doubt on it.
        r"\b(?:(?:as|like) i (?:said|mentioned|told you)|did i (?:mention|say|tell you)|(?:i )?(?:forgot to"
        r"|should(?: have)?|just wanted to|have to|must) (?:say|said|mention(?:ed)?|add|tell you))"
        r"(?: that)?,? (?=(?:i|we|my)\b)": "",
    }.items()
]
_CORRECTING = _pattern(
    r"^\W*(?:(?:oh|no|oops|sorry|wait|actually|quick|small|one|a)\W+)*(?:correction|typo|my (?:mistake|bad)"
    r"|(?:scratch|strike) that|i (?:misspoke|mistyped|was (?:wrong|mistaken)|made a (?:mistake|typo))"
    r"|(?:it )?turn(?:s|ed) out(?: that)?(?=,? (?:i|we|my) )"
    r"|i got (?:that|it) wrong|that (?:is|was) (?:wrong|not right|incorrect|a (?:mistake|typo))"
    r"|(?:i said [\w ]{1,40},? but )?i meant(?: to say)?(?: that)?(?! to\b))\b(?: earlier| before)?\W*"
)
_ASKING = _pattern(
    r"(?:what|where|which|who|why|how|any|(?:can|could|would|should|will|do|does|did|is|are|am|was|have|has)"
    r"(?: not)? (?:you|i|we|it|there|they|that|this|my|s?he))\b"
)
# From one of these to the end of its sentence, nothing is put forward as true.
_UNREAL = _pattern(
    r"\b(?:if|unless|whether|when|whenever|once(?! a)|until|assum(?:e|ing)|wish|hope|hopefully|dreamt?"
    r"|dreamed|maybe|perhaps|probably|possibly|supposedly|apparently|ideally|someday|one day|for example"
    r"|in case|as though|sa(?:y|ys|id)|tells?|told|claims?|claimed|thinks?|thought|believes?|heard|doubt"
    r"|not (?:true|sure|like i)|lied?|rumou?r|according to|back then|as a (?:kid|child|teen\w*)|growing up"
    r"|in (?:a|the) game|in theory)\b"
)
_SUPPOSING = _pattern(r"\b(?:if|wish|dream\w*|assum\w+|for example)\b")
_SUBJECT = r"(?:i|we|s?he|it|they|you|my|our|her|his)\b"
_AUXILIARY = (
    r"(?:(?:now|also|just|then|recently|still|really|currently) )?(?:am|is|was|have|has|no longer|do not"
    r"|does not|can|could|would|will|need|needs|want|wants|wanted)\b"
)
_JOINT = _pattern(
    rf"(?:,? (?:and|but|so|because|although|though|while|as|since|yet)|,) "
    rf"(?=(?:(?:now|then|also|yes|no),? )?{_SUBJECT})"
    rf"|(?:,? (?:and|but)|,) (?={_AUXILIARY} )"
    rf"|,? (?:and|but) (?=(?-i:[A-Z])\w+ (?:is|has|\w+(?:s|ed)) \w)"
    rf"|(?:,? (?:and|but|so)|,) (?={_ASKING.pattern})"
    r"|, (?=(?:just )?(?:moved|relocated) to |(?:living|working|based) (?:in|at|for) [^,]{1,40} now\b)"
    r"|; | [-–]{1,2} |(?<=\w)- |—|: |, (?:but|so) |\.{3} ?"
)
_OPENER = _pattern(
    r"(?:\W*+(?:actually|also|and|anyway|btw|but|by the way|currently|fyi|hey|hi|hello|honestly|lately|now"
    r"|oh|ok|okay|personally|plus|recently|so+|then|these days|nowadays|well|yeah|yes|yep|no(?=,)|sorry"
    r"|since|because|as(?= i | you know)|you know|(?:please )?(?:remember|note|keep in mind)(?: that)?"
    r"|for the record|finally|speaking of (?:which|\w+(?: \w+)?(?=,))|on (?:another|a side) note|oh"
    r"|(?:good|big) news|update|just so you know|guess what|unfortunately|sadly"
    r"|lol|omg|haha|ugh|um+|uh+|hm+|ah)\b)*+[^\w\"]*+"
)


class Clause(NamedTuple):
    text: str
    sentence: str  # the one that it is part of, as typed
    correcting: bool  # it follows "correction", "I meant" or the like
    continues: bool  # it is not the first of its sentence, and so may lean on the last one's subject
    stated: bool  # if not, it is a question or a guess, which still takes "my sister Ana" for granted


class Sentence(NamedTuple):
    typed: str
    masked: str  # of the same length, with the letters of its quotations blanked


def is_role_play(text: str) -> bool:
    """Whether a message sets up a game, in which "I" is a character."""
    return _PLAYING.search(text.replace("’", "'")) is not None


def is_doubtful(text: str) -> bool:
    """Whether words hold a condition, a wish, a guess or someone else's say-so."""
    return _UNREAL.search(text) is not None


def own_words(text: str) -> str:
    """A message without what is pasted, quoted or made up. A short quoted title stays."""
    text = without_blocks(text.translate(_APOSTROPHES))
    if _JOKE.search(text):
        return ""
    if frame := _FRAME.search(text):
        text = text[: max(text.rfind(mark, 0, frame.start()) for mark in (". ", "! ", "? ", "\n")) + 1]
    return _QUOTED.sub(_title_or_gap, _FOREIGN_LINE.sub("\n", text))


def own_sentences(text: str) -> Iterator[Sentence]:
    """A message's sentences as typed, up to the one that brings in something pasted or made up."""
    typed = _FOREIGN_LINE.sub("\n", without_blocks(text))
    masked = _QUOTED.sub(lambda quoted: "_" * len(quoted[0]), typed.translate(_APOSTROPHES))
    if _JOKE.search(masked):
        return
    for match in _SENTENCE.finditer(masked):
        if len(match[0]) <= LONGEST_SENTENCE:
            yield Sentence(typed[match.start() : match.end()], match[0])
        if _FRAME.search(match[0]):
            return


def clauses(text: str) -> Iterator[Clause]:
    """The clauses of `own_words`, with contractions spelled out and without their opening words."""
    correcting = False
    for match in _SENTENCE.finditer(_AFTERTHOUGHT.sub(" and ", text)):
        if len(match[0]) > LONGEST_SENTENCE:
            continue
        typed = " ".join(match[0].split())
        sentence = plain_form(typed)
        if marker := _CORRECTING.match(sentence):
            correcting, sentence = True, sentence[marker.end() :]
        parts = []
        for part in _JOINT.split(sentence):
            parts += joints.split(bare(part))
        stated = _stated(parts, asked="?" in sentence[-3:])
        for index, part in enumerate(parts):
            if _SUPPOSING.search(part):
                break
            if part:
                yield Clause(part, typed, correcting, continues=index > 0, stated=index < stated)
        # A marker that is a sentence of its own holds for the next one.
        correcting = correcting and not sentence


def plain_form(sentence: str) -> str:
    """A sentence in the one spelling and word order that the rules know."""
    if sentence.isupper() and sentence.count(" ") > 1:
        sentence = sentence.lower()
    sentence = _SHORT_WORD.sub(lambda word: _SPELLED_OUT[word[0]], sentence)
    for form, plain in _PLAIN_FORMS:
        sentence = form.sub(plain, sentence)
    return sentence


def bare(clause: str) -> str:
    """A clause without its opening words, but for "now" and "also", which move to the end."""
    rest = _OPENER.sub("", clause, count=1)
    opening = clause[: len(clause) - len(rest)].lower()
    rest = rest.rstrip(" .!,")
    if not rest or rest.endswith(" now"):
        return rest
    if re.search(r"\b(?:now|nowadays|these days)\b", opening):
        return f"{rest} now"
    if opening.endswith("also ") and not rest.endswith("?"):
        return f"{rest} too"
    return rest


def _title_or_gap(quoted: re.Match[str]) -> str:
    inner = quoted[0][1:-1]
    is_title = len(inner.split()) <= 5 and not re.search(rf"[.!?,;\n]|\b{_SUBJECT}", inner, re.IGNORECASE)
    return inner if is_title and (inner[:1].isupper() or " " not in inner) else '"'


def _stated(parts: list[str], *, asked: bool) -> int:
    """How many of a sentence's clauses come before its question or its doubt."""
    for index, part in enumerate(parts):
        if _ASKING.match(part):
            # A short one is a tag, as in "I live in Porto, don't I?", and puts the whole sentence in doubt.
            is_tag = len(part.split()) <= 3 and not part.startswith("any")
            return 0 if is_tag else index
        if _UNREAL.search(part):
            return index
    return 0 if asked else len(parts)
