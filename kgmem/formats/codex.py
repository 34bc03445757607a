"""Codex's session logs, old and new, without subagents' turns or those that were rolled back.
What a fork copied is left to the log that it came from, or else keeps that session's date.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats import codex_forks, json_records
from kgmem.formats.branches import begun_with
from kgmem.formats.chat import optional_name, to_message, tool_call
from kgmem.formats.files import File, PassOverError
from kgmem.formats.injected import separate
from kgmem.formats.json_records import Record
from kgmem.formats.loose_json import as_object, objects_in
from kgmem.formats.private import public_title, without_private
from kgmem.formats.reread import as_reread, formerly, read_from
from kgmem.formats.sessions import Groups, Records, Results, build, each, grouping, mapping, qualify
from kgmem.formats.shown import Dialogs
from kgmem.formats.work import with_work
from kgmem.records import Message
from kgmem.validation import MAX_VALUE_CHARACTERS, clean

_EVENT_ROLES = {"user_message": "user", "agent_message": "assistant"}
_TOOL_ITEMS = ("function_call", "function_call_output", "custom_tool_call", "custom_tool_call_output")
_MEMORY_CITATION = re.compile(r"\s*<oai-mem-citation>.*", re.DOTALL)
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")
# Marks in a message's metadata, until its session is whole.
_OPENS_TURN, _ROLLS_BACK, _FIRST_SAID, _OCCURRENCE = "opens turn", "rolls back", "first said", "occurrence"


def recognises(record: Mapping[str, Any]) -> bool:
    wrapped = record.get("type") in ("session_meta", "response_item", "event_msg", "turn_context")
    return (wrapped and "payload" in record) or record.get("record_type") == "state" or _is_old_header(record)


def read(file: File, records: Records) -> Results:
    with grouping() as groups:
        log = _Log(file, groups)
        yield from each(file, records, log.take)
        for session_id, held in groups:
            logged = _numbered(held)
            kept = _without_rolled_back(logged)
            if fork := log.forks.get(session_id):
                kept = _without_copies(kept, fork, file)
            if _has_speech(logged) and not _has_speech(kept) and len(log.places) == 1 and not file.named:
                raise PassOverError("Its turns were rolled back, or are another log's.", holds_nothing=True)
            title, place = public_title(groups.titles.get(session_id)), log.places.get(session_id, {})
            turns = with_work(map(without_private, _unmarked(kept)), session_id, place.get("cwd"))
            yield begun_with(build(session_id, turns, title=title, metadata=place), logged)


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
        self._dialogs = Dialogs()
        self._count: Counter[str] = Counter()
        self.forks: dict[str, codex_forks.Fork] = {}
        self.places: dict[str, dict[str, str]] = {}

    def take(self, record: Mapping[str, Any], _: Record) -> Results:
        item = mapping(record.get("payload", record), "The record's payload")
        kind = record.get("type")
        if (fork := self.forks.get(self._session_id)) and fork.is_copying:
            fork.see(item, self._time(record))
        is_header = kind == "session_meta" or _is_old_header(record)
        if is_header:
            self._begin(record, item)
        elif kind == "turn_context":
            self._note_place(cwd=item.get("cwd"))
        elif item.get("type") == "thread_name_updated":
            self._groups.titles[self._session_id] = item.get("thread_name")
        elif item.get("type") == "thread_rolled_back" and type(item.get("num_turns")) is int:
            rollback = Message(text="", role="system", metadata={_ROLLS_BACK: item["num_turns"]})
            self._groups.add(self._session_id, [rollback])
        elif not self._is_subagent and (message := _message(item, is_event=kind == "event_msg")):
            message = replace(message, at=self._file.clock(record.get("timestamp") or self._started))
            self._add(message, item, is_event=kind == "event_msg")
        self._after_header = is_header
        return iter(())

    def _begin(self, record: Mapping[str, Any], header: Mapping[str, Any]) -> None:
        own_id = optional_name(header.get("id"), "The session's id") or self._file.stem
        fork = self.forks.get(self._session_id)
        # A fork's own header is followed at once by that of the session it came from.
        if fork and (self._after_header or own_id in fork.ancestors):
            fork.see_ancestor(header, self._time(header))
        elif not self._after_header:
            self._is_subagent = bool({"subagent", "internal"} & as_object(header.get("source")).keys())
            self._session_id = own_id
            self._started = None if "payload" in record else header.get("timestamp")
            self._unpaired.clear()
            self._note_place(cwd=header.get("cwd"), branch=as_object(header.get("git")).get("branch"))
            if header.get("forked_from_id"):
                self.forks.setdefault(own_id, codex_forks.Fork(header, self._time(record)))

    def _time(self, record: Mapping[str, Any]) -> datetime | None:
        with suppress(InvalidInputError):  # a message's own time is checked where it is read
            return self._file.clock(record.get("timestamp"))
        return None

    def _note_place(self, **found: object) -> None:
        place = self.places.setdefault(self._session_id, {})
        for name, value in found.items():
            if value and isinstance(value, str):
                place.setdefault(name, clean(value)[:MAX_VALUE_CHARACTERS])

    def _add(self, message: Message, item: Mapping[str, Any], *, is_event: bool) -> None:
        if message.role == "user" and (folder := _FOLDER.match(message.text)):
            self._note_place(cwd=folder[1])
        logged = separate(message)
        parts = [part for part in logged if not self._is_echo(part, is_event)]
        marks: dict[str, Any] = {}
        if (fork := self.forks.get(self._session_id)) and fork.is_copying:
            marks[_FIRST_SAID] = fork.first_said
        # A prompt may be a picture alone.
        is_prompt = _has_speech(parts) if _has_speech(logged) else _has_image(item)
        marks[_OPENS_TURN] = is_prompt and message.role == "user"
        for part in parts:
            for turn in self._dialogs.with_answers(part):
                self._groups.add(self._session_id, [replace(turn, id=self._id_of(turn), metadata=marks)])
                marks = marks | {_OPENS_TURN: False}

    def _id_of(self, turn: Message) -> str:
        """Ids made from the text count equal turns, so a newly read "Yes" must not take one."""
        if not formerly(turn):
            return turn.id
        self._count[self._session_id] += 1
        return qualify(self._session_id, f"part{self._count[self._session_id]}")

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


def _has_speech(messages: Iterable[Message]) -> bool:
    return any(message.is_speech for message in messages)


def _has_image(item: Mapping[str, Any]) -> bool:
    return any(part.get("type") == "input_image" for part in objects_in(item.get("content")))


def _without_rolled_back(logged: Iterable[Message]) -> list[Message]:
    """A rollback names how many of the user's last turns are gone, each with all that followed it."""
    kept: list[Message] = []
    openings: list[int] = []
    for message in logged:
        if message.metadata.get(_OPENS_TURN):
            openings.append(len(kept))
        kept.append(message)
        if (count := message.metadata.get(_ROLLS_BACK, 0)) > 0 and openings:
            del kept[openings[-count:][0] :], openings[-count:]
    return kept


