"""Claude Code's session logs: the branch that was kept after rewinds, with plans and answers to questions.
Subagents' turns are left out, and so is what a resumed or forked session copied from a log beside it.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import chain, groupby
from typing import Any, NamedTuple

from kgmem.errors import InvalidInputError
from kgmem.formats import json_records
from kgmem.formats.branches import Node, begun_with, taken_back
from kgmem.formats.chat import optional_name, to_messages
from kgmem.formats.files import File, PassOverError
from kgmem.formats.injected import command_in, separate
from kgmem.formats.json_records import Record
from kgmem.formats.loose_json import as_object, objects_in
from kgmem.formats.private import public_title, without_private
from kgmem.formats.reread import formerly, read_from
from kgmem.formats.sessions import Groups, Records, Results, build, each, grouping, mapping, qualify
from kgmem.formats.shown import Dialogs, with_documents
from kgmem.formats.work import with_work
from kgmem.records import Message, Session
from kgmem.validation import MAX_TEXT_CHARACTERS, MAX_VALUE_CHARACTERS, clean

_TITLES = ("customTitle", "aiTitle", "summary")  # best first
_NOT_SPEECH = ("isMeta", "isCompactSummary", "isVisibleInTranscriptOnly", "isApiErrorMessage", "isSynthetic")
_NOT_PEOPLE = ("task-notification", "coordinator", "peer", "hook", "system", "auto-continuation")
_PLACE = {"cwd": "cwd", "branch": "gitBranch"}
_FILE_NAME = re.compile(r"[\w-]{1,100}")


class _Line(NamedTuple):
    """One record of a log."""

    uuid: str | None
    parent: str | None
    is_root: bool  # it says that it has no parent, which is more than leaving the key out
    starts_afresh: bool  # after compacting or /clear, which take nothing back
    is_prompt: bool  # typed at the prompt, where a rewind can return to
    roles: set[str]
    origin: tuple[str | None, str | None]  # the session and the record that it was first written as
    place: dict[str, str]
    messages: list[Message]
    failed_calls: list[str]


def recognises(record: Mapping[str, Any]) -> bool:
    if record.get("type") in ("user", "assistant"):
        return isinstance(record.get("message"), Mapping)
    return "type" in record and bool({"parentUuid", "leafUuid", "isSnapshotUpdate"} & record.keys())


def read(file: File, records: Records) -> Results:
    with grouping() as groups:
        log = _Log(file, groups)
        yield from each(file, records, log.take)
        for session_id, lines in log.sessions():
            yield _session(session_id, lines, _best_title(log.titles, session_id), file)


class _Log:
    def __init__(self, file: File, groups: Groups) -> None:
        self._file, self._groups = file, groups
        self._dialogs = Dialogs()
        self._has_own_turns = False
        self.titles: dict[tuple[str | None, str], object] = {}

    def take(self, record: Mapping[str, Any], _: Record) -> Results:
        own_id = optional_name(record.get("sessionId") or record.get("session_id"), "sessionId")
        for key in record.keys() & _TITLES:
            self.titles[own_id, key] = record[key]
        if record.get("isSidechain"):
            return iter(())
        messages = []
        for message in _messages(record, self._file):
            messages += self._dialogs.with_answers(message, record.get("toolUseResult"))
        session_id = own_id or self._file.stem
        self._has_own_turns |= bool(messages) and session_id == self._file.stem
        if messages or "uuid" in record:
            line = _line(record, own_id, messages)
            self._groups.add(session_id, [Message(text="", metadata={"line": line})])
        return iter(())

    def sessions(self) -> Iterator[tuple[str, list[_Line]]]:
        own: list[_Line] = []
        for session_id, held in self._groups:
            lines = [holder.metadata["line"] for holder in held]
            # A resumed session's log, named after it, opens with turns under the earlier session's id.
            if self._has_own_turns:
                own += lines
            else:
                yield session_id, lines
        if own:
            yield self._file.stem, own


def _session(session_id: str, logged: list[_Line], title: object, file: File) -> Session:
    kept = _kept(logged)
    lines = [line for line in kept if not _is_copy(line, session_id, file)]
    turns, has_speech = [], False
    for message in _join_replies(_once_each(lines)):
        for turn in with_documents(message):
            turns.append(without_private(_qualified(turn, session_id)))
            has_speech |= turn.is_speech
    is_only_copies = len(lines) < len(kept) and not has_speech
    if is_only_copies and session_id == file.stem and not file.named:
        raise PassOverError("All its turns are copies of another log's.", holds_nothing=True)
    place = _place(lines, session_id)
    failed = set(chain.from_iterable(line.failed_calls for line in lines))
    told = with_work(turns, session_id, place.get("cwd"), failed)
    session = build(session_id, told, title=public_title(title), metadata=place)
    if len(lines) < len(kept):
        return session
    return begun_with(session, chain.from_iterable(line.messages for line in logged))


def _line(record: Mapping[str, Any], session_id: str | None, messages: list[Message]) -> _Line:
    uuid = _text(record.get("uuid"))
    parent = _text(record.get("parentUuid") or record.get("logicalParentUuid"))
    origin = session_id, uuid
    if isinstance(fork := record.get("forkedFrom"), Mapping):
        origin = _text(fork.get("sessionId")), _text(fork.get("messageUuid")) or uuid
    roles, command = set(), None
    for message in messages:
        roles.add(message.role)
        if message.role == "system":
            command = command or command_in(message.text)
    place = {}
    for name, key in _PLACE.items():
        if value := _text(record.get(key)):
            place[name] = value
    compacts = record.get("subtype") == "compact_boundary" or bool(record.get("isCompactSummary"))
    is_typed = "user" in roles or command not in (None, "clear", "compact")
    return _Line(
        uuid,
        parent,
        is_root="parentUuid" in record and parent is None,
        starts_afresh=compacts or command == "clear",
        is_prompt=record.get("type") == "user" and is_typed and "tool" not in roles,
        roles=roles,
        origin=origin,
        place=place,
        messages=messages,
        failed_calls=_failed_calls(record),
    )


def _failed_calls(record: Mapping[str, Any]) -> list[str]:
    parts = objects_in(as_object(record.get("message")).get("content"))
    return [str(part.get("tool_use_id")) for part in parts if part.get("is_error")]


def _text(value: object) -> str | None:
    return clean(value)[:MAX_VALUE_CHARACTERS] if value and isinstance(value, str) else None


def _kept(lines: list[_Line]) -> list[_Line]:
    """A rewind leaves two prompts after the same turn, perhaps with hooks' records or commands between."""
    nodes: dict[str, Node] = {}
    last_turns: dict[str | None, str | None] = {}  # for each record, the turn that a prompt after it follows
    followed, is_linked = set(), True
    for line in lines:
        followed.add(line.parent)
        # A reply with no parent shows that the links were never filled in.
        if line.is_root and "assistant" in line.roles:
            is_linked = False
    for line in lines:
        if line.uuid is None or line.uuid in nodes:
            continue
        after = last_turns.get(line.parent, line.parent)
        if line.is_root and is_linked and (line.uuid in followed or line is lines[-1]):
            after = "the start"
        is_turn = bool(line.roles - {"system"})
        last_turns[line.uuid] = line.uuid if is_turn or line.starts_afresh else after
        nodes[line.uuid] = Node(line.uuid, line.parent, is_turn, fork=after if line.is_prompt else None)
    dropped = taken_back(list(nodes.values()))
    return [line for line in lines if line.uuid not in dropped]


