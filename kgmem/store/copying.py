"""Copies a whole database into an empty one: vectors, indexes and other tools' nodes too."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from kgmem.errors import UnavailableError
from kgmem.protocols import Progress
from kgmem.store.batches import Sized, batches
from kgmem.store.connection import Database
from kgmem.store.statements import statement

NODES_A_BATCH = 1_000
RELATIONSHIPS_A_BATCH = 5_000
_VECTOR = re.compile(r"vector_\d+")


class Copied(NamedTuple):
    nodes: int
    relationships: int


def copy(source: Database, target: Database, progress: Progress) -> Copied:
    """Nothing may write to either meanwhile. A half-forgotten namespace is left out."""
    wanted = {"forgotten": [row["namespace"] for row in source.read(statement("copying.forgotten"))]}
    nodes = [Sized(**row) for row in source.read(statement("copying.outline"), wanted)]
    new_ids: dict[str, str] = {}
    for ids in batches(nodes, NODES_A_BATCH):
        new_ids |= _copy_nodes(source, target, ids)
        progress("Copying nodes", len(new_ids), len(nodes))
    done = 0
    for ids in batches(nodes, NODES_A_BATCH):
        _copy_relationships(source, target, ids, new_ids)
        done += len(ids)
        progress("Linking nodes", done, len(nodes))

    for name in ("copying.constraints", "copying.indexes"):
        for row in source.read(statement(name)):
            target.execute(f"CYPHER 25 {row['createStatement']}")
    target.read(statement("copying.await_indexes"))

    expected = Copied(**source.read(statement("copying.counts"), wanted)[0])
    copied = Copied(**target.read(statement("copying.counts"), wanted)[0])
    if copied != expected:
        raise UnavailableError(
            f"The new store is not whole ({copied}, not {expected}), so the old one stays."
        )
    return copied


def _copy_nodes(source: Database, target: Database, ids: Sequence[str]) -> dict[str, str]:
    rows = source.read(statement("copying.nodes"), {"ids": ids})
    for row in rows:
        row["vectors"] = []
        if "Kgmem" in row["labels"]:
            for name in filter(_VECTOR.fullmatch, list(row["properties"])):
                row["vectors"].append({"name": name, "values": row["properties"].pop(name)})
    written = target.execute(statement("copying.write_nodes"), {"rows": rows})
    return {row["old"]: row["new"] for row in written}


def _copy_relationships(
    source: Database, target: Database, ids: Sequence[str], new_ids: Mapping[str, str]
) -> None:
    rows = []
    for row in source.read(statement("copying.relationships"), {"ids": ids}):
        if row["end"] in new_ids:
            rows.append(row | {"start": new_ids[row["start"]], "end": new_ids[row["end"]]})
    for start in range(0, len(rows), RELATIONSHIPS_A_BATCH):
        batch = rows[start : start + RELATIONSHIPS_A_BATCH]
        target.execute(statement("copying.write_relationships"), {"rows": batch})
