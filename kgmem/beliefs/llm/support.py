"""Whether a turn supports what a model says that it does. No model is asked.

In every language the turn must hold the value and the subject, and must not ask or deny it. English is
also checked for who it is about, and for how it states the predicate.
"""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from kgmem.beliefs.llm import cues
from kgmem.beliefs.llm.statements import Rejected
from kgmem.beliefs.llm.window import Known, Window
from kgmem.beliefs.predicates import PREDICATES
from kgmem.language.dates import periods
from kgmem.language.terms import STOP_WORDS, terms
from kgmem.records import Message

VALUE_SHARE = 0.66
SUMMARY_SHARE = 0.5

# Recalled memory, code and quotations that were pasted into a turn are not its speaker's words.
_PASTED = re.compile(
    r"<(?P<tag>[\w-]{0,20}(?:memor|context|recall)[\w-]{0,20})\b[^>\n]{0,200}>.*?(?:</(?P=tag)>|\Z)"
    r"|```.*?(?:```|\Z)|^>[^\n]*"
    r"|^[^\n]{0,40}\b(?:memory|memories|recalled|known facts)\b[^\n.]{0,30}(?:\n[ \t]*[-*•\[\d][^\n]*)+",
    re.IGNORECASE | re.DOTALL | re.MULTILINE,
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!\b[A-Z]\.)(?<!\b(?:Dr|Mr|Ms|St)\.)(?<!Mrs\.)\s+|(?<=[。！？؟])|\n")
_CLAUSE_END = re.compile(
    r"[,;:，、—–]\s|[，、—]| - |\b(?:but|and(?= (?:i|we|my|he|she|they|now)\b)|because|so|pero|aber|mais)\b",
    re.I,
)
_NEGATIVE_PREDICATE = re.compile(
    r"dislike|allergic|avoid|hate|diet|(^|[_ ])(no|not|never|cannot|\w+n'?t)([_ ]|$)"
)
_HOPEFUL_PREDICATE = re.compile(r"want|wish|plan|hope|goal|dream|consider|intend")


def own_words(message: Message) -> str:
    return _own_words(message.text)


def share_found(phrase: str, text: str) -> float:
    """How much of a phrase is in a text, from 0 to 1. One wrong number makes it 0."""
    wanted, present = _terms(phrase), _terms(text)
    if not wanted:
        return float(bool(phrase.strip() and re.search(rf"(?<!\w){re.escape(phrase)}(?!\w)", text, re.I)))
    missing = [term for term in wanted - present if not any(_inflects(term, other) for other in present)]
    if any(character.isdigit() for term in missing for character in term):
        return 0.0
    return 1 - len(missing) / len(wanted)


def is_named(name: str, message: Message) -> bool:
    return bool(_terms(name)) and share_found(name, message.text) == 1


def check_assertion(fact: Known, turn: int, window: Window) -> None:
    message = window.turns[turn - 1]
    if _is_assistant(message, fact, window) and fact in window.known:
        raise Rejected("an assistant only repeats a known fact")
    objections = [
        _objection_to_subject(fact, sentence, turn, window) or _objection(fact, sentence, turn, window)
        for sentence in _sentences_with(fact, message)
    ]
    if all(objections):
        raise Rejected(next(filter(None, objections), f"t{turn} does not say {fact.value!r}"))


def check_withdrawal(fact: Known, turn: int, window: Window, *, was_true: bool) -> None:
    """To end or retract a fact, the turn must speak of it and say that it is over, or was wrong."""
    message = window.turns[turn - 1]
    if _is_assistant(message, fact, window):
        raise Rejected("an assistant's turn cannot end or retract a fact")
    says_so = _ends if was_true else _corrects
    for sentence in _sentences(own_words(message)):
        is_plain = not (_asks(sentence) or cues.SUPPOSES.search(sentence))
        if is_plain and says_so(fact, sentence, turn, window):
            if not _objection_to_subject(fact, sentence, turn, window):
                return
    raise Rejected(f"t{turn} does not say that this fact {'has ended' if was_true else 'was wrong'}")


