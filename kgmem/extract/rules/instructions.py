"""Standing instructions: what a user tells the assistant to do, or not to do, from now on."""

import re
from collections.abc import Iterator, Sequence

from kgmem.beliefs.predicates import STATEMENT
from kgmem.extract.rules import speech
from kgmem.extract.rules.turns import CONFIDENCE, LONGEST_GOSSIP
from kgmem.extract.rules.vocabulary import LANGUAGES, TOOLS
from kgmem.extract.statements.secrets import reveals_secret
from kgmem.protocols import Claim
from kgmem.records import Message
from kgmem.text.english import FUNCTION_WORDS, is_verb, word_set
from kgmem.text.patterns import deferred

LONGEST_INSTRUCTION = 240


def _pattern(source: str) -> re.Pattern[str]:
    return deferred(source, re.IGNORECASE)


_PLEASE = r"(?:please|pls|plz|kindly|just)"
_YOU = r"(?:you|u)"
_FROM_NOW = (
    r"(?:from (?:now|here|today) on(?:wards?)?|(?:going|moving) forwards?|in (?:the )?future(?= *(?:[,.!?]|$|"
    rf"{_PLEASE}|don'?t|can |\w+ (?:me|my|your) ))|in future|henceforth|by default|as a rule|at all times"
    r"|for future reference|(?:in|for|with) (?:all|every|any) (?:of )?(?:your |future |our )*"
    r"(?:answer|repl(?:y|ie)|response|message|chat|conversation)s?)"
)
_EACH_TIME = (
    rf"(?:whenever|(?:every|each|any) ?time|when(?= i ask| {_YOU} (?:answer|reply|write|give|suggest)))"
)
# Conditions that come round again, unlike "if you have any tips".
_IN_THAT_CASE = (
    rf"if (?:i (?:ever|ask|send|paste|share|say)|{_YOU}(?:'?re| are) (?:ever|not sure|unsure)"
    rf"|{_YOU} (?:ever|don'?t know))\b"
)
_ASKING = (
    rf"(?:(?:can|could|would|will) {_YOU}(?: be so kind as to)?|{_YOU} (?:can|should|must|need to|are to)"
    rf"|i(?: want| need|'?d like| would like) {_YOU} to|(?:make sure|be sure|remember|try) (?:to|{_YOU})"
    rf"|i(?:'?d| would)? (?:rather|prefer)(?: it)?(?: if| that)? {_YOU})"
)
_DO_NOT = r"(?:(?:do|did)(?: not|n'?t)|not|stop|quit|avoid)"
# An order, in its parts. Which of them are there decides whether it is a standing one.
_ORDER = _pattern(
    rf"(?:{_PLEASE},? )?(?P<from_now>{_FROM_NOW},? )?(?:{_PLEASE},? )?(?P<asking>{_ASKING} )?(?:{_PLEASE} )?"
    rf"(?:(?P<always>always|never(?: ever)?|only ever|{_DO_NOT} ever) |(?P<negated>{_DO_NOT}) )?"
    r"(?:only |just )?(?P<verb>[a-z]+)\b(?P<rest>.*)"
)
_CONDITION = _pattern(rf"(?:{_PLEASE} )?{_EACH_TIME} (?:i|we|{_YOU}) |{_IN_THAT_CASE}")
_STANDING = _pattern(
    rf"\b(?!in the future)(?:{_FROM_NOW}|whenever (?:i|{_YOU}) |(?:every time|always|ever)\W*$"
    r"|(?:before|after|with) every \w|unless i (?:ask|say|tell))"
)
_ONE_OFF = _pattern(
    r"\b(?:this (?:time|one|once)|for (?:now|this|today)|in (?:this|that|the)|here|today|right now|yet)\b"
    r"|^ (?:it|this|that|these|those|them)\b"
)
# How a reply is written. An order about that stands even with no "always".
_MANNER = _pattern(
    r"\b(?:bullets?|bullet ?points|emojis?|emoticons|markdown|headings|headers|jargon|disclaimers|caveats"
    r"|preambles?|apolog\w+|spoilers|small talk|fluff|filler|waffle|exclamation|em[- ]?dashes|swear\w*"
    r"|(?:answers|replies|responses)|(?:call|address)(?:ing)? me (?!back|at|on|after|before|until)"
    r"|metric|imperial|celsius|fahrenheit|(?:british|american|uk|us) (?:english|spelling))"
)
_MANNER_VERBS = word_set("keep use skip drop cut answer reply respond stick")
_OPENING = _pattern(
    r"(?:\W*+(?:and|also|but|so|oh|ok|okay|btw|hey|hi|yes|yeah|no(?=,)|thanks|thank you|great|actually"
    r"|i said(?= no )|by the way|one more thing|note|reminder|remember(?=[,:])|important|rule)\b)*+\W*+"
)
_RUN_ON = _pattern(rf"\b(?:can|could) {_YOU} (?:{_PLEASE} )?(?:always|never) ")
# "Dates should always be written day first."
_PASSIVE_RULE = _pattern(r"(?:all )?(?:\w+ )?\w{2,}s (?:should|must) (?:always|never) be ")
# "Use pnpm, not npm" chooses between tools for good. "Use a set, not a list" is about one line.
_CHOICE = _pattern(r"(?:use|prefer) ([\w.+#-]+),? (?:not|never|instead of|rather than|over) ([\w.+#-]+)")
# These speak of the assistant itself, and so not of one piece of its work.
_OF_THE_ASSISTANT = _pattern(
    rf"(?:(?:{_PLEASE}|{_ASKING}) )*(?:be (?:a (?:bit|little) )?(?:less|more) (?:formal|wordy|verbose|chatty"
    rf"|concise|direct|blunt|casual)"
    rf"|(?:reply|respond|(?:talk|speak) to me) in (?:{'|'.join(sorted(LANGUAGES))}))"
    rf"(?:$|,| {_PLEASE}$)|{_YOU} keep \w+ing [^,]+, (?:{_PLEASE} )?(?:stop|don'?t|cut it out|quit it)\b"
)
_JOINT = _pattern(r"(?:[,;:]| -|,? (?:and|but|so)) ")
# After "always" or "never" these tell of the speaker, who has dropped an "I", or make an idiom.
_NOT_ORDERS = word_set(
    """be believe come enjoy feel find fun happen have hear hope know like love mind miss need
    saw seem see struggle think underestimate want wish wonder worry work"""
)
_IDIOMS = _pattern(r"(?:give up|stop \w+ing|forget (?!to)|get (?:th\w+|it|\w+ed)\b|say never|end up|lose)")


