"""The signals: pure functions from candidates to a column of values between 0 and 1.

To add one, write a function here under `@signal` and give its name a weight in weights.json.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta

import numpy as np

from kgmem.language.dates import Period
from kgmem.recall.candidates import Candidates, Column
from kgmem.recall.plan import told_in

Signal = Callable[[Candidates], Column]
SIGNALS: dict[str, Signal] = {}

RRF_K = 60
_YEAR = timedelta(days=365.2425).total_seconds()
_LONG_MESSAGE_WORDS = 60


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


def signals_of(candidates: Candidates, names: Iterable[str]) -> dict[str, Column]:
    return {name: SIGNALS[name](candidates) for name in names}


# The two indexes


@signal
def keyword(c: Candidates) -> Column:
    return c.keyword


@signal
def vector(c: Candidates) -> Column:
    return c.vector


@signal
def coverage(c: Candidates) -> Column:
    return c.coverage


@signal
def exact(c: Candidates) -> Column:
    """It holds every word asked for, and little else differs. No trait of a neighbour should beat that."""
    return np.clip((c.coverage - 0.8) / 0.2, 0, 1) * c.keyword * c.vector


# Along NEXT. An answer seldom repeats the words of the question that it answers.


@signal
def previous_turn(c: Candidates) -> Column:
    return c.at_step(c.match, -1)


@signal
def answers_match(c: Candidates) -> Column:
    return c.at_step(c.match * asks(c), -1)


@signal
def next_turn(c: Candidates) -> Column:
    return c.at_step(c.match, 1)


@signal
def two_turns_back(c: Candidates) -> Column:
    return c.at_step(c.match, -2)


@signal
def two_turns_on(c: Candidates) -> Column:
    return c.at_step(c.match, 2)


# Through HAS_MESSAGE, MENTIONS and SUPPORTED_BY


@signal
def session_best(c: Candidates) -> Column:
    return c.best_in_session(c.match)


@signal
def session_coverage(c: Candidates) -> Column:
    held: list[set[str]] = [set() for _ in range(c.session.max(initial=0) + 1)]
    for session, row_terms in zip(c.session, c.terms, strict=True):
        held[session] |= c.question.terms.keys() & row_terms
    return c.coverage_of(held)[c.session] * c.is_said


@signal
def bridge(c: Candidates) -> Column:
    """It shares a rare entity with a good match, and says something that the question has a use for."""
    one_step = c.through("MENTIONS", c.match * c.match)
    return np.maximum(one_step, 0.7 * c.through("MENTIONS", one_step)) * (1 + c.vector) / 2


@signal
def supports_fact(c: Candidates) -> Column:
    return c.through("SUPPORTED_BY", c.match * c.coverage) * c.is_message


# Who and when


@signal
def speaker(c: Candidates) -> Column:
    return c.named_speaker


@signal
def role(c: Candidates) -> Column:
    """ "My" in a question points to the user's turns, and "you told me" to the assistant's."""
    intents = c.question.intents
    wanted = "assistant" if "about_you" in intents else "user" if "about_me" in intents else ""
    return c.column([row.role == wanted for row in c.rows])


@signal
def said_in_period(c: Candidates) -> Column:
    return _overlaps(c, c.time, c.time, lambda period: period)


@signal
def said_soon_after(c: Candidates) -> Column:
    return _overlaps(c, c.time, c.time, told_in) * (1 - said_in_period(c))


@signal
def about_period(c: Candidates) -> Column:
    """It speaks of the period asked about: "yesterday", said the day after."""
    found = np.zeros(len(c))
    if c.question.periods:
        owners = [i for i, times in enumerate(c.trait("about_times")) for _ in (times or ())[::2]]
        times = c.column([time for times in c.trait("about_times") for time in times or ()])
        np.maximum.at(found, owners, _overlaps(c, times[::2], times[1::2] - 1, lambda period: period))
    return found


@signal
def latest(c: Candidates) -> Column:
    """For "latest" questions, newness among the good matches."""
    good = c.match >= 0.6 * c.match.max(initial=0)
    if "latest" not in c.question.intents or c.question.periods:
        return np.zeros(len(c))
    newer = (c.newness[good] > c.newness[:, None]) & (c.is_said[good] == c.is_said[:, None])
    return np.asarray(good / (1 + newer.sum(axis=1)))


@signal
def current_session(c: Candidates) -> Column:
    current = c.question.current_session or ""
    return c.column([row.session_id == current for row in c.rows])


# Traits of a message


@signal
def length(c: Candidates) -> Column:
    words = np.minimum(_trait(c, "word_count"), _LONG_MESSAGE_WORDS)
    return np.asarray(np.log1p(words) / np.log1p(_LONG_MESSAGE_WORDS))


@signal
def asks(c: Candidates) -> Column:
    return _trait(c, "asks")


@signal
def first_person(c: Candidates) -> Column:
    return np.minimum(_trait(c, "first_person"), 3) / 3


@signal
def tells_time(c: Candidates) -> Column:
    return _trait(c, "tells_time")


@signal
def tells_when(c: Candidates) -> Column:
    return tells_time(c) * ("when" in c.question.intents)


# Reciprocal ranks, for the baseline


@signal
def keyword_rank(c: Candidates) -> Column:
    return _reciprocal_rank(c, c.keyword)


@signal
def vector_rank(c: Candidates) -> Column:
    found = c.column([row.from_vector_index for row in c.rows])
    return _reciprocal_rank(c, found * (2 + c.column([row.cosine or 0 for row in c.rows])))


@signal
def graph_rank(c: Candidates) -> Column:
    return _reciprocal_rank(c, np.max([previous_turn(c), next_turn(c), bridge(c)], axis=0))


def _reciprocal_rank(c: Candidates, values: Column) -> Column:
    """1 / (k + rank), scaled so that the first has 1. What an arm did not find has 0."""
    ranks = np.zeros(len(c))
    for side in (c.is_said, ~c.is_said):
        ranks[side] = 1 + np.searchsorted(np.sort(-values[side]), -values[side])
    return np.where(values > 0, (RRF_K + 1) / (RRF_K + ranks), 0.0)


def _trait(c: Candidates, name: str) -> Column:
    return np.nan_to_num(c.column(c.trait(name))) * c.is_said


def _overlaps(c: Candidates, starts: Column, ends: Column, widen: Callable[[Period], Period]) -> Column:
    """1 where a span touches a period of the question. With no year named, other years count half."""
    found = np.zeros(len(starts))
    for mention in c.question.periods:
        period = widen(mention.period)
        first, last = period.start.timestamp(), period.end.timestamp()
        found = np.maximum(found, (starts < last) & (ends >= first))
        if mention.yearless:
            shift = np.round((starts - first) / _YEAR) * _YEAR
            found = np.maximum(found, 0.5 * ((starts - shift < last) & (ends - shift >= first)))
    return found
