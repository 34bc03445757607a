"""Cuts a chat that runs for years into sessions.

Each cut depends only on what came before it, so a later, longer export gives the same sessions again.
"""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import timedelta

from kgmem.formats.sessions import Results, build, qualify
from kgmem.records import Message, Session
from kgmem.reports import Problem

MAX_MESSAGES = 1_000
MAX_CHARACTERS = 1_000_000
NIGHT = timedelta(hours=4)
LONG_SILENCE = timedelta(days=3)
_FEW = 10  # so few messages wait for their answer overnight
_SHORT_CHAT = 100  # a chat this short is one session, under the chat's own id


def split(
    chat_id: str, messages: Iterable[Message | Problem], *, title: object = None, at_pauses: bool = False
) -> Results:
    """The first session has the chat's id, and the others add their start. Messages' ids are made unique."""
    session_id, number = chat_id, 1
    held: list[Message] = []
    characters = 0
    for message in messages:
        if isinstance(message, Problem):
            yield message
            continue
        is_full = len(held) >= MAX_MESSAGES or characters >= MAX_CHARACTERS
        may_pause = at_pauses and (number > 1 or len(held) >= _SHORT_CHAT)
        if is_full or (may_pause and _follows_a_pause(message, held)):
            yield _session(session_id, held, title)
            held, characters, number = [], 0, number + 1
            session_id = qualify(chat_id, f"{message.at:%Y-%m-%d-%H%M}" if message.at else str(number))
        held.append(message)
        characters += len(message.text)
    if held:
        yield _session(session_id, held, title)


def _follows_a_pause(message: Message, held: Sequence[Message]) -> bool:
    before, now = held[-1].at, message.at
    if before is None or now is None or before.date() == now.date():
        return False
    return now - before >= (LONG_SILENCE if len(held) < _FEW else NIGHT)


def _session(session_id: str, held: Sequence[Message], title: object) -> Session:
    messages = (replace(message, id=message.id and qualify(session_id, message.id)) for message in held)
    return build(session_id, messages, title=title)
