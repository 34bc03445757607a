"""Reading a question: its terms, the speakers and periods that it names, and what kind of thing it asks."""

import re
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from kgmem.recall.intents import intents_of
from kgmem.text.dates import Mention, mentions
from kgmem.text.patterns import deferred
from kgmem.text.terms import STOP_WORDS, terms

MAX_NAMES = 24
MAX_PERIODS = 3
TOLD_WITHIN = timedelta(days=7)  # people tell of an event in the days after it

# The weight of words that say who or when, or that only frame the question. People seldom say their own
# name or the date, so a message that holds these words is no likelier to be the answer.
FRAME_WEIGHT = 0.1
REWORDING_WEIGHT = 0.4
OTHER_NAME_WEIGHT = 0.9  # it is a guess, so the name as it was asked leads
_FRAME_TERMS = frozenset(terms("say tell mention talk discuss happen remember remind recall kind type many"))
_LIST_TERMS = frozenset(terms("list enumerate every everything show give please else"))
# All that a question about a session says, unless it also has a topic.
SESSION_TERMS = frozenset(
    terms(
        "conversation chat session discussion call speak met cover go last latest previous recent first "
        "earliest time leave left stop get pick continue carry resume recap summarise summarize summary "
        "overview gist main key point topic thing work decide agree ask give quick quickly brief briefly "
        "please let us back catch hi hey hello ok okay well exactly actually whats"
    )
)
_SESSION_INTENTS = frozenset({"session", "first_session", "last_session"})

# A question is of the first kind whose intents it shows, and otherwise single-hop.
_KINDS = {
    "false-premise": {"premise"},
    "temporal": {"when", "order_or_age"},
    "open-domain": {"guess"},
    "multi-hop": {"several", "combined"},
}
_NEVER_NAMES = STOP_WORDS - {"will", "may"}
_WORD = deferred(r"(?:[OD]['’])?\w+(?:-\w+)*")
_FULL_NAME = deferred(r"(?=\b([^\W\d_][\w.-]*(?: [^\W\d_][\w-]*){1,2}))")


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    text: str
    topic: str  # the text to embed: with no speakers' names, which would make everything they say alike
    terms: Mapping[str, float]  # each with its weight, the rewordings' too
    wordings: Sequence[Sequence[str]]  # the terms of the question itself, then of each rewording
    topic_terms: frozenset[str]  # its own, without those that say who or when, or only frame it
    speakers: Sequence[str]
    periods: Sequence[Mention]
    intents: frozenset[str]
    current_session: str | None
    whole_names: Sequence[str] = ()  # of `speakers`, as they are stored
    asked_sessions: Sequence[str] = ()  # those that "last time" or the like turned out to mean

    @property
    def is_only_who_or_when(self) -> bool:
        """Such as "What did Ana say yesterday?", which has no topic."""
        return bool(self.periods or self.speakers) and not self.topic_terms

    @property
    def is_only_about_sessions(self) -> bool:
        """Such as "Where did we leave off?" or "What did we discuss on Monday?"."""
        if self.topic_terms:
            return False
        return self.names_a_session or ("session" in self.intents and bool(self.periods))

    @property
    def names_a_session(self) -> bool:
        return not self.intents.isdisjoint(("first_session", "last_session"))

    def asks_before(self, time: datetime | None) -> bool:
        """Whether it asks how things were before a change at that time."""
        if "earliest" in self.intents:
            return True
        if not (time and self.periods):
            return False
        return all(mention.period.end <= time for mention in self.periods)

    def is_topical(self, word: str) -> bool:
        """False for a word that says who or when, or that only frames the question."""
        return any(self.terms.get(term, 1) > FRAME_WEIGHT for term in terms(word))


def kind_of(text: str) -> str:
    """The kind of question, which chooses the hint that an answering model gets."""
    intents = intents_of(text)
    for kind, signs in _KINDS.items():
        if signs & intents:
            return kind
    return "single-hop"


def possible_names(text: str) -> list[str]:
    """The words and phrases that may be a speaker's name, the likeliest first."""
    text = unicodedata.normalize("NFC", text)
    words = [word for word in _WORD.findall(text) if word.lower() not in _NEVER_NAMES]
    capitalised = [word for word in words if word[0].isupper()]
    # Someone who capitalises a name mid-sentence has capitalised them all.
    if not all(map(text.startswith, capitalised)):
        words = capitalised
    names = dict.fromkeys([*_full_names(text), *words])
    return [name for name in names if name.lower() not in ("user", "assistant")][:MAX_NAMES]


def _full_names(text: str) -> Iterator[str]:
    """Runs of two or three capitalised words."""
    for run in _FULL_NAME.findall(text):
        for name in (run, run.rsplit(" ", 1)[0]):
            if " " in name and all(word[0].isupper() for word in name.split()):
                yield name


def read_question(
    text: str,
    *,
    now: datetime,
    speakers: Sequence[str] = (),
    rewordings: Sequence[str] = (),
    other_names: Mapping[str, Sequence[str]] | None = None,
    current_session: str | None = None,
) -> Question:
    """`speakers` are those of `possible_names(text)` that have spoken. `other_names` are guesses at each."""
    periods, intents = mentions(text, now)[:MAX_PERIODS], intents_of(text)
    own = terms(text)
    # "Will it rain?" does not name the speaker Will.
    speakers = [name for name in speakers if name.lower() not in STOP_WORDS or name.lower() in own]
    framing = _framing(text, speakers, periods)
    if "several" in intents:
        framing |= _LIST_TERMS
    if intents & _SESSION_INTENTS and (framing | SESSION_TERMS).issuperset(own):
        framing |= SESSION_TERMS
    topic_terms = frozenset(own) - framing
    wordings = [list(dict.fromkeys(wording)) for wording in (own, *map(terms, rewordings))]
    weights = _weighted(wordings, framing)
    for name, others in (other_names or {}).items():
        share = FRAME_WEIGHT if name in speakers else OTHER_NAME_WEIGHT
        for other in others:
            wordings.append(list(dict.fromkeys(terms(text.replace(name, other)))))
            weights = dict.fromkeys(wordings[-1], share) | weights
    return Question(
        text=text,
        topic=_without(speakers, text) if topic_terms else text,
        terms=weights,
        wordings=wordings,
        topic_terms=topic_terms,
        speakers=speakers,
        periods=periods,
        intents=intents,
        current_session=current_session,
    )


def _framing(text: str, speakers: Sequence[str], periods: Sequence[Mention]) -> set[str]:
    """The terms that say who or when, or that only frame the question."""
    framing = {*_FRAME_TERMS, *map(str.lower, speakers), *terms(" ".join(speakers))}
    for mention in periods:
        framing.update(terms(text[slice(*mention.span)]))
    return framing


def _weighted(wordings: Sequence[Sequence[str]], framing: set[str]) -> dict[str, float]:
    own, *rewordings = wordings
    weights: dict[str, float] = {}
    for rewording in rewordings:
        weights |= dict.fromkeys(rewording, REWORDING_WEIGHT)
    weights |= dict.fromkeys(own, 1.0)
    for term in framing.intersection(weights):
        weights[term] *= FRAME_WEIGHT
    return weights


def _without(names: Sequence[str], text: str) -> str:
    for name in names:
        text = re.sub(rf"\b{re.escape(name)}(?:['’]s)?\b ?", "", text)
    return text