def _is_copy(line: _Line, session_id: str, file: File) -> bool:
    """A copy keeps its time. So where the first log is gone, it can stand in for it and is still no news."""
    first_session, uuid = line.origin
    if first_session in (None, session_id, file.stem) or not _FILE_NAME.fullmatch(str(first_session)):
        return False
    return uuid in (file.beside(f"{first_session}.jsonl", _kept_uuids) or ())


def _kept_uuids(file: File) -> set[str | None]:
    """Any damage in that log is for its own import to report."""
    uuids: set[str | None] = set()
    with suppress(InvalidInputError, OSError), grouping() as groups:
        log = _Log(file, groups)
        list(each(file, json_records.records(file), log.take))
        for _, lines in log.sessions():
            for line in _kept(lines):
                uuids.add(line.uuid)
    return uuids - {None}


def _once_each(lines: list[_Line]) -> Iterator[Message]:
    """Compacting may write a record again, under a new time."""
    firsts: dict[str, Message] = {}
    for line in lines:
        for message in line.messages:
            first = firsts.setdefault(message.id, message)
            if first is message or not message.id or replace(first, at=message.at) != message:
                yield message


def _qualified(message: Message, session_id: str) -> Message:
    if former := formerly(message):
        message = read_from(message, [_qualified(each, session_id) for each in former])
    return replace(message, id=message.id and qualify(session_id, message.id))


def _place(lines: list[_Line], session_id: str) -> dict[str, str]:
    """Where the session began: the working folder moves with each `cd`."""
    own = [line for line in lines if line.origin[0] == session_id]
    place: dict[str, str] = {}
    for line in own or lines:
        place = line.place | place
    return place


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
        parts, texts = [], []
        calls: list[Any] = []
        for message in group:
            parts.append(replace(message, metadata={}))
            calls += message.tool_calls
            if message.text.strip():
                texts.append(message.text)
        text = "\n".join(dict.fromkeys(texts))
        if reply_id and len(text) <= MAX_TEXT_CHARACTERS:
            yield replace(parts[0], text=text, tool_calls=tuple(calls))
        else:
            yield from parts
