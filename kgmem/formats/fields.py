"""The many names that files give to a message's fields, in JSON keys and in table headers."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any

from kgmem.formats.chat import ROLES, to_messages
from kgmem.formats.sessions import unique_id
from kgmem.formats.times import Clock
from kgmem.records import Message

# Best first. Names are compared in lower case, without spaces or punctuation.
_NAMES = {
    "content": "content text message messagetext messagecontent messagebody body utterance msg parts value "
    "transcript dialogue comment note notes said line",
    "role": "role authorrole senderrole speakerrole sendertype",
    "name": "name speaker speakername sender sendername author authorname from username user who person "
    "participant character",
    "at": "at timestamp datetime createdat createtime created sentat senttime sent ts timestampms when "
    "createdon senton postedat",
    "date": "date sentdate messagedate",
    "time": "time",
    "id": "id messageid msgid uuid",
    "session": "sessionid session conversationid conversation convid chatid chat threadid thread dialogueid "
    "dialogid channel",
    "title": "title sessiontitle conversationtitle chattitle",
    "metadata": "metadata",
    "tool_calls": "toolcalls",
    "tool_call_id": "toolcallid",
}
_FIELDS: dict[str, tuple[str, int]] = {}  # each name's field and rank
for _field, _names in _NAMES.items():
    for _rank, _name in enumerate(_names.split()):
        _FIELDS[_name] = _field, _rank
# Keys that only OpenAI's shapes have, under these very names.
_EXACT_KEYS = ("type", "call_id", "output", "arguments", "input", "function_call", "refusal")
_ROLE_LABELS = ROLES | {
    **dict.fromkeys(("customer", "client", "prompter", "me", "you"), "user"),
    **dict.fromkeys(("bot", "chatbot", "agent", "gpt", "chatgpt"), "assistant"),
}
_CLOCK_TIME = re.compile(r"\d{1,3}:\d\d(?::\d\d)?(?:[.,]\d+)?\s*(?:[ap]\.?m\.?)?", re.IGNORECASE)


def role_of(label: object) -> str | None:
    """The role that a speaker's label stands for, if it is not a name. Ai is a name; AI is not."""
    if not isinstance(label, str) or label == "Ai":
        return None
    return _ROLE_LABELS.get(unicodedata.normalize("NFKC", label).strip().removesuffix(".").lower())


def plain(key: str) -> str:
    """A key or header without case, punctuation, a remark in brackets or a closing "UTC"."""
    return re.sub(r"[(\[].*|[\W_]", "", unicodedata.normalize("NFKC", key).lower()).removesuffix("utc")


def locate(keys: Iterable[str]) -> dict[str, str]:
    """The key that holds each field."""
    return _locate(tuple(keys))


@lru_cache(maxsize=64)
def _locate(keys: tuple[str, ...]) -> dict[str, str]:
    ranked = []
    for key in keys:
        if plain(key) in _FIELDS:
            field, rank = _FIELDS[plain(key)]
            ranked.append((field, rank, key))
    return {field: key for field, _, key in sorted(ranked, reverse=True)}  # the best comes last, and wins


def pick(record: Mapping[str, Any]) -> dict[str, Any]:
    """A record's fields under kgmem's names for them."""
    return {field: record[key] for field, key in locate(record).items()}


def when(fields: Mapping[str, Any]) -> Any:
    """The time as written, where the date and the time of day may be two fields."""
    at, date, time = fields.get("at") or None, fields.get("date") or None, fields.get("time") or None
    if isinstance(at, str) and _CLOCK_TIME.fullmatch(at):
        at, time = None, at
    if isinstance(time, str) and _CLOCK_TIME.fullmatch(time.strip()):
        # With no date it is a place in a recording, not a moment.
        return at or (date and f"{re.sub(r'[T ]00:00(:00)?$', '', str(date))} {time}")
    if isinstance(time, str) and date and _CLOCK_TIME.match(time):
        return at or f"{date} {time}"
    return at or date or time


def messages(record: Mapping[str, Any], session_id: str, clock: Clock) -> list[Message]:
    """A loosely named message, read as `to_messages` reads an exact one."""
    fields = pick(record)
    if isinstance(author := fields.get("name"), Mapping):
        fields["name"] = author.get("name") or author.get("username")
        fields.setdefault("role", author.get("role"))
    exact = {key: record[key] for key in _EXACT_KEYS if key in record}
    role, name = fields.pop("role", None), fields.get("name")
    if role:
        fields["role"] = role_of(role) or role
    elif role_of(name):
        fields["role"], fields["name"] = role_of(name), None
    elif role := role_of(record.get("type")) or (name and "call_id" not in record and "user"):
        fields["role"] = role
    if type(fields.get("content")) in (int, float):
        fields["content"] = str(fields["content"])
    found = to_messages(exact | fields | {"at": clock(when(fields))})
    return [replace(each, id=each.id and unique_id(session_id, each.id)) for each in found]