def supported_time(since: str | None, message: Message) -> datetime | None:
    """The model's date if the turn bears it out. None leaves the fact at the time that it was said."""
    if since is None:
        return None
    said = message.at
    year, month, day = [*map(int, since.split("-")), 1, 1][:3]
    try:
        time = datetime(year, month, day, tzinfo=said.tzinfo if said else UTC)
        time.astimezone(UTC)
    except (ValueError, OverflowError):
        return None
    if said and time.date() == said.date():
        return None
    text = own_words(message)
    if named := periods(text, said) if said else []:
        return time if any(period.start <= time < period.end for period in named) else None
    is_recent = said is not None and timedelta() < said - time < timedelta(days=31)
    return time if since[:4] in text or (is_recent and not _is_english(text)) else None


@lru_cache(maxsize=64)
def _own_words(text: str) -> str:
    return _PASTED.sub("\n", text).replace("’", "'")


@lru_cache(maxsize=4096)
def _terms(text: str) -> frozenset[str]:
    return frozenset(terms(text))


def _inflects(term: str, other: str) -> bool:
    """Whether `other` is `term` with another ending, as Москве is Москва: the stemmer knows only English."""
    stem = term[:-1] if len(term) > 4 else term
    return len(stem) >= 4 and other.isalpha() and other.startswith(stem) and len(other) - len(stem) <= 2


def _sentences(text: str) -> list[str]:
    return [sentence for sentence in _SENTENCE_END.split(text) if sentence.strip()]


def _sentences_with(fact: Known, message: Message) -> Iterator[str]:
    names = [word for word in fact.value.split()[1:] if word[0].isupper()]
    for sentence in _sentences(own_words(message)):
        if _holds(sentence, fact.value) and all(share_found(name, sentence) for name in names):
            yield sentence


def _holds(text: str, phrase: str) -> bool:
    return share_found(phrase, text) >= VALUE_SHARE


def _clause_with(value: str, sentence: str) -> str:
    return next((clause for clause in _CLAUSE_END.split(sentence) if _holds(clause, value)), sentence)


def _is_english(text: str) -> bool:
    return bool(cues.ENGLISH.search(text)) and not cues.NOT_ENGLISH.search(text)


def _asks(sentence: str) -> bool:
    return sentence.rstrip(" \"'!)").endswith(("?", "？", "؟"))


def _is_assistant(message: Message, fact: Known, window: Window) -> bool:
    """A named character in the assistant's role still speaks for itself."""
    for_itself = message.speaker is not None and message.speaker.casefold() == fact.subject.casefold()
    return message.role == "assistant" and not for_itself


def _objection_to_subject(fact: Known, sentence: str, turn: int, window: Window) -> str | None:
    message, subject = window.turns[turn - 1], fact.subject.casefold()
    if _is_assistant(message, fact, window):
        people = (other for other in (*window.earlier, *window.excerpt.messages) if other.role == "user")
        users = {"user", window.excerpt.user_name, *map(window.speaker_of, people)}
        if any(_holds(fact.subject, user) for user in users) or subject == "assistant":
            return "an assistant's turn does not support a fact about the user or itself"
    elif subject == window.speaker_of(message).casefold():
        return f"t{turn} says this of someone else" if _is_of_another(fact, sentence) else None
    if share_found(fact.subject, sentence) == 1:
        return None
    # Only a pronoun, or a language that can drop one, reaches back to a name.
    reaches_back = cues.THIRD_PERSON.search(sentence) or not _is_english(sentence)
    nearby = "\n".join(own_words(other) for other in (*window.before(turn), message))
    return (
        None
        if reaches_back and share_found(fact.subject, nearby) == 1
        else f"t{turn} is not about {fact.subject}"
    )


def _is_of_another(fact: Known, sentence: str) -> bool:
    clause = _clause_with(fact.value, sentence)
    if cues.SELF.search(clause) or fact.predicate.startswith(("has", "married", "partner")):
        return False
    if cues.RELATIVE.search(clause):
        return fact.predicate in PREDICATES
    if cues.FIRST_PERSON.search(sentence) or _holds(clause, fact.subject) and fact.subject != "user":
        return False
    opens_with_name = re.match(r"\W*[A-Z]\w+ (is|has|\w{3,}s) ", clause) and _is_english(sentence)
    return bool(
        cues.ABOUT_ANOTHER.match(clause) or (opens_with_name and not _holds(clause.split()[0], fact.value))
    )


