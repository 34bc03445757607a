"""Versions: hits that answer a question for the same thing at different times.

A question repeats the words in which a thing was first told, so the oldest version tends to match it best.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from kgmem.recall.question import Question
from kgmem.recall.rank.answers import Answer, Asked, answers_in, read_asked
from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column
from kgmem.records import Hit

COMPARED = 10  # of the best hits

# What speaks for and against a hit being a version of the best answer. No clue decides alone, since
# people seldom repeat their own words, and each clue misleads now and then.
_POINTS = {
    "meaning": 5.5,
    "score": 1.0,
    "words": 1.0,
    "like_value": 4.0,
    "words_without_value": 2.75,
    "change": 2.0,
    "asks_latest": 1.5,
    "asks_of_the_past": -1.0,
    "asks_of_a_speaker": -2.5,
    "one_off": -2.0,
    "another_person": -4.0,
    "another_possession": -1.0,
    "another_measure": -2.0,
    "counts_another": -1.5,
    "word_swapped": -2.0,
    "told_elsewhere": -2.0,
}
_ENOUGH_POINTS = 8.25
_CLEAR_LEAD = 2.0  # a version this far behind another is more likely a look-alike

_FIRST = re.compile(
    r"\b(?:at first|at the (?:start|beginning)|original(?:ly)?|initial(?:ly)?|earliest|(?:i|we) (?:first|just) "
    r"(?:start|began|got|join))",
    re.IGNORECASE,
)
_PREVIOUS = re.compile(
    r"\b(?:previous(?:ly)?|former(?:ly)?|earlier|used to|did (?:\S+ ){1,6}use to"
    r"|(?:was|were|did|had|could) .*(?:before|(?:my|our|the) old))\b|\bbefore\W*$",
    re.IGNORECASE,
)
_ALSO_NOW = re.compile(r"\bthan\b|(?:\?|\band\b).*\b(?:now|currently|today)\b", re.IGNORECASE)
_PAST = re.compile(r"\b(?:did|was|were|had)\b", re.IGNORECASE)
_OF_AN_EVENT = re.compile(r"\W*(?:why|(?:when|how) (?:did|was|were))\b", re.IGNORECASE)
_NOT_OF_A_VALUE = frozenset(
    {"guess", "premise", "about_you", "combined_", "session", "first_session", "last_session"}
)


def newest_version_first(c: Candidates, strength: Column) -> Column:
    """Versions exchange their strengths, so that the newest has the best. No other candidate moves.

    A question cannot tell them apart, so what orders them otherwise is noise. A signal would not do:
    no weight beats all noise, and a large one pushes the older versions out of a question about them all.
    """
    if c.question.periods or "earliest" in c.question.intents:
        return strength
    current, strength = c.question.current_session, strength.copy()
    for versions in _differing_in_numbers(c):
        versions.sort(key=lambda i: (c.rows[i].session_id == current, c.newness[i]))
        strength[versions] = np.sort(strength[versions])
    return strength


def _differing_in_numbers(c: Candidates) -> Iterator[list[int]]:
    """One speaker's "My desk is number 7" and "My desk is number 8", unless the question names 7 or 8."""
    groups: dict[Hashable, list[int]] = {}
    for i in np.flatnonzero(c.is_message & (c.match.coverage > 0)).tolist():
        row = c.rows[i]
        wording = frozenset(term for term in row.terms if not term[0].isdecimal() or term in c.question.terms)
        groups.setdefault((wording, row.speaker, row.role), []).append(i)
    for group in groups.values():
        if len(group) > 1:
            yield group


def asked_version_first(question: Question, hits: Sequence[Hit]) -> list[Hit]:
    """Lift the version that the question means above the others. Each place keeps its score.

    That is the newest, unless it asks how things were before.
    """
    if not _asks_for_one_version(question):
        return list(hits)
    versions = _versions(read_asked(question), hits[:COMPARED])
    tellings = _tellings(versions)
    if len(tellings) < 2:
        return list(hits)
    newest = tellings[-1][-1].said[0]
    if any(mention.period.end <= newest for mention in question.periods):
        return list(hits)  # the period chooses

    ordered = _lifted(hits, _most_wanted_first(question, tellings))
    return [replace(hit, score=held.score) for hit, held in zip(ordered, hits, strict=True)]


def _asks_for_one_version(question: Question) -> bool:
    """Not for a list, for advice, or for why or when something happened."""
    if question.intents & _NOT_OF_A_VALUE:
        return False
    if "several" in question.intents and "how_many" not in question.intents:
        return False
    return not _OF_AN_EVENT.match(question.text) or "earliest" in question.intents


def _versions(asked: Asked, hits: Sequence[Hit]) -> list[Answer]:
    """The best answer, and those that seem to be given for the same thing."""
    answers = []
    for hit in hits:
        if hit.kind in ("message", "fact") and hit.role != "assistant":
            answers.append(list(answers_in(hit, asked)))
    everything = list(chain.from_iterable(answers))
    best = max(everything, key=lambda answer: _fit(answer, asked), default=None)
    if best is None or not best.terms:
        return []

    rivals = []
    for own in answers:
        speakers = {own[0].hit.speaker, best.hit.speaker} - {None, "user"}
        if own[0].hit is not best.hit and len(speakers) < 2:
            answer = max(own, key=lambda answer: _fit(answer, asked, like=best))
            clues = _clues(answer, best, asked, everything)
            rivals.append((answer, sum(_POINTS[name] * clues[name] for name in clues)))
    return [best, *_surest(rivals, best)]


