"""Spells out a reply: after "Where do you live?", "Ghent" says "I live in Ghent".

The rules then read that sentence as they read any other, so a reply can say only what they know.
"""

import re

from kgmem.extract.rules import extent, speech
from kgmem.text.english import CHATTER, is_also_a_name, is_common, word_set
from kgmem.text.patterns import deferred

_LONGEST_QUESTION = 200
_LONGEST_ANSWER = 5  # words


def _pattern(source: str) -> re.Pattern[str]:
    return deferred(source, re.IGNORECASE)


_NOW = _pattern(r" (?:right now|now|nowadays|these days|currently|at the moment|still)\b")
_PADDING = _pattern(r" (?:exactly|then|yet|again|by the way|for a living|for work)$|, (?:\w+|is that \w+)$")
_LEAD_IN = _pattern(r".*(?:[,:;—]| -) (?=(?:wh\w+|how|do|did|are|is|have|shall|should|want|any) )")
_OPEN = _pattern(
    r"(?P<asks>where(?:abouts)?|what|which|who|how)(?: \w+){0,2}? (?P<aux>do|did|are|have) you (?P<rest>.+)"
)
_CLOSED = _pattern(r"(?:(?P<aux>do|did|are|have) you|you(?: (?P<stated>are|have))?) (?P<rest>.+)")
_WHAT_IS = _pattern(r"what (?:is|are) your (?P<name>.+)")
_IS_YOUR = _pattern(r"is your (?P<name>[\w ]+?) (?:still |(?=\W?\d|(?-i:[A-Z])))(?P<value>.+)")
_PROPOSAL = _pattern(
    r"(?:(?:shall|should|can) (?P<who>we|i)|how about (?:we|i)|(?:do you |would you )?(?:want|like)"
    r"(?: me| us)? to|ok(?:ay)? (?:to|if (?:i|we))) (?:go ahead and |just )?(?P<verb>\w+) (?P<rest>.+)"
)
_WHAT_IS_MOVED = _pattern(r"^(?:(?:the|our|my) \w+|us|you|it|everything) (?:over )?(?=to |from )")
# Questions that do not turn into their answers word by word.
_STEMS = [
    (_pattern(question), stem)
    for question, stem in {
        r"how old are you|what is your age": "I am",
        r"what do you do|what is your (?:job|occupation|profession)": "I am a",
        r"what (?:should|shall|can|do) i call you|what is your name": "I am called",
        r"(?:do you have |have you got )?any (?:\w+ )?allergies(?: i .+)?": "I am allergic to",
        r"(?:do you have |have you got )?any dietary \w+(?: i .+)?": "I am",
        r"(?:do you have |have you got )?any (?:pets|kids|children)": "I have",
        r"are you allergic to anything": "I am allergic to",
        r"where is home|where did you move(?: to)?|(?:which|what) (?:city|town) are you in": "I live in",
        r"how do you (?:commute|(?:get|travel|commute) to (?:work|the office))": "I commute by",
    }.items()
]
_PLACE_WORD = {"live": "in", "living": "in", "based": "in", "grow up": "in", "work": "at", "working": "at"}
_PLACE_WORD |= {"study": "at", "studying": "at"}
_PAST = {"get": "got", "sell": "sold", "buy": "bought", "leave": "left", "quit": "quit", "go": "went"}
_PAST |= {"grow": "grew", "lose": "lost", "drop": "dropped"}

_YES = word_set(
    """absolutely agreed correct definitely exactly good great indeed ok okay perfect please right sure ya
    yea yeah yep yes yup ahead do did am have does is"""
)
_WITH_YES = word_set("i we it that go for let's lets sounds of course still thanks idea oh")
_HEDGE = _pattern(r"\?|n't\b|\b(?:but|not|no|later|maybe|if|though|once|after|wait|used to|first|instead)\b")
_NO = _pattern(r"\W*(?:(?:no(?= *(?:[,.!-]|$|not |i |we ))|nope\b|nah\b)\W*|(?=not any ?more|no longer))")
_ANSWER_OPENING = _pattern(r"^(?:(?:i am|we are|it is|just|only|mostly|mainly|over|now|yup) )*")
_PREPOSITION = _pattern(r"^(?:in|at|to|from|by|for|with|on) ")

