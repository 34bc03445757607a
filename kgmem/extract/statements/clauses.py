"""Cuts a turn into the clauses that it asserts, word for word, each with what it needs to stand alone."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice

from kgmem.extract.statements.pasted import GAP, own_words
from kgmem.text.english import looks_english
from kgmem.text.terms import terms

MAX_CLAUSES = 100  # of a turn
LONGEST_CLAUSE = 320
LONGEST_CONTEXT = 200
_LONGEST_QUESTION = 120
_LONGEST_FRAGMENT = 12  # in words
_LOOK_BACK = 3  # clauses
_ENGLISH_SHARE = 0.6


def _pattern(source: str) -> re.Pattern[str]:
    return re.compile(source.replace("'", "['’]"), re.IGNORECASE)


_SENTENCE = re.compile(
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
_ADVERB = r"(?:(?:now|then|also|yes|yeah|actually|honestly|btw|by the way),? )?"
_BECAUSE = r"(?:because|since|as|cos|coz|cuz|considering|given)(?: that)?"
# No cut comes before "he", "she", "it" or "they": such a clause is best left with what it speaks of.
_JOINT = _pattern(
    rf"(?:,? (?:and|but|so|plus|n)|[,;]| [-–]{{1,2}}) (?={_ADVERB}{_SELF}|{_QUESTION}|{_REQUEST})"
    rf"|(?P<reason>,? (?:especially )?{_BECAUSE} )(?={_SELF})"
    rf"|(?:,? so|;|,(?! never| always)| [-–]) (?={_ORDER})|, (?=(?:right|ok|okay|yeah|remember)\?)"
    rf"|(?:—|(?<=\w)--? )(?={_SELF}|{_QUESTION})|, so |,? (?=by the way\b)"
    r"| (?=(?:(?:can|could|do) (?:you|u)|(?:how|what|where) (?:do|can|should) (?:i|we)|should i)\b)"
    r"| (?=(?:any (?:tips|ideas|advice)|does (?:that|it) (?:count|matter|change|help|work))\b)"
)
# These hold for the rest of their sentence, so no later part of it may be taken alone.
_SCOPE = _pattern(
    r"\b(?:(?<!wondering )(?<!know )if(?! (?:you|u|that|it|possible))|unless|whether|wish|dream(?:t|ed)"
    r"|sa(?:ys|id)|tells?|told|claim(?:s|ed)|thinks|believes|assum\w+|pretend\w*|lied|rumou?r|not true)\b"
)
# A lead-in belongs to the clause that follows its comma: "Last Friday, I ...".
_LEAD_IN = _pattern(
    r"(?:last|next|this \w+$|yesterday|today|tomorrow|tonight|lately|recently|earlier|back|in|on|at|for|from"
    r"|to|with|after|before|during|when|whenever|where|while|once|until|although|though|even|every|each|ever"
    r"|(?:since|as)(?! (?:i|we|my)\b)|speaking of|over|growing|being|sometimes|usually|.{0,30} (?:ago|back)$"
    r"|(?:my|our) \w+(?: \w+)?$)\b"
)
_OPENER = _pattern(
    r"(?:[^\w\"“`$£€]*+(?:\d{1,2}[.)](?= )|(?:actually|also|and|anyways?|btw|but|by the way|fyi|hey|hi|hiya"
    r"|hello|honestly|oh|ok|okay|plus|so|well(?=,)|wow|omg|lol|ugh|haha|hmm+|um+|ah|sorry(?=,)|you know(?=,)"
    r"|as i (?:mentioned|said)(?: earlier| before)?(?=,)|i (?:remember|forgot to mention) that"
    r"|(?:since|because|as)(?= (?:i|we)\b)|(?:please )?(?:remember|note|keep in mind)(?: that|:)"
    r"|for (?:the record|context)|speaking of which|on (?:another|a side|a different) note|quick q"
    r"|(?:context|background|update|edit|correction|ps|about me)(?=:)"
    r"|just so you know|guess what|that reminds me|thanks(?=,))\b(?!-)))*+[^\w\"“`$£€]*+"
)
_ASSENT = _pattern(
    rf"(?:yes|yeah|yep|yup|no|nope|nah|sure|definitely|absolutely)(?:,|(?<!no)) (?={_SELF}|(?:\S+ ){{6}})"
)
_GREETING = _pattern(
    r"\W*(?:hey|hi|hello|wow|woah|whoa|thanks|thank you|yeah|yep|yup|oh|congrats|sorry)"
    r",? (?-i:[A-Z][a-z]+)(?:[,!.]| -)"
)
_ASKING = _pattern(_QUESTION)
_RELATIVE = _pattern(r"(?:which|who|where|when)\b")
_SUPPOSED_OF_SELF = _pattern(rf"\b(?:if|that|say|saying) {_SELF}")
_FIRST_PERSON = _pattern(rf"\b(?:{_SELF}|me\b|us\b)")
_POINTING = _pattern(
    r"\b(?:s?he|s?hes|him|his|her|they|theyre|them|their|its"
    r"|(?<!make )(?<!made )it(?! (?:takes|took|seems|turns)"
    r"|(?:'s| is| was) (?:\w+ ){1,2}(?:to|how|when|that) )"
    r"|(?<=\w )there(?!'s| is| are| w)"
    r"|(?:that|this|these|those)(?='s| (?:is|was|are|were|one|for|since)\b|$)"
    r"|(?:quit|stopped|gave up|started|finished)(?= (?:in \d|last|\w+ \w+ ago)|$)"
    r"|(?<=\w )one(?= (?:last|for|in|from|at)\b|$))\b"
)
_THING = re.compile(
    r"\b(?i:an?|the|my|our|some|this|these|two|three|\d+) (?!lot|bit|while|few|is\b|was\b|are\b)[\w\"“]"
    r"|(?<=\w )[A-Z][a-z]|\b(?i:mum|mom|dad)\b|\b(?i:love|like|enjoy|started|play|do|into|been|used to) [a-z]{4}"
    r"|^(?!It|Th|She|Her|His)[A-Z]\w+(?:['’]s| is| has| was| and)\b"
)
_WHOLE_CLAUSE = re.compile(r"(?:\w+ ){3}\w+(?:,| and| but| -| because) ")
_FINITE_VERB = _pattern(r"\w (?:is|are|was|were|has|have|sounds?|looks?|seems?) |\byour?\b")
_ONLY_ENGLISH = _pattern(r"\b(?:the|and|with|our|uses|i'm|i've|ive|i am|i have)\b")
_NOT_SPEECH = re.compile(rf"{GAP}|\*\*| \| |\t")  # a hole, markup or a table
_PERSON = _pattern(r"\b(?:s?he|s?hes|him|his|her)\b")
_PERSON_NAMED = re.compile(r"\b(?:my|our) |\w [A-Z][a-z]")
# Other languages' commonest words. Beside "in", "a" and a name, one of them would pass for a typo.
_FOREIGN = re.compile(
    r"\b(?:[Ii]ch|und|ist|[Mm]eine?|[Ww]ir|[Jj]e|suis|est|une|[Nn]ous|[Ss]oy de|[Tt]engo|[Mm]is? \w+ es|una|que"
    r"|[Ii]k|een|[Mm]ijn|[Ss]ono|[Mm]i[ao] [a-z]+ è|[Ee]u sou|[Jj]ag|[Jj]eg|och)\b"
)
_SHORT_ENGLISH = ("i", "im", "my", "we", "to", "of", "it", "at", "by", "is", "go", "up")
_WORD = re.compile(r"[^\W\d_]+(?:['’]\w+)?")


@dataclass(frozen=True, slots=True)
class Clause:
    """Part of a sentence. `start` and `end` are its place in its turn's own words."""

    text: str
    start: int
    end: int
    asked: bool = False


