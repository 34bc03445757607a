"""What kind of thing a question asks for. The patterns are English; any other question is a plain one."""

import re
from collections.abc import Callable
from typing import TypeAlias

from kgmem.text.english import FUNCTION_WORDS

_Test: TypeAlias = Callable[[str], object]


def _pattern(text: str) -> Callable[[str], re.Match[str] | None]:
    return re.compile(text, re.IGNORECASE).search


# In these, "first" and "last" are part of a thing's name, and choose nothing by time.
_FIXED_PHRASE = re.compile(
    r"(?i:\b(?:first|last)(?:-\w+| (?:and last )?(?:names?|aid\w*|class|floor|language|cousins?|edition|prize"
    r"|place|grade\w*|gear|base|minute|resort|will|responders?|thing in|of (?:all|the month)|\w+ digits"
    r"|(?:bus|train|tram|ferry|stop)\b(?! (?:i|we)\b)))\b"
    r"|\bcurrent account|\bat last\b|(?:^|[.,!?] )now\b|\b(?:am|is|are|be|get|got) (?:i |we |it )?used to\b)"
    r"|(?<=[a-z] )(?:First|Last) (?:of )?[A-Z]\w*"
)
_PAST = _pattern(r"\b(?:did|was|were|had|ever|came|come|went|got|\w{2,}ed)\b")
_FIRST = _pattern(r"\bfirst\b")
_EARLIER = _pattern(r"\b(?:earliest|original(?:ly)?|initial(?:ly)?|used? to|previous(?:ly)?)\b|\bbefore\W*$")
_USE_FOR = _pattern(r"^(?!.*\bdid\b).*\buse to\b")

_ALL = _pattern(
    r"(?:^|[.,?!] |\b(?:please|you|and) )(?:list|enumerate)\b|\b(?:a|full|complete) list of\b|\beverything\b"
    r"|(?<!\bat )(?<!after )\ball (?:of )?(?:my|our|your|his|her|their|the(?! time| way)|\w+['’]s|\w{3,}s)\b"
    r"|\b(?:every|each) (?!other|day|night|morning|evening|week|month|year|time|\w+day)\w"
    r"|\bhow many (?!(?:minute|hour|day|week|month|year)s)|\b(?:what|who|where) else\b"
    r"|\b(?:what|which) (?:kinds|types|sorts|ways)\b|\bin common\b|\bboth\b(?! of)"
)
# "What has she painted?" asks for all so far. "Do I have a dog?" and "What do I have to bring?" do not.
_SO_FAR = _pattern(
    r"\b(?:what|which|where|who)\b[\w+ -]{0,40}? ha(?:s|ve) (?!to |an? )(?:[\w'’]+ ){1,3}?"
    r"(?:\w{2,}ed|been|done|made|seen|read|had|met|won|bought|taken|written|given|gone|eaten|tried)\b"
)
# The words that name what is asked for: "What [board games] does...", "What are Ana's [hobbies]?"
_ASKED_FOR = _pattern(
    r"(?:^|[.,?!] )(?:\w+ )?(?:what|which|who) (?:(?:are|were) (?P<plural>)"
    r"|(?:(?:kind|type|sort)s? of )?(?P<words>(?:[\w/+'’-]+ ){1,4}?)"
    r"(?:do|does|did|has|have|are|were|can|will|should) )"
)
_NOT_PLURAL = _pattern(r"(?:ss|us|is|ics|['’]s|^news|^series|^species|^lens|^gas)$")
_ABOUT_SOMEONE = _pattern(r"\b(?:are|were) (?:you|we|they|i)\b")

_TALK = r"(?:(?:talk|discuss|chatt?|cover|speak)(?:ed|ing)?|spoke|go over|went over)"
_MEETING = r"(?:conversation|chat|session|discussion|talk|call)"
_LEFT_OFF = (
    r"\b(?:we|i) (?:leave|left) off\b|\bwe (?:leave|left) things\b"
    r"|\bwhat (?:were|was) (?:we|i) (?:talking about|discussing|working on|saying)(?: again| before)?\W*$"
    r"|\bwhere (?:were we|was i|did we (?:stop|get to))(?: last time)?\W*$"
)
_LAST_SESSION = _pattern(
    rf"\b(?:our|the|my) (?:very )?(?:last|latest|previous|most recent) {_MEETING}\b(?! (?:with|about|on) \w)"
    rf"|\b(?:last|previous) (?:session|conversation|chat)\W*$|\blast time (?:we|you and i) (?:{_TALK}|met)\b"
    rf"|\bwe (?:last {_TALK}|{_TALK} (?:about )?last\W*$)|{_LEFT_OFF}"
    rf"|\blast thing (?:that )?we {_TALK}(?: about)?\W*$"
)
_LAST_TIME = _pattern(r"\blast time\b(?! (?:i|we|he|she|they|you|that)\b)")
_OF_TALK = _pattern(
    rf"\b(?:{_TALK}|recap|summar\w+|said|say|tell|told|ask(?:ed)?|happened|decided?|agreed?)\b"
    r"|\bwe (?:do|doing)\b|\bwork(?:ed|ing)? on\b|\bcatch (?:me )?up\b"
)
_FIRST_SESSION = _pattern(
    rf"\b(?:our|the|my) (?:very )?(?:first|earliest) (?:ever )?{_MEETING}\b(?! (?:with|about|on) \w)"
    rf"|\bfirst time (?:we|you and i) {_TALK}\b|\bwe first {_TALK}\b"
    rf"|\bwe {_TALK} (?:about )?(?:the )?(?:very )?first time\W*$"
)
_SESSION = _pattern(
    rf"\b(?:we|you and i) (?:\w+ )?(?:{_TALK}|work(?:ed|ing)? on)\b"
    rf"|\b(?:our|\w+day['’]s) {_MEETING}s?\b|\brecap\b"
)


