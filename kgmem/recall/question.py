"""Reading a question: its terms, the speakers and periods that it names, and what kind of thing it asks."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from kgmem.text.dates import Mention, mentions
from kgmem.text.terms import STOP_WORDS, terms

MAX_NAMES = 24
MAX_PERIODS = 3
TOLD_WITHIN = timedelta(days=7)  # people tell of an event in the days after it

# The weight of words that say who or when, or that only frame the question. People seldom say their own
# name or the date, so a message that holds these words is no likelier to be the answer.
FRAME_WEIGHT = 0.1
REWORDING_WEIGHT = 0.4
_FRAME_TERMS = frozenset(terms("say tell mention talk discuss happen remember remind recall kind type many"))

_INTENTS = {
    "when": r"(?:^|[.,?] )\W*when\b|\bwhen (?:did|do|does|was|were|is|are|will|has|have)\b|\bhow long\b"
    r"|\b(?:what|which) (?:year|month|week|day|date|time)\b|\bhow many (?:day|week|month|year)s\b",
    "which": r"\b(?:where|who|which|names?|called)\b",
    "several": r"^(?:what|which) (?:\w+ ){0,2}\w+s (?:did|does|do|are)\b|^what are\b|\bha(?:s|ve)\b"
    r"|\bhow many\b|\b(?:list|all|every)\b",
    "how_many": r"\bhow (?:many|much|long|old|often)\b",
    "latest": r"\b(?:latest|newest|most recent(?:ly)?|current(?:ly)?|now|nowadays|these days|last time)\b"
    r"|\b(?:i|we|you|my|our|the) last\b(?! (?:\w+ )?(?:day|night|week|month|year))",
    "earliest": r"\b(?:first|earliest|original(?:ly)?|initial(?:ly)?|used to|previous(?:ly)?)\b|\bbefore\W*$",
    "about_me": r"^(?!how (?:do|can|should|would) i\b)[\s\S]*?\b(?:i|my|me|mine)\b",
    "about_you": r"\byou(?:r|'ve|'d)? (?:\w+ )?(?:\w+ed|said|told|gave|wrote|made)\b|\bdid you\b"
    r"|\b(?:our|the) (?:\w+ )?(?:chat|conversation|discussion)\b|\bwe (?:discussed|talked)\b",
    "order_or_age": r"\b(?:came|happened) (?:first|last)\b|\bin what order\b|^(?:since|until) when\b"
    r"|\bhow (?:old|many (?:minutes|hours))\b",
    "combined": r"\b(?:both|in common|in total|altogether|how often|compared?|each)\b|['’]s \w+['’]s\b",
    "guess": r"\b(?:would|might|likely|probably)\b|(?:^|\b(?:can|could|do) you |please )(?:recommend|suggest)\b",
    "premise": r"^(?:why (?:did|does|do|has|have|is|was)n['’]t|is it true)\b|, (?:right|correct)\?"
    r"|\b(?:did|is|was|does|has)n['’]t (?:he|she|it|i|they|we)\?",
}
# A question is of the first kind whose intents it shows, and otherwise single-hop.
_KINDS = {
    "false-premise": {"premise"},
    "temporal": {"when", "order_or_age"},
    "open-domain": {"guess"},
    "multi-hop": {"several", "combined"},
}
_NEVER_NAMES = STOP_WORDS - {"will", "may"}
_WORD = re.compile(r"(?:[OD]['’])?\w+(?:-\w+)*")
_FULL_NAME = re.compile(r"(?=\b([^\W\d_][\w.-]*(?: [^\W\d_][\w-]*){1,2}))")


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

    @property
    def is_only_who_or_when(self) -> bool:
        """Such as "What did Ana say yesterday?", which has no topic."""
        return bool(self.periods or self.speakers) and not self.topic_terms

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


def intents_of(text: str) -> frozenset[str]:
    """What kinds of thing a question asks, by the names in `_INTENTS`."""
    return frozenset(name for name, pattern in _INTENTS.items() if re.search(pattern, text, re.IGNORECASE))


def kind_of(text: str) -> str:
    """The kind of question, which chooses the hint that an answering model gets."""
    intents = intents_of(text.strip())
    for kind, signs in _KINDS.items():
        if signs & intents:
            return kind
    return "single-hop"


def possible_names(text: str) -> list[str]:
    """The words and phrases that may be a speaker's name, the likeliest first."""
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
    current_session: str | None = None,
) -> Question:
    """`speakers` are those of `possible_names(text)` that have spoken."""
    periods = mentions(text, now)[:MAX_PERIODS]
    own = terms(text)
    # "Will it rain?" does not name the speaker Will.
    speakers = [name for name in speakers if name.lower() not in STOP_WORDS or name.lower() in own]
    framing = _framing(text, speakers, periods)
    topic_terms = frozenset(own) - framing
    wordings = [list(dict.fromkeys(wording)) for wording in (own, *map(terms, rewordings))]
    return Question(
        text=text,
        topic=_without(speakers, text) if topic_terms else text,
        terms=_weighted(wordings, framing),
        wordings=wordings,
        topic_terms=topic_terms,
        speakers=speakers,
        periods=periods,
        intents=intents_of(text),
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
