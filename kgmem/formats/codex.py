"""Codex CLI's session logs, with records wrapped in `payload` or, in the oldest, bare."""

import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kgmem.formats.chat import optional_name, to_message, tool_call
from kgmem.formats.files import File
from kgmem.formats.injected import separate
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import Groups, Records, Results, each, grouping, mapping
from kgmem.records import Message

_EVENT_ROLES = {"user_message": "user", "agent_message": "assistant"}
_TOOL_ITEMS = ("function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output")
_MEMORY_CITATION = re.compile(r"\s*<oai-mem-citation>.*", re.DOTALL)


def recognises(record: Mapping[str, Any]) -> bool:
    wrapped = record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    return (wrapped and "payload" in record) or record.get("record_type") == "state" or _is_old_header(record)


def read(file: File, records: Records) -> Results:
    with grouping() as groups:
        log = _Log(file, groups)
        yield from each(file, records, log.take)
        yield from groups.sessions()


def _is_old_header(record: Mapping[str, Any]) -> bool:
    return {"id", "timestamp"} <= record.keys() <= {"id", "timestamp", "instructions", "git", "cwd", "model"}


class _Log:
    def __init__(self, file: File, groups: Groups) -> None:
        self._file = file
        self._groups = groups
        self._session_id = file.stem
        self._after_header = False
        self._is_subagent = False
        self._started: object = None
        self._role = ""
        self._unpaired: Counter[tuple[bool, str]] = Counter()

    def take(self, record: Mapping[str, Any], _: Record) -> Results:
        item = mapping(record.get("payload", record), "The record's payload")
        kind = record.get("type")
        is_header = kind == "session_meta" or _is_old_header(record)
        if is_header:
            self._begin(item, dated="payload" in record)
        elif item.get("type") == "thread_name_updated":
            self._groups.titles[self._session_id] = item.get("thread_name")
        elif not self._is_subagent and (message := _message(item, is_event=kind == "event_msg")):
            message = replace(message, at=self._file.clock(record.get("timestamp") or self._started))
            parts = [part for part in separate(message) if not self._is_echo(part, kind == "event_msg")]
            self._groups.add(self._session_id, parts)
        self._after_header = is_header
        return iter(())

    def _begin(self, header: Mapping[str, Any], *, dated: bool) -> None:
        # A fork's own header is followed at once by that of the session it came from.
        if not self._after_header:
            source = header.get("source")
            self._is_subagent = isinstance(source, Mapping) and "subagent" in source
            self._session_id = optional_name(header.get("id"), "The session's id") or self._file.stem
            self._started = None if dated else header.get("timestamp")
            self._unpaired.clear()

    def _is_echo(self, message: Message, is_event: bool) -> bool:
        """Most turns are logged twice, as an event and as an item, in either order."""
        if message.role == "tool" or message.tool_calls:
            return False
        role = "assistant" if message.role == "assistant" else "user"  # injected text comes with the user's
        if role != self._role:
            self._role = role
            self._unpaired.clear()
        text = "".join(message.text.split())
        if self._unpaired[not is_event, text]:
            self._unpaired[not is_event, text] -= 1
            return True
        self._unpaired[is_event, text] += 1
        return False


def _message(item: Mapping[str, Any], *, is_event: bool) -> Message | None:
    kind = str(item.get("type"))
    if is_event and kind in _EVENT_ROLES:
        message = to_message({"role": _EVENT_ROLES[kind], "content": item.get("message")})
    elif is_event:
        return None
    elif kind == "message":
        message = to_message({"role": item.get("role"), "content": item.get("content")})
    elif kind in _TOOL_ITEMS:
        return to_message({key: value for key, value in item.items() if key not in ("id", "metadata")})
    elif kind in ("local_shell_call", "web_search_call"):
        call = tool_call(kind.removesuffix("_call"), item.get("action"), item.get("call_id"))
        return to_message({"role": "assistant", "tool_calls": [call]})
    else:
        return None
    if message.role == "assistant":
        return replace(message, text=_MEMORY_CITATION.sub("", message.text))
    return message
