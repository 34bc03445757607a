"""LoCoMo. Only the turns are read: its questions, observations and summaries are labels."""

import re
from collections.abc import Mapping
from itertools import islice
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import json_records
from kgmem.formats.chat import optional_name
from kgmem.formats.files import File, UnreadableError
from kgmem.formats.sessions import Records, Results, build, each, listed, mapping, qualify
from kgmem.formats.times import parse_time
from kgmem.records import Message, Session
from kgmem.validation import as_text

_SESSION = re.compile(r"session_(\d{1,9})")


def recognises(record: Mapping[str, Any]) -> bool:
    conversation = record.get("conversation", record)
    return isinstance(conversation, Mapping) and bool({"speaker_a", "session_1"} & conversation.keys())


def name(record: Mapping[str, Any], number: int) -> str:
    """What `conversation=` picks this record by."""
    return optional_name(record.get("sample_id"), "sample_id") or f"conversation-{number}"


def sessions(record: Mapping[str, Any], scope: str = "") -> list[Session]:
    """One conversation's sessions: "session_1" holds "D1:1" and so on, after "SCOPE:" if one is given."""
    if not recognises(record):
        raise InvalidInputError('This is not a LoCoMo record: it has no "conversation" with sessions.')
    conversation = record.get("conversation", record)

    def scoped(local: str | None) -> str:
        return qualify(scope, local) if scope and local else local or ""

    def message(turn: Mapping[str, Any]) -> Message:
        text = as_text(turn.get("text") or "", "A turn's text")
        if caption := turn.get("blip_caption"):
            text = as_text(f"{text} [image: {caption}]", "A turn's text")
        speaker = optional_name(turn.get("speaker"), "A turn's speaker")
        return Message(text=text, id=scoped(optional_name(turn.get("dia_id"), "dia_id")), speaker=speaker)

    numbers = {key: int(found[1]) for key in conversation if (found := _SESSION.fullmatch(key))}
    built = []
    for key in sorted(numbers, key=numbers.__getitem__):
        messages = [message(mapping(turn, f"A turn of {key}")) for turn in listed(conversation[key], key)]
        built.append(build(scoped(key), messages, at=parse_time(conversation.get(f"{key}_date_time"))))
    return built


def read(file: File, records: Records, *, picked: bool = False) -> Results:
    plain = picked or (file.named and _is_alone(file))
    return each(
        file,
        records,
        lambda value, record: sessions(value, "" if plain else name(value, record.number)),
    )


def _is_alone(file: File) -> bool:
    try:
        return len(list(islice(json_records.records(file), 2))) == 1
    except UnreadableError:
        return False