def _objection(fact: Known, sentence: str, turn: int, window: Window) -> str | None:
    clause = _clause_with(fact.value, sentence)
    if _asks(sentence) and sentence.endswith(clause):
        return f"t{turn} only asks"
    if cues.SUPPOSES.search(sentence[: sentence.find(clause)] + clause) and not _HOPEFUL_PREDICATE.search(
        fact.predicate
    ):
        return f"t{turn} only supposes or wishes it"
    is_negative = _NEGATIVE_PREDICATE.search(fact.predicate) or cues.DENIES.search(fact.value)
    if not is_negative and cues.DENIES.search(clause):
        return f"t{turn} denies it"
    if fact.predicate in PREDICATES and _is_english(sentence):
        is_hated = fact.predicate == "likes" and re.search(r"\b(hate|dislike|detest|loathe)", clause)
        if is_hated or _is_left_behind(fact, clause):
            return f"t{turn} says the opposite"
        # A short reply takes its predicate from the question before it.
        asked = [
            question
            for other in window.before(turn)[-1:]
            for question in _sentences(other.text)
            if _asks(question)
        ]
        states = cues.STATES.get(fact.predicate)
        if states and not any(map(states.search, (sentence, *asked))):
            return f"t{turn} names {fact.value!r}, but not as {fact.predicate}"
    return None


def _is_left_behind(fact: Known, clause: str) -> bool:
    """As Porto is in "I left Porto for Ghent", and Ghent is not."""
    ending = cues.ENDS.search(clause)
    if ending is None:
        return False
    given_up = re.split(r"\b(?:to|for|with|and|at the|in the)\b", clause[ending.end() :])[0]
    return _holds(given_up, fact.value)


def _speaks_of(fact: Known, text: str) -> bool:
    """Whether it names the value itself, and not something named after it: "the Brightmill chess club"."""
    if not _holds(text, fact.value):
        return False
    longer = re.search(rf"{re.escape(fact.value)} ([\w-]+)(?![\w'])", text, re.IGNORECASE)
    if longer is None or not _is_english(text):
        return True
    return longer[1].lower() in STOP_WORDS or bool(cues.AFTER_A_NAME.fullmatch(longer[1]))


def _states(fact: Known, text: str) -> bool:
    cue = cues.STATES.get(fact.predicate)
    if cue and _is_english(text):
        return bool(cue.search(text))
    return share_found(fact.predicate.replace("_", " "), text) > 0


def _ends(fact: Known, sentence: str, turn: int, window: Window) -> bool:
    for clause in _CLAUSE_END.split(sentence):
        denies, ends = bool(cues.DENIES.search(clause)), bool(cues.ENDS.search(clause))
        if _speaks_of(fact, clause):
            if not _is_english(sentence):
                return ends != denies
            if ends:
                arrives = re.search(rf"\b(?<!used )(to|for) {re.escape(fact.value)}", clause, re.IGNORECASE)
                return not denies and not (arrives and not _states(fact, clause))
            if denies and (_states(fact, clause) or fact.predicate not in cues.STATES):
                return True
        elif PREDICATES.get(fact.predicate, True) and not _holds(sentence, fact.value):
            # "I quit my job" needs no name, since there is only the one.
            if _states(fact, clause) and (cues.NO_LONGER.search(clause) if denies else ends):
                return True
    return False


def _corrects(fact: Known, sentence: str, turn: int, window: Window) -> bool:
    text = own_words(window.turns[turn - 1])
    if _speaks_of(fact, sentence):
        clause = _clause_with(fact.value, sentence)
        is_denied = cues.DENIES.search(clause) and not (
            cues.NO_LONGER.search(clause) or cues.ENDS.search(clause)
        )
        return bool(cues.TAKES_BACK.search(text) or (is_denied and cues.CORRECTS.search(text)))
    # "Sorry, I meant Ghent" takes back what was just said.
    just_said: Sequence[Message] = window.before(turn)[-2:]
    return bool(cues.TAKES_BACK.search(sentence)) and any(_holds(own_words(m), fact.value) for m in just_said)
