"""The guessed UPDATES links."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from kgmem.store.graph import Graph


class Placed(NamedTuple):
    """A fact in its series."""

    place: str  # the series, a "/", and what orders the facts within it
    id: str
    predicate: str
    value: str
    updated_by: str | None = None


def around(graph: Graph, places: Collection[str], count: int) -> list[Placed]:
    """The facts at these places, and `count` on either side of each."""
    rows = graph.column("beliefs.around", places=list(places), count=count)
    return list(map(Placed._make, rows))


def link(graph: Graph, later_by_earlier: Mapping[str, str | None]) -> None:
    if later_by_earlier:
        graph("beliefs.link_updates", pairs=list(map(list, later_by_earlier.items())))
