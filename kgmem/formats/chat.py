"""One chat message, in OpenAI's or Anthropic's shape, as a Message."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.records import Message
from kgmem.validation import as_json, as_metadata, as_name, as_text, as_time

ROLES = {
    "user": "user",
    "human": "user",
    "assistant": "assistant",
    "ai": "assistant",
    "model": "assistant",
    "system": "system",
    "developer": "system",
    "tool": "tool",
    "function": "tool",
}

_SPOKEN_PARTS = ("text", "input_text", "output_text", "refusal")
_CALLS = ("tool_use", "server_tool_use", "mcp_tool_use", "tool_call", "function_call", "custom_tool_call")
_RESULTS = ("function_call_output", "custom_tool_call_output")
PASSED_OVER_PARTS = (
    *("thinking", "redacted_thinking", "reasoning", "reasoning_text", "reasoning_content", "summary_text"),
    *("image", "image_url", "input_image", "media", "computer_screenshot", "file", "input_file", "document"),
    *("compaction", "tool_reference"),
)


def to_message(value: object) -> Message:
    """A string is the user's turn. Keys that kgmem has no use for are passed over."""
    if isinstance(value, str):
        return Message(text=as_text(value, "The message"))
    if not isinstance(value, Mapping):
        raise InvalidInputError(
            f"A message must be a string or a dict with role and content, not {type(value).__name__}."
        )
    value = _from_response_item(value)
    content = value.get("content")
    parts = _parts(content)
    calls = _listed_calls(value)
    for part in parts:
        if part.get("type") in _CALLS:
            calls.append(_call(part))
    role = _role(value.get("role"))
    if "content" not in value and not calls:
        raise InvalidInputError('The message has no "content"; put its text under that key.')
    call_id = value.get("tool_call_id")
    if result := next(filter(_is_result, parts), None):
        role, call_id = "tool", result.get("tool_use_id")
    text = text_of(content) or value.get("refusal")
    if not (text or calls or result):
        text = _text_of_unknown(parts)
    return Message(
        text=as_text(text or "", "The message's content"),
        id=optional_name(value.get("id"), "The message's id") or "",
        role=role,
        speaker=optional_name(value.get("name"), "The message's name"),
        at=as_time(value.get("at"), 'The message\'s "at"'),
        metadata=as_metadata(value.get("metadata")),
        tool_calls=tuple(as_json(calls, "tool_calls")) if calls else (),
        tool_call_id=optional_name(call_id, "tool_call_id"),
    )


def to_messages(value: object) -> list[Message]:
    """Like `to_message`, but each tool result is a turn of its own, apart from the words beside it."""
    if not isinstance(value, Mapping) or not isinstance(value.get("content"), list):
        return [to_message(value)]
    groups: list[list[Mapping[str, Any]]] = []
    for part in _parts(value["content"]):
        if groups and not (_is_result(part) or _is_result(groups[-1][-1])):
            groups[-1].append(part)
        else:
            groups.append([part])
    first, *rest = groups or [[]]
    messages = [to_message({**value, "content": first})]
    for number, group in enumerate(rest, 2):
        part_id = messages[0].id and f"{messages[0].id}.{number}"
        messages.append(to_message({**value, "content": group, "id": part_id, "tool_calls": None}))
    return messages


def text_of(content: object) -> str:
    """The text of a message's content, without images, audio, files or hidden reasoning."""
    texts = []
    for part in _parts(content):
        if _is_result(part):
            texts.append(_result_text(part.get("content")))
        elif part.get("type", "text") in _SPOKEN_PARTS and not part.get("thought"):
            texts.append(as_text(part.get("text") or part.get("refusal") or "", "The message's content"))
    return "\n".join(filter(None, texts))


def optional_name(value: object, what: str) -> str | None:
    """An id or a name that may be missing, blank or a number."""
    if value is None or (isinstance(value, str) and not value.strip()):
        return None
    return as_name(str(value) if type(value) is int else value, what)


def tool_call(name: object, arguments: object, call_id: object = None) -> dict[str, Any]:
    """A tool call in OpenAI's shape, which every other shape is stored in."""
    if not isinstance(arguments, str):
        arguments = json.dumps(as_json(arguments or {}, "A tool call's input"), ensure_ascii=False)
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return {"id": call_id} | call if call_id else call


def _role(value: object) -> str:
    if isinstance(value, str) and (role := ROLES.get(value.strip().lower())):
        return role
    found = "has no role" if value is None else f"has the unknown role {value!r:.60}"
    raise InvalidInputError(
        f'The message {found}. Use user, assistant, system or tool, and put a person\'s name in "name".'
    )


def _from_response_item(value: Mapping[str, Any]) -> Mapping[str, Any]:
    """OpenAI's Responses API lists calls and their output as items without a role."""
    if "role" not in value and value.get("type") in _CALLS:
        return {**value, "role": "assistant", "name": None, "content": [value]}
    if "role" not in value and value.get("type") in _RESULTS:
        output = _result_text(value.get("output"))
        return {**value, "role": "tool", "content": output, "tool_call_id": value.get("call_id")}
    return value


def _parts(content: object) -> list[Mapping[str, Any]]:
    parts: list[Mapping[str, Any]] = []
    for part in _as_list(content):
        if isinstance(part, str):
            parts.append({"text": part})
        elif isinstance(part, Mapping):
            parts.append(part)
        elif part is not None:
            raise InvalidInputError(
                f"A message's content must be a string, a list of parts or null, not {type(part).__name__}."
            )
    if isinstance(content, Mapping) and not {"type", "text"} & content.keys():
        raise InvalidInputError("A message's content is a dict with no text; pass it as a JSON string.")
    return parts


def _text_of_unknown(parts: list[Mapping[str, Any]]) -> str:
    """Better than an empty turn: the words of a voice note, or of a kind of part that is newer than kgmem."""
    texts = []
    for part in parts:
        if part.get("type") not in PASSED_OVER_PARTS and not part.get("thought"):
            for key in ("text", "transcript", "content", "value"):
                if isinstance(part.get(key), str):
                    texts.append(part[key])
                    break
    return "\n".join(filter(None, texts))


def _is_result(part: Mapping[str, Any]) -> bool:
    kind = part.get("type")
    return isinstance(kind, str) and kind.endswith("tool_result")


def _result_text(content: object) -> str:
    """Tools return anything; only its text is kept."""
    if isinstance(content, Mapping):
        content = content.get("text") or content.get("content") or content.get("stdout")
    texts = []
    for part in _as_list(content):
        text = part.get("text") if isinstance(part, Mapping) else part
        if isinstance(text, str):
            texts.append(text)
    return "\n".join(texts)


def _as_list(value: object) -> Sequence[object]:
    return value if isinstance(value, list | tuple) else [value]


def _call(part: Mapping[str, Any]) -> dict[str, Any]:
    arguments = part.get("input") or part.get("arguments") or part.get("args")
    return tool_call(part.get("name"), arguments, part.get("call_id") or part.get("id"))


def _listed_calls(value: Mapping[str, Any]) -> list[Any]:
    calls = value.get("tool_calls") or []
    if not isinstance(calls, list | tuple) or not all(isinstance(call, Mapping) for call in calls):
        raise InvalidInputError("tool_calls must be a list of dicts, one for each call.")
    if isinstance(single := value.get("function_call"), Mapping):
        return [*calls, _call(single)]
    return list(calls)