def instructions(message: Message, before: Sequence[Message], user: str) -> list[Claim]:
    """Each standing instruction in a message, word for word."""
    if message.role != "user" or len(message.text) > LONGEST_GOSSIP:
        return []
    found = list(_standing_orders(message.text))
    if not found or not _is_to_the_assistant(message, before):
        return []
    return [
        Claim(
            subject=message.speaker or user,
            predicate=STATEMENT,
            value=order,
            sources=(message.id,),
            confidence=CONFIDENCE,
            kind="instruction",
            lasting=1.0,
        )
        for order in found
    ]


def _is_to_the_assistant(message: Message, before: Sequence[Message]) -> bool:
    """It is not where people talk only to each other, or in a game."""
    people = [turn for turn in before if turn.role == "user"]
    if any(speech.is_role_play(turn.text) for turn in (*people, message)):
        return False
    return len(people) < len(before) or all(turn.speaker == message.speaker for turn in people)


def _standing_orders(text: str) -> Iterator[str]:
    after_a_request = False  # "Give me three ideas, no bullet points" is about those three
    for sentence in speech.own_sentences(text):
        for start in _clause_starts(sentence.masked):
            clause = sentence.masked[start:].rstrip(" .!?")
            typed = sentence.typed[start : start + len(clause)]
            if _is_standing(clause, after_a_request) and _is_fit_to_keep(typed):
                yield typed
                break
            if speech.is_doubtful(_JOINT.split(clause)[0]) and not clause.lower().startswith("if "):
                break
            after_a_request = after_a_request or _is_request(clause)


