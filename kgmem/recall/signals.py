"""The signals: pure functions from candidates to a column of values between 0 and 1.

To add one, write a function here under `@signal`, give its name a weight in weights.json, and fit again.
"""

from collections.abc import Callable, Iterable
from datetime import timedelta

import numpy as np

from kgmem.recall.candidates import Candidates, Column
from kgmem.recall.plan import TOLD_WITHIN

Signal = Callable[[Candidates], Column]
SIGNALS: dict[str, Signal] = {}

RRF_K = 60
_YEAR = timedelta(days=365.2425).total_seconds()
_OTHER_YEARS = 0.5
_MANY_NAMES = 4
_TYPICAL_SIMILARITY = 0.6  # of a text that holds all of a question's words


def signal(function: Signal) -> Signal:
    SIGNALS[function.__name__] = function
    return function


def signals_of(candidates: Candidates, names: Iterable[str]) -> dict[str, Column]:
    return {name: SIGNALS[name](candidates) for name in names}


# The text itself


@signal
def keyword(c: Candidates) -> Column:
    return c.keyword


@signal
def vector(c: Candidates) -> Column:
    """A text with no vector yet is taken at its words."""
    similarity = np.where(np.isnan(c.similarity), _TYPICAL_SIMILARITY * c.coverage, c.similarity)
    return np.sqrt(np.minimum(similarity, 1))


@signal
def coverage(c: Candidates) -> Column:
    return c.coverage


@signal
def like_words(c: Candidates) -> Column:
    """It has a word like each of the question's: "pudding" for "dessert"."""
    return np.asarray(c.likeness.sum(axis=1))


@signal
def exact(c: Candidates) -> Column:
    """It holds every word asked for, and little else differs. No trait of a neighbour should beat that."""
    return np.clip((c.coverage - 0.8) / 0.2, 0, 1) * c.keyword * c.vector * (1 - asks(c))


# Along NEXT. A turn seldom repeats what has just been said, so its neighbours supply what it lacks.


@signal
def like_words_nearby(c: Candidates) -> Column:
    return _supplied(c.likeness, *(c.at_step(c.likeness, step) for step in (-2, -1, 1, 2)))


@signal
def coverage_before(c: Candidates) -> Column:
    return _supplied(c.term_shares, c.at_step(c.term_shares, -1), c.at_step(c.term_shares, -2))


@signal
def answers_match(c: Candidates) -> Column:
    return c.replied_to(c.match * has_question(c))


@signal
def answers_like_words(c: Candidates) -> Column:
    return _supplied(c.likeness, c.replied_to(c.likeness * has_question(c)[:, None]))


@signal
def next_turn(c: Candidates) -> Column:
    return c.at_step(c.match, 1)


@signal
def two_turns_back(c: Candidates) -> Column:
    return c.at_step(c.match, -2)


@signal
def echo(c: Candidates) -> Column:
    """It repeats the other speaker's words, so the news was theirs."""
    if c.question.only_who_or_when:  # no news is asked for, and this would outweigh the day that is
        return np.zeros(len(c))
    others = c.replied_to(np.arange(1.0, len(c) + 1)).astype(int) - 1
    pairs = zip(c.terms, others.tolist(), strict=True)
    return c.column([len(own & c.terms[other]) / (len(own) + 3) if other >= 0 else 0 for own, other in pairs])


# Through HAS_MESSAGE, MENTIONS and SUPPORTED_BY


@signal
def session_coverage(c: Candidates) -> Column:
    """Its session as a whole has the question's words. The items of a list are seldom in one session."""
    held: Column = c.best_in_session(c.term_shares).sum(axis=1)
    return held * ("several" not in c.question.intents)


@signal
def crowded(c: Candidates) -> Column:
    """Its session has better candidates. This keeps one session from taking every place."""
    return np.minimum(np.log1p(c.place_in_session(c.promise)) / 3, 1)


@signal
def session_focus(c: Candidates) -> Column:
    """Its session's share of the promising candidates, on a scale where 1% counts for little."""
    promise = np.exp(10 * c.promise + 2 * near_period(c)) * c.is_said
    shares = np.bincount(c.session, promise / (promise.sum() or 1))
    return np.asarray(np.log1p(100 * shares[c.session]) / np.log1p(100) * c.is_said)


@signal
def bridge(c: Candidates) -> Column:
    """It shares a rare entity with a good match. That counts as far as it lacks the question's words."""
    return np.asarray(_through_entities(c) * (1 - np.minimum(like_words(c), 1)))


@signal
def supports_fact(c: Candidates) -> Column:
    return c.through("SUPPORTED_BY", c.match * c.coverage) * c.is_message


# Who and when


@signal
def speaker(c: Candidates) -> Column:
    return c.named_speaker


@signal
def first_speaker(c: Candidates) -> Column:
    """In "What did Ana tell Bo?", Ana is the one who spoke."""
    if len(c.question.speakers) < 2:
        return np.zeros(len(c))
    first = min(c.question.speakers, key=c.question.text.find).casefold()
    return c.column([(row.speaker or "").casefold() == first for row in c.rows])


