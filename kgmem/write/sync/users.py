"""Keeps the users of another memory system from being merged in one namespace."""

from functools import cached_property

from kgmem.formats import moved
from kgmem.formats.source import Source
from kgmem.reports import Problem
from kgmem.store import reading
from kgmem.store.graph import Graph

_USERS_NAMED = 3
_ADVICE = "Give each user a namespace with --per-user, or with namespace_of= in Python."


class OneUser:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph

    def refusal(self, source: Source) -> Problem | None:
        """None if the source may be stored."""
        if not source.users:
            return None
        users = sorted(source.users)
        named = ", ".join(map(repr, users[:_USERS_NAMED])) + ", ..." * (len(users) > _USERS_NAMED)
        if len(users) > 1:
            return Problem(place=source.name, reason=f"It holds {len(users):,} users ({named}). {_ADVICE}")
        held = self._held.setdefault(source.format, set())
        if held and users[0] not in held:
            reason = f"It is of the user {named}, and the namespace holds the user {min(held)!r}. {_ADVICE}"
            return Problem(place=source.name, reason=reason)
        held.add(users[0])
        return None

    @cached_property
    def _held(self) -> dict[str, set[str]]:
        """By system, since each has ids of its own for one person."""
        held: dict[str, set[str]] = {}
        for session in reading.sessions(self._graph, None, None):
            if user := moved.user_of(session):
                held.setdefault(session.metadata[moved.SYSTEM], set()).add(user)
        return held
