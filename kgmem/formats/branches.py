"""Which turns of a tree were taken back by a rewind, an edit or a retry."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from kgmem.records import Message, Session


class Node(NamedTuple):
    id: str
    parent: str | None
    is_turn: bool = True  # a log's bookkeeping says nothing of where the conversation went on
    # Nodes with one fork are alternatives. Other siblings, such as parallel tools' results, all stand.
    fork: Hashable = None


def taken_back(nodes: Sequence[Node]) -> set[str]:
    """Of nodes in the order of writing, those off the branch that went on longest at some fork."""
    last_turn = _last_turns(nodes)
    kept_until: dict[Hashable, int] = {}
    children = defaultdict(list)
    for node in nodes:
        children[node.parent].append(node.id)
        if node.fork is not None:
            kept_until[node.fork] = max(kept_until.get(node.fork, -1), last_turn.get(node.id, -1))

    waiting = []
    for node in nodes:
        if last_turn.get(node.id, -1) < kept_until.get(node.fork, -1):
            waiting.append(node.id)
    dropped: set[str] = set()
    while waiting:
        if (id := waiting.pop()) not in dropped:
            dropped.add(id)
            waiting += children[id]
    return dropped


def begun_with(session: Session, logged: Iterable[Message]) -> Session:
    """It keeps its date though its first turn was taken back, or the log would pass for a rotated one."""
    for message in logged:
        if message.at and (message.text.strip() or message.tool_calls or message.tool_call_id):
            return replace(session, at=message.at)
    return session


def _last_turns(nodes: Sequence[Node]) -> dict[str, int]:
    """For each node, the place of the last turn that it leads to."""
    parents = {node.id: node.parent for node in nodes}
    last: dict[str, int] = {}
    for place, node in reversed(list(enumerate(nodes))):
        id: str | None = node.id
        while node.is_turn and id is not None and id not in last:
            last[id] = place
            id = parents.get(id)
    return last
