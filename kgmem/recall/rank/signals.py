"""The signals: pure functions from candidates to a column of values between 0 and 1.

To add one, write a function here under `@signal`, and give its name a weight in ../weights.json, which
`kgmem eval fit` can then refine. The manual and the explorer take its group and label from here.
A signal that needs to know more of a passage reads a field of `kgmem.store.features.Features`.
"""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from enum import Enum
from typing import TypeAlias

import numpy as np

from kgmem.recall.rank import bridges, periods
from kgmem.recall.rank.candidates import Candidates
from kgmem.recall.rank.columns import Column, column

RRF_K = 60
_MANY_NAMES = 4
_MANY_FACTS = 3
_FAR_CLOSER = 1 / 3  # in similarity
_TYPICAL_SIMILARITY = 0.6  # of a text that holds all of a question's words

Measure: TypeAlias = Callable[[Candidates], Column]


class Group(Enum):
    """Signals that are shown, and measured, together. The value is the label."""

    MEANING = "Meaning"
    WORDS = "Words"
    CONVERSATION = "Conversation"
    GRAPH = "Graph"
    WHO_AND_WHEN = "Who and when"
    KIND_OF_ANSWER = "Kind of answer"


@dataclass(frozen=True, slots=True)
class Signal:
    name: str
    group: Group
    label: str  # when it is high, said of the hit
    measure: Measure
    by_hand: bool  # the data sets have next to no question that needs it, so a fit leaves its weight alone
    follows: bool  # it reads `standing`, the weighted sum of those that do not


SIGNALS: dict[str, Signal] = {}

# Weights files outlive releases. A signal's former name leads here to its new one, or to None if it is gone.
FORMER_NAMES: dict[str, str | None] = {}


def signal(
    group: Group, label: str, *, by_hand: bool = False, follows: bool = False
) -> Callable[[Measure], Measure]:
    """Declares a signal, under its function's name."""

    def declare(measure: Measure) -> Measure:
        SIGNALS[measure.__name__] = Signal(measure.__name__, group, label, measure, by_hand, follows)
        return measure

    return declare


def signals_of(candidates: Candidates, weights: Mapping[str, float]) -> dict[str, Column]:
    values, standing = {}, np.zeros(len(candidates))
    for name, weight in weights.items():
        if not SIGNALS[name].follows:
            values[name] = SIGNALS[name].measure(candidates)
            standing += weight * values[name]
    ranked_once = candidates.after(standing)
    for name in weights.keys() - values.keys():
        values[name] = SIGNALS[name].measure(ranked_once)
    return {name: values[name] for name in weights}


# The text itself


@signal(Group.MEANING, "Its vector is close to the question's")
def vector(c: Candidates) -> Column:
    """A text with no vector yet is taken at its words."""
    similarity = c.match.similarity
    similarity = np.where(np.isnan(similarity), _TYPICAL_SIMILARITY * c.match.coverage, similarity)
    return np.sqrt(np.minimum(similarity, 1))


@signal(Group.MEANING, "It has a word close in meaning to each of the question's")
def like_words(c: Candidates) -> Column:
    """Such as "pudding" for "dessert"."""
    return np.asarray(c.match.likeness.sum(axis=1))


@signal(Group.WORDS, "The full-text index scores it highly (BM25)")
def keyword(c: Candidates) -> Column:
    return c.match.keyword


@signal(Group.WORDS, "It holds the question's terms, the rare ones above all")
def coverage(c: Candidates) -> Column:
    return c.match.coverage


@signal(Group.WORDS, "It holds all of the question's terms and little else, and does not ask", by_hand=True)
def exact(c: Candidates) -> Column:
    """Nothing that a neighbour has should beat that."""
    has_all = np.clip((c.match.coverage - 0.8) / 0.2, 0, 1)
    return has_all * c.match.keyword * c.match.vector * (1 - asks(c))


# Along NEXT. A turn seldom repeats what has just been said, so its neighbours supply what it lacks.


@signal(Group.CONVERSATION, "The two turns on either side have the like words that it lacks")
def like_words_nearby(c: Candidates) -> Column:
    return _supplied_by_turns(c, c.match.likeness, (-2, -1, 1, 2))


@signal(Group.CONVERSATION, "The two turns before it hold the terms that it lacks")
def coverage_before(c: Candidates) -> Column:
    return _supplied_by_turns(c, c.match.term_shares, (-2, -1))


@signal(Group.CONVERSATION, "It replies to a question that matches")
def answers_match(c: Candidates) -> Column:
    return c.replied_to(c.match.overall * has_question(c))


@signal(Group.CONVERSATION, "The question that it replies to has the like words that it lacks")
def answers_like_words(c: Candidates) -> Column:
    return _supplied(c.match.likeness, c.replied_to(c.match.likeness * has_question(c)[:, None]))


@signal(Group.CONVERSATION, "The turn after it matches")
def next_turn(c: Candidates) -> Column:
    return c.at_step(c.match.overall, 1)


@signal(Group.CONVERSATION, "The turn two before it matches")
def two_turns_back(c: Candidates) -> Column:
    return c.at_step(c.match.overall, -2)


