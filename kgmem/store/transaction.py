"""A write in progress."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import UTC, datetime
from itertools import count

from kgmem.errors import EmbedderChangedError
from kgmem.models.encoder import Encoder
from kgmem.records import Document, Item, Message, Summary
from kgmem.store import derived, items, namespaces, sessions
from kgmem.store.graph import Graph, Run
from kgmem.store.items import NewItem
from kgmem.store.schema import refuse_newer
from kgmem.text.entities import Name

SERIALS_A_WRITE = 2**24


class Transaction(Graph):
    """A namespace's graph while its lock is held, with a tally of what the write has done."""

    def __init__(self, run: Run, namespace: str, encoder: Encoder) -> None:
        super().__init__(run, namespace, encoder.generation)
        lock = namespaces.lock(self)
        refuse_newer(lock.format_version)
        self.expect(lock.generation)
        self.encoder = encoder
        self.settings = lock.settings
        self.state = lock.state
        self.now = datetime.now(UTC)
        self.serials = count(lock.writes * SERIALS_A_WRITE)
        self.embedded: list[str] = []  # messages that got their vectors
        self.unembedded = 0
        self.has_stored_text = False  # of a message or a document
        self.facts: list[str] = []  # facts made or changed
        self.deleted: Counter[str] = Counter()  # by kind, "session" and "entity" among them
        self._loosened: set[str] = set()  # entities that lost a relationship

    def expect(self, generation: int) -> None:
        """Refuse to mix two embedders' vectors."""
        if generation != self.generation:
            raise EmbedderChangedError

    def encoded(self, records: Sequence[Item]) -> list[NewItem]:
        """Embed under the lock, for what cannot be known before it."""
        return items.encoded(self.encoder, self.namespace, records)

    def write(self, new_items: Sequence[NewItem], *, replacing: Sequence[str] = ()) -> None:
        """Store items. `replacing` are the ids of those that exist."""
        for new in new_items:
            self.expect(new.generation)
            self.has_stored_text |= isinstance(new.item, Message | Document)
            if not new.is_embedded:
                self.unembedded += 1
            elif isinstance(new.item, Message):
                self.embedded.append(new.item.id)
        self._strip(replacing)
        if new_items:
            items.write(self, [replace(new, names=self._merged(new.names)) for new in new_items])

    def mention(self, names_by_item: Mapping[str, Sequence[Name]], *, replacing: bool = False) -> None:
        """Link stored items to further entities, or to these alone."""
        if replacing:
            self._loosened.update(derived.unmention(self, list(names_by_item)))
        items.mention(self, {id: self._merged(names) for id, names in names_by_item.items()})

    def loosen(self, entity_ids: Iterable[str]) -> None:
        """Have these entities deleted at the end if nothing names them any more."""
        self._loosened.update(entity_ids)

    def write_summary(self, summary: Summary) -> None:
        self.write(self.encoded([summary]), replacing=[summary.id])
        sessions.link_summary(self, summary)

    def delete(self, ids: Sequence[str]) -> None:
        if ids:
            kinds, entities = items.delete(self, ids)
            self.deleted.update(kinds)
            self.loosen(entities)

    def delete_summaries(self, session_ids: Iterable[str]) -> None:
        """A summary may repeat any of its session's text, so it goes when some of that does."""
        if ids := list(session_ids):
            self.delete([summary.id for summary in sessions.summaries(self, ids)])

    def delete_empty_sessions(self, session_ids: Iterable[str]) -> None:
        if ids := list(session_ids):
            self.deleted["session"] += sessions.delete_empty(self, ids)

    def tidy_entities(self) -> None:
        # Last of all, so that an entity which the same write names again is not deleted in between.
        if self._loosened:
            self.deleted["entity"] += items.tidy_entities(self, self._loosened)
            self._loosened.clear()

    def _merged(self, names: Sequence[Name]) -> list[Name]:
        return [name._replace(text=self.settings.main_name(name.text)) for name in names]

    def _strip(self, ids: Sequence[str]) -> None:
        if ids:
            self._loosened.update(items.strip(self, ids))