def _clause_starts(sentence: str) -> Iterator[int]:
    """Where an order may start. After "I cook and" a verb is the speaker's, so that is no such place."""
    starts = [0]
    for joint in _JOINT.finditer(sentence):
        is_bare = re.match(r"(?:always|never|don'?t|do not) ", sentence[joint.end() :], re.IGNORECASE)
        has_subject = re.search(r"\b(?:i|im|we|they|s?he|it|who|that)\b", sentence[: joint.start()], re.I)
        if not (is_bare and has_subject and joint[0].endswith(("and ", "but "))):
            starts.append(joint.end())
    starts += [request.start() for request in _RUN_ON.finditer(sentence, 1)]
    for start in sorted(starts):
        if opening := _OPENING.match(sentence, start):
            yield opening.end()


def _is_standing(clause: str, after_a_request: bool) -> bool:
    if condition := _CONDITION.match(clause):
        return _has_consequence(clause[condition.end() :])
    if _PASSIVE_RULE.match(clause) or (_OF_THE_ASSISTANT.match(clause) and not after_a_request):
        return True
    order = _ORDER.match(clause)
    if order is None:
        return False
    verb, rest = order["verb"].lower(), order["rest"]
    if order["always"]:
        # "You can always add more" is advice.
        is_advice = (order["asking"] or "").lower().endswith(" can ")
        return _is_an_order(verb, rest) and bool(rest) and not is_advice
    is_ban = verb == "no" or bool(order["negated"])
    is_order = _is_an_order(verb, rest) or (is_ban and verb.endswith("ing"))
    if order["from_now"] or (_STANDING.search(rest) and verb != "no"):
        return (is_order or verb == "no") and not rest.startswith(" it ")
    if after_a_request or _ONE_OFF.search(rest):
        return False
    choice = _CHOICE.fullmatch(f"{verb}{rest}")
    if choice and TOOLS.issuperset(map(str.lower, choice.groups())):
        return True
    if (order["negated"] or "").lower() in ("stop", "quit") and verb.endswith("ing"):
        return not rest.startswith((" the ", " my "))  # a habit, unlike "stop running the job"
    manner = _MANNER.search(f"{verb}{rest}")
    if manner is None or len(f"{verb}{rest}"[: manner.start()].split()) > 4:
        return False
    if verb == "no":
        return manner[0].lower() not in ("answers", "replies", "responses") or manner.start() > len("no ")
    return (is_ban and is_order) or verb in _MANNER_VERBS


def _is_an_order(verb: str, rest: str) -> bool:
    """Whether a verb in its plain form opens an order."""
    if verb == "be":
        return re.match(r" (?:\w+ )?(?:brief|concise|direct|blunt|honest|polite|formal)", rest) is not None
    if verb == "assume":
        return True
    if verb in _NOT_ORDERS or verb in FUNCTION_WORDS or _IDIOMS.match(f"{verb}{rest}"):
        return False
    # "Cost is high" opens with a noun.
    return is_verb(verb) and not re.match(r" (?:is|are|was|were|has|will|would|of|i)\b", rest, re.IGNORECASE)


def _has_consequence(text: str) -> bool:
    """Whether the words after "whenever I" go on to an order."""
    for mark in re.finditer(rf", | (?={_PLEASE} |always |\w+ me )", text, re.IGNORECASE):
        order = _ORDER.match(text, mark.end())
        if order and _is_an_order(order["verb"].lower(), order["rest"]):
            return True
    return False


def _is_request(clause: str) -> bool:
    order = _ORDER.match(clause)
    return order is not None and not order["negated"] and _is_an_order(order["verb"].lower(), order["rest"])


def _is_fit_to_keep(clause: str) -> bool:
    """An instruction goes into every prompt, which is no place for a secret or for a page of text."""
    return len(clause) <= LONGEST_INSTRUCTION and not reveals_secret(clause)