@signal(Group.CONVERSATION, "It repeats the words of the turn that it replies to")
def echo(c: Candidates) -> Column:
    """The news was then the other speaker's."""
    return c.match.borrowed


# Through HAS_MESSAGE


@signal(Group.CONVERSATION, "Its session holds the question's terms, and one thing is asked for")
def session_coverage(c: Candidates) -> Column:
    """The items of a list are seldom in one session."""
    held: Column = c.best_in_session(c.match.term_shares).sum(axis=1)
    return held * ("several" not in c.question.intents)


@signal(Group.CONVERSATION, "Many of the good candidates are in its session")
def session_focus(c: Candidates) -> Column:
    """Its session's share of them, on a scale where 1% counts for little."""
    odds = np.exp(10 * c.rough_score + 2 * near_period(c)) * c.is_said
    shares = np.bincount(c.session, odds / (odds.sum() or 1))
    return np.asarray(np.log1p(100 * shares[c.session]) / np.log1p(100) * c.is_said)


@signal(Group.CONVERSATION, "Its session has better candidates")
def crowded(c: Candidates) -> Column:
    """This keeps one session from taking every place."""
    return np.minimum(np.log1p(c.place_in_session(c.rough_score)) / 3, 1)


@signal(Group.CONVERSATION, "It repeats a better hit, and a list is asked for", by_hand=True, follows=True)
def said_again(c: Candidates) -> Column:
    """Every support chat opens with "I need help with my order". To count, though, each time is needed."""
    repeats = np.zeros(len(c))
    if "several" in c.question.intents and "how_many" not in c.question.intents:
        seen = set()
        for i in np.argsort(-c.standing, kind="stable").tolist():
            if c.eligible[i] and c.is_message[i]:
                wording = c.rows[i].speaker, c.rows[i].terms
                repeats[i] = wording in seen
                seen.add(wording)
    return repeats


@signal(Group.CONVERSATION, "It is in the current session", by_hand=True)
def current_session(c: Candidates) -> Column:
    current = c.question.current_session or ""
    return column([row.session_id == current for row in c.rows])


@signal(Group.CONVERSATION, "It is in the first or the last session, as the question asks", by_hand=True)
def asked_session(c: Candidates) -> Column:
    return column([row.session_id in c.question.asked_sessions for row in c.rows])


@signal(Group.CONVERSATION, "It tells much of a session that is asked about as a whole", by_hand=True)
def sums_up(c: Candidates) -> Column:
    return c.match.telling


# Through MENTIONS and SUPPORTED_BY


@signal(Group.GRAPH, "It shares a rare entity with one of the best hits", by_hand=True, follows=True)
def bridge(c: Candidates) -> Column:
    return bridges.lift(c)


@signal(Group.GRAPH, "A typed fact that matches was drawn from it", by_hand=True)
def supports_fact(c: Candidates) -> Column:
    """Such a fact has words of its own, where a statement only repeats its message's."""
    is_typed = column([not row.is_statement for row in c.rows])
    return c.through("SUPPORTED_BY", c.match.overall * c.match.coverage * is_typed) * c.is_message


@signal(Group.GRAPH, "A statement or a fact drawn from it is closer to the question than it is")
def closer_statement(c: Candidates) -> Column:
    """One vector for a whole turn blurs the clause that answers."""
    similarity = np.nan_to_num(c.match.similarity)
    closer = c.through("SUPPORTED_BY", similarity) - similarity
    return np.asarray(np.clip(closer / _FAR_CLOSER, 0, 1) * c.is_message)


# Who and when


@signal(Group.WHO_AND_WHEN, "The question names who said it")
def speaker(c: Candidates) -> Column:
    return c.named_speaker


@signal(Group.WHO_AND_WHEN, "Of the speakers that the question names, the first said it")
def first_speaker(c: Candidates) -> Column:
    """In "What did Ana tell Bo?", Ana is the one who spoke."""
    if len(c.question.speakers) < 2:
        return np.zeros(len(c))
    first = min(c.question.speakers, key=c.question.text.find).casefold()
    return column([(row.speaker or "").casefold() == first for row in c.rows])


@signal(Group.WHO_AND_WHEN, "It matches, and is the user's for 'my' or the assistant's for 'you told me'")
def role(c: Candidates) -> Column:
    """It counts as far as the turn matches, or the user's "thanks" would beat the assistant's answer."""
    roles = np.array([row.role or "" for row in c.rows], dtype=str)
    if "assistant" in roles:
        for intent, wanted in (("about_you", "assistant"), ("about_me", "user")):
            if intent in c.question.intents:
                return np.asarray((roles == wanted) * like_words(c))
    return np.zeros(len(c))


@signal(Group.WHO_AND_WHEN, "It was said in a period that the question names")
def said_in_period(c: Candidates) -> Column:
    return periods.overlap(c.question, c.time, c.time)


@signal(Group.WHO_AND_WHEN, "It was said within weeks of a period that the question names")
def near_period(c: Candidates) -> Column:
    """People speak of an event in the days around it."""
    return periods.nearness(c.question, c.time)


