"""Whether an asserted fact is grounded: the cited turns hold its value, and its subject is someone real.

What the words mean is the model's to judge. Word lists that guessed at wishes, questions and denials
rejected one line in six, most of them right.
"""

import re
from collections.abc import Sequence
from itertools import pairwise

from kgmem.beliefs.predicates import PREDICATES
from kgmem.extract.llm import times
from kgmem.extract.llm.evidence import SMALL_TALK, Evidence, is_assistant, refuses
from kgmem.extract.llm.lines import Rejected
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.wording import Word, any_of, clauses, own_words, sentences, text_of, words
from kgmem.records import Message

ALIAS = "also_known_as"
ADDED_SHARE = 1 / 3  # of a value's words, that may be the model's own

# What a model may write though nobody said it: to whom a fact belongs, and the verb that makes a clause.
_UNNAMED_SUBJECTS = "user assistant team project repo repository codebase app company household family"
_LIGHT_WORDS = "user use go keep avoid prefer choose switch always never"

_FIRST_PERSON = any_of("i me my mine we us our")
_SAYS_OF_ANOTHER = re.compile(r"\W*s?he (?!is\b|was\b)\w+s\b", re.IGNORECASE)
_POINTS_BACK = re.compile(r"\w (?:him|her|them|there|it)\b", re.IGNORECASE)
_SOMEONE = any_of("he she him her we")
_NEGATIVE = any_of("dislikes allergic* avoid* hates? declin* reject* no not never cannot")
_RELATIONS = ("has_child", "has_friend", "has_parent", "has_pet", "has_sibling", "married_to", "partner_of")


def grounded_value(value: str, evidence: Evidence) -> str:
    """The value, less any date in brackets that the turns do not bear out."""
    said, text = evidence.sources[-1].at, "\n".join(evidence.text())
    for date in times.ISO_DATE.findall(value):
        period = times.period_of(date, said)
        if date in text or (period and times.bears_out(text, said, period)):
            continue
        value = re.sub(rf"\s*\([^()]*{date}[^()]*\)", "", value)
        if date in value:
            raise Rejected(f"the turn does not bear out {date}")
    return value


def supporting(fact: Known, evidence: Evidence, window: Window, aliases: Sequence[Known]) -> list[Message]:
    """The turns that the fact rests on; raises Rejected if there are none."""
    if SMALL_TALK.fullmatch(fact.value):
        raise Rejected(f"{fact.value!r} is only small talk")
    _check_subject(fact, window)
    value = times.ISO_DATE.sub("", fact.value)
    if value != fact.value and not words(value):
        return evidence.sources  # only a date, which is checked already

    sources, said = [], []
    for source in evidence.sources:
        parts = _said_in(source, fact, evidence, window)
        parts += other_names(parts, aliases)
        if text_of(*parts).has_any(words(value)) or text_of(*parts).names(value):
            sources.append(source)
            said += parts
    if sources and _holds(said, value, _lent(fact, said, evidence, window)):
        return sources
    if refers_to_earlier(value, evidence, window) or _refers_to_relation(fact, evidence, window):
        return evidence.sources
    raise Rejected(f"the cited turn does not say {fact.value!r}")


def _said_in(source: Message, fact: Known, evidence: Evidence, window: Window) -> list[str]:
    """A turn's words, with those of the turn before if it took them up."""
    own = own_words(source.text)
    is_of_speaker = fact.subject == window.speaker_of(source)
    if is_assistant(source, fact) and fact in window.known:
        raise Rejected("an assistant only repeats a known fact")
    if is_of_speaker and _is_of_another(fact, own):
        raise Rejected("the turn says this of someone else")
    question = evidence.answered.get(source.id)
    if question is None:
        return [own]
    is_negative = _NEGATIVE.search(f"{fact.predicate.replace('_', ' ')} {fact.value}")
    if refuses(source) and is_of_speaker and not is_negative:
        return [own]
    # An assistant that recites a memory must not strengthen it.
    if is_assistant(question, fact) and fact in window.known:
        return [own]
    return [own, own_words(question.text)]


