"""What must change for the store to hold a batch."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from kgmem.errors import ConflictError
from kgmem.records import Document, Message
from kgmem.reports import Removal
from kgmem.store.items import Holder
from kgmem.store.sessions import Placement
from kgmem.write.sync.incoming import Conversation
from kgmem.write.sync.stored import Stored, StoredSession


@dataclass
class SessionChange:
    after: StoredSession
    placements: Sequence[Placement] = ()  # of the messages that are new or have moved
    messages: Sequence[Message] = ()  # all of its source's that are to be held, in order
    writes: Sequence[Message] = ()
    edits: Sequence[str] = ()  # those of the writes that replace a stored message
    removals: Sequence[Removal] = ()

    @property
    def id(self) -> str:
        return self.after.session.id

    @property
    def written_ids(self) -> list[str]:
        return [message.id for message in self.writes]


@dataclass
class Changes:
    sessions: list[SessionChange] = field(default_factory=list)
    documents: list[Document] = field(default_factory=list)  # to be written
    edited_documents: list[str] = field(default_factory=list)
    moved_documents: list[Holder] = field(default_factory=list)  # unchanged, but for their source's name
    removed_documents: list[Removal] = field(default_factory=list)

    # What changes nothing.
    session_ids: list[str] = field(default_factory=list)  # where the conversations are, changed or not
    document_ids: list[str] = field(default_factory=list)  # the same for the documents
    forgotten: list[str] = field(default_factory=list)
    conflicts: list[tuple[str, ConflictError]] = field(default_factory=list)  # each with its place
    refused: int = 0  # how many messages and documents the conflicts keep out
    unfinished: list[Conversation] = field(default_factory=list)  # too large for one transaction

    def __bool__(self) -> bool:
        return bool(self.sessions or self.documents or self.moved_documents or self.removed_documents)

    def rewrite(self, stored: Stored) -> bool:
        """Whether they replace or remove any text that is stored."""
        for change in self.sessions:
            new, held = change.after.session, stored.sessions.get(change.id)
            if change.edits or (held and held.session.title not in (None, new.title)):
                return True
            if held and held.session.metadata and held.session.metadata != new.metadata:
                return True
        return bool(self.edited_documents or self.removals)

    @property
    def writes(self) -> list[Message | Document]:
        messages: list[Message] = []
        for session in self.sessions:
            messages += session.writes
        return [*messages, *self.documents]

    @property
    def removals(self) -> list[Removal]:
        return [*self.removed_messages, *self.removed_documents]

    @property
    def removed_messages(self) -> list[Removal]:
        removals: list[Removal] = []
        for session in self.sessions:
            removals += session.removals
        return removals