def _fit(answer: Answer, asked: Asked, like: Answer | None = None) -> tuple[bool, float, bool]:
    """How well it answers by itself. A figure is more often the point than a name is."""
    has_value = answer.value is not None
    if like is not None:
        has_value = answer.is_like(like)
    words = (len(answer.terms) + 0.1 * len(answer.topic & asked.terms)) / max(len(asked.terms), 1)
    fit = answer.hit.score + words + 0.5 * has_value - 0.3 * answer.is_question
    return like is not None or not answer.people, fit, answer.has_figure


def _clues(answer: Answer, best: Answer, asked: Asked, everything: Sequence[Answer]) -> dict[str, float]:
    """Each from 0 to 1, by the names in `_POINTS`."""
    question = asked.question
    words = min(len(answer.terms) / len(best.terms), 1)
    meaning = words  # where nothing has a vector
    if closest := max(each.hit.signals.get("vector", 0) for each in everything):
        meaning = answer.hit.signals.get("vector", 0) / closest
    own_topic = answer.topic - best.topic - asked.terms
    lacks_a_word = not answer.terms >= best.terms
    is_swapped = lacks_a_word and bool(own_topic and (answer.frame & best.frame))
    later = max(answer, best, key=lambda each: each.said)
    return {
        "meaning": meaning,
        "score": min(answer.hit.score / (best.hit.score or 1), 1),
        "words": words,
        "like_value": answer.is_like(best),
        "words_without_value": 0 if answer.is_like(best) else words**2,
        "change": later.is_change and (later is answer or not lacks_a_word),
        "asks_latest": "latest" in question.intents,
        "asks_of_the_past": bool(_PAST.search(question.text)) and not _asks_by_time(question),
        "asks_of_a_speaker": bool(question.speakers),
        "one_off": answer.is_one_off,
        "another_person": answer.people != best.people,
        "another_possession": not answer.possessions.isdisjoint(own_topic),  # "my holiday fund"
        "another_measure": answer.measure != best.measure,
        "word_swapped": is_swapped and not answer.is_change,  # "my small candle is priced at $12"
        "counts_another": answer.counted in own_topic and bool(best.counted),  # CDs, and not records
        "told_elsewhere": _is_told_elsewhere(answer, own_topic, best, everything),
    }


def _asks_by_time(question: Question) -> bool:
    if "latest" in question.intents:
        return True
    return bool(_FIRST.search(question.text) or _PREVIOUS.search(question.text))


def _is_told_elsewhere(
    answer: Answer, own_topic: frozenset[str], best: Answer, everything: Sequence[Answer]
) -> bool:
    """Whether it shares its words with a hit about something else, and so is that one's version."""
    for other in everything:
        is_apart = other.hit.at not in (answer.hit.at, best.hit.at) and not other.terms >= best.terms
        if is_apart and other.is_like(answer) and own_topic & other.topic:
            return True
    return False


def _surest(rivals: Sequence[tuple[Answer, float]], best: Answer) -> Iterator[Answer]:
    """Those with enough points, unless another on the same side of the best in time has clearly more."""
    for answer, points in rivals:
        needed = _ENOUGH_POINTS
        for other, others_points in rivals:
            is_same_side = (other.said > best.said) == (answer.said > best.said)
            if is_same_side and not other.agrees_with(best) and not other.agrees_with(answer):
                needed = max(needed, others_points - _CLEAR_LEAD)
        if points >= needed:
            yield answer


def _tellings(versions: Sequence[Answer]) -> list[list[Answer]]:
    """The versions from the oldest on, with those that agree in a row together."""
    tellings: list[list[Answer]] = []
    for version in sorted(versions, key=lambda version: version.said):
        if tellings and any(version.agrees_with(other) for other in tellings[-1]):
            tellings[-1].append(version)
        else:
            tellings.append([version])
    return tellings


def _most_wanted_first(question: Question, oldest_first: list[list[Answer]]) -> list[list[Answer]]:
    newest, *earlier = reversed(oldest_first)
    if not _ALSO_NOW.search(question.text):
        if _FIRST.search(question.text):
            return oldest_first
        if _PREVIOUS.search(question.text):
            return [*earlier, newest]
    return [newest, *earlier]


def _lifted(hits: Sequence[Hit], wanted: Sequence[Sequence[Answer]]) -> list[Hit]:
    """Each version moves up to just above the first that is less wanted. Nothing else moves up."""
    turn_of = {}
    for turn, telling in enumerate(wanted):
        for version in telling:
            turn_of[id(version.hit)] = turn
    ordered: list[Hit] = []
    for hit in hits:
        place = len(ordered)
        if id(hit) in turn_of:
            for index, above in enumerate(ordered):
                if turn_of.get(id(above), -1) > turn_of[id(hit)]:
                    place = index
                    break
        ordered.insert(place, hit)
    return ordered
