"""Whether a turn says that a known fact is over, or was wrong. A model's verdict alone retires nothing."""

import re

from kgmem.extract.llm import cues
from kgmem.extract.llm.statements import Rejected
from kgmem.extract.llm.support import is_assistant, objection_to_subject
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.wording import asks, clause_with, clauses, holds, is_english, sentences, share_found
from kgmem.text.terms import STOP_WORDS

_POSSESSIVE = re.compile(r"\b(?:my|our|his|her|their|\w+'s)\b", re.IGNORECASE)


def check_ending(fact: Known, turn: int, window: Window) -> None:
    statements = _statements_about(fact, turn, window)
    if not any(_ends(fact, clause, sentence) for sentence in statements for clause in clauses(sentence)):
        raise Rejected(f"t{turn} does not say that this fact has ended")


def check_retraction(fact: Known, turn: int, window: Window) -> None:
    if not any(_corrects(fact, sentence, turn, window) for sentence in _statements_about(fact, turn, window)):
        raise Rejected(f"t{turn} does not say that this fact was wrong")


def _statements_about(fact: Known, turn: int, window: Window) -> list[str]:
    message = window.turns[turn - 1]
    if is_assistant(message, fact):
        raise Rejected("an assistant's turn cannot end or retract a fact")
    return [
        sentence
        for sentence in sentences(message.text)
        if not (asks(sentence) or cues.SUPPOSES.search(sentence))
        and not objection_to_subject(fact, sentence, turn, window)
    ]


def _ends(fact: Known, clause: str, sentence: str) -> bool:
    denies, ending = bool(cues.DENIES.search(clause)), cues.ENDS.search(clause)
    if not holds(sentence, fact.value):
        if denies:
            return bool(cues.NO_LONGER.search(clause)) and holds(clause, fact.predicate.replace("_", " "))
        unnamed = cues.ENDS_UNNAMED.get(fact.predicate)
        return bool(unnamed and unnamed.search(clause))
    if not _speaks_of(fact, clause):
        return False
    if not is_english(sentence):
        return bool(ending) != denies
    if ending:
        return not denies and _is_given_up(fact, clause[ending.end() :])
    return denies and _states(fact, clause)


def _is_given_up(fact: Known, after_verb: str) -> bool:
    """True of "quit my job at Brightmill" and "Biscuit died", and not of "lost my keys in Porto"."""
    if not holds(after_verb, fact.value):
        return True
    given_up, *rest = re.split(r"\b(?:in|at|near|to|for)\b", after_verb, maxsplit=1)
    return holds(given_up, fact.value) or (bool(rest) and _states(fact, given_up))


def _corrects(fact: Known, sentence: str, turn: int, window: Window) -> bool:
    text = window.turns[turn - 1].text
    if not _speaks_of(fact, sentence):
        # "Sorry, I meant Ghent" takes back what was just said.
        just_said = (other.text for other in window.before(turn)[-2:])
        takes_back = cues.TAKES_BACK.search(sentence) and not holds(text, fact.value)
        return bool(takes_back) and any(holds(said, fact.value) for said in just_said)
    clause = clause_with(fact.value, sentence)
    if cues.NO_LONGER.search(clause) or cues.ENDS.search(clause):
        return False
    if cues.DENIES.search(clause):
        is_of_it = _states(fact, clause) or not is_english(sentence)
        return bool(cues.TAKES_BACK.search(text) or (is_of_it and cues.CORRECTS.search(text)))
    is_the_correction = re.search(r"\b(meant|correction)\b", sentence, re.IGNORECASE)
    return bool(cues.TAKES_BACK.search(clause)) and not is_the_correction


def _speaks_of(fact: Known, text: str) -> bool:
    """Whether it names the value itself, and not something named after it: "the Brightmill chess club"."""
    if not holds(text, fact.value):
        return False
    longer = re.search(rf"{re.escape(fact.value)} ([\w-]+)(?![\w'])", text, re.IGNORECASE)
    if longer is None or not is_english(text):
        return True
    return longer[1].lower() in STOP_WORDS or bool(cues.AFTER_A_NAME.fullmatch(longer[1]))


def _states(fact: Known, text: str) -> bool:
    cue = cues.STATES.get(fact.predicate)
    if cue:
        # "I can't find my bike" denies something, but not that it is mine.
        return bool(cue.search(_POSSESSIVE.sub("", text)))
    return bool(cues.NO_LONGER.search(text)) or share_found(fact.predicate.replace("_", " "), text) > 0
