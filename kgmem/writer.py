"""The one door that every write goes through."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import TypeVar
from uuid import uuid4

from kgmem.backend import Backend
from kgmem.errors import ConflictError
from kgmem.models.encoder import Encoder
from kgmem.protocols import Extractor
from kgmem.store import forgetting, links, namespaces
from kgmem.store.batches import batches
from kgmem.store.graph import Graph, Run
from kgmem.store.keys import digest
from kgmem.store.transaction import Transaction

T = TypeVar("T")

NODES_A_BATCH = 5_000


class _BeingForgottenError(Exception):
    """The namespace must be emptied before it can be written to."""


@dataclass(frozen=True)
class Writer:
    """Makes the commits of one operation."""

    backend: Backend
    namespace: str
    extractor: Extractor | None = None
    during_restore: bool = False  # whether an unfinished restore lets it in
    defers_reading: bool = False  # whether a slow extractor's work is left marked, for another thread
    may_rewrite: bool = True  # whether an import may replace or remove stored text
    retry_key: str | None = None  # the same for each try of one request
    _epochs: set[str | None] = field(default_factory=set, init=False, compare=False)  # in which it stored

    @property
    def graph(self) -> Graph:
        return self.backend.graph(self.namespace)

    def new_id(self, prefix: str, number: int) -> str:
        """The id of the operation's `number`th new item. A retry gets the same one, and so adds nothing."""
        return f"{prefix}_{digest(self.retry_key or uuid4().hex, number)}"

    def encoder(self) -> Encoder:
        current = self.backend.current
        return Encoder(current.generation, lambda: self.backend.embedder_of(current))

    def commit(self, work: Callable[[Transaction], T]) -> tuple[T, Transaction]:
        """Do `work` under the namespace's lock, whole or not at all. It may be run more than once."""
        while True:
            try:
                result, transaction = self._locked(partial(self._admitted, work))
                break
            except _BeingForgottenError:
                # Helping, unlike waiting, also ends if the client that began it has died.
                self.finish_forgetting()
        if transaction.has_stored_text:
            self._epochs.add(transaction.state.epoch)
        if transaction.settings.stored_links and transaction.embedded:
            self.fill_links()
        return result, transaction

    def fill_links(self) -> None:
        # After the commit, since the index does not see a transaction's own writes. That way it also finds
        # the pairs within a batch.
        while self.commit(lambda tx: links.fill(tx, self.backend.server))[0]:
            pass

    def refuse_if_restoring(self, state: namespaces.State) -> None:
        if state.unfinished == "restore" and not self.during_restore:
            raise ConflictError(
                f"A restore into the namespace {self.namespace!r} is running or was interrupted. Let it "
                "finish, run it again with the same file, or forget everything to abandon it."
            )

    def finish_forgetting(self, on_batch: Callable[[int], None] | None = None) -> None:
        """Empty the namespace if it is marked as forgotten. Several clients may do so at once."""

        def delete(tx: Transaction, ids: list[str]) -> bool:
            """Says whether any is left. Once the mark is gone, what is there is new."""
            if tx.state.unfinished != "forget":
                return False
            forgetting.delete_remains(tx, ids)
            if forgetting.remains(tx, 1):
                return True
            namespaces.reset(tx)
            return False

        while True:
            remains = forgetting.remains(self.graph, NODES_A_BATCH)
            for ids in list(batches(remains, NODES_A_BATCH)) or [[]]:
                if not self._locked(partial(delete, ids=ids))[0]:
                    return
                if on_batch:
                    on_batch(len(ids))

    def _locked(self, work: Callable[[Transaction], T]) -> tuple[T, Transaction]:
        def locked(run: Run) -> tuple[T, Transaction]:
            transaction = Transaction(run, self.namespace, self.encoder())
            return work(transaction), transaction

        return self.backend.with_current_embedder(lambda: self.backend.database.write(locked))

    def _admitted(self, work: Callable[[Transaction], T], tx: Transaction) -> T:
        if tx.state.unfinished == "forget":
            raise _BeingForgottenError
        self.refuse_if_restoring(tx.state)
        result = work(tx)
        if tx.has_stored_text and self._epochs - {tx.state.epoch}:
            raise ConflictError(
                f"Everything in the namespace {self.namespace!r} was forgotten during this write, its own "
                "first part too, so the rest was not stored. Run it again to store it."
            )
        tx.tidy_entities()
        # The gate for stored links: nothing else decides whether a write looks for neighbours.
        if tx.settings.stored_links and tx.embedded:
            links.mark(tx, tx.embedded)
        return result
