"""Messages as SDKs and agent frameworks hand them over, rewritten in the shapes that `chat` reads.

They are known by their shape, so that none of those libraries is imported.
"""

import json
import re
from collections.abc import Mapping
from itertools import chain
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats.chat import PASSED_OVER_PARTS, tool_call
from kgmem.formats.loose_json import as_list, as_object, objects_in
from kgmem.validation import MAX_NESTING

Part = Mapping[str, Any]

_LANGCHAIN_ROLES = ("human", "ai", "system", "tool", "function", "chat")
# Items of a Responses list that nobody said.
_UNSPOKEN_ITEMS = ("reasoning", "compaction", "item_reference", "mcp_list_tools", "mcp_approval_response")
_BUILT_IN_TOOL = re.compile(
    "(?:(?:web|file|tool)_search|computer|code_interpreter|image_generation|(?:local_)?shell|apply_patch|mcp)"
    "_(?:call|call_output|output|approval_request)"
)
_UNSPOKEN_KEYS = (  # parts without a type: Bedrock's, then Gemini's in its two spellings
    *("image", "document", "video", "audio", "reasoningContent", "cachePoint"),
    *(
        "thought",
        "thoughtSignature",
        "thought_signature",
        "inlineData",
        "inline_data",
        "fileData",
        "file_data",
    ),
)


def chat_messages(value: object) -> list[object]:
    """The messages in a message, an item, a whole response or a history. Anything else stays as it is."""
    if isinstance(value, tuple) and len(value) == 2 and isinstance(value[0], str):
        value = {"role": value[0], "content": value[1]}  # LangChain's shorthand
    if isinstance(history := getattr(value, "messages", None), list):
        inner: list[Any] | None = history
    else:
        value = _plain(value)
        inner = _in_response(value)
    messages = []
    for each in [value] if inner is None else inner:
        messages += rewritten(_from_langchain(_plain(each)))
    return messages


def rewritten(value: object) -> list[object]:
    """One message or item. It is the same object if `chat` reads it as it is."""
    if not isinstance(value, Mapping):
        return [value]
    if is_saved_by_langchain(value):
        value = _from_langchain(value)
    if "role" not in value and _is_item(value):
        return _from_item(value)
    if isinstance(parts := value.get("parts"), list):
        value = _with_parts_as_content(value, parts)
    if not value.get("content") and isinstance(audio := value.get("audio"), Mapping):
        value = {**value, "content": audio.get("transcript")}
    if isinstance(content := value.get("content"), list):
        parts = _or_as_data(list(chain.from_iterable(map(_parts, content))), value.get("role"))
        if parts != content:
            value = {**value, "content": parts}
    return [value]


def is_saved_by_langchain(value: Mapping[str, Any]) -> bool:
    """By `messages_to_dict`, which its chat histories use, or by `dumps`."""
    inner = value.get("kwargs") if "lc" in value else value.get("data")
    return "role" not in value and isinstance(inner, Mapping) and "content" in inner and bool(_kind(value))


def _is_item(value: Mapping[str, Any]) -> bool:
    """Whether it is one of the items that OpenAI's Responses API lists beside messages."""
    kind = str(value.get("type"))
    return kind in _UNSPOKEN_ITEMS or bool(_BUILT_IN_TOOL.fullmatch(kind))


def _plain(value: object, depth: int = 0) -> Any:
    """Pydantic's models as dicts, also inside a dict that the caller put together."""
    if depth > MAX_NESTING:
        return value  # refused later, if it is used
    if callable(dump := getattr(value, "model_dump", None)) and not isinstance(value, type):
        return dump()
    if isinstance(value, Mapping):
        holders = value.keys() & {"content", "parts", "tool_calls", "function_call"}
        return {**value, **{key: _plain(value[key], depth + 1) for key in holders}}
    if depth and isinstance(value, list | tuple):
        return [_plain(each, depth + 1) for each in value]
    return value


def _in_response(value: object) -> list[Any] | None:
    """Of several choices, the first is the reply."""
    if not isinstance(value, Mapping) or {"role", "type", "content"} & value.keys():
        return None
    for key, inner in (("choices", "message"), ("candidates", "content")):  # OpenAI's and Gemini's
        if isinstance(choices := value.get(key), list) and choices and inner in as_object(choices[0]):
            return [choices[0][inner]]
    output = value.get("output")
    if "message" in as_object(output):  # Bedrock's
        return [as_object(output)["message"]]
    return output if isinstance(output, list) else None


def _kind(value: Mapping[str, Any]) -> str | None:
    """LangChain's name for it, from "ai", "AIMessageChunk" or a class's path."""
    kind = value.get("type")
    if "lc" in value and (path := as_list(value.get("id"))):
        kind = path[-1]
    name = str(kind).removesuffix("Chunk").removesuffix("Message").lower()
    return name if name in _LANGCHAIN_ROLES else None


