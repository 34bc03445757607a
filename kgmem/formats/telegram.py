"""Telegram Desktop's `result.json`, for one chat or a whole account."""

import re
from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime, timedelta, timezone
from itertools import chain, groupby
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import json_records, sittings
from kgmem.formats.chat import optional_name
from kgmem.formats.files import File
from kgmem.formats.json_records import Nested
from kgmem.formats.sessions import Results, listed, mapping, unique_id
from kgmem.formats.speakers import UNKNOWN
from kgmem.formats.times import parse_time
from kgmem.records import Message
from kgmem.reports import Problem
from kgmem.validation import as_text

_WAY_TO_MESSAGES = ("chats", "left_chats", "list", "messages")
_OPENING = re.compile(r"\s*(?:[#/`].*\n\s*)*\{")  # perhaps after a comment or a code fence
_OWN_KEYS = ("date_unixtime", "from_id", "actor", "from", "text_entities")
_SIGNS = re.compile(
    r'"(?:date_unixtime|from_id|actor_id|personal_information)"\s*:'
    r'|"type"\s*:\s*"(?:personal_chat|bot_chat|saved_messages|(?:private|public)_(?:group|supergroup|channel))"'
)


def recognises(file: File) -> bool:
    if not (_OPENING.match(file.head) and _SIGNS.search(file.head)):
        return False
    for found in json_records.nested(file, _WAY_TO_MESSAGES, "messages"):
        if not isinstance(message := found.value, Mapping):
            return '"date_unixtime"' in file.head  # reading it names the damage
        return message.keys() >= {"id", "date"} and not message.keys().isdisjoint(_OWN_KEYS)
    return False


def read(file: File) -> Results:
    records = json_records.nested(file, _WAY_TO_MESSAGES, "messages")
    for number, group in groupby(records, lambda found: found.holder_number):
        first = next(group)
        local = _id(first.holder) or str(number)
        title = first.holder.get("name")
        messages = _messages(file, chain([first], group))  # noqa: B031 - it goes on from the first
        yield from sittings.split(unique_id(file.stem, local), messages, title=title, at_pauses=True)


def _messages(file: File, records: Iterable[Nested]) -> Iterator[Message | Problem]:
    senders: dict[str, list[object]] = {}
    for record in records:
        try:
            if record.damage:
                raise record.damage
            value = mapping(record.value, "A message")
            if value.get("type") != "service" and (text := _text(value)).strip():
                yield _message(value, text, record.holder, senders)
        except InvalidInputError as error:
            yield file.problem(error, f"line {record.line}")


def _message(
    value: Mapping[str, Any], text: str, chat: Mapping[str, Any], senders: dict[str, list[object]]
) -> Message:
    role, speaker = "user", _sender(value, senders)
    metadata: dict[str, Any] = {}
    if "forwarded_from" in value:  # its "I" is whoever wrote it
        metadata["forwarded_by"] = speaker
        speaker = optional_name(value["forwarded_from"], "forwarded_from") or UNKNOWN
    elif chat.get("type") == "bot_chat" and value.get("from_id") == f"user{chat.get('id')}":
        role = "assistant"
    if links := [as_text(part["href"], "A link") for part in _parts(value) if "href" in part]:
        metadata["links"] = links
    return Message(text=text, id=_id(value), role=role, speaker=speaker, at=_time(value), metadata=metadata)


def _id(value: Mapping[str, Any]) -> str:
    id = value.get("id")
    is_whole = isinstance(id, float) and id.is_integer()
    return optional_name(int(id or 0) if is_whole else id, "The id") or ""


def _sender(value: Mapping[str, Any], senders: dict[str, list[object]]) -> str:
    """`senders` holds the accounts seen under each name, so that two people called Alex stay two."""
    name = optional_name(value.get("from"), "The sender") or "Deleted account"
    accounts = senders.setdefault(name, [])
    if (account := value.get("from_id")) is None:
        return name
    if account not in accounts:
        accounts.append(account)
    place = accounts.index(account)
    return f"{name} ({place + 1})" if place else name


def _parts(value: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Text with any bold word, link or number in it is a list of plain and formatted parts."""
    text = value.get("text") or value.get("text_entities") or []
    parts: list[Mapping[str, Any]] = []
    for part in text if isinstance(text, list) else [text]:
        parts.append(part if isinstance(part, Mapping) else {"text": part})
    return parts


def _text(value: Mapping[str, Any]) -> str:
    lines = ["".join(as_text(part.get("text", ""), "The text") for part in _parts(value))]
    for key in ("poll", "todo_list"):
        poll = mapping(value.get(key), "A poll")
        lines.append(str(poll.get("question") or poll.get("title") or ""))
        for answer in listed(poll.get("answers"), "A poll's answers"):
            lines.append(f"- {mapping(answer, 'An answer').get('text', '')}")
    return as_text("\n".join(filter(None, lines)), "The text")


def _time(value: Mapping[str, Any]) -> datetime | None:
    """`date` is on the exporting computer's clock, with no zone. Newer exports give the instant too."""
    local, instant = parse_time(value.get("date")), parse_time(value.get("date_unixtime"))
    if not (local and instant) or local.utcoffset():
        return local or instant
    offset = local - instant
    if abs(offset) > timedelta(hours=14) or offset % timedelta(minutes=15):
        return local
    return instant.astimezone(timezone(offset))