@signal
def role(c: Candidates) -> Column:
    """ "My" in a question points to the user's turns, and "you told me" to the assistant's.

    It counts as far as the turn matches, or the user's "thanks" would beat the assistant's answer.
    """
    intents, roles = c.question.intents, [row.role for row in c.rows]
    wanted = "assistant" if "about_you" in intents else "user" if "about_me" in intents else ""
    return c.column([role == wanted for role in roles]) * like_words(c) * ("assistant" in roles)


@signal
def said_in_period(c: Candidates) -> Column:
    return _closeness(c, c.time, c.time, lambda gap: gap == 0)


@signal
def near_period(c: Candidates) -> Column:
    """People speak of an event in the days around it."""
    return _closeness(c, c.time, c.time, lambda gap: np.exp(-gap / TOLD_WITHIN.total_seconds()))


@signal
def about_period(c: Candidates) -> Column:
    """It speaks of the period asked about: "yesterday", said the day after."""
    found = np.zeros(len(c))
    if c.question.periods:
        owners = [i for i, times in enumerate(c.trait("about_times")) for _ in (times or ())[::2]]
        times = c.column([time for times in c.trait("about_times") for time in times or ()])
        np.maximum.at(found, owners, _closeness(c, times[::2], times[1::2] - 1, lambda gap: gap == 0))
    return found


@signal
def latest(c: Candidates) -> Column:
    """For "latest" questions, newness among the good matches."""
    if "latest" not in c.question.intents or c.question.periods:
        return np.zeros(len(c))
    good = c.match >= 0.6 * c.match.max(initial=0)
    newer = (c.newness[good] > c.newness[:, None]) & (c.is_said[good] == c.is_said[:, None])
    return np.asarray(good / (1 + newer.sum(axis=1)))


@signal
def current_session(c: Candidates) -> Column:
    current = c.question.current_session or ""
    return c.column([row.session_id == current for row in c.rows])


# What kind of thing a message says, and whether that kind is asked for


@signal
def asks(c: Candidates) -> Column:
    return c.said_trait("asks")


@signal
def has_question(c: Candidates) -> Column:
    return c.said_trait("has_question")


@signal
def has_date(c: Candidates) -> Column:
    """A turn that names a day mostly reports an event."""
    return c.column([bool(times) for times in c.trait("about_times")]) * c.is_said


@signal
def has_names(c: Candidates) -> Column:
    return np.asarray(np.log1p(np.minimum(c.said_trait("name_count"), _MANY_NAMES)) / np.log1p(_MANY_NAMES))


@signal
def tells_which(c: Candidates) -> Column:
    return has_names(c) * ("which" in c.question.intents)


@signal
def tells_when(c: Candidates) -> Column:
    return c.said_trait("tells_time") * ("when" in c.question.intents)


@signal
def tells_how_many(c: Candidates) -> Column:
    return c.said_trait("has_number") * ("how_many" in c.question.intents)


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
    return _reciprocal_rank(c, np.max([c.at_step(c.match, -1), next_turn(c), _through_entities(c)], axis=0))


def _reciprocal_rank(c: Candidates, values: Column) -> Column:
    """1 / (k + rank), scaled so that the first has 1. What an arm did not find has 0."""
    ranks = np.zeros(len(c))
    for side in (c.is_said, ~c.is_said):
        ranks[side] = 1 + np.searchsorted(np.sort(-values[side]), -values[side])
    return np.where(values > 0, (RRF_K + 1) / (RRF_K + ranks), 0.0)


def _through_entities(c: Candidates) -> Column:
    one_step = c.through("MENTIONS", c.match * c.match)
    return np.maximum(one_step, 0.7 * c.through("MENTIONS", one_step)) * (1 + c.vector) / 2


def _supplied(own: Column, *others: Column) -> Column:
    """What the others add to a row's own match, word by word of the question."""
    return np.asarray(np.minimum((np.max([own, *others], axis=0) - own).sum(axis=1), 1))


def _closeness(c: Candidates, starts: Column, ends: Column, of_gap: Callable[[Column], Column]) -> Column:
    """How close each span is to a period of the question, by the seconds between them.

    With no year named, other years count half, or in full if the likeliest year has nothing.
    """
    found = np.zeros(len(starts))
    for mention in c.question.periods:
        first, last = mention.period.start.timestamp(), mention.period.end.timestamp() - 1e-3
        shifts = [np.zeros(len(starts))]
        if mention.yearless:
            month = np.datetime64(mention.period.start.date(), "M")
            years = np.nan_to_num((starts - first) / _YEAR).round().astype(int)
            shifts.append(
                ((month + years * np.timedelta64(12, "M")).astype("datetime64[s]") - month).astype(float)
            )
        gaps = [np.maximum(np.maximum(starts - shift - last, first - ends + shift), 0) for shift in shifts]
        likeliest, *other_years = (np.nan_to_num(of_gap(gap)) for gap in gaps)
        share = _OTHER_YEARS if likeliest.max(initial=0) > _OTHER_YEARS else 1
        found = np.max([found, likeliest, *(share * each for each in other_years)], axis=0)
    return found
