"""ShareGPT: records whose `conversations` are turns of `from` and `value`."""

import json
from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import chat_json
from kgmem.formats.chat import tool_call
from kgmem.formats.files import File
from kgmem.formats.sessions import Records, Results, each

_ROLES = {
    **dict.fromkeys(("bing", "bard"), "assistant"),
    **dict.fromkeys(("observation", "function_response", "function-response", "tool_response"), "tool"),
}


def recognises(record: Mapping[str, Any]) -> bool:
    return any(
        isinstance(turn, Mapping) and {"from", "value"} <= turn.keys() for turn in _turns(record) or ()
    )


def read(file: File, records: Records) -> Results:
    def turns(record: Mapping[str, Any]) -> list[Any]:
        if (found := _turns(record)) is None:
            raise InvalidInputError('The record has no "conversations" list; mend or remove it.')
        return found

    return each(
        file, records, lambda value, record: chat_json.conversation(file, record, turns(value), _adapt)
    )


def _turns(record: Mapping[str, Any]) -> list[Any] | None:
    for key in ("conversations", "conversation", "items", "messages"):
        if isinstance(turns := record.get(key), list):
            return turns
    return None


def _adapt(turn: Any) -> Any:
    if not isinstance(turn, Mapping):
        return turn
    sender = str(turn.get("from")).lower()
    if sender in ("function_call", "function-call", "tool_call"):
        return {"role": "assistant", "tool_calls": _calls(turn.get("value"))}
    if sender in _ROLES:
        return {"role": _ROLES[sender], "content": turn.get("value")}
    return turn


def _calls(value: object) -> list[dict[str, Any]]:
    if isinstance(value, str):
        with suppress(ValueError, RecursionError):  # then the text itself is the call's input
            value = json.loads(value)
    calls = []
    for call in value if isinstance(value, list) else [value]:
        if isinstance(call, Mapping):
            calls.append(tool_call(call.get("name"), call.get("arguments")))
        else:
            calls.append(tool_call(None, call))
    return calls
