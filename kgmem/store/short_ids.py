"""Short forms of the ids in coding agents' logs, which cost a model more tokens than many turns' words."""

import re

from kgmem.store.graph import Graph
from kgmem.store.keys import digest

_LONG = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}[:~].{8,}")
_SHORT = re.compile(r"([0-9a-f]{8})~[0-9a-f]{8}")


def shortened(id: str) -> str:
    """The start of its session's id, by which the index finds it again, and a hash."""
    return f"{id[:8]}~{digest(id, size=4)}" if _LONG.fullmatch(id) else id


def in_full(graph: Graph, id: str) -> str | None:
    """The one stored id that has this short form."""
    if not (short := _SHORT.fullmatch(id)):
        return None
    found = [each for each in graph.column("reading.ids_from", start=short[1]) if shortened(each) == id]
    return found[0] if len(found) == 1 else None
