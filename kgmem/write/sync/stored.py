"""What the store holds that bears on a batch."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kgmem.records import Message, Session
from kgmem.store.items import Holder
from kgmem.store.keys import digest
from kgmem.store.sessions import Turn
from kgmem.write.sync.incoming import Conversation
from kgmem.write.tombstones import name_of, of_session_id

GIST_CHARACTERS = 200


class StoredSession(NamedTuple):
    session: Session
    digest: str | None
    turns: Sequence[Turn] = ()  # not read where the digest shows that nothing changed

    @property
    def imported_ids(self) -> set[str]:
        """Those of its turns that came from a source, and not from `add`."""
        return {turn.id for turn in self.turns if turn.source}


@dataclass
class Stored:
    """Texts are held as their `gist`."""

    sessions: dict[str, StoredSession] = field(default_factory=dict)
    holders: dict[str, Holder] = field(default_factory=dict)
    tombstones: set[str] = field(default_factory=set)
    _namesakes: defaultdict[str, dict[str, None]] = field(default_factory=lambda: defaultdict(dict))

    def put(self, stored: StoredSession) -> None:
        id = stored.session.id
        self.sessions[id] = stored
        self._namesakes[name_of(id)][id] = None

    def candidates(self, conversation: Conversation) -> list[StoredSession]:
        """The sessions that may be this conversation."""
        ids = dict.fromkeys(conversation.possible_ids)
        if conversation.provenance.kind == "file":
            for id in sorted(self._namesakes[conversation.name]):
                if conversation.provenance.gave(self.sessions[id].session.source):
                    ids[id] = None
        return [self.sessions[id] for id in ids if id in self.sessions]

    def unchanged(self, conversation: Conversation) -> StoredSession | None:
        for candidate in self.candidates(conversation):
            if candidate.digest == conversation.digest:
                return candidate
        return None

    def free_id(self, conversation: Conversation) -> str | None:
        """The id for it as a new session. A forgotten session's would hide the greeting that they share."""
        if conversation.provenance.kind == "caller":
            return conversation.name
        unused = [id for id in conversation.possible_ids if id not in self.sessions]
        for id in unused:
            if of_session_id(id) not in self.tombstones:
                return id
        return next(iter(unused), None)

    def any_tombstone(self, tombstones: Iterable[str]) -> bool:
        return not self.tombstones.isdisjoint(tombstones)


def ids_of(turns: Iterable[Turn | Message]) -> list[str]:
    return [turn.id for turn in turns]


def gist(text: str) -> str:
    """A short stand-in that opens as the text does, and is equal only for equal texts."""
    if len(text) <= GIST_CHARACTERS:
        return text
    return text[:GIST_CHARACTERS] + digest(text)
