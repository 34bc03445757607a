"""What a conversation is told at its start: the rules, the decisions, and where the last one left off."""

import re
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from kgmem import Fact, Memory, Message
from kgmem.context.turns import is_small_talk
from kgmem.formats.work import is_work
from kgmem.interfaces.agent import notes
from kgmem.recall.fence import inert
from kgmem.recall.prompt import CLOSING, OPENING, day, one_line

# In bytes. Of each kind, the newest that fit are given.
NOTES_BUDGET, RULES_BUDGET, DECISIONS_BUDGET, LAST_TURNS_BUDGET = 700, 800, 700, 900

_LONGEST_LINE, _LONGEST_REPLY = 240, 450  # characters
_LONGEST_TYPED = 1_000  # a longer turn was likely pasted
_LAST_TURNS = 4
_LAST_MESSAGES = 120  # most of them are tools' calls and results
_PROFILE_TOKENS = 6_000
_SURE_TO_LAST = 0.95

# Most that is said to a coding agent is an order, but only for the moment.
_STANDS = re.compile(
    r"\b(?:always|never|don.?t|do not|from now on|going forward|must|prefer|use|avoid|only|every|whenever)\b",
    re.IGNORECASE,
)
_FOR_GOOD = re.compile(r"\b(?:always|never|from now on|going forward|whenever)\b", re.IGNORECASE)
_DECIDES = re.compile(
    r"\b(?:decided|decision|agreed (?:to|on|that)|settled on|chose|picked|standardi[sz]\w+ on"
    r"|(?:go|going|went|stick|sticking|stay|staying) with|(?:let.?s|we.?ll|we will|i.?d rather) use"
    r"|we(?:.?re| are|.?ve| have|.?ll| will)? (?:now )?(?:use|using|run|deploy|store|mov|switch|migrat|drop)"
    r"(?:e|ed|ing|ped|ping)?|(?:switched|migrated) (?:\w+ ){0,3}to|use \S+ (?:here|instead|not))\b",
    re.IGNORECASE,
)
_DECISION_SEARCHES = (
    "We decided, agreed, chose or settled on it: let's go with that, and stick with the decision",
    "We use, run, deploy and store it this way; we are moving, switching or migrating to that instead",
)
_SENTENCE = re.compile(r"(?<=[.!?])\s+|\n+")
_LONG_AGO = datetime.min.replace(tzinfo=UTC)


class Briefing(NamedTuple):
    text: str
    said: list[str]  # each item's own words


class _Item(NamedTuple):
    at: datetime
    words: str
    line: str
    comes_first: bool = False


def of(memory: Memory, *, session_id: str, is_under_way: bool) -> Briefing:
    """`is_under_way` is for a conversation that was compacted, and so may itself be the last one."""
    own_notes = _newest(
        [_dated(note.text, note.at, notes.LONGEST_NOTE) for note in notes.of(memory)], NOTES_BUDGET
    )
    facts = memory.facts()
    rules = _newest(_rules(memory, facts), RULES_BUDGET)
    decisions = _newest(_decisions(memory, facts), DECISIONS_BUDGET)
    last = _newest(_last_turns(memory, None if is_under_way else session_id), LAST_TURNS_BUDGET)

    records = _section("# Rules that the user gave for this project", rules)
    records += _section("# What the user decided. Where two conflict, the later one holds", decisions)
    if last:
        heading = "# Where the last conversation left off"
        if last[-1].at != _LONG_AGO:
            heading += f", on {day(last[-1].at)}"
        records += _section(heading, last)
    text = _section("The user's standing notes for all projects:", own_notes)
    if records:
        text += OPENING + records + CLOSING
    return Briefing(text.strip(), [item.words for item in (*own_notes, *rules, *decisions, *last)])


def _rules(memory: Memory, facts: Sequence[Fact]) -> Iterator[_Item]:
    instructions = [fact for fact in facts if fact.kind == "instruction"]
    if not instructions:
        return
    standing = set(memory.profile(max_tokens=_PROFILE_TOKENS).ids.values())  # without those taken back
    for fact in instructions:
        if fact.id in standing and (fact.lasting >= _SURE_TO_LAST or _STANDS.search(fact.value)):
            yield _dated(fact.value, fact.valid_from)._replace(comes_first=bool(_FOR_GOOD.search(fact.value)))


def _decisions(memory: Memory, facts: Sequence[Fact]) -> Iterator[_Item]:
    """Facts miss many: "OK, we'll go with MapLibre" says nothing of the speaker."""
    said = []
    for search in _DECISION_SEARCHES:
        for hit in memory.recall(search, limit=60, scope="session"):
            if hit.role == "user" and not hit.outdated_by and len(hit.text) <= _LONGEST_TYPED:
                said += [(sentence, hit.at) for sentence in _SENTENCE.split(hit.text)]
    rules = []
    for fact in facts:
        if fact.kind == "instruction":
            rules.append(fact.value)
        elif fact.predicate == "statement" and not any(fact.value in sentence for sentence, _ in said):
            said.append((fact.value, fact.valid_from))
    for sentence, at in said:
        is_decision = _DECIDES.search(sentence) and not _asks(sentence)
        if is_decision and not any(rule in sentence for rule in rules):
            yield _dated(sentence, at)


def _asks(sentence: str) -> bool:
    asks = re.match(r"(?i)\W*(?:should|could|can|shall|what|why|how|which|do|did|if|maybe)\b", sentence)
    return sentence.rstrip().endswith("?") or asks is not None


def _last_turns(memory: Memory, leave_out: str | None) -> list[_Item]:
    # A session is dated by its start, so one that was resumed shows only by its latest message.
    latest = [message.session_id for message in memory.messages(last=1)]
    for session_id in [*latest, *(session.id for session in memory.sessions(limit=3))]:
        if session_id == leave_out:
            continue
        turns = list(filter(_tells_something, memory.messages(session_id, last=_LAST_MESSAGES)))[
            -_LAST_TURNS:
        ]
        if turns:
            at = turns[-1].at or _LONG_AGO
            return [_turn(turn, at, is_last=turn is turns[-1]) for turn in turns]
    return []


def _tells_something(message: Message) -> bool:
    return message.is_speech and not is_work(message) and not is_small_talk(message.text[:_LONGEST_TYPED])


def _turn(message: Message, at: datetime, *, is_last: bool) -> _Item:
    text = _cut(message.text, _LONGEST_REPLY if is_last else _LONGEST_LINE)
    return _Item(at, text, f"- {message.role}: {inert(text)}\n")


def _dated(words: str, at: datetime | None, longest: int = _LONGEST_LINE) -> _Item:
    text = _cut(words, longest)
    if not at:
        return _Item(_LONG_AGO, text, f"- {inert(text)}\n")
    return _Item(at, text, f"- {inert(text)} ({day(at)})\n")


def _cut(text: str, longest: int) -> str:
    """The middle goes: a reply ends with what is left to do."""
    text = one_line(text)
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]} … {text[-longest // 2 :]}"


def _newest(items: Iterable[_Item], budget: int) -> list[_Item]:
    """Those that fit, oldest first."""
    kept: dict[str, _Item] = {}
    for item in sorted(items, key=lambda item: (item.comes_first, item.at))[::-1]:
        size = len(item.line.encode())
        if item.words not in kept and size <= budget:
            kept[item.words] = item
            budget -= size
    return sorted(kept.values(), key=lambda item: item.at, reverse=True)[::-1]


def _section(heading: str, items: Sequence[_Item]) -> str:
    if not items:
        return ""
    return f"{heading}\n" + "".join(item.line for item in items)
