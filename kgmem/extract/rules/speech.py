"""Cuts a message down to the clauses that its speaker puts forward as true."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from kgmem.extract.rules.vocabulary import PETS, RELATIONS

LONGEST_SENTENCE = 500


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source, re.IGNORECASE | re.MULTILINE)


# Code, quotations, and tagged blocks such as recalled memory. One that is never closed runs to the end.
_BLOCK = re.compile(
    r'```.*?(?:```|\Z)|""".*?(?:"""|\Z)|<(?P<tag>[A-Za-z][\w-]*+)(?: [^<>]{0,200}+)?>.*?(?:</(?P=tag)>|\Z)',
    re.DOTALL,
)
# Lines of code, of quoted mail and of transcripts.
_FOREIGN_LINE = _pattern(
    r"^(?:[ ]{4}|\t| {0,3}(?:>|#|//|\[)).*"
    r"|^ {0,3}(?!correction|update|note|fyi|btw|also|edit|ps|news|reminder)[\w-]{1,20}(?: \w{1,20})?: .*"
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
    r"|example|transcript|article|draft|essay|poem|lyrics|bio)(?: from [\w ]{1,30})? ?:)|^dear \w"
    r"|(?-i:Q\d?[.:] )|transcript \d"
)
_PLAYING = _pattern(rf"\b(?:{_ROLE_PLAY})")
_JOKE = _pattern(r"\b(?:(?:just|only|i'm|i am) (?:kidding|joking)|jk|yeah,? right|said no one)\b|\s/s\b")

_SENTENCE = re.compile(r"\S(?:[^\n.!?]|[.!?](?!\s)|(?<=\b[DMS][rst])\.|(?<=\bMrs)\.)*+[.!?]?")
# Most sentences have no speaker in them, no verb that could follow a name, and no correction.
_CUE = re.compile(
    r"\b(?:i|im|ive|we|weve|my|our|s?he|her|his|correction|typo|scratch|strike|call me|team|wrong"
    r"|incorrect|mistake|not right|is|has|was|does|doesn|no longer|never|can't|got|left|quit|sold|bought"
    r"|went|grew|flew|took|became|gave|(?:live|work|like|love|enjoy|hate|own|keep|play|speak|drive|cycle"
    r"|walk|take|commute|prefer|studie|collect|breed|brew|grow|repair|restore|teache|run|adore|dislike"
    r"|reside|goe|attend|volunteer|ride|eat)s|put)\b|ed\b|(?<!\bit)(?<!\bthat)'s\b"
)
_MY_SISTER = rf"(?:my|our) (?:\w+ )?(?:{'|'.join([*RELATIONS, *PETS])})"
_COUPLE = r"\b(my (?:\w+friend|partner)(?: \w+)?|(?-i:[A-Z])\w+) and i (?:have |just |recently |finally )*"
_PLAIN_FORMS = [
    (_pattern(source), replacement)
    for source, replacement in {
        r"\b(?-i:(Dr|Mrs?|Ms|St))\. ": r"\1 ",
        rf"\b({_MY_SISTER}), (?-i:([A-Z]\w+),(?! (?:and )?[A-Z]\w))": r"\1 \2",
        r"^(?:our|my|the) team (?:(use|prefer)s|(?:has )?(?=decided|chose|switched|migrated))": r"we \1",
        r"^(?:just|recently|finally) (?:moved|started|bought|adopted|joined|sold|quit)\b": r"I \g<0>",
        r"^(?:please |you can |just )?call me (?-i:(?=[A-Z]))": "I go by ",
        rf"{_COUPLE}(?:broke|broken|split) up\b(?! to | into )": r"I broke up with \1",
        rf"{_COUPLE}got (married|engaged)\b": r"I got \2 to \1",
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
_VERB = (
    r"(?:(?:now|also|just|then|recently|still|really|currently) )?(?:am|is|have|has|no longer|do not|does not"
    r"|can not|(?:live|work|love|like|hate|enjoy|own|speak|play|use|take|keep|drive|cycle|commute|prefer)s?"
    r"|study|studies|moved|joined|started|bought|sold|got|adopted|quit|left|switched|became|went)\b"
)
_JOINT = _pattern(
    rf"(?:,? (?:and|but|so|because|although|though|while|as|since|yet)|,) "
    rf"(?=(?:(?:now|then|also|yes|no),? )?{_SUBJECT})"
    rf"|(?:,? (?:and|but)|,) (?={_VERB} )(?!(?:left|quit) (?:in|after) )"
    rf"|,? (?:and|but) (?=(?-i:[A-Z])\w+ (?:is|has|\w+(?:s|ed)) \w)"
    rf"|(?:,? (?:and|but|so)|,) (?={_ASKING.pattern})"
    r"|; | [-–]{1,2} |(?<=\w)- |—|: |, (?:but|so) |\.{3} ?"
)
_OPENER = _pattern(
    r"(?:\W*+(?:actually|also|and|anyway|btw|but|by the way|currently|fyi|hey|hi|hello|honestly|lately|now"
    r"|oh|ok|okay|personally|plus|recently|so|then|these days|nowadays|well|yeah|yes|yep|no(?=,)|sorry"
    r"|since|because|as(?= i | you know)|you know|(?:please )?(?:remember|note|keep in mind)(?: that)?"
    r"|for the record|finally|speaking of (?:which|\w+(?: \w+)?(?=,))|on (?:another|a side) note|oh"
    r"|(?:good|big) news|update|just so you know|guess what|unfortunately|sadly)\b)*+[^\w\"]*+"
)


class Clause(NamedTuple):
    text: str
    correcting: bool  # it follows "correction", "I meant" or the like
    continues: bool  # it is not the first of its sentence, and so may lean on the last one's subject
    stated: bool  # if not, it is a question or a guess, which still takes "my sister Ana" for granted


def is_role_play(text: str) -> bool:
    """Whether a message sets up a game, in which "I" is a character."""
    return _PLAYING.search(text.replace("’", "'")) is not None


def own_words(text: str) -> str:
    """A message without what is pasted, quoted or made up. A short quoted title stays."""
    text = _BLOCK.sub("\n", text.replace("’", "'").replace("‘", "'"))
    if _JOKE.search(text):
        return ""
    if frame := _FRAME.search(text):
        text = text[: max(text.rfind(mark, 0, frame.start()) for mark in (". ", "! ", "? ", "\n")) + 1]
    return _QUOTED.sub(_title_or_gap, _FOREIGN_LINE.sub("\n", text))


def clauses(text: str) -> Iterator[Clause]:
    """The clauses of `own_words`, with contractions spelled out and without their opening words."""
    correcting = False
    for match in _SENTENCE.finditer(text):
        if len(match[0]) > LONGEST_SENTENCE:
            continue
        sentence = " ".join(match[0].split())
        if not correcting and not _CUE.search(sentence.lower()):
            yield Clause(sentence, correcting=False, continues=False, stated=False)
            continue
        for form, plain in _PLAIN_FORMS:
            sentence = form.sub(plain, sentence)
        if marker := _CORRECTING.match(sentence):
            correcting, sentence = True, sentence[marker.end() :]
        parts = [_bare(part) for part in _JOINT.split(sentence)]
        stated = _stated(parts, asked="?" in sentence[-3:])
        for index, part in enumerate(parts):
            if _SUPPOSING.search(part):
                break
            if part:
                yield Clause(part, correcting, index > 0, index < stated)
        # A marker that is a sentence of its own holds for the next one.
        correcting = correcting and not sentence


def _bare(clause: str) -> str:
    """A clause without its opening words, but for "now", which moves to the end."""
    bare = _OPENER.sub("", clause, count=1)
    changed = re.search(r"\b(?:now|nowadays|these days)\b", clause[: len(clause) - len(bare)], re.IGNORECASE)
    bare = bare.rstrip(" .!,")
    return f"{bare} now" if changed and bare and not bare.endswith(" now") else bare


def _title_or_gap(quoted: re.Match[str]) -> str:
    inner = quoted[0][1:-1]
    is_title = len(inner.split()) <= 5 and not re.search(rf"[.!?,;\n]|\b{_SUBJECT}", inner, re.IGNORECASE)
    return inner if is_title and (inner[:1].isupper() or " " not in inner) else '"'


def _stated(parts: list[str], *, asked: bool) -> int:
    """How many of a sentence's clauses come before its question or its doubt."""
    for index, part in enumerate(parts):
        if _ASKING.match(part):
            return index if len(part.split()) > 3 or part.startswith("any") else 0
        if _UNREAL.search(part):
            return index
    return 0 if asked else len(parts)
