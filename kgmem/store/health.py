"""What `status` asks of the store: counts, unfinished work, stuck writers and broken invariants."""

from dataclasses import dataclass

from kgmem.store import leases
from kgmem.store.connection import Database
from kgmem.store.graph import Graph

# A living writer renews its lease ten times before it would lapse, so this is three renewals missed.
STUCK_SHARE_OF_LEASE = 0.3


@dataclass(frozen=True)
class Counts:
    sessions: int
    messages: int
    documents: int
    summaries: int
    facts: int
    entities: int


@dataclass(frozen=True)
class Pending:
    """How much of each kind of work is unfinished."""

    embedding: int
    extraction: int
    links: int
    incomplete_sessions: int
    restore: int
    forget: int


@dataclass(frozen=True)
class Damage:
    """The ids that break each invariant."""

    broken_chains: list[str]
    crossing_edges: list[str]
    missing_vectors: list[str]
    orphans: list[str]


def counts(graph: Graph) -> Counts:
    [row] = graph("health.counts")
    return Counts(
        sessions=row["Session"],
        messages=row["Message"],
        documents=row["Document"],
        summaries=row["Summary"],
        facts=row["Fact"],
        entities=row["Entity"],
    )


def item_count(graph: Graph) -> int:
    [row] = graph("health.count_items")
    return int(row["count"])


def pending(graph: Graph) -> Pending:
    [row] = graph("health.pending")
    return Pending(**row)


def damage(graph: Graph, dimensions: int) -> Damage:
    return Damage(
        broken_chains=graph.column("health.broken_chains"),
        crossing_edges=graph.column("health.crossing_edges"),
        missing_vectors=graph.column("health.missing_vectors", dimensions=dimensions),
        orphans=graph.column("health.orphans"),
    )


def stuck_writers(database: Database, namespace: str) -> list[leases.OpenTransaction]:
    """The namespace's writes whose clients have stopped renewing their leases."""
    stuck = []
    # As a write: in a cluster, that goes to the server which holds the locks.
    for transaction in leases.open_transactions(database.execute):
        if transaction.namespace == namespace and transaction.has_used(STUCK_SHARE_OF_LEASE):
            stuck.append(transaction)
    return stuck