# News that raises a question by itself, as in "We've moved! In Ghent now."
_NEWS = (
    r"(?:^|[.!,]\s+|\b(?:i|we)(?:'?ve| have)? )(?:(?:just|finally|recently) )*(?:{})"
    r"(?: again| last \w+| yesterday| btw| lol)* ?[^\w\s?]+\s*"
)
_ANNOUNCEMENTS = {
    "I live in": _pattern(_NEWS.format("(?:moved|relocated)(?: house| cit(?:y|ies))?")),
    "I work at": _pattern(_NEWS.format("(?:changed|switched) jobs|(?:(?:got|started|have) a )?new job")),
}


def spelled_out(turn_before: str, reply: str) -> list[str]:
    """What a reply says in full, if the turn before ends by asking one question."""
    question = _question(turn_before)
    if not question:
        return []
    now = " now" if _NOW.search(question) else ""
    plain = _PADDING.sub("", _NOW.sub("", question))
    if stem := _stem(plain):
        answer = _answer(reply, stem)
        return [f"{stem} {answer}{now}"] if answer else []
    if " or " in question:
        return []
    if _agrees(reply):
        decision = _decision(plain)
        if decision is not None:
            return [decision]
        return [_affirmed(question) + now]
    if " still " in question:
        return _denied(_affirmed(question), reply)
    return []


def announced(own_turn_before: str, text: str) -> list[str]:
    """What the words after "we've moved!" or "new job!" say in full. The news may end the turn before."""
    earlier = own_turn_before[-_LONGEST_QUESTION:]
    both = f"{earlier}. {text}" if earlier else text
    found = []
    for stem, announcement in _ANNOUNCEMENTS.items():
        news = announcement.search(both)
        if not news or speech.is_doubtful(both[: news.end()]):
            continue
        rest = both[news.end() :].lstrip(". ")
        says_where = re.match(r"[^.!?]{0,15}\b(?:in|at|to) |[^.!?]{0,30} now\b", rest, re.IGNORECASE)
        if says_where and len(rest) <= len(text) and (answer := _answer(rest, stem)):
            found.append(f"{stem} {answer} now")
    return found


def _question(turn: str) -> str:
    if turn.count("?") != 1:
        return ""
    asked, _, after = turn.replace("’", "'").partition("?")
    sentence = re.split(r"[.!\n]\s+|\n", asked[-_LONGEST_QUESTION:])[-1]
    if len(after) > _LONGEST_QUESTION // 2:
        return ""
    return speech.bare(_LEAD_IN.sub("", speech.plain_form(sentence)))


def _stem(question: str) -> str:
    """The words that the answer to an open question completes."""
    for pattern, stem in _STEMS:
        if pattern.fullmatch(question):
            return stem
    if match := _WHAT_IS.fullmatch(question):
        return f"my {match['name']} is"
    match = _OPEN.fullmatch(question)
    if match is None:
        return ""
    rest = re.sub(r"^(use|using) (?:for|as|in|at) .+", r"\1", match["rest"])
    if len(rest.split()) > 2:
        return ""
    if match["asks"].lower().startswith("where") and rest in _PLACE_WORD:
        rest += f" {_PLACE_WORD[rest]}"
    return _first_person(match["aux"], rest)


def _first_person(auxiliary: str, rest: str) -> str:
    rest = re.sub(r"\byour\b", "my", rest)
    match auxiliary.lower():
        case "are":
            return f"I am {rest}"
        case "have":
            return f"I have {rest}"
        case "did":
            verb, _, after = rest.partition(" ")
            return f"I {_past(verb)} {after}"
    return f"I {rest}"


