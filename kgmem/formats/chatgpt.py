"""ChatGPT's export. A conversation is a tree of edits and retries; the branch last shown is read,
with its canvases.
"""

import re
from collections.abc import Mapping
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats.chat import optional_name, to_message, tool_call
from kgmem.formats.files import File
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import Records, Results, build, each, listed, mapping, qualify
from kgmem.formats.shown import with_documents
from kgmem.formats.times import Clock
from kgmem.records import Message

_SPEECH = ("text", "multimodal_text", "code")
_REASONING = ("thoughts", "reasoning_recap")
# A widget such as \ue200entity\ue202["city","Ghent"]\ue201 is shown as the name in it.
_ENTITY = re.compile('\ue200\\w{0,20}entity\ue202\\["[^"]{0,100}", ?"([^"]{0,300})"[^\ue200\ue201]*\ue201')
_CITATION = re.compile("\ue200[^\ue200\ue201]*\ue201|[\ue200-\ue206]|【[^【】†]*†[^【】]*】")


def recognises(record: Mapping[str, Any]) -> bool:
    if "mapping" in record and "current_node" in record:
        return True
    tree = record.get("mapping")
    if not isinstance(tree, Mapping):
        return False
    return any(isinstance(node, Mapping) and "message" in node for node in tree.values())


def read(file: File, records: Records) -> Results:
    def convert(value: Mapping[str, Any], record: Record) -> Results:
        if "mapping" not in value:
            raise InvalidInputError('This is not a ChatGPT conversation: it has no "mapping".')
        own_id = optional_name(value.get("conversation_id") or value.get("id"), "The conversation's id")
        session_id = own_id or qualify(file.stem, str(record.number))
        messages = []
        for node_id, node in _branch(value):
            try:
                # A branched conversation repeats the ids of the one that it came from.
                messages += _message(node, qualify(session_id, node_id), file.clock)
            except InvalidInputError as error:
                yield file.problem(error, f"{record.where}, message {node_id:.40}")
        yield build(session_id, messages, title=value.get("title"), at=file.clock(value.get("create_time")))

    return each(file, records, convert)


def _branch(conversation: Mapping[str, Any]) -> list[tuple[str, Mapping[str, Any]]]:
    tree, parents = {}, set()
    for id, value in mapping(conversation["mapping"], "mapping").items():
        tree[id] = mapping(value, "A node")
        parents.add(str(tree[id].get("parent")))
    key = conversation.get("current_node")
    if not isinstance(key, str) or key not in tree:
        leaves = [key for key in reversed(tree) if key not in parents]
        key = max(leaves, key=lambda leaf: _created(tree[leaf]), default=None)
    branch = []
    while isinstance(key, str) and key in tree:
        node = tree.pop(key)  # so that a cycle ends
        branch.append((key, node))
        key = node.get("parent")
    return branch[::-1]


def _created(node: Mapping[str, Any]) -> float:
    time = mapping(node.get("message"), "A message").get("create_time")
    return time if isinstance(time, int | float) else 0


def _message(node: Mapping[str, Any], message_id: str, clock: Clock) -> list[Message]:
    message = mapping(node.get("message"), "A message")
    content = mapping(message.get("content"), "A message's content")
    kind = content.get("content_type", "text")
    if not content or kind in _REASONING or message.get("channel") == "analysis":
        return []
    author = mapping(message.get("author"), "A message's author")
    flags = mapping(message.get("metadata"), "A message's metadata")
    if flags.get("is_thinking_preamble_message"):
        return []
    role, text = author.get("role"), _text(content)
    turn = {"id": message_id, "at": clock(message.get("create_time"))}
    hidden = flags.get("is_visually_hidden_from_conversation") or flags.get("is_user_system_message")
    if role == "tool":
        turn |= {"role": role, "name": author.get("name"), "content": text}
    elif role == "assistant" and (tool := message.get("recipient")) not in (None, "all"):
        return with_documents(to_message(turn | {"role": role, "tool_calls": [tool_call(tool, text)]}))
    elif hidden or kind not in _SPEECH:
        turn |= {"role": "system", "content": text}
    else:
        if role == "assistant":
            text = _CITATION.sub("", _ENTITY.sub(r"\1", text))
        turn |= {"role": role, "content": text}
    return [to_message(turn)]


def _text(content: Mapping[str, Any]) -> str:
    parts = [*listed(content.get("parts"), "parts")]
    for index, part in enumerate(parts):
        if isinstance(part, Mapping):  # a spoken turn with its transcript, or an image with none
            parts[index] = part.get("text")
    parts += map(content.get, ("text", "result", "user_profile", "user_instructions"))
    return "\n".join(part for part in parts if isinstance(part, str) and part)
