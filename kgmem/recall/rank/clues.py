"""Whether a hit's answer is given for the same thing as the best answer is."""

from collections.abc import Sequence

from kgmem.recall.rank.answers import Answer, Asked

# What speaks for and against a hit being a version of the best answer. No clue decides alone, since
# people seldom repeat their own words, and each clue misleads now and then. The points were
# set on the tuning part of benchmarks.updates, with questions about no update as the counterweight.
_POINTS = {
    "meaning": 5.5,
    "score": 1.0,
    "words": 1.0,
    "like_value": 4.0,
    "words_without_value": 2.75,
    "change": 2.0,
    "no_word_or_change": -2.0,
    "asks_latest": 1.5,
    "asks_earlier": 1.0,
    "asks_of_the_past": -1.0,
    "asks_of_a_speaker": -4.0,
    "one_off": -2.5,
    "another_person": -4.0,
    "another_possession": -1.0,
    "another_measure": -2.0,
    "counts_another": -1.5,
    "word_swapped": -2.0,
    "told_elsewhere": -2.0,
}
ENOUGH_POINTS = 8.25


def points_of(answer: Answer, best: Answer, asked: Asked, everything: Sequence[Answer]) -> float:
    """`everything` has the answers of all the hits that are compared."""
    clues = _of_the_match(answer, best, everything)
    clues |= _of_the_question(answer, best, asked)
    clues |= _of_another_thing(answer, best, asked, everything)
    return sum(_POINTS[name] * strength for name, strength in clues.items())


def _of_the_match(answer: Answer, best: Answer, everything: Sequence[Answer]) -> dict[str, float]:
    words = min(len(answer.terms) / len(best.terms), 1)
    meaning = words  # for a hit that has no vector yet, or that a link brought
    if closeness := answer.hit.signals.get("vector"):
        meaning = closeness / max(each.hit.signals.get("vector", 0) for each in everything)
    is_change = answer.is_change
    if answer.said <= best.said:
        is_change = best.is_change and answer.terms >= best.terms
    return {
        "meaning": meaning,
        "score": min(answer.hit.score / (best.hit.score or 1), 1),
        "words": words,
        "like_value": answer.is_like(best),
        "words_without_value": words**2 * (not answer.is_like(best)),
        "change": is_change,
        "no_word_or_change": not (answer.terms or answer.is_change or best.is_change),
    }


def _of_the_question(answer: Answer, best: Answer, asked: Asked) -> dict[str, float]:
    has_like_figure = answer.has_figure and answer.is_like(best)
    clues: dict[str, float] = {
        "asks_latest": "latest" in asked.question.intents,
        "asks_of_the_past": asked.is_of_the_past,
        # Friends come back to a subject again and again, with no news of it.
        "asks_of_a_speaker": bool(asked.question.speakers) and not has_like_figure,
    }
    if asked.version != "newest":
        # The question says that there is an earlier one, and a false later one would shift them all.
        clues["asks_earlier"] = -1 if answer.said > best.said else 1
    return clues


def _of_another_thing(
    answer: Answer, best: Answer, asked: Asked, everything: Sequence[Answer]
) -> dict[str, float]:
    own_topic = answer.topic - best.topic - asked.terms
    is_swapped = bool(own_topic and answer.frame & best.frame) and not answer.terms >= best.terms
    return {
        "one_off": answer.is_one_off,
        "another_person": answer.people != best.people,
        "another_possession": not answer.possessions.isdisjoint(own_topic),  # "my holiday fund"
        "another_measure": answer.measure != best.measure,
        "counts_another": answer.counted in own_topic and bool(best.counted),  # CDs, and not records
        "word_swapped": is_swapped and not answer.is_change,  # "the small candle is priced at $12"
        "told_elsewhere": _is_told_elsewhere(answer, own_topic, best, everything),
    }


def _is_told_elsewhere(
    answer: Answer, own_topic: frozenset[str], best: Answer, everything: Sequence[Answer]
) -> bool:
    """Whether it shares its words with a hit about something else, and so is that one's version."""
    for other in everything:
        is_apart = other.hit.at not in (answer.hit.at, best.hit.at) and not other.terms >= best.terms
        if is_apart and other.is_like(answer) and own_topic & other.topic:
            return True
    return False
