"""The turns that a caller passed: what to look up for them, and which stored messages they are."""

import re
from collections.abc import Sequence
from functools import cached_property
from itertools import filterfalse

from kgmem.records import Message
from kgmem.store.profile import Source
from kgmem.store.search import Passage
from kgmem.text.english import is_common
from kgmem.text.patterns import deferred
from kgmem.text.terms import terms

LONGEST_QUERY = 600  # characters. In a longer turn, the request is at the start or at the end
EARLIER_TURNS = 4
BORROWED_WORDS = 8
_FEW_WORDS = 3  # a shorter turn, such as "yes", is said again and again with other meanings
_SHORT = 3  # terms
_LONG = 8

_CHATTER = frozenset(
    terms(
        """ok okay k kk alright right fine good great nice cool awesome perfect lovely brilliant excellent
        wonderful amazing fantastic super sweet neat wow oh ah aha hm hmm huh um ugh oops lol lmao haha
        hahaha hehe thanks thank thx ty cheers ta appreciate appreciated lot bunch million hi hello hey hiya
        yo morning afternoon evening night goodnight day weekend today bye goodbye later soon see talk take
        care welcome sorry worries problem np mind never got get gotcha understood noted makes sense sounds
        looks seems fair enough true exactly indeed totally absolutely really well going things hope help
        helps helpful helped works worked interesting know think guess idea like love mate buddy friend
        nothing else nope nah wait sec second moment brb back one yes yeah yep yup sure please pls ahead
        continue now way anyway still im thats let's try agree completely congrats congratulations luck best
        hang minute question something keep long time easy speak tomorrow funny hilarious shame meet
        hows whats youre theres dont ive ur ya sup wassup howdy heya omg yay phew ooh tbh idk dunno plz tysm
        gotta gonna gtg ttyl cya nite glad bro dude"""
    )
)
_AGREES = deferred(
    r"\W*(?:(?:ok|okay)\W+)?(?:yes|yeah|yep|sure|please|go (?:ahead|on)|do (?:it|that))\b", re.I
)
_THANKS = deferred(r"\b(?:thanks?|thx|cheers|bye)\b", re.IGNORECASE)
_NEW_TOPIC = deferred(
    r"\b(?:unrelated|(?:different|another|new|separate|other) (?:topic|subject|question|note|matter|thing)"
    r"|chang\w+ (?:of |the )?(?:topic|subject)|something else|moving on|by the way|btw|anyway)\b",
    re.IGNORECASE,
)
_POINTS = deferred(
    r"\b(?:it|its|they|them|their|theirs|he|him|his|she|her|hers|those|these|there|then|ones|the same"
    r"|the other|(?:which|that|this|the \w+) one|(?:that|this)(?! (?:i|we|you|week|month|year|morning"
    r"|evening|afternoon)))\b",
    re.IGNORECASE,
)
# These point at nothing.
_IDIOMS = deferred(
    r"\bare you there|\bthe (?:\w+ ){1,2}that(?= \w)|\bthis(?=[\w ]*:)|"
    r"\b(?:(?:is|are|was|were) there (?:an?|any\w*|some\w*)|there(?:['’]s| is| are| was| were)"
    r"|what (?:time|day) is it|(?:is it|it is|it['’]?s) (?:\w+ ){1,2}(?:to|that|if)|(?:is|will"
    r"|does) it (?:going to )?(?:rain|snow)\w*|does it (?:take|cost|mean) (?:to|if|when)|(?:hi|hello"
    r"|hey) there|how['’]?s it going|these days|got it|(?:an?|some|any) (?:\w+ ){1,2}that|something that)\b",
    re.IGNORECASE,
)
_GOES_ON = deferred(
    r"\W*(?:(?:ok|okay|so|right)\W+)?(?:and|what about|how about|why(?: not)?\W*$)", re.IGNORECASE
)
_ASKS = deferred(r"\W*(?:\w+\W+)?(?:what|which|who|when|where|why|how)\b", re.IGNORECASE)
_OF_THE_PAST = deferred(r"\b(?:did|was|were|had|we|\w+ed)\b", re.IGNORECASE)
_UNSAID_OF_WHAT = deferred(
    r"\b(?:the|which)\b(?!.*\b(?:of|between) \w)|\bhow (?:much|many|long|come)\b|\b(?:again|to)\W*$"
    r"|^\W*\w+\W*$",
    re.IGNORECASE,
)
_OWN_SUBJECT = deferred(r"(?i:\b(?:my|our|an?) \w)|(?<=[\w,] )(?!I\b)[A-Z]")
# "What do I like?", "When is the meeting?" and "Who is Buddy?" have only the words of small talk.
_ASKS_OF_SOMETHING = deferred(
    r"(?i:\b(?:what|where|who|when|which)s?\b).*(?:(?i:\b(?:i|we|my|the)\b)| [A-Z][a-z])"
)
_ABOUT_THE_USER = deferred(
    r"\b(?:(?:know|remember|stored|saved|memory|learn\w*|tell me|got|have) (?:about|abt|on|of) (?:me|myself"
    r"|(?:this|the) (?:user|customer|person))|who (?:am i|i am|is (?:this|the) user)|describe me|(?:my"
    r"|user['’]?s?) profile)\W*(?:(?:so far|then|already|now|pls|please|lol)\W*)?$",
    re.IGNORECASE,
)
_WORD = deferred(r"\w[\w'’./-]*\w")
_SENTENCE = deferred(r"(?<=[.!?])\s+|\n+")


