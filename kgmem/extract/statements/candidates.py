"""The clauses that a turn asserts, each with what it needs in order to stand alone."""

import re
from dataclasses import dataclass, replace
from itertools import islice

from kgmem.extract.statements.clauses import FIRST_PERSON, Clause, clauses, last_sentences, pattern
from kgmem.extract.statements.language import is_english
from kgmem.extract.statements.pasted import GAP, own_words
from kgmem.extract.statements.tense import PAST_TENSE
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

MAX_CLAUSES = 100  # of a turn
LONGEST_CLAUSE = 320
LONGEST_CONTEXT = 200
_LONGEST_QUESTION = 120
_LONGEST_FRAGMENT = 12  # in words
_LOOK_BACK = 3  # clauses

_POINTING = pattern(
    r"\b(?:s?he|s?hes|him|his|her|they|theyre|them|their|its"
    r"|(?<!make )(?<!made )it(?! (?:takes|took|seems|turns)"
    r"|(?:'s| is| was) (?:\w+ ){1,2}(?:to|how|when|that) )"
    r"|(?<=\w )there(?!'s| is| are| w)"
    r"|(?:that|this|these|those)(?='s| (?:is|was|are|were|one|for|since)\b|$)"
    r"|(?:quit|stopped|gave up|started|finished)(?= (?:in \d|last|\w+ \w+ ago)|$)"
    r"|(?<=\w )one(?= (?:last|for|in|from|at)\b|$))\b"
)
# Something that a pronoun could stand for.
_THING = deferred(
    r"\b(?i:an?|the|my|our|some|this|these|two|three|\d+) (?!lot|bit|while|few|is\b|was\b|are\b)[\w\"“]"
    r"|(?<=\w )[A-Z][a-z]|\b(?i:mum|mom|dad)\b"
    r"|\b(?i:love|like|enjoy|started|play|do|into|been|used to) [a-z]{4}"
    r"|^(?!It|Th|She|Her|His)[A-Z]\w+(?:['’]s| is| has| was| and)\b"
)
_WHOLE_CLAUSE = deferred(r"(?:\w+ ){3}\w+(?:,| and| but| -| because) ")
_OBJECT = pattern(r"(?:it|them|him|there)\b(?!'| (?:is|was|has|took|takes|cost|will|would)\b)")
_SECOND_VERB = pattern(r"[,(-]|\b(?:and|but|so|because|since|when|while|if|after|before|that|to|n)\b")
_FINITE_VERB = pattern(
    r"\w (?:is|are|was|were|has|have|sounds?|looks?|seems?|(?:wo|ca|do|does|did|is)n'?t|will) |\byour?\b"
)
# What follows an offer or a pleasantry is a wish or news of its own, and no answer to it.
_OFFER = pattern(
    r"(?:(?:shall|should|can|may) (?:i|we)|(?:how|what) about|(?:would|do) you (?:like|want|need)"
    r"(?= (?:me|an?|the|some|to|help|more)\b)|want|need|fancy|(?:is there )?anything else"
    r"|(?:how|what)(?: else)? (?:can|may) i)\b"
)
_PLEASANTRY = pattern(
    r"(?:how(?:'s| is| are| was| have) (?:you|things|it going|life|your (?:day|week|morning))(?: \w+)?"
    r"|what(?:'s| is) (?:up|new))\?"
)
_NARROWING = pattern(r"(?:no|not|nothing|none)\b")
_NAMES_NOTHING = pattern(r"(?:how|what) \w+ (?:you (?:feel|think) (?:about|of) )?(?:it|that)(?: go)?\?")
_NO_SUBJECT = pattern(rf"(?:just |then |mostly )?(?:{PAST_TENSE}) ")
_NOT_SPEECH = deferred(rf"{GAP}|\*\*| \| |\t")  # a hole, markup or a table
_PERSON = pattern(r"\b(?:s?he|s?hes|him|his|her)\b")
_PERSON_NAMED = deferred(r"\b(?:my|our) |\w [A-Z][a-z]")


@dataclass(frozen=True, slots=True)
class Candidate:
    """A clause that may be worth keeping."""

    clause: Clause
    turn_length: int  # in a long turn, less is about its writer
    antecedent: Clause | None = None  # the earlier clause that its "she" or "it" points to
    question: str = ""  # or else the question of the turn before, which it answers
    dangling: bool = False  # it points to something that was not found
    about_the_task: bool = False  # as "no stairs" is, after "Shall I look for a hotel?"

    @property
    def context(self) -> str:
        return self.antecedent.text if self.antecedent else self.question

    @property
    def is_first_person(self) -> bool:
        return FIRST_PERSON.search(f"{self.context} {self.clause.text}") is not None


def candidates(words: str, previous_turn: str = "") -> list[Candidate]:
    """The asserted English clauses of a turn's `own_words`."""
    question = _closing_question(previous_turn)
    found = []
    earlier: list[Clause] = []
    for clause in islice(clauses(words), MAX_CLAUSES):
        if not clause.asked and len(clause.text) <= LONGEST_CLAUSE and not _NOT_SPEECH.search(clause.text):
            candidate = _in_context(Candidate(clause, len(words)), earlier, question)
            if _is_english(candidate):
                found.append(candidate)
        earlier.append(clause)
    return found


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
    if not question or not opens_turn:
        return replace(candidate, dangling=points)
    if _answers(text, question) or (points and not _NAMES_NOTHING.fullmatch(question)):
        return replace(candidate, question=question)
    narrows_an_offer = bool(_OFFER.match(question) and _NARROWING.match(text))
    return replace(candidate, dangling=points, about_the_task=narrows_an_offer)


def _answers(text: str, question: str) -> bool:
    """Whether a clause is an answer that means little without its question."""
    if _OFFER.match(question) or _PLEASANTRY.match(question) or _NAMES_NOTHING.fullmatch(question):
        return False
    # After "How did the dog take it?", "slept all day" is not about its speaker.
    is_about_another = _NO_SUBJECT.match(text) and not re.search(r"\byou\b", question, re.IGNORECASE)
    return bool(is_about_another and not FIRST_PERSON.search(text)) or _is_fragment(text)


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
    if _OBJECT.match(text, pronoun.start()) and not _SECOND_VERB.search(before):
        return True  # in "the vet recommended it", "it" cannot be the vet
    return not (_THING.search(before) or _WHOLE_CLAUSE.search(before) or _content_words(before) >= 3)


def _content_words(text: str) -> int:
    return sum(not term.endswith("li") for term in terms(text))  # "li" ends an adverb's stem


def _closing_question(turn: str) -> str:
    """The question that a turn ends with, or that only one sentence follows."""
    if "?" not in turn[-2 * _LONGEST_QUESTION :]:
        return ""
    for sentence in reversed(last_sentences(own_words(turn)[-4 * _LONGEST_QUESTION :], 2)):
        if sentence.endswith("?") and len(sentence) <= _LONGEST_QUESTION and GAP not in sentence:
            return sentence
    return ""


def _is_english(candidate: Candidate) -> bool:
    """A bare name or number is in the language of the question that it answers."""
    text = candidate.clause.text
    if candidate.question and len(text.split()) <= 2 and text.isascii():
        return is_english(candidate.question)
    return is_english(text)
