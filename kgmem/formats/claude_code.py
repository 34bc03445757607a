"""Claude Code's session logs. Records of other types, and a subagent's side chain, are passed over."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats.chat import optional_name, to_messages
from kgmem.formats.files import File
from kgmem.formats.injected import separate
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import Groups, Records, Results, build, each, grouping, mapping, qualify
from kgmem.records import Message
from kgmem.validation import MAX_TEXT_CHARACTERS

_TITLES = ("customTitle", "aiTitle", "summary")  # best first
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage", "isSynthetic")
_NOT_PEOPLE = ("task-notification", "coordinator", "peer", "hook", "system", "auto-continuation")


def recognises(record: Mapping[str, Any]) -> bool:
    if record.get("type") in ("user", "assistant"):
        return isinstance(record.get("message"), Mapping)
    return "type" in record and bool({"parentUuid", "leafUuid", "isSnapshotUpdate"} & record.keys())


def read(file: File, records: Records) -> Results:
    titles: dict[tuple[str | None, str], object] = {}
    with grouping() as groups:

        def convert(value: Mapping[str, Any], _: Record) -> Results:
            own_id = optional_name(value.get("sessionId") or value.get("session_id"), "sessionId")
            for key in value.keys() & _TITLES:
                titles[own_id, key] = value[key]
            if not value.get("isSidechain"):
                groups.add(own_id or file.stem, _messages(value, file))
            return iter(())

        yield from each(file, records, convert)
        for session_id, messages in _sessions(groups, file.stem):
            qualified = (replace(m, id=m.id and qualify(session_id, m.id)) for m in _join_replies(messages))
            yield build(session_id, qualified, title=_best_title(titles, session_id))


def _sessions(groups: Groups, stem: str) -> Iterable[tuple[str, Iterator[Message]]]:
    if stem not in groups:
        return groups
    # A resumed session's log, which is named after it, opens with turns under the earlier session's id.
    return [(stem, chain.from_iterable(messages for _, messages in groups))]


def _best_title(titles: Mapping[tuple[str | None, str], object], session_id: str) -> object:
    for key in _TITLES:
        if title := titles.get((session_id, key)) or titles.get((None, key)):
            return title
    return None


def _messages(record: Mapping[str, Any], file: File) -> list[Message]:
    role = record.get("type")
    if role in ("user", "assistant"):
        about, message = record, mapping(record.get("message"), "The record's message")
    elif isinstance(about := record.get("attachment") or {}, Mapping) and _is_typed_ahead(about):
        role, message = "user", {"content": about.get("prompt")}
    else:
        return []
    origin = about.get("origin")
    if (
        any(map(about.get, _NOT_SPEECH))
        or message.get("model") == "<synthetic>"
        or (isinstance(origin, Mapping) and origin.get("kind") in _NOT_PEOPLE)
    ):
        role = "system"
    turn = {
        "role": role,
        "content": message.get("content"),
        "id": record.get("uuid"),
        "at": _at(record, file),
    }
    if role == "assistant" and (reply_id := message.get("id")):
        turn["metadata"] = {"reply": reply_id}
    return list(chain.from_iterable(map(separate, to_messages(turn))))


def _is_typed_ahead(attachment: Mapping[str, Any]) -> bool:
    """What the user types while the agent works is logged only as an attachment."""
    return attachment.get("type") == "queued_command" and attachment.get("commandMode") == "prompt"


def _at(record: Mapping[str, Any], file: File) -> datetime | None:
    """Shared logs often have their times blanked out with words, which is no reason to lose the turn."""
    value = record.get("timestamp")
    try:
        return file.clock(value)
    except InvalidInputError:
        if any(map(str.isdigit, str(value))):
            raise
        return None


def _join_replies(messages: Iterable[Message]) -> Iterator[Message]:
    """Each block of a reply is logged on a line of its own."""
    for reply_id, group in groupby(messages, lambda m: m.role == "assistant" and m.metadata.get("reply")):
        parts = [replace(message, metadata={}) for message in group]
        text = "\n".join(dict.fromkeys(part.text for part in parts if part.text.strip()))
        if reply_id and len(text) <= MAX_TEXT_CHARACTERS:
            calls = tuple(chain.from_iterable(part.tool_calls for part in parts))
            yield replace(parts[0], text=text, tool_calls=calls)
        else:
            yield from parts
