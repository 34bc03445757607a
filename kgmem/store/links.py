"""Stored SIMILAR_TO links, for the namespaces that ask for them."""

from collections.abc import Sequence

from kgmem.store.graph import Graph
from kgmem.store.schema import Server

LINKS_A_MESSAGE = 5
# A new message may be among the nearest of an older one that is not among its own, so it looks further.
PROBE = 40
FILLED_AT_ONCE = 200


def fill(graph: Graph, server: Server) -> bool:
    """Link some of the messages that are marked as waiting, and say whether more may be."""
    name = "links.fill_by_index" if server.filters_vectors else "links.fill_by_scan"
    filled = graph.column(name, limit=FILLED_AT_ONCE, probe=PROBE, links=LINKS_A_MESSAGE)[0]
    return bool(filled == FILLED_AT_ONCE)


def mark(graph: Graph, ids: Sequence[str]) -> None:
    """Mark messages as waiting for their links."""
    graph("links.mark", ids=ids)


def drop(graph: Graph, ids: Sequence[str]) -> None:
    graph("links.drop", ids=ids)


def are_waiting(graph: Graph) -> bool:
    return bool(graph.column("links.count_waiting")[0])
