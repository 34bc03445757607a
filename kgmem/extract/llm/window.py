"""The part of a session that one call reads, and its prompt."""

from collections.abc import Sequence
from dataclasses import dataclass
from textwrap import wrap
from typing import NamedTuple

from kgmem.protocols import Excerpt
from kgmem.records import Message

EARLIER_TURNS = 4
EARLIER_CHARACTERS = 400
TURN_OVERHEAD = 30  # its label, date and speaker


class Known(NamedTuple):
    """A live fact, as the model is shown it."""

    subject: str
    predicate: str
    value: str


@dataclass(frozen=True, slots=True)
class Window:
    """The first `size` messages of an excerpt, as t1, t2, ..., and the facts shown, as f1, f2, ..."""

    excerpt: Excerpt
    size: int
    known: Sequence[Known]

    @property
    def turns(self) -> Sequence[Message]:
        return self.excerpt.messages[: self.size]

    @property
    def earlier(self) -> Sequence[Message]:
        return self.excerpt.earlier[-EARLIER_TURNS:]

    def speaker_of(self, message: Message) -> str:
        if message.role == "user":
            return message.speaker or self.excerpt.user_name
        return message.speaker or message.role

    def before(self, turn: int) -> Sequence[Message]:
        """The few messages that lead up to a turn."""
        return [*self.earlier, *self.turns[: turn - 1]][-EARLIER_TURNS:]

    def prompts(self, characters: int) -> list[str]:
        """One prompt, or one for each piece of a message that is too long for a window of its own."""
        if self.size == 1 and len(self.turns[0].text) > characters:
            pieces = wrap(self.turns[0].text, characters, break_on_hyphens=False)
            return [self._prompt([piece]) for piece in pieces]
        return [self._prompt([message.text for message in self.turns])]

    def _prompt(self, texts: Sequence[str]) -> str:
        lines = []
        if self.known:
            lines.append("Known facts:")
        for number, fact in enumerate(self.known, 1):
            lines.append(f"f{number} {' | '.join(fact)}")
        if self.excerpt.summary:
            lines += ["Summary so far:", self.excerpt.summary]
        if self.earlier:
            lines.append("Earlier turns, for context only:")
        for message in self.earlier:
            lines.append(f"- {self.speaker_of(message)}: {message.text[-EARLIER_CHARACTERS:]}")
        lines.append("Turns:")
        for number, (turn, text) in enumerate(zip(self.turns, texts, strict=True), 1):
            day = f"({turn.at.date()})" if turn.at else ""
            lines.append(f"t{number} {day} {self.speaker_of(turn)}: {text}")
        # Each on one line, so that stored text cannot pose as another turn or fact.
        return "\n".join(" ".join(line.split()) for line in lines)


def fitting(messages: Sequence[Message], characters: int) -> int:
    """How many of the first messages fit in a window; at least one."""
    for count, message in enumerate(messages):
        characters -= len(message.text) + TURN_OVERHEAD
        if characters < 0:
            return max(count, 1)
    return len(messages)
