"""Chat messages in JSON or JSON Lines: one record a message, or one record a conversation.
The shapes of OpenAI, Anthropic, Gemini, Bedrock, LangChain and the AI SDK are read.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import chat_apps, fields, frameworks
from kgmem.formats.chat import optional_name, text_of
from kgmem.formats.files import File
from kgmem.formats.json_records import Record
from kgmem.formats.reread import read_from
from kgmem.formats.sessions import Records, Results, build, each, grouping, mapping, qualify, unique_id
from kgmem.records import Message, Session
from kgmem.reports import Problem
from kgmem.validation import as_metadata, as_text

_TURN_KEYS = (
    "messages",
    "conversation",
    "conversations",
    "turns",
    "history",
    "chat",
    "dialog",
    "dialogue",
    "contents",
    "chathistory",
)
# The lists of OpenAI's Responses API. Their names are common, so they count only if they hold messages.
_ITEM_KEYS = ("input", "output")


def recognises(record: Mapping[str, Any]) -> bool:
    return _is_message(record) or any(map(_is_message, (_turns(record) or ())[:20]))


def read(file: File, records: Records) -> Results:
    records = iter(records)
    first = _first_messages(records)
    mend = chat_apps.mender({}, [record.value for record in first if isinstance(record, Record)])
    with grouping() as groups:

        def convert(value: Mapping[str, Any], record: Record) -> Results:
            if "role" not in value and (turns := _turns(value)) is not None:
                yield from conversation(file, record, turns)
                return
            found = fields.pick(value)
            local = optional_name(found.get("session"), "The session id")
            if local is None and record.list_number > 1:
                local = str(record.list_number)
            session_id = unique_id(file.stem, local) if local else file.stem
            groups.add(session_id, _messages(value, session_id, file, mend))
            if title := found.get("title"):
                groups.titles.setdefault(session_id, title)

        yield from each(file, map(_as_object, chain(first, records)), convert)
        yield from groups.sessions()


def conversation(
    file: File, record: Record, turns: list[Any], adapt: Callable[[Any], Any] = lambda turn: turn
) -> Iterator[Session | Problem]:
    """A record that holds a whole conversation. `adapt` turns one of its turns into a chat message."""
    about = fields.pick({key: value for key, value in record.value.items() if value is not turns})
    if isinstance(channel := about.get("session"), Mapping):
        about = {"title": channel.get("name")} | about | {"session": channel.get("id")}
    mend, numbered = chat_apps.mender(record.value, turns), list(enumerate(turns, 1))
    if chat_apps.is_messengers(record.value, turns):
        numbered.reverse()
        about["title"] = chat_apps.from_latin_1(about.get("title"))
    local = optional_name(about.get("session") or about.get("id"), "The conversation's id")
    session_id = unique_id(file.stem, local) if local else qualify(file.stem, str(record.number))
    system = as_text(text_of(record.value.get("system")), "The system prompt")
    messages = [Message(text=system, role="system")]
    for number, turn in numbered:
        try:
            messages += _messages(mapping(adapt(turn), "A message"), session_id, file, mend)
        except InvalidInputError as error:
            yield file.problem(error, f"{record.where}, message {number}")
    yield build(
        session_id,
        messages,
        title=about.get("title") or record.value.get("name"),
        at=file.clock(fields.when(about)),
        metadata=as_metadata(about["metadata"]) if isinstance(about.get("metadata"), Mapping) else None,
    )


def _first_messages(records: Iterator[Record | Problem]) -> list[Record | Problem]:
    """The first records, up to one that is no single message, since a conversation may be large."""
    first = []
    for record in records:
        first.append(record)
        if len(first) == chat_apps.SAMPLED or not isinstance(record, Record):
            break
        if not isinstance(record.value, Mapping) or _turns(record.value) is not None:
            break
    return first


def _messages(turn: Mapping[str, Any], session_id: str, file: File, mend: chat_apps.Mend) -> list[Message]:
    rewritten = frameworks.rewritten(mend(turn))
    messages = []
    for each_turn in rewritten:
        messages += fields.messages(mapping(each_turn, "A message"), session_id, file.clock)
    if rewritten != [turn]:
        with suppress(InvalidInputError):  # release 0.1.0 read the turn as it stands, or refused it
            former = fields.messages(turn, session_id, file.clock)
            for index, message in enumerate(messages):
                if message not in former:
                    messages[index] = read_from(message, former)
    return messages


def _as_object(record: Record | Problem) -> Record | Problem:
    """A list inside the file's list is a conversation."""
    if isinstance(record, Record) and isinstance(record.value, list):
        return replace(record, value={"messages": record.value})
    return record


def _is_message(value: object) -> bool:
    if not isinstance(value, Mapping):
        return False
    if frameworks.is_saved_by_langchain(value):
        return True
    found = fields.locate(value)
    if "role" in found or fields.role_of(value.get("type")):
        return "content" in found or "tool_calls" in found
    # Many things that are not messages have a name and a value.
    return {"name", "content"} <= found.keys() and fields.plain(found["content"]) != "value"


def _turns(record: Mapping[str, Any]) -> list[Any] | None:
    lists = {}
    for key, value in record.items():
        if isinstance(value, list):
            lists[fields.plain(key)] = value
    for key in _TURN_KEYS:
        if key in lists:
            return lists[key]
    items: list[Any] = []
    for key in _ITEM_KEYS:
        items += lists.get(key, ())
    for item in items:
        if isinstance(item, Mapping) and {"role", "content"} <= item.keys():
            return items
    return None