def _asks_earliest(text: str) -> bool:
    """A question such as "When is my first lesson?" looks ahead, so it does not ask how things once were."""
    return bool((_FIRST(text) and _PAST(text)) or (_EARLIER(text) and not _USE_FOR(text)))


def _asks_several(text: str) -> bool:
    if _ALL(text) or _SO_FAR(text):
        return True
    if not (asked := _ASKED_FOR(text)):
        return False
    if asked["plural"] is not None:
        return not _ABOUT_SOMEONE(text)
    for word in asked["words"].lower().split():
        if word in FUNCTION_WORDS and word not in ("other", "and", "or"):
            break  # what follows only describes the thing: "Which of my cars", "What time on Fridays"
        if (word.endswith("s") and not _NOT_PLURAL(word)) or word in ("people", "children"):
            return True
    return False


def _asks_last_session(text: str) -> bool:
    """Not "What did I order last time?", which means the last order, in whichever session that was."""
    return bool(_LAST_SESSION(text) or (_LAST_TIME(text) and _OF_TALK(text)))


_INTENTS: dict[str, _Test] = {
    "when": _pattern(
        r"(?:^|[.,?] )\W*when\b|\bwhen (?:did|do|does|was|were|is|are|will|has|have)\b|\bhow long\b"
        r"|\b(?:what|which) (?:year|month|week|day|date|time)\b|\bhow many (?:day|week|month|year)s\b"
    ),
    "which": _pattern(r"\b(?:where|who|which|names?|called)\b"),
    "several": _asks_several,
    "how_many": _pattern(r"\bhow (?:many|much|long|old|often)\b"),
    "latest": _pattern(
        r"\b(?:latest|newest|most recent(?:ly)?|current(?:ly)?|now|nowadays|these days|last time)\b"
        r"|\b(?:i|we|you|my|our|the) last\b(?! (?:\w+ )?(?:day|night|week|month|year))"
    ),
    "earliest": _asks_earliest,
    "about_me": _pattern(r"^(?!how (?:do|can|should|would) i\b)[\s\S]*?\b(?:i|my|me|mine)\b"),
    "about_you": _pattern(
        r"\byou(?:r|'ve|'d)? (?:\w+ )?(?:\w+ed|said|told|gave|wrote|made)\b|\bdid you\b"
        r"|\b(?:our|the) (?:\w+ )?(?:chat|conversation|discussion)\b|\bwe (?:discussed|talked)\b"
    ),
    "order_or_age": _pattern(
        r"\b(?:came|happened) (?:first|last)\b|\bin what order\b|^(?:since|until) when\b"
        r"|\bhow (?:old|many (?:minutes|hours))\b"
    ),
    "combined": _pattern(
        r"\b(?:both|in common|in total|altogether|how often|compared?|each)\b|['’]s \w+['’]s\b"
    ),
    "guess": _pattern(
        r"\b(?:would|might|likely|probably)\b|(?:^|\b(?:can|could|do) you |please )(?:recommend|suggest)\b"
    ),
    "premise": _pattern(
        r"^(?:why (?:did|does|do|has|have|is|was)n['’]t|is it true)\b|, (?:right|correct)\?"
        r"|\b(?:did|is|was|does|has)n['’]t (?:he|she|it|i|they|we)\?"
    ),
    "session": _SESSION,
    "first_session": _FIRST_SESSION,
    "last_session": _asks_last_session,
    "left_off": _pattern(_LEFT_OFF),
}
_BY_TIME = ("latest", "earliest")


def intents_of(text: str) -> frozenset[str]:
    """What kinds of thing a question asks, by the names in `_INTENTS`."""
    text = text.strip()
    plain = _FIXED_PHRASE.sub("it", text)
    return frozenset(name for name, test in _INTENTS.items() if test(plain if name in _BY_TIME else text))