def _from_langchain(value: Any) -> Any:
    if not isinstance(value, Mapping) or "role" in value or not (kind := _kind(value)):
        return value
    if is_saved_by_langchain(value):
        value = value.get("kwargs") or value["data"]
    extra = as_object(value.get("additional_kwargs"))
    # Anthropic's and Bedrock's calls are listed twice: as blocks of the content, and here.
    in_content = []
    for part in objects_in(value.get("content")):
        for block in objects_in(_parts(part)):
            in_content.append(block.get("call_id") or block.get("id"))
    calls = []
    for call in map(
        as_object, [*as_list(value.get("tool_calls")), *as_list(value.get("invalid_tool_calls"))]
    ):
        if not call.get("id") or call["id"] not in in_content:
            calls.append(tool_call(call.get("name"), call.get("args"), call.get("id")))
    found = {key: extra[key] for key in extra.keys() & {"refusal", "audio", "function_call"} if not calls}
    return {"role": kind, **found, **value, "tool_calls": calls or extra.get("tool_calls"), "type": "message"}


def _from_item(item: Mapping[str, Any]) -> list[object]:
    kind, call_id = item["type"], item.get("call_id") or item.get("id")
    if kind in _UNSPOKEN_ITEMS:
        return []
    parts = []
    if not kind.endswith("_output"):
        arguments = item.get("arguments") or item.get("action") or item.get("queries") or item.get("code")
        parts.append(_call(item.get("name") or kind.removesuffix("_call"), arguments, call_id))
    if kind.endswith("_output") or item.get("output"):
        parts.append(_result(item.get("output"), call_id))
    return [{"role": "assistant", "content": parts, "id": item.get("id")}]


def _with_parts_as_content(value: Mapping[str, Any], parts: list[Any]) -> Mapping[str, Any]:
    if any(
        map(value.get, ("content", "text", "message"))
    ):  # the AI SDK's older messages have their words twice
        return value
    value = {**value, "content": parts}
    del value["parts"]
    if value.keys() <= {"role", "content"} and not value.get("role"):
        value["role"] = "user"  # as Gemini takes it
    return value


def _parts(part: Any) -> list[Any]:
    if not isinstance(part, Mapping):
        return [part]
    if isinstance(kind := part.get("type"), str):
        return _from_ai_sdk(part, kind)
    if call := as_object(part.get("functionCall") or part.get("function_call")):  # Gemini's
        return [_call(call.get("name"), call.get("args"), call.get("id"))]
    if result := as_object(part.get("functionResponse") or part.get("function_response")):
        return [_result(result.get("response"), result.get("id") or result.get("name"))]
    if code := as_object(part.get("executableCode") or part.get("executable_code")):
        return [_call("code_execution", code.get("code"), None)]
    if result := as_object(part.get("codeExecutionResult") or part.get("code_execution_result")):
        return [_result(result.get("output"), None)]
    if call := as_object(part.get("toolUse")):  # Bedrock's
        return [_call(call.get("name"), call.get("input"), call.get("toolUseId"))]
    if result := as_object(part.get("toolResult")):
        return [_result(result.get("content"), result.get("toolUseId"))]
    if guarded := as_object(part.get("guardContent")):
        return [{"text": as_object(guarded.get("text")).get("text")}]
    if cited := as_object(part.get("citationsContent")):
        return as_list(cited.get("content"))
    return [part]


def _from_ai_sdk(part: Part, kind: str) -> list[Part]:
    """For the page, one part holds both a call and its result."""
    if kind == "tool-invocation":
        part = as_object(part.get("toolInvocation"))
    if "toolCallId" not in part or not (kind.startswith("tool-") or kind == "dynamic-tool"):
        return [part]
    parts, call_id = [], part["toolCallId"]
    if kind not in ("tool-result", "tool-error"):
        name = part.get("toolName") or kind.removeprefix("tool-")
        parts.append(_call(name, part.get("input") or part.get("args"), call_id))
    for key in ("output", "result", "errorText", "error"):
        if (output := part.get(key)) is not None:
            is_wrapped = as_object(output).keys() == {"type", "value"}
            return [*parts, _result(output["value"] if is_wrapped else output, call_id)]
    return parts


def _call(name: object, arguments: object, call_id: object) -> Part:
    return {"type": "tool_use", "name": name, "input": arguments, "id": call_id}


def _result(output: object, call_id: object) -> Part:
    """A tool's text as it is and its data as JSON, without pictures and files."""
    texts = []
    for block in as_list(output):
        fields = as_object(block)
        if isinstance(text := fields.get("text") or block, str):
            texts.append(text)
        elif block is not None and not (fields.get("type") in PASSED_OVER_PARTS or _is_file(fields)):
            texts.append(_json(fields.get("json", block)))
    return {"type": "tool_result", "tool_use_id": call_id, "content": texts}


def _is_file(block: Part) -> bool:
    return len(block) == 1 and "source" in as_object(next(iter(block.values())))


def _json(value: object) -> str:
    try:
        return json.dumps(value, ensure_ascii=False, default=str)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"A tool's result cannot be written as JSON: {error}.") from None


def _or_as_data(parts: list[Any], role: object) -> list[Any]:
    """A message of unknown parts alone would be stored as an empty turn."""
    keys: set[str] = set()
    for part in parts:
        if not isinstance(part, Mapping):
            return parts
        keys.update(str(key) for key, value in part.items() if value is not None)
    if not keys or not keys.isdisjoint(["type", "text", *_UNSPOKEN_KEYS]):
        return parts
    if role in ("tool", "function"):
        return [_json(parts)]
    found = ", ".join(sorted(keys))
    raise InvalidInputError(f'The message\'s parts hold only {found:.100}; put their words under "text".')
