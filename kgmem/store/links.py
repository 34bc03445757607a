"""Stored SIMILAR_TO links, for the namespaces that ask for them."""

from kgmem.store.graph import Graph
from kgmem.store.schema import Server

LINKS_A_MESSAGE = 5
# A new message may be among the nearest of an older one that is not among its own, so it looks further.
PROBE = 40
FILLED_AT_ONCE = 200
SWITCHED_AT_ONCE = 5_000


def fill(graph: Graph, server: Server) -> bool:
    """Link some of the messages that are marked as waiting, and say whether more may be."""
    name = "links.fill_by_index" if server.filters_vectors else "links.fill_by_scan"
    filled = graph.column(name, limit=FILLED_AT_ONCE, probe=PROBE, links=LINKS_A_MESSAGE)[0]
    return bool(filled == FILLED_AT_ONCE)


def switch(graph: Graph, *, on: bool, after: str) -> str | None:
    """Mark a page of messages as waiting, or drop their links. Gives where the next page starts."""
    ids: list[str] = graph.column("items.page", after=after, limit=SWITCHED_AT_ONCE)
    graph("links.mark" if on else "links.drop", ids=ids)
    return ids[-1] if ids else None
