"""LongMemEval. Its session ids and `has_answer` give the evidence away, so neither is kept."""

from collections.abc import Mapping
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats.chat import optional_name, to_message
from kgmem.formats.files import File
from kgmem.formats.sessions import Records, Results, build, each, listed, mapping, qualify
from kgmem.formats.times import parse_time
from kgmem.records import Message, Session


def recognises(record: Mapping[str, Any]) -> bool:
    return "haystack_sessions" in record


def name(record: Mapping[str, Any], number: int) -> str:
    """What `conversation=` picks this record by."""
    return optional_name(record.get("question_id"), "question_id") or f"question-{number}"


def sessions(record: Mapping[str, Any], scope: str = "") -> list[Session]:
    """One Session for each of `haystack_sessions`, in order, even if it is empty.

    Turn 3 of the second is "session_2:3", after "SCOPE:" if one is given. Empty turns only count.
    """
    if not recognises(record):
        raise InvalidInputError('This is not a LongMemEval record: it has no "haystack_sessions".')
    haystack = listed(record["haystack_sessions"], "haystack_sessions")
    dates = listed(record.get("haystack_dates"), "haystack_dates") or [None] * len(haystack)
    if len(dates) != len(haystack):
        raise InvalidInputError(f"There are {len(dates)} dates for {len(haystack)} sessions; give each one.")
    found = []
    for number, (turns, date) in enumerate(zip(haystack, dates, strict=True), 1):
        session_id = qualify(scope, f"session_{number}") if scope else f"session_{number}"
        messages = (
            _message(mapping(turn, "A turn"), f"{session_id}:{position}")
            for position, turn in enumerate(listed(turns, "A session"), 1)
        )
        found.append(build(session_id, messages, at=parse_time(date)))
    return found


def read(file: File, records: Records, *, picked: bool = False) -> Results:
    def convert(value: Mapping[str, Any], number: int) -> list[Session]:
        # The suffix marks a question as unanswerable, which is a label too.
        return sessions(value, "" if picked else name(value, number).replace("_abs", "_b"))

    return each(file, records, lambda value, record: convert(value, record.number))


def _message(turn: Mapping[str, Any], message_id: str) -> Message:
    return to_message({"role": turn.get("role"), "content": turn.get("content"), "id": message_id})
