"""The guessed UPDATES links, and what recall must know of the facts behind its hits."""

from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from kgmem.store.graph import Graph
from kgmem.store.keys import time_key


class Placed(NamedTuple):
    """A fact in its series."""

    place: str  # the series, a "/", and what orders the facts within it
    id: str
    predicate: str
    value: str
    updated_by: str | None = None


class Believed(NamedTuple):
    """A fact that is an item, or was drawn from one."""

    id: str
    subject: str
    predicate: str
    text: str
    newest: str | None  # the last in the chain of facts that seem to update it


def around(graph: Graph, places: Collection[str], count: int) -> list[Placed]:
    """The facts at these places, and `count` on either side of each."""
    rows = graph.column("beliefs.around", places=list(places), count=count)
    return list(map(Placed._make, rows))


def link(graph: Graph, later_by_earlier: Mapping[str, str | None]) -> None:
    if later_by_earlier:
        graph("beliefs.link_updates", pairs=list(map(list, later_by_earlier.items())))


def believed(graph: Graph, item_ids: Sequence[str], moment: datetime) -> dict[str, list[Believed]]:
    """Each item's facts, with the updates that had been said by `moment`."""
    found = {}
    if item_ids:
        for row in graph("beliefs.believed", ids=list(item_ids), moment=time_key(moment)):
            found[row["id"]] = sorted(map(Believed._make, row["facts"]), key=lambda fact: fact.text)
    return found