def _is_of_another(fact: Known, text: str) -> bool:
    """As the bees are in "She keeps bees", and the bike is not in "She lends me a bike"."""
    found = False
    for sentence in sentences(text):
        if text_of(sentence).names(fact.value):
            if _FIRST_PERSON.search(sentence) or not _SAYS_OF_ANOTHER.match(sentence):
                return False
            found = True
    return found


def _check_subject(fact: Known, window: Window) -> None:
    """A name must be one that the model was shown. A thing may be described in words of its own."""
    shown = [window.excerpt.user_name, _UNNAMED_SUBJECTS]
    for message in (*window.earlier, *window.turns):
        shown += [window.speaker_of(message), own_words(message.text)]
    for known in window.known:
        shown.append(" ".join(known))
    text, subject = text_of(*shown), words(fact.subject)
    if text.names(fact.subject):
        return
    if not text.has_any(subject) or any(map(_must_be_said, text.lacks(subject))):
        raise Rejected(f"the turns do not name {fact.subject}")


def other_names(said: Sequence[str], aliases: Sequence[Known]) -> list[str]:
    """The model calls a person by one name throughout, whichever the turn uses."""
    return [alias.subject for alias in aliases if text_of(*said).names(alias.value)]


def _lent(fact: Known, said: Sequence[str], evidence: Evidence, window: Window) -> list[str]:
    """Words that may complete a value: "18, not 8" leaves the street to the address that it corrects."""
    lent = [fact.subject, _LIGHT_WORDS]
    if fact.predicate not in PREDICATES:
        lent.append(re.sub(r"[\d_]", " ", fact.predicate))
    older = [own_words(message.text) for message in evidence.context if message not in evidence.sources]
    for known in window.known:
        lent.append(known.subject)
        if known.predicate in _RELATIONS:
            lent.append(known.value)
        if known[:2] == fact[:2]:
            older.append(known.value)
    for text in older:
        # Unless the turn adds something to it, the value is the old one, with a wrong citation.
        if text_of(*said).has_any(text_of(text).lacks(words(fact.value))):
            lent.append(text)
    return lent


def _holds(said: Sequence[str], value: str, lent: Sequence[str]) -> bool:
    """Whether every name and number was said, and the model added few words and swapped none."""
    wanted = words(value)
    unsaid = text_of(*said).lacks(wanted)
    missing = text_of(*lent).lacks(unsaid)
    if any(map(_must_be_said, missing)) or len(missing) > ADDED_SHARE * len(wanted):
        return False
    return not any(_replaces_a_word(word, wanted, said) for word in missing)


def _must_be_said(word: Word) -> bool:
    return word.is_name or word.is_number


def _replaces_a_word(word: Word, value: Sequence[Word], said: Sequence[str]) -> bool:
    """As "imperial" does in "answer in imperial units", if the turn has "answer in metric units"."""
    place = value.index(word)
    before, after = value[max(place - 1, 0) : place], value[place + 1 : place + 2]
    for clause in clauses("\n".join(said)):
        for left, right in pairwise(words(clause)):
            if before and _is_among(left, before) and not _is_among(right, value):
                return True
            if after and _is_among(right, after) and not _is_among(left, value):
                return True
    return False


def _is_among(word: Word, others: Sequence[Word]) -> bool:
    return any(word.forms & other.forms for other in others)


def refers_to_earlier(value: str, evidence: Evidence, window: Window) -> bool:
    """As "I live there now" does, after a turn that came in an earlier call and so cannot be cited."""
    if not any(map(_POINTS_BACK.search, evidence.own_text())):
        return False
    for message in evidence.context:
        if message in window.earlier and text_of(own_words(message.text)).names(value):
            return True
    return False


def _refers_to_relation(fact: Known, evidence: Evidence, window: Window) -> bool:
    """As "we got married" does to the partner who is known already."""
    if fact in window.known or fact.predicate not in _RELATIONS:
        return False
    for known in window.known:
        if known.predicate in _RELATIONS and known._replace(predicate=fact.predicate) == fact:
            return any(map(_SOMEONE.search, evidence.own_text()))
    return False
