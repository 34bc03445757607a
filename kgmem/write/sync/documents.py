"""Makes stored documents match their source."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import timedelta

from kgmem.beliefs import ledger
from kgmem.errors import ConflictError
from kgmem.records import Document
from kgmem.store import items
from kgmem.store.graph import Graph
from kgmem.store.transaction import Transaction
from kgmem.write import tombstones
from kgmem.write.checks import content_digest, id_in_use
from kgmem.write.preparing import Prepared


@dataclass
class Plan:
    writes: list[Document] = field(default_factory=list)
    edits: list[str] = field(default_factory=list)
    forgotten: list[str] = field(default_factory=list)
    conflicts: dict[str, ConflictError] = field(default_factory=dict)


def plan_for(graph: Graph, documents: Sequence[Document]) -> Plan:
    graves = {document.id: tombstones.of_document(document) for document in documents}
    holders, buried = items.lookup(graph, graves, graves.values())
    plan = Plan()
    for document in documents:
        holder = holders.get(document.id)
        if holder and holder.kind != "document":
            plan.conflicts[document.id] = id_in_use(holder)
        elif holder and holder.digest == content_digest(document):
            continue
        elif graves[document.id] in buried:
            plan.forgotten.append(document.id)
        else:
            plan.writes.append(document)
            plan.edits += [document.id] if holder else []
    return plan


def apply(tx: Transaction, documents: Sequence[Document], prepared: Prepared) -> list[str]:
    plan = plan_for(tx, documents)
    for conflict in plan.conflicts.values():
        raise conflict
    rows = []
    for number, document in enumerate(plan.writes):
        # Documents are listed by when they were recorded, which so keeps a file's order.
        rows += prepared.recorded([document.id], tx.now - timedelta(microseconds=len(plan.writes) - number))
    tx.write(rows, replacing=plan.edits)
    return [document.id for document in plan.writes]


def remove(tx: Transaction, ids: Sequence[str]) -> None:
    ledger.withdraw(tx, ledger.stated_in(tx, ids))
    tx.delete(ids)