def _past(verb: str) -> str:
    return _PAST.get(verb, f"{verb.removesuffix('e')}ed")


def _answer(reply: str, stem: str) -> str:
    """A reply's first sentence, if it is only a value and what may trail one."""
    sentence = re.split(r"[.!]+(?:\s|$)|\n", reply.strip()[:_LONGEST_QUESTION], maxsplit=1)[0]
    answer = _ANSWER_OPENING.sub("", speech.bare(speech.plain_form(sentence)))
    if preposition := _PREPOSITION.match(answer):
        # To "Where do you work?", "in Ghent" names no employer.
        if stem.endswith(" at") and preposition[0].lower() in ("in ", "from "):
            return ""
        answer = answer[preposition.end() :]
    if stem.endswith(" a"):
        answer = re.sub(r"^an? ", "", answer, flags=re.IGNORECASE)
    parts = extent.trimmed(answer).split()
    if not parts or len(parts) > _LONGEST_ANSWER or "?" in sentence.partition(",")[0]:
        return ""
    if not extent.is_noun(" ".join(parts)) or not CHATTER.isdisjoint(map(str.lower, parts)):
        return ""
    # The capital that opens a reply makes no name of "Guess".
    is_title = len(parts) > 1 and parts[1][0].isupper()
    if is_common(parts[0]) and not is_also_a_name(parts[0]) and not is_title:
        return answer[0].lower() + answer[1:]
    return answer


def _agrees(reply: str) -> bool:
    """Whether a reply opens with a plain yes, and does not go on to take it back."""
    opening = re.split(r"[.!\n]", reply.strip(), maxsplit=1)[0]
    said = set(re.findall(r"[\w']+", opening.partition(",")[0].lower()))
    return bool(said & _YES) and said <= _YES | _WITH_YES and not _HEDGE.search(opening)


def _affirmed(question: str) -> str:
    """What a yes to a question about the user says."""
    question = _PADDING.sub("", question)
    if match := _IS_YOUR.fullmatch(question):
        return f"my {match['name']} is {match['value']}"
    if match := _CLOSED.fullmatch(_NOW.sub("", question)):
        return _first_person(match["aux"] or match["stated"] or "do", match["rest"])
    return ""


def _decision(question: str) -> str | None:
    """What a yes to a proposal settles: a tool, or a detail on file. To move house is only a plan."""
    match = _PROPOSAL.fullmatch(question)
    if match is None:
        return None
    verb, rest = match["verb"].lower(), re.sub(r"\byour\b", "my", match["rest"])
    if verb in ("update", "change") and rest.startswith("my "):
        return f"I {_past(verb)} {rest}"
    if verb == "move" and rest.startswith("us "):
        verb = "switch"
    if verb in ("switch", "migrate", "upgrade", "replace", "drop", "ditch"):
        return f"we {_past(verb)} {_WHAT_IS_MOVED.sub('', rest)}"
    if verb == "move":
        return f"we migrated {_WHAT_IS_MOVED.sub('', rest)}"
    if verb in ("use", "go", "adopt") and (match["who"] or "").lower() == "we":
        return f"we decided to {verb} {rest}"
    return ""


def _denied(statement: str, reply: str) -> list[str]:
    """What a no to "Do you still ...?" says, and the new value if one follows."""
    no = _NO.match(reply)
    if not no or not statement or re.search(r"\b(?:still|same|yes)\b", reply, re.IGNORECASE):
        return []
    found = [re.sub(r"^(I am|I|my .+? is) ", r"\1 no longer ", statement)]
    stem = re.match(r".* (?:in|at|for|to|is|use|using|a)(?= )", statement)
    if stem and (answer := _answer(reply[no.end() :], stem[0])):
        found.append(f"{stem[0]} {answer} now")
    return found