@dataclass(frozen=True, slots=True)
class Candidate:
    """A clause that may be worth keeping."""

    clause: Clause
    turn_length: int  # in a long turn, less is about its writer
    antecedent: Clause | None = None  # the earlier clause that its "she" or "it" points to
    question: str = ""  # or else the question of the turn before, which it answers
    dangling: bool = False  # it points to something that was not found

    @property
    def context(self) -> str:
        return self.antecedent.text if self.antecedent else self.question

    @property
    def is_first_person(self) -> bool:
        return _FIRST_PERSON.search(f"{self.context} {self.clause.text}") is not None


def candidates(words: str, previous_turn: str = "") -> list[Candidate]:
    """The asserted English clauses of a turn's `own_words`."""
    question = _closing_question(previous_turn)
    found = []
    earlier: list[Clause] = []
    for clause in islice(_clauses(words), MAX_CLAUSES):
        if not clause.asked and len(clause.text) <= LONGEST_CLAUSE and not _NOT_SPEECH.search(clause.text):
            candidate = _in_context(Candidate(clause, len(words)), earlier, question)
            if _is_english(candidate):
                found.append(candidate)
        earlier.append(clause)
    return found


def _clauses(words: str) -> Iterator[Clause]:
    for sentence in _SENTENCE.finditer(words):
        parts = list(_parts(sentence[0]))
        has_question = any(_ASKING.match(sentence[0], start) for start, _ in parts)
        ends_asking = "?" in sentence[0][-3:]
        for start, end in parts:
            text = sentence[0][start:end].rstrip(" \t\r.!,;:-")
            asked = _ASKING.match(text) is not None
            if ends_asking and end == len(sentence[0]):
                # "Which is best, since I'm vegan?" ends in a statement.
                asked = asked or not has_question or not _FIRST_PERSON.match(text)
            if not asked:
                text = text.rstrip("?!")
            if text:
                offset = sentence.start() + start
                yield Clause(text, offset, offset + len(text), asked)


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
    if _LEAD_IN.match(left) and not ("," in left and _FIRST_PERSON.search(left)):
        return True
    last_phrase = re.split(r",? but |, and | - ", left)[-1]
    return last_phrase != left and _LEAD_IN.match(last_phrase) is not None


