"""Claude.ai's export: the branch that was kept after edits and retries, with artifacts and pasted text."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats.branches import Node, taken_back
from kgmem.formats.chat import optional_name, to_messages
from kgmem.formats.files import File
from kgmem.formats.json_records import Record
from kgmem.formats.reread import taken_out_of
from kgmem.formats.sessions import Records, Results, build, each, listed, mapping, qualify, unique_id
from kgmem.formats.shown import with_documents
from kgmem.formats.times import Clock
from kgmem.records import Message
from kgmem.validation import as_text

_THINKING = re.compile(r"<antThinking>.*?(?:</antThinking>\s*|\Z)", re.DOTALL | re.IGNORECASE)
_PLACEHOLDER = re.compile(r"```\s?This block is not supported on your current device yet\.\s?```\s*")


class _Turn(NamedTuple):
    number: Any  # its place in the conversation, in exports that give one
    messages: list[Message]
    node: Node


def recognises(record: Mapping[str, Any]) -> bool:
    return "chat_messages" in record


def read(file: File, records: Records) -> Results:
    def convert(value: Mapping[str, Any], record: Record) -> Results:
        if not recognises(value):
            raise InvalidInputError('This is not a Claude.ai conversation: it has no "chat_messages".')
        session_id = optional_name(value.get("uuid"), "uuid") or qualify(file.stem, str(record.number))
        turns = []
        for number, turn in enumerate(_shown(value), 1):
            try:
                messages = _messages(mapping(turn, "A message"), session_id, file.clock)
            except InvalidInputError as error:
                yield file.problem(error, f"{record.where}, message {number}")
            else:
                turns.append(_Turn(turn.get("index"), messages, _node(turn, number, messages[0].role)))
        ordered: list[Message] = []
        for kept in _kept(_in_order(turns)):
            ordered += kept.messages
        yield build(session_id, ordered, title=value.get("name"), at=file.clock(value.get("created_at")))

    return each(file, records, convert)


def _node(turn: Mapping[str, Any], number: int, role: str) -> Node:
    id, parent = str(turn.get("uuid") or number), turn.get("parent_message_uuid")
    if "parent_message_uuid" not in turn:
        return Node(id, None)
    return Node(id, str(parent), fork=(str(parent), role))


def _kept(turns: list[_Turn]) -> list[_Turn]:
    """The official export lists every branch, and does not say which one was last shown."""
    # Where a reply has the parent that the opening has, the links were never filled in.
    for turn in turns[1:]:
        if turn.messages[0].role == "assistant" and turn.node.parent == turns[0].node.parent:
            return turns
    dropped = taken_back([turn.node for turn in turns])
    return [turn for turn in turns if turn.node.id not in dropped]


def _in_order(turns: list[_Turn]) -> list[_Turn]:
    if all(type(turn.number) is int for turn in turns):
        return sorted(turns, key=lambda turn: turn.number)
    times = {turn.messages[0].at for turn in turns}
    if None in times:
        return turns
    # A reply can share its question's time. Where more than those two do, the file's order stands.
    in_pairs = len(turns) <= 2 * len(times)
    return sorted(turns, key=lambda turn: (turn.messages[0].at, in_pairs and turn.messages[0].role != "user"))


def _shown(conversation: Mapping[str, Any]) -> list[Any]:
    """Where the export names the branch last shown, its turns alone."""
    turns = listed(conversation["chat_messages"], "chat_messages")
    by_id = {}
    for turn in turns:
        if isinstance(turn, Mapping):
            by_id[str(turn.get("uuid"))] = turn
    key = conversation.get("current_leaf_message_uuid")
    branch = []
    while isinstance(key, str) and key in by_id and "parent_message_uuid" in by_id[key]:
        branch.append(by_id.pop(key))
        key = branch[-1]["parent_message_uuid"]
    return branch[::-1] or turns


def _messages(turn: Mapping[str, Any], session_id: str, clock: Clock) -> list[Message]:
    own_id = optional_name(turn.get("uuid"), "A message's uuid")
    common = {"id": own_id and unique_id(session_id, own_id), "at": clock(turn.get("created_at"))}
    common["role"] = turn.get("sender")
    # `text` repeats the blocks, with the hidden reasoning mixed in, so it counts only where they are missing.
    messages = to_messages(common | {"content": turn.get("content") or turn.get("text")})
    if messages[0].role == "user" and len(messages) == 1 and not messages[0].text:
        messages = to_messages(common | {"content": turn.get("text")})
    shown: list[Message] = []
    for message in messages:
        shown += with_documents(_as_shown(message))
    if messages[0].role == "user":
        shown += taken_out_of(messages[0], _attached(turn))
    return shown


def _attached(turn: Mapping[str, Any]) -> list[tuple[str, str]]:
    """Long pasted text becomes an attachment. It may be anyone's, so it is fenced: that gives no facts."""
    found = []
    for attachment in listed(turn.get("attachments"), "attachments"):
        if text := mapping(attachment, "An attachment").get("extracted_content"):
            fenced = f"```{attachment.get('file_name') or ''}\n{as_text(text, 'An attachment')}\n```"
            found.append(("user", as_text(fenced, "An attachment")))
    return found


def _as_shown(message: Message) -> Message:
    if message.role != "assistant":
        return message
    return replace(message, text=_PLACEHOLDER.sub("", _THINKING.sub("", message.text)).strip())
