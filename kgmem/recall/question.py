"""Reading a question: its terms, the speakers and periods that it names, and what kind of thing it asks."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from kgmem.text.dates import Mention, mentions
from kgmem.text.terms import STOP_WORDS, terms

MAX_NAMES = 24
MAX_PERIODS = 3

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
}
_INTENT_PATTERNS = {name: re.compile(pattern, re.IGNORECASE) for name, pattern in _INTENTS.items()}
_WORD = re.compile(r"(?:[OD]['’])?\w+(?:-\w+)*")
_FULL_NAME = re.compile(r"(?=\b([^\W\d_][\w.-]*(?: [^\W\d_][\w-]*){1,2}))")


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    text: str
    topic: str  # the text to embed: with no speakers' names, which would make everything they say alike
    terms: Mapping[str, float]  # each with its weight, the rewordings' too
    wordings: Sequence[Sequence[str]]  # the terms of the question itself, then of each rewording
    speakers: Sequence[str]
    periods: Sequence[Mention]
    intents: frozenset[str]
    current_session: str | None

    @property
    def only_who_or_when(self) -> bool:
        """Such as "What did Ana say yesterday?", whose words match only by accident."""
        has_topic = any(weight > FRAME_WEIGHT for weight in self.terms.values())
        return bool(self.periods or self.speakers) and not has_topic

    def asks_before(self, time: datetime | None) -> bool:
        """Whether it asks how things were before a change at that time."""
        ends = [mention.period.end for mention in self.periods]
        return "earliest" in self.intents or bool(ends and time and max(ends) <= time)

    def is_topical(self, word: str) -> bool:
        """False for a word that says who or when, or that only frames the question."""
        return any(self.terms.get(term, 1) > FRAME_WEIGHT for term in terms(word))


def possible_names(text: str) -> list[str]:
    """The words and phrases that may be a speaker's name, the likeliest first."""
    words = [word for word in _WORD.findall(text) if word.lower() not in STOP_WORDS - {"will", "may"}]
    capitalised = [word for word in words if word[0].isupper()]
    phrases = [run.rsplit(" ", cut)[0] for run in _FULL_NAME.findall(text) for cut in (0, 1)]
    full_names = [name for name in phrases if " " in name and all(w[0].isupper() for w in name.split())]
    # Someone who capitalises a name mid-sentence has capitalised them all.
    careful = any(not text.startswith(word) for word in capitalised)
    names = full_names + (capitalised if careful else words)
    return [name for name in dict.fromkeys(names) if name.lower() not in ("user", "assistant")][:MAX_NAMES]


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
    framing = {*_FRAME_TERMS, *(name.lower() for name in speakers), *terms(" ".join(speakers))}
    framing.update(term for mention in periods for term in terms(text[slice(*mention.span)]))
    wordings = [list(dict.fromkeys(wording)) for wording in (own, *map(terms, rewordings))]
    weights = {term: REWORDING_WEIGHT for wording in wordings[1:] for term in wording}
    weights |= dict.fromkeys(own, 1.0)
    return Question(
        text=text,
        topic=_without(speakers, text) if set(own) - framing else text,
        terms={
            term: weight * FRAME_WEIGHT if term in framing else weight for term, weight in weights.items()
        },
        wordings=wordings,
        speakers=speakers,
        periods=periods,
        intents=frozenset(name for name, pattern in _INTENT_PATTERNS.items() if pattern.search(text)),
        current_session=current_session,
    )


def _without(names: Sequence[str], text: str) -> str:
    for name in names:
        text = re.sub(rf"\b{re.escape(name)}(?:['’]s)?\b ?", "", text)
    return text