def _joins_nouns(left: str, right: str) -> bool:
    """Whether an "and" is that of "Tavi and I", or of "with my son and my niece"."""
    if right.lower().startswith(("my ", "our ")):
        return not re.match(
            r"\w+ (?:\w+ ){1,3}(?:is|are|was|were|has|have|\w+(?:s|ed)) \w|\w+ \w+['’]s ", right
        )
    if not re.match(r"[Ii] ", right):
        return False
    last = left.rpartition(", ")[2]
    if re.search(r"\b(?:i|im|ive|we|is|was|are|has|it|that)\b", last, re.IGNORECASE):
        return False
    return len(last.split()) <= 5


def _in_context(candidate: Candidate, earlier: list[Clause], question: str) -> Candidate:
    text = candidate.clause.text
    points = _points_back(text)
    if points:
        for other in reversed(earlier[-_LOOK_BACK:]):
            if GAP in other.text or len(other.text) > LONGEST_CONTEXT:
                return replace(candidate, dangling=True)
            if _may_name(other, text):
                return replace(candidate, antecedent=other)
    opens_turn = all(len(other.text.split()) <= 3 for other in earlier)
    if question and opens_turn and (points or _is_fragment(text)):
        return replace(candidate, question=question)
    return replace(candidate, dangling=points)


def _may_name(other: Clause, pointing: str) -> bool:
    """Whether an earlier clause has something for a pronoun to stand for."""
    if _points_back(other.text):
        return False
    if other.asked and _PERSON.search(pointing):
        return _PERSON_NAMED.search(other.text) is not None
    return _THING.search(other.text) is not None or _content_words(other.text) >= 3


def _is_fragment(text: str) -> bool:
    """Whether it is a bare answer, such as "A Pixel 8" or "my sister"."""
    if re.search(r"\b(?:i|im|ive|we|weve)\b", text, re.IGNORECASE) or _FINITE_VERB.search(text):
        return False
    return len(text.split()) <= _LONGEST_FRAGMENT


def _points_back(text: str) -> bool:
    """Whether a pronoun comes before anything that it could stand for."""
    pronoun = _POINTING.search(text)
    if pronoun is None:
        return False
    before = text[: pronoun.start()]
    return not (_THING.search(before) or _WHOLE_CLAUSE.search(before) or _content_words(before) >= 3)


def _content_words(text: str) -> int:
    return sum(not term.endswith("li") for term in terms(text))  # "li" ends an adverb's stem


def _closing_question(turn: str) -> str:
    """The question that a turn ends with, or that only a short remark follows."""
    if "?" not in turn[-2 * _LONGEST_QUESTION :]:
        return ""
    words = own_words(turn)
    for sentence in reversed(_SENTENCE.findall(words[-4 * _LONGEST_QUESTION :])[-2:]):
        if sentence.endswith("?") and len(sentence) <= _LONGEST_QUESTION and GAP not in sentence:
            return str(sentence[_after_opener(sentence, 0) :])
    return ""


def _is_english(candidate: Candidate) -> bool:
    """Names count for nothing, being in no dictionary. A bare name is in the language of its question."""
    text = candidate.clause.text
    if candidate.question and len(text.split()) <= 2 and text.isascii():
        text = candidate.question
    words: list[float] = []
    for index, word in enumerate(_WORD.findall(text)):
        if len(word) <= 2 and word.lower() not in _SHORT_ENGLISH:
            continue
        english = looks_english(re.split("n?['’]", word)[0]) or word.lower().endswith(("n't", "n’t"))
        if english or not word[0].isupper():
            words.append(english)
        elif index == 0:
            words.append(0.5)  # a name, or a foreign word
    if _ONLY_ENGLISH.search(text):
        # Jargon and typos are in no dictionary either: "the frontend is plain js with jquery".
        return sum(words) >= _ENGLISH_SHARE / 2 * len(words)
    return bool(words) and sum(words) >= _ENGLISH_SHARE * len(words) and not _FOREIGN.search(text)
