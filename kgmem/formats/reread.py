"""Turns that release 0.1.0 read otherwise. A tombstone hashes what was stored then, not what is read now."""

from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from kgmem.records import Message


@dataclass(frozen=True, kw_only=True, slots=True)
class Reread(Message):
    # The turns that held its words. If one of them was forgotten, this one stays out.
    formerly: tuple[Message, ...] = field(default=(), compare=False)
    # Equal turns since the last one kept, which are now left out. An id made from content counts them.
    repeats_dropped: int = field(default=0, compare=False)


def as_reread(message: Message) -> Reread:
    if isinstance(message, Reread):
        return message
    return Reread(**_values(message))


def as_plain(message: Message) -> Message:
    return Message(**_values(message)) if isinstance(message, Reread) else message


def _values(message: Message) -> dict[str, Any]:
    return {each.name: getattr(message, each.name) for each in fields(Message)}


def read_from(message: Message, former: Iterable[Message]) -> Reread:
    return replace(as_reread(message), formerly=tuple(former))


def formerly(message: Message) -> tuple[Message, ...]:
    return message.formerly if isinstance(message, Reread) else ()


def taken_out_of(holder: Message, turns: Iterable[tuple[str, str]]) -> list[Message]:
    """A turn for each role and text that lay inside another turn, such as in its tool calls."""
    found: list[Message] = []
    for number, (role, text) in enumerate(turns, 1):
        turn = Message(text=text, role=role, at=holder.at, id=holder.id and f"{holder.id}.shown{number}")
        found.append(read_from(turn, formerly(holder) or [holder]))
    return found
