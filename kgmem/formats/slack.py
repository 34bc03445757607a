"""Slack's export, as a folder or its zip: a session for each thread, and for the rest of a channel's day."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats import json_records, sittings
from kgmem.formats.files import File, PassOverError, Unfinished
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import Groups, Records, Results, each, grouping, listed, mapping, qualify
from kgmem.formats.speakers import UNKNOWN
from kgmem.formats.times import parse_time
from kgmem.records import Message, Session
from kgmem.validation import as_text

Post: TypeAlias = Mapping[str, Any]

_TS = re.compile(r"\d{9,10}\.\d{1,6}")
_DAY = re.compile(r"20\d\d-\d\d-\d\d")
_MARKUP = re.compile(r"<([@#!]|(?=\w+:))([^<>|\s]+)(?:\|([^<>]*))?>")
_SPOKEN = (None, "thread_broadcast", "reply_broadcast", "me_message", "file_share", "file_comment")
_BOTS = ("bot_message", "slackbot_response")
_EDIT_LOG = ("message_changed", "message_deleted", "message_replied")
_LISTINGS = ("users.json", "org_users.json", "channels.json", "groups.json", "dms.json", "mpims.json")
# An organisation's export lists its people above the folder of its workspaces.
_PEOPLE = ("../users.json", "../org_users.json", "../../../org_users.json", "users.json")


def recognises(record: Post) -> bool:
    is_post = record.get("type") == "message" or record.keys() >= {"user", "text"}
    return is_post and isinstance(record.get("ts"), str) and bool(_TS.fullmatch(record["ts"]))


def is_listing(file: File) -> bool:
    """Whether it is one of the export's lists of people and channels."""
    return file.name in _LISTINGS and bool(re.search(r'"id": ?"[UWCDG][A-Z\d]+"', file.head))


def read(file: File, records: Records) -> Results:
    """A thread is read whole with the day on which it began, though its replies lie in later days' files."""
    with grouping() as groups:
        day = _Day(file, groups)
        is_whole = True
        for problem in chain(each(file, records, day.take), day.take_later_replies()):
            is_whole = False
            yield problem
        if is_whole and not day.has_speech:
            reason = (
                "It holds only notices, or replies that are read with the day on which their thread began."
            )
            raise PassOverError(reason, holds_nothing=True)
        for session_id, messages in groups:
            for session in sittings.split(session_id, messages, title=groups.titles.get(session_id)):
                yield _in_order(session) if isinstance(session, Session) else session


@dataclass
class _Channel:
    """A thread is known by the time of its first post."""

    long_threads: dict[str, list[str]] = field(default_factory=dict)  # the files of those that span several
    last_damaged: str = ""


class _Day:
    """One file's posts, sorted into sessions."""

    def __init__(self, file: File, groups: Groups) -> None:
        self._file, self._groups = file, groups
        self._names = _people(file)
        self._channels = file.beside("../channels.json", _names) or {}
        self._channel = file.stem
        self._session_id = file.stem
        if _DAY.fullmatch(file.stem):
            self._channel = PurePosixPath(file.source.replace("\\", "/")).parent.name.removesuffix(".zip")
            self._session_id = qualify(self._channel, file.stem)
        self._title = f"#{self._channel}"
        if members := (file.beside("../dms.json", _members) or {}).get(self._channel):
            self._title = ", ".join(self._names.get(member, member) for member in members)
        groups.titles[self._session_id] = self._title
        self._begun: set[str] = set()  # the threads that go on in later files
        self.has_speech = False

    @cached_property
    def _index(self) -> _Channel:
        days = _days(self._file) if _DAY.fullmatch(self._file.stem) else []
        return (days and self._file.beside(days[0], _channel)) or _Channel()

    def take(self, post: Post, _: Record) -> tuple[()]:
        thread = str(post.get("thread_ts") or "")
        days = self._index.long_threads.get(thread) if thread else None
        if days and days[0] == self._file.name:
            self._begun.add(thread)
        # When the caller names one file, the earlier ones are not read.
        if not days or thread in self._begun or self._file.named:
            self._add(post, thread)
        else:
            self._message(post)  # only checked here
        return ()

    def take_later_replies(self) -> Results:
        wanted: dict[str, list[str]] = {}
        for thread in sorted(self._begun):
            for day in self._index.long_threads[thread][1:]:
                wanted.setdefault(day, []).append(thread)
        for day, threads in sorted(wanted.items()):
            posts = self._file.beside(day, _threads) or {}
            for thread in threads:
                for post in posts.get(thread, ()):
                    # A bad reply is reported with its own file.
                    with suppress(InvalidInputError):
                        self._add(post, thread)
        if self.has_speech and self._index.last_damaged > self._file.name:
            yield Unfinished(place=self._file.source, reason="A later day may hold more replies.")

    def _add(self, post: Post, thread: str) -> None:
        if post.get("subtype") in _EDIT_LOG:
            return
        message = self._message(post)
        session_id = qualify(self._channel, thread) if thread else self._session_id
        self._groups.titles.setdefault(session_id, f"{self._title}, thread")
        self._groups.add(session_id, [message, *self._shared(post, message)])
        self.has_speech |= message.is_speech

    def _shared(self, post: Post, sharing: Message) -> Iterator[Message]:
        """A message that someone forwarded lies in an attachment, and is its own author's."""
        if sharing.role != "user":
            return
        for number, attachment in enumerate(listed(post.get("attachments"), "attachments"), 1):
            parts = mapping(attachment, "An attachment")
            if parts.get("is_share") and parts.get("text"):
                author = self._names.get(str(parts.get("author_id"))) or parts.get("author_name") or UNKNOWN
                yield replace(
                    sharing,
                    id=f"{sharing.id}:shared-{number}",
                    text=self._plain(as_text(parts["text"], "The shared text")),
                    speaker=as_text(author, "The author"),
                )

    def _message(self, post: Post) -> Message:
        subtype, text, author = post.get("subtype"), post.get("text"), post
        if subtype == "file_comment":
            author = mapping(post.get("comment"), "A comment")
            text = author.get("comment")
        role = "user" if subtype in _SPOKEN else "system"
        if subtype in _BOTS or (role == "user" and "bot_profile" in post):
            role, text = "assistant", "\n".join(filter(None, [text and str(text), *_attached(post)]))
        return Message(
            text=self._plain(as_text(text or "", "The text")),
            id=as_text(str(post.get("ts") or ""), "ts", 30),
            role=role,
            speaker=as_text(self._speaker(author), "The speaker"),
            at=parse_time(post.get("ts")),
            metadata={"channel": self._channel},
        )

    def _speaker(self, post: Post) -> str:
        user = str(post.get("user") or "")
        profile = mapping(post.get("user_profile") or post.get("bot_profile"), "A profile")
        name = self._names.get(user) or _name(profile) or post.get("username")
        return str(name or user or post.get("bot_id") or UNKNOWN)

    def _plain(self, text: str) -> str:
        """Slack writes a mention as <@U123> and a link as <address|words>."""

        def shown(found: re.Match[str]) -> str:
            sign, target, label = found.groups()
            if sign == "@":
                return f"@{self._names.get(target) or label or target}"
            if sign == "#":
                return f"#{label or self._channels.get(target, target)}"
            if sign == "!":
                return label or f"@{target}"
            if label and label not in target:
                return f"{label} ({target})"
            return label or target

        return re.sub(r"&(?:amp|lt|gt);", lambda found: html.unescape(found[0]), _MARKUP.sub(shown, text))


