"""The winners as hits, each marked if what it says no longer holds."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from kgmem.records import Hit
from kgmem.store.graph import Row
from kgmem.store.keys import time_of
from kgmem.store.rows import in_offset
from kgmem.store.search import Plan, Search


@dataclass(frozen=True, slots=True)
class Fetched:
    hit: Hit  # not yet scored
    replacement: Hit | None = None  # the belief that outdates it, if the scope and the filters admit that


def fetch(
    search: Search,
    plan: Plan,
    namespace: str,
    chosen: Sequence[tuple[str, str, int | None]],
    moment: datetime,
) -> dict[tuple[str, str], Fetched]:
    """Each chosen (namespace, id, chunk) that still exists, by its namespace and id."""
    rows = search.winners(chosen, moment)
    successors: dict[str, list[Row]] = {id: [] for row in rows for id in row["lapsed"]}
    for successor in search.successors(plan, namespace, list(successors), moment):
        successors[successor["old"]].append(successor)
    marked = [_marked(_hit(row), [(id, successors[id]) for id in sorted(row["lapsed"])]) for row in rows]
    return {(found.hit.namespace, found.hit.id): found for found in marked}


def _marked(hit: Hit, lapsed: Sequence[tuple[str, Sequence[Row]]]) -> Fetched:
    """A claim stands if its value holds again, or if the same message also gave what holds now."""
    stale = [
        (id, now) for id, now in lapsed if not any(row["same"] or hit.id in row["sources"] for row in now)
    ]
    if successor := next((now[0] for _, now in stale if now), None):
        fact = _hit(successor)
        return Fetched(replace(hit, outdated_by=fact.id), fact if successor["admitted"] else None)
    return Fetched(replace(hit, outdated_by=stale[0][0]) if stale else hit)


def _hit(row: Row) -> Hit:
    columns = row["columns"]
    plain = ("id", "kind", "namespace", "text", "title", "speaker", "session_id", "role", "position")
    return Hit(
        **{name: columns[name] for name in plain},
        score=0.0,
        at=None if columns["at"] is None else in_offset(time_of(columns["at"]), columns["utc_offset"]),
        metadata=json.loads(columns["metadata"] or "{}"),
        passage=row.get("passage"),
    )
