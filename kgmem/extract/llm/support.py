"""Whether a turn supports a fact that a model draws from it. No model is asked.

In every language the turn must hold the value and the subject, and must not ask or deny it. English is
also checked for who it is about, and for how it states the predicate.
"""

import re
from datetime import UTC, datetime, timedelta

from kgmem.beliefs.predicates import PREDICATES
from kgmem.extract.llm import cues
from kgmem.extract.llm.statements import Rejected
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.wording import (
    asks,
    clause_with,
    holds,
    is_english,
    names,
    own_words,
    sentences,
)
from kgmem.records import Message
from kgmem.text.dates import periods

_NEGATIVE_PREDICATE = re.compile(
    r"dislike|allergic|avoid|hate|diet|(^|[_ ])(no|not|never|cannot|\w+n'?t)([_ ]|$)"
)
_HOPEFUL_PREDICATE = re.compile("want|wish|plan|hope|goal|dream|consider|intend")
_SMALL_TALK = re.compile(r"(?:(?:yes|no|ok|okay|sure|thanks|thank you|hi|hello|bye)\b\W*)+", re.IGNORECASE)
_RELATIONS = ("has", "married", "partner")


def check_assertion(fact: Known, turn: int, window: Window) -> None:
    message = window.turns[turn - 1]
    if is_assistant(message, fact) and any(holds(" ".join(known), " ".join(fact)) for known in window.known):
        raise Rejected("an assistant only repeats a known fact")
    if _SMALL_TALK.fullmatch(fact.value):
        raise Rejected(f"{fact.value!r} is only small talk")
    objections = [
        objection_to_subject(fact, sentence, turn, window) or _objection(fact, sentence, turn, window)
        for sentence in sentences(message.text)
        if holds(sentence, fact.value)
    ]
    if all(objections):
        raise Rejected(next(filter(None, objections), f"t{turn} does not say {fact.value!r}"))


def supported_time(since: str | None, value: str, message: Message) -> datetime | None:
    """The model's date if the turn bears it out, else a past one named beside the value, else None."""
    said, text = message.at, own_words(message.text)
    given = _as_time(since, said) if since else None
    if said is None:
        return given if given and str(given.year) in text else None
    if given and given.date() != said.date():
        if named := periods(text, said):
            # "This year" must not sort before what was said in March.
            if any(p.start <= given < p.end and not p.start <= said < p.end for p in named):
                return given
        elif str(given.year) in text or (
            not is_english(text) and 0 < (said - given) / timedelta(days=31) < 1
        ):
            return given
    beside = next(
        (clause_with(value, sentence) for sentence in sentences(text) if holds(sentence, value)), ""
    )
    return next((period.start for period in periods(beside, said) if period.end <= said), None)


def is_assistant(message: Message, fact: Known) -> bool:
    """A named character in the assistant's role still speaks for itself."""
    for_itself = message.speaker is not None and message.speaker.casefold() == fact.subject.casefold()
    return message.role == "assistant" and not for_itself


def objection_to_subject(fact: Known, sentence: str, turn: int, window: Window) -> str | None:
    message = window.turns[turn - 1]
    speaker, subject = window.speaker_of(message), fact.subject
    if is_assistant(message, fact):
        people = (other for other in (*window.earlier, *window.excerpt.messages) if other.role == "user")
        barred = {"user", "assistant", window.excerpt.user_name, *map(window.speaker_of, people)}
        if any(holds(subject, name) or holds(name, subject) for name in barred) or cues.YOU.search(sentence):
            return "an assistant's turn does not support a fact about the user or itself"
    elif subject.casefold() == speaker.casefold():
        return f"t{turn} says this of someone else" if _is_of_another(fact, sentence) else None
    else:
        # "My sister" may be written as "Ana's sister", or as "hermana de Ana".
        owner = re.escape(speaker)
        subject = re.sub(rf"(?i)^{owner}['’]s | \w{{1,3}} {owner}$", "", subject)
    if names(sentence, subject):
        return None
    # Only a pronoun, or a language that can drop one, reaches back to a name.
    reaches_back = cues.THIRD_PERSON.search(sentence) or not is_english(sentence)
    nearby = [own_words(other.text) for other in (*window.before(turn), message)]
    if reaches_back and any(names(text, subject) for text in nearby):
        return None
    return f"t{turn} is not about {fact.subject}"


def _as_time(since: str, said: datetime | None) -> datetime | None:
    year, month, day = [*map(int, since.split("-")), 1, 1][:3]
    try:
        return datetime(year, month, day, tzinfo=said.tzinfo if said else UTC) if year > 1 else None
    except ValueError:
        return None


def _is_of_another(fact: Known, sentence: str) -> bool:
    clause = clause_with(fact.value, sentence)
    if cues.SELF.search(clause) or fact.predicate.startswith(_RELATIONS):
        return False
    if relative := cues.RELATIVE.search(clause):
        return not holds(f"{fact.predicate} {fact.value}", relative[0].split()[-1])
    if cues.ABOUT_ANOTHER.match(clause):
        return not cues.FIRST_PERSON.search(clause)
    opener = re.match(r"\W*([A-Z]\w+) (is|has|quit|left|sold|\w{3,}(s|ed)) ", clause)
    if opener is None or cues.FIRST_PERSON.search(clause) or not is_english(sentence):
        return False
    return (
        names(clause, opener[1])
        and not holds(" ".join(fact), opener[1])
        and not cues.OPENERS.match(opener[1])
    )


def _objection(fact: Known, sentence: str, turn: int, window: Window) -> str | None:
    clause = clause_with(fact.value, sentence)
    if asks(sentence) and sentence.endswith(clause):
        return f"t{turn} only asks"
    supposes = cues.SUPPOSES.search(sentence[: sentence.find(clause)] + clause)
    if supposes and not _HOPEFUL_PREDICATE.search(fact.predicate):
        return f"t{turn} only supposes or wishes it"
    said = window.turns[turn - 1].at
    if said and fact.predicate in PREDICATES and any(p.start > said for p in periods(clause, said)):
        return f"t{turn} only plans it"
    is_negative = _NEGATIVE_PREDICATE.search(fact.predicate) or cues.DENIES.search(fact.value)
    if not is_negative and cues.DENIES.search(clause):
        return f"t{turn} denies it"
    if fact.predicate not in PREDICATES or not is_english(sentence):
        return None
    if _is_over(fact, clause) or (fact.predicate == "likes" and cues.HATES.search(clause)):
        return f"t{turn} says the opposite, or that it is over"
    # A short reply takes its predicate from the question before it.
    asked = [
        question for other in window.before(turn)[-1:] for question in sentences(other.text) if asks(question)
    ]
    states = cues.STATES.get(fact.predicate)
    if states and not any(map(states.search, (sentence, *asked))):
        return f"t{turn} names {fact.value!r}, but not as {fact.predicate}"
    return None


def _is_over(fact: Known, clause: str) -> bool:
    """As Porto is in "I left Porto for Ghent", and Ghent is not."""
    ending = cues.ENDS.search(clause) or cues.PAST.search(clause)
    given_up = re.split(r"\b(?:to|for|with|and)\b", clause[ending.end() :])[0] if ending else ""
    return holds(given_up, fact.value)