def _in_order(session: Session) -> Session:
    messages = sorted(session.messages, key=lambda message: message.at.timestamp() if message.at else 0)
    return replace(session, messages=tuple(messages), at=messages[0].at) if messages else session


def _attached(post: Post) -> Iterator[str]:
    """An app's post often has its words only in an attachment."""
    for attachment in listed(post.get("attachments"), "attachments"):
        parts = mapping(attachment, "An attachment")
        words = [parts[key] for key in ("pretext", "title", "text") if parts.get(key)]
        yield "\n".join(map(str, words or [parts.get("fallback", "")]))


def _days(file: File) -> list[str]:
    return [name for name in file.names_beside() if _DAY.fullmatch(name.removesuffix(".json"))]


def _channel(any_day: File) -> _Channel:
    channel, first_days = _Channel(), dict[str, str]()
    for day in _days(any_day):
        for thread in any_day.beside(day, _thread_ids) or ():
            if thread is None:
                channel.last_damaged = day
            elif (first := first_days.setdefault(thread, day)) != day:
                channel.long_threads.setdefault(thread, [first]).append(day)
    return channel


def _thread_ids(file: File) -> set[str | None]:
    return {thread for thread, _ in _threaded(file)}


def _threads(file: File) -> dict[str | None, list[Post]]:
    threads: dict[str | None, list[Post]] = {}
    for thread, post in _threaded(file):
        threads.setdefault(thread, []).append(post)
    return threads


def _threaded(file: File) -> Iterator[tuple[str | None, Post]]:
    """Each post that is in a thread, after the thread's id. None stands for damage."""
    try:
        for record in json_records.records(file):
            if not isinstance(record, Record):
                yield None, {}
            elif isinstance(record.value, Mapping) and (thread := record.value.get("thread_ts")):
                yield str(thread), record.value
    except (InvalidInputError, OSError):
        yield None, {}


def _people(file: File) -> dict[str, str]:
    for path in _PEOPLE:
        if names := file.beside(path, _names):
            return names
    return {}


def _objects(file: File) -> Iterator[Post]:
    try:
        for record in json_records.records(file):
            if not isinstance(record, Record):
                raise InvalidInputError(record.reason)
            if isinstance(record.value, Mapping) and isinstance(record.value.get("id"), str):
                yield record.value
    except InvalidInputError as error:
        raise InvalidInputError(f"The export's {file.name} is damaged. {error}") from None


def _names(file: File) -> dict[str, str]:
    """Of people or channels, by id. Two people with one name are told apart by their handles."""
    found = {each["id"]: (_name(each), each.get("name") or each["id"]) for each in _objects(file)}
    bearers = Counter(name for name, _ in found.values())
    names = {}
    for id, (name, handle) in found.items():
        names[id] = f"{name} ({handle})" if name and bearers[name] > 1 else name
    return names


def _name(person: Post) -> str:
    profile = mapping(person.get("profile"), "A profile")
    for key in ("real_name", "display_name", "name"):
        if name := person.get(key) or profile.get(key):
            return str(name).strip()
    return ""


def _members(file: File) -> dict[str, list[str]]:
    return {each["id"]: list(map(str, listed(each.get("members"), "members"))) for each in _objects(file)}
