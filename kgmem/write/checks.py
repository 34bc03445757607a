"""Callers' and files' records, checked, with their secrets masked and their content hashed."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from kgmem.errors import ConflictError, InvalidInputError
from kgmem.formats.chat import to_messages
from kgmem.formats.frameworks import chat_messages
from kgmem.formats.reread import Reread, as_plain, formerly, read_from
from kgmem.formats.secrets import mask, mask_keys
from kgmem.records import Document, Message, Session
from kgmem.reports import Problem
from kgmem.store.items import Holder
from kgmem.store.keys import digest
from kgmem.validation import MAX_VALUE_CHARACTERS, as_metadata, as_name, as_text, as_time

# The OpenAI Agents SDK gives this id to every reply of a model that has none.
PLACEHOLDER_ID = "__fake_id__"


@dataclass
class Masker:
    """Masks the secrets in JSON values, and counts them."""

    on: bool
    count: int = 0
    mask: Callable[[str], tuple[str, int]] = mask

    def __call__(self, value: Any) -> Any:
        if not self.on or not value:
            return value
        if isinstance(value, str):
            value, found = self.mask(value)
            self.count += found
        elif isinstance(value, dict):
            return {key: self(item) for key, item in value.items()}
        elif isinstance(value, list | tuple):
            return [self(item) for item in value]
        return value


def checked_messages(turns: object) -> list[Message]:
    """The messages in a string, a dict, a Message, a framework's object or a list of them."""
    listed = list(turns) if isinstance(turns, list | tuple | Iterator) else [turns]
    messages: list[Message] = []
    for number, turn in enumerate(listed, start=1):
        try:
            messages += _checked(turn)
        except InvalidInputError as error:
            raise InvalidInputError(f"Message {number}: {error}" if len(listed) > 1 else str(error)) from None
    return messages


def _checked(turn: object) -> list[Message]:
    if isinstance(turn, Message):
        at, metadata = as_time(turn.at, "at"), as_metadata(turn.metadata)
        turn = replace(turn, at=at, metadata=metadata, tool_calls=turn.tool_calls or ()).to_dict()
    messages = []
    for each in chat_messages(turn):
        if isinstance(each, Mapping) and each.get("id") == PLACEHOLDER_ID:
            messages += to_messages({**each, "id": None})
        else:
            messages += to_messages(each)
    return messages


def checked_session(session: Session, masker: Masker, *, trusted: bool) -> Session:
    """`trusted` is for what a format's reader made, whose messages it has checked."""
    at = as_time(session.at, "A session's at")
    messages = session.messages
    if not trusted:
        messages = [replace(message, at=message.at or at) for message in checked_messages(messages)]
    return Session(
        id=as_name(session.id, "A session's id"),
        messages=[_masked(message, masker) for message in messages],
        title=masker(session.title and as_text(session.title, "A session's title")),
        at=at or next((message.at for message in messages if message.at), None),
        metadata=masker(as_metadata(session.metadata)),
        source=_source(session.source),
    )


def _masked(message: Message, masker: Masker) -> Message:
    masked = _with_masks(message, masker)
    if masked is message and not formerly(message):
        return message
    first_masker = Masker(masker.on, mask=mask_keys)
    return read_from(masked, [_with_masks(each, first_masker) for each in formerly(message) or [message]])


def _with_masks(message: Message, masker: Masker) -> Message:
    found = masker.count
    text, calls, metadata = masker(message.text), masker(message.tool_calls), masker(message.metadata)
    if masker.count == found:
        return message
    return replace(message, text=text, tool_calls=calls, metadata=metadata)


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
            if isinstance(message, Reread):
                seen[content] += message.repeats_dropped
            id = "m_" + digest(session_id, content, seen[content])
        placed.append(replace(as_plain(message), id=id, session_id=session_id))
    return placed


def as_first_stored(session_id: str, message: Message) -> list[Message]:
    """What release 0.1.0 stored of a message, where that is not the message itself."""
    return [with_ids(session_id, [former])[0] for former in formerly(message)]


def distinct(messages: Sequence[Message]) -> tuple[list[Message], list[Problem]]:
    """The first message with each id, and a problem for each later one that says something else."""
    kept, problems = [], []
    firsts: dict[str, Message] = {}
    for message in messages:
        if not message.id or message.id not in firsts:
            firsts[message.id] = message
            kept.append(message)
        elif message.text != firsts[message.id].text:
            problems.append(id_reused(message))
    return kept, problems


def id_reused(message: Message) -> Problem:
    reason = "It was skipped: the session has other text under that id. Give it an id of its own, or none."
    return Problem(place=f"message {message.id}", reason=reason)


def id_in_use(holder: Holder) -> ConflictError:
    owner = "another kind of item"
    if holder.kind == "message":
        owner = f"a message of session {holder.session_id!r}"
    return ConflictError(
        f"The id {holder.id!r} already belongs to {owner}. Ids are unique in a namespace: "
        "use another id, or another namespace."
    )


def content_digest(item: Message | Document) -> str:
    """Changes when anything that was given for the item does."""
    at = item.at and item.at.isoformat()
    if isinstance(item, Document):
        return digest(item.text, item.title, at, item.metadata, item.source)
    calls = list(item.tool_calls), item.tool_call_id
    return digest(item.text, item.role, item.speaker, at, item.metadata, calls)
