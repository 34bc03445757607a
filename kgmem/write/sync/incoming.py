"""What an import offers to the store."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, NamedTuple, TypeAlias

from kgmem.records import Document, Message, Session
from kgmem.store.keys import digest
from kgmem.write.checks import content_digest, with_ids

# A conversation whose id is taken gets one made from its opening, so that a copy of it finds it again.
_OPENINGS = range(1, 9)


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where a record came from, and so what its absence or its id can be taken to mean."""

    source: str
    kind: Literal["file", "stream", "caller"]
    whole: bool = True
    outer: str = ""  # its source in release 0.1.0, which left out the path inside a zip
    aliases: tuple[str, ...] = ()  # the same file, read with or without `conversation`
    # Stored sessions that an earlier reader made of this very file, however unlike today's they are.
    reread: frozenset[str] = frozenset()

    def gave(self, source: str | None) -> bool:
        """Whether what is stored from `source` is an earlier reading of this very source."""
        return self.kind != "stream" and source == self.source

    def was_called(self, source: str | None) -> bool:
        return source == self.outer or source in self.aliases


class Conversation:
    """A session as its source has it."""

    def __init__(self, session: Session, provenance: Provenance, forgotten: Container[int] = ()) -> None:
        self.session, self.provenance = session, provenance
        self.forgotten = forgotten  # the places of turns that were forgotten in another spelling
        self.name = session.id
        self.digests = list(map(content_digest, session.messages))
        self._placed: dict[str, list[Message]] = {}

    @cached_property
    def digest(self) -> str:
        session = self.session
        ids = [message.id for message in session.messages]
        return digest(
            str(session.at), session.title, session.metadata, self.provenance.source, ids, self.digests
        )

    @cached_property
    def possible_ids(self) -> list[str]:
        """The ids that it may be stored under, the most wanted first."""
        if self.provenance.kind == "caller":
            return [self.name]
        ids = [self.name]
        for turns in (*_OPENINGS, len(self.digests)):
            ids.append(f"{self.name}~{digest(self.digests[:turns], size=3)}")
        ids += [f"{self.name}~{self.digest[:6]}", self.id_by_source]
        return list(dict.fromkeys(ids))

    @cached_property
    def id_by_source(self) -> str:
        """The id that release 0.1.0 gave it if its own was taken."""
        return f"{self.name}~{digest(self.provenance.outer, size=3)}"

    def messages_in(self, session_id: str) -> Sequence[Message]:
        """Its messages with the ids that they have in that session."""
        if session_id not in self._placed:
            messages = []
            for message in self.session.messages:
                # Readers qualify a file's own ids with the session's.
                if session_id != self.name and message.id.startswith(f"{self.name}:"):
                    message = replace(message, id=session_id + message.id.removeprefix(self.name))
                messages.append(message)
            self._placed[session_id] = with_ids(session_id, messages)
        return self._placed[session_id]


class Section(NamedTuple):
    """A document as its source has it."""

    document: Document
    provenance: Provenance


class AbsentSession(NamedTuple):
    """A stored session that its source no longer has."""

    id: str
    source: str
    size: int
    # False where the path now holds another file: the session is then put out of that one's reach.
    remove: bool


class Adoption(NamedTuple):
    """Turns that release 0.1.0 stored under the name of a zip or of an earlier export, and their file now."""

    id: str  # the session's
    turn_ids: frozenset[str]
    source: str


class AbsentDocument(NamedTuple):
    id: str
    source: str


Incoming: TypeAlias = Conversation | Section | AbsentSession | Adoption | AbsentDocument


def spare_message_id(message: Message, content: str) -> str:
    """The id of a message whose own is taken. Each session has its own, as branches repeat one message."""
    return "m_" + digest(message.session_id, message.id, content)


def spare_document_id(document: Document) -> str:
    return f"{document.id}~{digest(document.title, document.text, size=4)}"
