"""The one door that every write goes through."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from kgmem.backend import Backend
from kgmem.models.encoder import Encoder
from kgmem.protocols import Extractor
from kgmem.store import links
from kgmem.store.graph import Graph, Run
from kgmem.store.transaction import Transaction

T = TypeVar("T")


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

        def locked(run: Run) -> tuple[T, Transaction]:
            transaction = Transaction(run, self.namespace, self.encoder())
            result = work(transaction)
            transaction.tidy_entities()
            # The gate for stored links: nothing else decides whether a write looks for neighbours.
            if transaction.settings.stored_links and transaction.embedded:
                links.mark(transaction, transaction.embedded)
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