@signal(Group.WHO_AND_WHEN, "It speaks of a period that the question names")
def about_period(c: Candidates) -> Column:
    """Such as "yesterday", said the day after."""
    found = np.zeros(len(c))
    if c.question.periods:
        owners: list[int] = []
        bounds: list[int] = []
        for i, row in enumerate(c.rows):
            owners += [i] * (len(row.features.about_times) // 2)
            bounds += row.features.about_times
        starts, ends = column(bounds[::2]), column(bounds[1::2])
        np.maximum.at(found, owners, periods.overlap(c.question, starts, ends - 1))
    return found


@signal(Group.WHO_AND_WHEN, "It is the newest good match, and the latest is asked for", by_hand=True)
def latest(c: Candidates) -> Column:
    if "latest" not in c.question.intents or c.question.periods:
        return np.zeros(len(c))
    good = c.match.overall >= 0.6 * c.match.overall.max(initial=0)
    newer = (c.newness[good] > c.newness[:, None]) & (c.is_said[good] == c.is_said[:, None])
    return np.asarray(good / (1 + newer.sum(axis=1)))


# What kind of thing a message says, and whether that kind is asked for


@signal(Group.KIND_OF_ANSWER, "It ends in a question")
def asks(c: Candidates) -> Column:
    return column([row.features.asks for row in c.rows]) * c.is_said


@signal(Group.KIND_OF_ANSWER, "It holds a question")
def has_question(c: Candidates) -> Column:
    return column([row.features.has_question for row in c.rows]) * c.is_said


@signal(Group.KIND_OF_ANSWER, "It names a day or a period")
def has_date(c: Candidates) -> Column:
    """Such a turn mostly reports an event."""
    return column([bool(row.features.about_times) for row in c.rows]) * c.is_said


@signal(Group.KIND_OF_ANSWER, "It has capitalised names or a quoted title")
def has_names(c: Candidates) -> Column:
    names = column([row.features.name_count for row in c.rows]) * c.is_said
    return np.asarray(np.log1p(np.minimum(names, _MANY_NAMES)) / np.log1p(_MANY_NAMES))


@signal(Group.KIND_OF_ANSWER, "It has a name, and the question asks who, where or which")
def tells_which(c: Candidates) -> Column:
    return has_names(c) * ("which" in c.question.intents)


@signal(Group.KIND_OF_ANSWER, "It tells a time, and the question asks when")
def tells_when(c: Candidates) -> Column:
    return column([row.features.tells_time for row in c.rows]) * c.is_said * ("when" in c.question.intents)


@signal(Group.KIND_OF_ANSWER, "It has a number, and the question asks how many")
def tells_how_many(c: Candidates) -> Column:
    has_number = column([row.features.has_number for row in c.rows]) * c.is_said
    return has_number * ("how_many" in c.question.intents)


@signal(Group.KIND_OF_ANSWER, "Facts were drawn from it, and the question asks for a list")
def tells_an_item(c: Candidates) -> Column:
    """Otherwise small talk about "pets" beats the turn about a new dog."""
    facts = np.minimum(column([row.fact_count for row in c.rows]), _MANY_FACTS) * c.is_said
    return np.asarray(np.log1p(facts) / np.log1p(_MANY_FACTS) * ("several" in c.question.intents))


# Reciprocal ranks, for the baseline


@signal(Group.WORDS, "It ranks high in the full-text index")
def keyword_rank(c: Candidates) -> Column:
    return _reciprocal_rank(c, c.match.keyword)


@signal(Group.MEANING, "It ranks high in the vector index")
def vector_rank(c: Candidates) -> Column:
    found = column([row.from_vector_index for row in c.rows])
    cosine = column([row.cosine or 0 for row in c.rows])
    return _reciprocal_rank(c, found * (2 + cosine))  # above 0 even where the cosine is not


@signal(Group.GRAPH, "It ranks high among what the graph brought")
def graph_rank(c: Candidates) -> Column:
    passed = [c.at_step(c.match.overall, -1), next_turn(c), _through_entities(c)]
    return _reciprocal_rank(c, np.max(passed, axis=0))


def _reciprocal_rank(c: Candidates, values: Column) -> Column:
    """1 / (k + rank), scaled so that the first has 1. What an arm did not find has 0."""
    ranks = np.zeros(len(c))
    for side in (c.is_said, ~c.is_said):
        ranks[side] = 1 + np.searchsorted(np.sort(-values[side]), -values[side])
    return np.where(values > 0, (RRF_K + 1) / (RRF_K + ranks), 0.0)


def _through_entities(c: Candidates) -> Column:
    one_step = c.through("MENTIONS", c.match.overall**2)
    return np.maximum(one_step, 0.7 * c.through("MENTIONS", one_step)) * (1 + c.match.vector) / 2


def _supplied_by_turns(c: Candidates, own: Column, steps: Iterable[int]) -> Column:
    return _supplied(own, np.max([c.at_step(own, step) for step in steps], axis=0))


def _supplied(own: Column, others: Column) -> Column:
    """What others add to a row's own match, word by word of the question."""
    return np.asarray(np.minimum(np.maximum(others - own, 0).sum(axis=1), 1))