def _without_copies(messages: list[Message], fork: codex_forks.Fork, file: File) -> list[Message]:
    marked_as_copies = sum(_FIRST_SAID in message.metadata for message in messages)
    copies = codex_forks.whole_turns(messages, marked_as_copies)
    held, began = 0, fork.first_said
    if path := codex_forks.parents_log(file, fork.parent_id):
        held = copies
        if parents := file.beside(path, _logged):
            copies, began = codex_forks.shared_opening(messages, parents), parents[0].at
            held = codex_forks.shared_opening(messages, _without_rolled_back(parents))
    if held == len(messages) and file.named:
        held = 0  # whoever asks for this very file gets more than nothing
    return [_backdated(copy, began) for copy in messages[held:copies]] + messages[copies:]


def _backdated(copy: Message, began: datetime | None) -> Message:
    """With no date to give it, a copy is kept but never recalled."""
    at = copy.metadata.get(_FIRST_SAID) or began
    backdated = replace(copy, at=at) if at else replace(copy, role="system")
    return read_from(backdated, formerly(copy) or [copy])


def _logged(file: File) -> list[Message]:
    """Another log, without its tools' output. Any damage is for its own import to report."""
    logged = []
    try:
        with grouping() as groups:
            if any(each(file, json_records.records(file), _Log(file, groups).take)):
                return []
            for _, held in groups:
                for message in held:
                    if message.role != "tool":
                        logged.append(message)
    except (InvalidInputError, OSError):
        return []
    return logged


def _numbered(messages: Iterable[Message]) -> list[Message]:
    """A turn's id counts the equal turns before it. It stays the same when some of those are left out."""
    seen: Counter[int] = Counter()
    numbered = []
    for message in messages:
        content = hash((message.id, message.role, message.text, repr(message.tool_calls)))
        seen[content] += 1
        numbered.append(
            replace(message, metadata={**message.metadata, _OCCURRENCE: (content, seen[content])})
        )
    return numbered


def _unmarked(messages: Iterable[Message]) -> Iterator[Message]:
    last_kept: Counter[int] = Counter()
    for message in messages:
        content, number = message.metadata[_OCCURRENCE]
        dropped, last_kept[content] = number - last_kept[content] - 1, number
        if dropped:
            yield replace(as_reread(message), metadata={}, repeats_dropped=dropped)
        else:
            yield replace(message, metadata={})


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