class Turns:
    def __init__(self, messages: Sequence[Message], session_id: str | None) -> None:
        self._speech = [message for message in messages if message.is_speech]
        self._session_id = session_id
        self._ids = {message.id for message in messages}
        # An agent's own turns and its tools' results may follow the one that it is answering.
        asked = list(self._speech)
        while asked and asked[-1].role != "user":
            asked.pop()
        self._latest = _shortened(asked.pop().text) if asked else ""
        self._earlier = asked[-EARLIER_TURNS:]

    def __len__(self) -> int:
        return len(self._speech)

    @cached_property
    def texts(self) -> list[str]:
        return [message.text for message in self._speech]

    @property
    def asks_about_the_user(self) -> bool:
        return _ABOUT_THE_USER.search(self._latest) is not None

    def query(self) -> str:
        """The latest turn, with the words that it leans on. It is empty for small talk."""
        own = " ".join(filterfalse(is_small_talk, _SENTENCE.split(self._latest)))
        if not own and not self._goes_on():
            return ""
        if own and not _leans(self._latest, own):
            return own
        return " ".join([own or self._latest, *self._borrowed(own)]) if self._earlier else own

    def hold_all(self, sources: Sequence[Source]) -> bool:
        """Whether stored messages are all among the turns. The same words in another session are not."""
        for source in sources:
            is_here = source.session_id == (self._session_id or sources[0].session_id)
            is_same = source.text in self.texts and len((source.text or "").split()) >= _FEW_WORDS
            if source.id not in self._ids and not (is_here and is_same):
                return False
        return True

    def holds_passage(self, row: Passage) -> bool:
        """Whether a candidate is one of the turns, or says just the same. Its text is not known yet."""
        if row.kind != "message" or row.id in self._ids:
            return row.id in self._ids
        if row.chunk is not None:
            return any(role == row.role and row.terms <= own for role, own, _ in self._terms)
        # "Where does Ana live?" has the terms of "Ana lives there", but only one of them asks.
        return (row.role, row.terms, row.features.has_question) in self._terms

    @cached_property
    def _terms(self) -> set[tuple[str | None, frozenset[str], bool]]:
        return {(turn.role, frozenset(terms(turn.text[:100_000])), "?" in turn.text) for turn in self._speech}

    def _goes_on(self) -> bool:
        """Whether a turn with no topic asks for more on the last one: "why?", or "yes please" to an offer."""
        if not self._earlier or _THANKS.search(self._latest):
            return False
        if _AGREES.match(self._latest):
            return self._earlier[-1].text.rstrip().endswith("?")
        is_question = "?" in self._latest or _ASKS.match(self._latest) is not None
        return is_question and _leans(self._latest, self._latest)

    def _borrowed(self, own: str) -> list[str]:
        """What the talk is about: the user's words, back to a turn that stands alone, and rare ones."""
        words: list[str] = []
        for turn in reversed(self._earlier):
            text = _shortened(turn.text)
            found = _content_words(text)
            if turn.role != "user" and any(each.role == "user" for each in self._earlier):
                found = list(filterfalse(is_common, found))[:2]
            words = found + words
            if turn.role == "user" and found and not _leans(text, text):
                break
        seen, chosen = set(terms(own)), []
        for word in sorted(words, key=is_common):
            if not seen.issuperset(terms(word)):
                seen.update(terms(word))
                chosen.append(word)
        return sorted(chosen[:BORROWED_WORDS], key=words.index)


def _shortened(text: str) -> str:
    text = text.strip()
    if len(text) <= LONGEST_QUERY:
        return text
    half = LONGEST_QUERY // 2
    return text[:half].rsplit(" ", 1)[0] + "\n" + text[-half:].split(" ", 1)[-1]


def is_small_talk(sentence: str) -> bool:
    return not _ASKS_OF_SOMETHING.search(sentence) and not _content_words(sentence)


def _content_words(text: str) -> list[str]:
    return [word for word in _WORD.findall(text) if not _CHATTER.issuperset(terms(word))]


def _leans(turn: str, said: str) -> bool:
    """Whether a turn cannot be understood alone. `said` is the turn without its small talk."""
    size = len(_content_words(said))
    if size > _LONG or _NEW_TOPIC.search(turn):
        return False
    if pointer := _POINTS.search(_IDIOMS.sub(lambda idiom: " " * len(idiom[0]), said)):
        return not _points_within(pointer[0].lower(), said[: pointer.start()])
    if _GOES_ON.match(said):
        return size <= _SHORT
    if not _ASKS.match(said) or _OWN_SUBJECT.search(said):
        return False
    # "Who fed the cat?" leaves out when, but "Why is the sky blue?" leaves out nothing.
    most = 2 if _OF_THE_PAST.search(said) else 1
    return size <= most and _UNSAID_OF_WHAT.search(said) is not None


def _points_within(pointer: str, before: str) -> bool:
    """As in "My boiler leaks, can I fix it?" and "When did Bo run his race?"."""
    if pointer in ("his", "her", "their") and _OWN_SUBJECT.search(before):
        return True
    clauses = re.split(r"[,.;?!]| (?:and|but|so|if|when) ", before)
    return bool(_content_words(" ".join(clauses[:-1])))
