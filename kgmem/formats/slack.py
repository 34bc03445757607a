"""Slack's export, as a folder or its zip: a session for each thread, and for the rest of a channel's day."""

import html
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from itertools import chain
from pathlib import PurePosixPath
from typing import Any, TypeAlias

from kgmem.errors import InvalidInputError
from kgmem.formats import json_records, sittings
from kgmem.formats.files import File, PassOverError
from kgmem.formats.json_records import Record
from kgmem.formats.sessions import Groups, Records, Results, each, grouping, listed, mapping, qualify
from kgmem.formats.speakers import UNKNOWN
from kgmem.formats.times import parse_time
from kgmem.records import Message, Session
from kgmem.validation import as_text

Post: TypeAlias = Mapping[str, Any]

_TS = re.compile(r"\d{9,10}\.\d{1,6}")
_DAY = re.compile(r"20\d\d-\d\d-\d\d")
_MARKUP = re.compile(r"<([@#!]?)([^<>|\s]+)(?:\|([^<>]*))?>")
_SPOKEN = (None, "thread_broadcast", "reply_broadcast", "me_message", "file_share", "file_comment")
_BOTS = ("bot_message", "slackbot_response")
_EDIT_LOG = ("message_changed", "message_deleted", "message_replied")
# An organisation's export lists its people above the folder of its workspaces.
_PEOPLE = ("../users.json", "../org_users.json", "../../../org_users.json", "users.json")
_DAYS_SEARCHED = 7  # for the replies to a post that does not say when they came


def recognises(record: Post) -> bool:
    is_post = record.get("type") == "message" or record.keys() >= {"user", "text"}
    return is_post and isinstance(record.get("ts"), str) and bool(_TS.fullmatch(record["ts"]))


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
class _Threads:
    """What one day's file holds of threads, by the time of each one's first post."""

    posts: dict[str, list[Post]] = field(default_factory=dict)
    is_damaged: bool = False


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
        self._begun: set[str] = set()
        self._later: dict[str, set[str]] = {}  # the threads that go on in each later file
        self.has_speech = False

    def take(self, post: Post, _: Record) -> tuple[()]:
        thread = str(post.get("thread_ts") or "")
        if thread and thread == post.get("ts"):
            self._begun.add(thread)
            for day in _later_days(post, self._file.stem):
                self._later.setdefault(day, set()).add(thread)
        if not thread or thread in self._begun or not self._is_read_earlier(thread):
            self._add(post, thread)
        return ()

    def take_later_replies(self) -> Results:
        for day, wanted in sorted(self._later.items()):
            threads = self._file.beside(f"{day}.json", _threads) or _Threads()
            if threads.is_damaged:
                yield self._file.problem(
                    f"Its threads go on in {day}.json, which is damaged; mend that file."
                )
            for thread in sorted(wanted):
                for post in threads.posts.get(thread, ()):
                    try:
                        self._add(post, thread)
                    except InvalidInputError as error:
                        yield self._file.problem(error, f"a reply in {day}.json")

    def _is_read_earlier(self, thread: str) -> bool:
        if self._file.named:  # no other file is read
            return False
        for day in _days_around(thread):
            if day >= self._file.stem:
                continue
            threads = self._file.beside(f"{day}.json", _threads) or _Threads()
            for post in threads.posts.get(thread, ()):
                if post.get("ts") == thread:
                    return self._file.stem in _later_days(post, day)
        return False

    def _add(self, post: Post, thread: str) -> None:
        if post.get("subtype") in _EDIT_LOG:
            return
        message = self._message(post)
        session_id = qualify(self._channel, thread) if thread else self._session_id
        self._groups.titles.setdefault(session_id, f"{self._title}, thread")
        self._groups.add(session_id, [message])
        self.has_speech |= message.is_speech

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


def _later_days(first_post: Post, own_day: str) -> list[str]:
    """The files after its own that may hold replies to it."""
    if not _DAY.fullmatch(own_day):
        return []
    days: set[str] = set()
    replies = first_post.get("replies")
    for reply in replies if isinstance(replies, list) else ():
        if isinstance(reply, Mapping):
            days.update(_days_around(reply.get("ts")))
    start, end = _days_around(first_post.get("ts")), _days_around(first_post.get("latest_reply"))
    if start and not days:
        first = date.fromisoformat(start[0])
        count = (date.fromisoformat(end[-1]) - first).days if end else _DAYS_SEARCHED
        days.update(str(first + timedelta(day)) for day in range(count + 1))
    return sorted(day for day in days if day > own_day)


def _days_around(ts: object) -> list[str]:
    """The export does not say in which time zone its days begin."""
    at = parse_time(ts) if _TS.fullmatch(str(ts)) else None
    return [f"{at + timedelta(days):%Y-%m-%d}" for days in (-1, 0, 1)] if at else []


def _threads(file: File) -> _Threads:
    threads = _Threads()
    try:
        for record in json_records.records(file):
            if not isinstance(record, Record):
                threads.is_damaged = True
            elif isinstance(record.value, Mapping) and (thread := record.value.get("thread_ts")):
                threads.posts.setdefault(str(thread), []).append(record.value)
    except InvalidInputError:
        threads.is_damaged = True
    return threads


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
