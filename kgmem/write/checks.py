"""Callers' and files' records, checked, with their secrets masked and their content hashed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kgmem.errors import InvalidInputError
from kgmem.formats.chat import to_message, to_messages
from kgmem.formats.secrets import mask
from kgmem.records import Document, Message, Session
from kgmem.store.keys import digest
from kgmem.validation import MAX_VALUE_CHARACTERS, as_metadata, as_name, as_text, as_time


@dataclass
class Masker:
    """Masks the secrets in JSON values, and counts them."""

    on: bool
    count: int = 0

    def __call__(self, value: Any) -> Any:
        if not self.on or not value:
            return value
        if isinstance(value, str):
            value, found = mask(value)
            self.count += found
        elif isinstance(value, dict):
            return {key: self(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            return [self(item) for item in value]
        return value


def checked_messages(turns: object) -> list[Message]:
    """The messages in a string, a dict, a Message or a list of them."""
    listed = list(turns) if isinstance(turns, list | tuple | Iterator) else [turns]
    messages: list[Message] = []
    for number, turn in enumerate(listed, start=1):
        try:
            messages += [_checked(turn)] if isinstance(turn, Message) else to_messages(turn)
        except InvalidInputError as error:
            raise InvalidInputError(f"Message {number}: {error}" if len(listed) > 1 else str(error)) from None
    return messages


def _checked(message: Message) -> Message:
    at, metadata = as_time(message.at, "at"), as_metadata(message.metadata)
    return to_message(
        replace(message, at=at, metadata=metadata, tool_calls=message.tool_calls or ()).to_dict()
    )


def checked_session(session: Session, masker: Masker, *, trusted: bool) -> Session:
    """`trusted` is for what a format's reader made, whose messages it has checked."""
    at = as_time(session.at, "A session's at")
    messages = session.messages if trusted else checked_messages(session.messages)
    return Session(
        id=as_name(session.id, "A session's id"),
        messages=[_masked(message, masker, None if trusted else at) for message in messages],
        title=masker(session.title and as_text(session.title, "A session's title")),
        at=at or next((message.at for message in messages if message.at), None),
        metadata=masker(as_metadata(session.metadata)),
        source=_source(session.source),
    )


def _masked(message: Message, masker: Masker, default_at: Any) -> Message:
    found = masker.count
    text, calls, metadata = masker(message.text), masker(message.tool_calls), masker(message.metadata)
    if masker.count == found and (message.at or not default_at):
        return message
    return replace(message, text=text, tool_calls=calls, metadata=metadata, at=message.at or default_at)


def checked_document(document: Document, masker: Masker) -> Document:
    return Document(
        id=as_name(document.id, "A document's id"),
        text=masker(as_text(document.text, "A document's text")),
        title=masker(document.title and as_text(document.title, "A document's title")),
        at=as_time(document.at, "A document's at"),
        metadata=masker(as_metadata(document.metadata)),
        source=_source(document.source),
    )


def _source(source: str | None) -> str | None:
    return source and as_text(source, "source", MAX_VALUE_CHARACTERS)


def with_ids(session_id: str, messages: Sequence[Message]) -> list[Message]:
    """Give each message its session, and an id from its content and occurrence if it has none."""
    seen: Counter[str] = Counter()
    placed = []
    for message in messages:
        id = message.id
        if not id:
            content = digest(message.role, message.speaker, message.text, list(message.tool_calls))
            seen[content] += 1
            id = "m_" + digest(session_id, content, seen[content])
        placed.append(replace(message, id=id, session_id=session_id))
    return distinct(placed)


def distinct(messages: Sequence[Message]) -> list[Message]:
    """The first message with each id."""
    firsts: dict[str, Message] = {}
    for message in messages:
        firsts.setdefault(message.id, message)
    return list(firsts.values())


def content_digest(item: Message | Document) -> str:
    """Changes when anything that was given for the item does."""
    at = item.at and item.at.isoformat()
    if isinstance(item, Document):
        return digest(item.text, item.title, at, item.metadata, item.source)
    calls = list(item.tool_calls), item.tool_call_id
    return digest(item.text, item.role, item.speaker, at, item.metadata, calls)
