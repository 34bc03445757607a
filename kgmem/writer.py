"""The one door that every write goes through."""

from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count
from typing import TypeVar

from kgmem.backend import Backend, EmbedderChangedError
from kgmem.protocols import Extractor
from kgmem.store import links
from kgmem.store.graph import Graph, Row
from kgmem.store.passages import Encoder
from kgmem.store.reading import Settings
from kgmem.store.schema import refuse_newer

T = TypeVar("T")

SERIALS_A_WRITE = 2**24


class Transaction(Graph):
    """A namespace's graph while its lock is held, with a tally of what the write has done."""

    def __init__(self, run: Callable[[str, Row], list[Row]], namespace: str, encoder: Encoder) -> None:
        super().__init__(run, namespace, encoder.generation)
        [lock] = self("namespaces.lock")
        refuse_newer(lock["format_version"])
        self.expect(lock["generation"])
        self.encoder = encoder
        self.settings = Settings(**lock["settings"])
        self.now = datetime.now(UTC)
        self.serials = count(lock["writes"] * SERIALS_A_WRITE)
        self.embedded: list[str] = []  # messages that got their vectors
        self.unembedded = 0
        self.facts: list[str] = []  # facts made or changed
        self.deleted: Counter[str] = Counter()  # by label
        self._loosened: set[str] = set()  # entities that lost a relationship

    def expect(self, generation: int) -> None:
        """Refuse to mix two embedders' vectors."""
        if generation != self.generation:
            raise EmbedderChangedError

    def write(self, rows: Sequence[Row], *, replacing: Sequence[str] = ()) -> None:
        """Store items, from the rows that an Encoder made. `replacing` are the ids of those that exist."""
        for row in rows:
            self.expect(row["generation"])
        self._strip(replacing)
        if rows:
            self("items.write", rows=list(rows))
        for row in rows:
            if "KgmemUnembedded" in row["labels"]:
                self.unembedded += 1
            elif "Message" in row["labels"]:
                self.embedded.append(row["properties"]["id"])

    def delete(self, ids: Sequence[str]) -> None:
        if ids:
            self._strip(ids)
            self.deleted.update({row["label"]: row["count"] for row in self("items.delete", ids=list(ids))})

    def delete_summaries(self, session_ids: Iterable[str]) -> None:
        """A summary may repeat any of its session's text, so it goes when some of that does."""
        if ids := list(session_ids):
            self.delete([row["id"] for row in self("sessions.summaries", ids=ids)])

    def delete_empty_sessions(self, session_ids: Iterable[str]) -> None:
        if ids := list(session_ids):
            self.deleted["Session"] += self.column("sessions.delete_empty", ids=ids)[0]

    def tidy_entities(self) -> None:
        # Last of all, so that an entity which the same write names again is not deleted in between.
        if self._loosened:
            self.deleted["Entity"] += self.column("items.tidy_entities", ids=list(self._loosened))[0]
            self._loosened.clear()

    def _strip(self, ids: Sequence[str]) -> None:
        if ids:
            self._loosened.update(self.column("items.strip", ids=list(ids)))


@dataclass(frozen=True)
class Writer:
    backend: Backend
    namespace: str
    extractor: Extractor | None = None

    @property
    def graph(self) -> Graph:
        return self.backend.graph(self.namespace)

    def encoder(self) -> Encoder:
        current = self.backend.current
        return Encoder(current.generation, lambda: self.backend.embedder_of(current))

    def commit(self, work: Callable[[Transaction], T]) -> tuple[T, Transaction]:
        """Do `work` under the namespace's lock, whole or not at all. It may be run more than once."""

        def locked(run: Callable[[str, Row], list[Row]]) -> tuple[T, Transaction]:
            transaction = Transaction(run, self.namespace, self.encoder())
            result = work(transaction)
            transaction.tidy_entities()
            # The gate for stored links: nothing else decides whether a write looks for neighbours.
            if transaction.settings.stored_links and transaction.embedded:
                transaction("links.mark", ids=transaction.embedded)
            return result, transaction

        result, transaction = self.backend.with_current_embedder(lambda: self.backend.database.write(locked))
        if transaction.settings.stored_links and transaction.embedded:
            self.fill_links()
        return result, transaction

    def fill_links(self) -> None:
        # After the commit, since the index does not see a transaction's own writes. That way it also finds
        # the pairs within a batch.
        while self.commit(lambda tx: links.fill(tx, self.backend.server))[0]:
            pass
