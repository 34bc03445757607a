"""Whose words a line may rest on: a person's own, and an assistant's if agreed to or about its own act."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from kgmem.beliefs.predicates import PREDICATES, STATEMENT
from kgmem.extract.llm.lines import Rejected
from kgmem.extract.llm.window import Known, Window
from kgmem.extract.llm.wording import any_of, asks, own_words, sentences, text_of, words
from kgmem.records import Message

SMALL_TALK = re.compile(r"\W*(?:(?:yes|no|ok|okay|sure|thanks|thank you|hi|hello|bye)\b\W*)+", re.IGNORECASE)
_THANKS = re.compile(
    r"\W*(?:(?:ok|okay|great|cool)\W+)?(?:thanks|thank you|thx|cheers|danke|merci|gracias)\W*", re.IGNORECASE
)
_YES = any_of(
    "^(?:ok|okay|sure|right|true|fine|good|great|perfect|deal|si|vale|tak) yes yeah yea yep yup agreed? "
    "correct exactly indeed (?:sounds|looks|that's)_(?:good|great|fine|right) go_(?:ahead|on|with|for) "
    "do_(?:it|that|so) let'?s works_for lgtm (?:first|second|third|last|that)_one former latter option "
    "makes_sense will_do ja genau oui d'accord sí sì sim claro evet да хорошо",
    "^好 ^对 是的 はい ^네 👍",
)
_POINTS_BACK = any_of("it that them those him her")
_NO = re.compile(
    r"\W*(?:(?:no|nope|nah|never|nein|non|não|nee|nej|nie|нет)(?:\s*[,.!]|\s*$| (?:thanks|i|i'm|way)\b)"
    r"|not (?:really|at all|any ?more)\b|i(?:'m| am) not\W*$|不是|不用|いいえ)",
    re.IGNORECASE,
)
_OWN_ACT = any_of(
    r"(?:i|we)(?:'ve|_have)(?!_(?:an?|no|to|the|some)\b) (?:has|have|'s)_(?:now_)?been_\w+ ^done "
    r"(?:i|we)_(?:\w+_)?(?:\w+[^e\W]ed|sent|set|made|put|wrote|ran|built) (?:is|are)_now ^[a-z]+ed "
    r"your_[\w\s#-]{1,40}_(?:is|are|was|were)_\w+ed (?:ticket|case)_[\w#-]+_is_open "
    r"ich_habe j'ai ik_heb he_\w+[ai]do ho_\w+[aiu]to я_\w+ла?",
    "已 ました",
)


@dataclass(slots=True)
class Evidence:
    """What the turns that a line cites can be taken to say."""

    sources: list[Message] = field(default_factory=list)  # those that speak for themselves
    # For a source's id, what it answers or agrees to in the turn before.
    answered: dict[str, Message] = field(default_factory=dict)
    context: list[Message] = field(default_factory=list)  # what people said just before

    def own_text(self) -> list[str]:
        return [own_words(source.text) for source in self.sources]

    def text(self) -> list[str]:
        return self.own_text() + [own_words(turn.text) for turn in self.answered.values()]


def gather(fact: Known, turns: Sequence[int], window: Window, *, is_event: bool = False) -> Evidence:
    cited = sorted(number for number in turns if 1 <= number <= window.size)
    if not cited:
        raise Rejected(f"t{turns[0]} is not a turn that was shown")
    evidence = Evidence()
    for number in cited:
        message = window.turns[number - 1]
        if not is_assistant(message, fact):
            _add_speech(evidence, fact, number, window, question_cited=number - 1 in cited)
        elif _reports_act(message, fact, window, is_event):
            evidence.sources.append(message)
        elif number + 1 not in cited and number < window.size and _is_plain_yes(window.turns[number]):
            _add_speech(evidence, fact, number + 1, window, question_cited=True)
    if not evidence.sources:
        raise Rejected("an assistant's words count only if the user agreed, or if it reports its own act")
    for message in window.before(cited[-1]):
        if not is_assistant(message, fact):
            evidence.context.append(message)
    return evidence


def is_assistant(message: Message, fact: Known) -> bool:
    """A named character in the assistant's role still speaks for itself."""
    for_itself = message.speaker is not None and message.speaker.casefold() == fact.subject.casefold()
    return message.role == "assistant" and not for_itself


def refuses(message: Message) -> bool:
    return bool(_NO.match(own_words(message.text)))


def _add_speech(evidence: Evidence, fact: Known, number: int, window: Window, question_cited: bool) -> None:
    message = window.turns[number - 1]
    evidence.sources.append(message)
    if not window.before(number):
        return
    previous = window.before(number)[-1]
    if window.speaker_of(previous) == window.speaker_of(message):
        return
    # The first turn's question came in an earlier call, so the model has no way to cite it.
    if taken := _taken_up(message, previous, may_be_proposal=question_cited or number == 1):
        evidence.answered[message.id] = replace(previous, text=taken)


def _taken_up(reply: Message, previous: Message, may_be_proposal: bool) -> str:
    """As much of the turn before as a reply responds to: all of it, its questions, or nothing."""
    said, before = own_words(reply.text).strip(), own_words(previous.text)
    if not said or _THANKS.fullmatch(said):
        return ""
    agrees = bool(_YES.search(said))
    if not agrees and all(map(asks, sentences(said))):
        return ""
    responds = agrees or refuses(reply) or _POINTS_BACK.search(said) or text_of(before).has_any(words(said))
    if responds and may_be_proposal:
        return before
    return "\n".join(filter(asks, sentences(before)))


def _is_plain_yes(message: Message) -> bool:
    said = own_words(message.text).strip()
    return message.role == "user" and bool(_YES.match(said))


def _reports_act(message: Message, fact: Known, window: Window, is_event: bool) -> bool:
    speaker = window.speaker_of(message)
    if fact.subject == speaker and is_event:
        return True
    # No act of an assistant's settles where someone lives or what they like, or gives an instruction.
    if fact.predicate in PREDICATES or fact.predicate == STATEMENT:
        return False
    has_acted = False
    for sentence in sentences(own_words(message.text)):
        is_act = bool(_OWN_ACT.search(sentence.strip())) and not asks(sentence)
        has_acted = has_acted or is_act
        # What an act brought may follow it: "Booked. The reference is HB-77."
        is_result = has_acted and any(map(str.isdigit, fact.value))
        if (is_act or is_result) and text_of(sentence).has_any(words(fact.value)):
            return True
    return False
