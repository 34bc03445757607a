"""What the explorer reads besides the client's own methods. It is no part of the released surface.

Its replies are shaped by what a page shows, so they may change with the page.
"""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import NamedTuple, get_args

from kgmem.beliefs.queries import subject_named
from kgmem.context.profile import Group, Line, in_groups
from kgmem.context.standing import Wanted, standing_of
from kgmem.lifecycle import forget
from kgmem.lifecycle.selection import SELECTORS
from kgmem.memory import Memory
from kgmem.recall.explain import lowered_by
from kgmem.records import Document, Fact, FactKind, Hit, Item, Neighbour, Session
from kgmem.reports import Forgotten
from kgmem.store import browsing
from kgmem.store.browsing import CountedEntity, FactPage, Page, Window
from kgmem.store.namespaces import settings_of
from kgmem.store.profile import Shelf

__all__ = ["Browser", "Group", "Window"]


class Profile(NamedTuple):
    subject: str
    instructions: Iterable[Fact]  # those that a model is told to follow
    groups: dict[Group, list[Line]]


class Loss(NamedTuple):
    """What forgetting something would erase."""

    counts: Forgotten
    sample: list[Item]


class Browser:
    """Looks through a client's namespace. It changes nothing."""

    def __init__(self, memory: Memory) -> None:
        self._graph = memory._graph
        self._ranking = memory._ranking

    def profile(self, subject: str | None, depth: int) -> Profile:
        """What the client's `profile` is made from: so many facts of each shelf."""
        if subject is not None:
            subject = subject_named(self._graph, subject)
        wanted = Wanted(at=datetime.now(UTC), depths=dict.fromkeys(get_args(Shelf), depth))
        standing = standing_of(self._graph, subject, wanted)
        return Profile(standing.subject, standing.instructions, in_groups(standing.lines))

    def lately(self, subjects: Iterable[str], limit: int) -> tuple[list[Fact], list[Fact]]:
        return browsing.lately(self._graph, subjects, datetime.now(UTC), limit)

    def subjects(self, limit: int) -> list[str]:
        return browsing.subjects(self._graph, limit)

    def facts(
        self,
        window: Window,
        *,
        at: datetime | None = None,
        only_held: bool = False,
        kind: FactKind | None = None,
        about: str | None = None,
        changes: int = 0,
    ) -> FactPage:
        at = at or datetime.now(UTC)
        return browsing.facts(
            self._graph, window, at=at, only_held=only_held, kind=kind, about=about, changes=changes
        )

    def sessions(self, window: Window, until: datetime | None = None) -> Page[Session]:
        return browsing.sessions(self._graph, window, until)

    def documents(self, window: Window) -> Page[Document]:
        return browsing.documents(self._graph, window)

    def entities(self, window: Window) -> Page[CountedEntity]:
        return browsing.entities(self._graph, window)

    def mentions(self, entity_id: str, window: Window) -> Page[Item]:
        return browsing.mentions(self._graph, entity_id, window)

    def neighbours(self, id: str, window: Window) -> dict[str, Page[Neighbour]]:
        return browsing.neighbours(self._graph, id, window)

    def items(self, ids: Iterable[str]) -> dict[str, Item]:
        return browsing.items(self._graph, ids)

    def sessions_by_id(self, ids: Iterable[str]) -> dict[str, Session]:
        return browsing.sessions_by_id(self._graph, ids)

    def aliases(self, name: str) -> list[str]:
        return settings_of(self._graph).aliases_of(name)

    def lowered_by(self, hit: Hit) -> dict[str, float]:
        return lowered_by(hit, self._ranking)

    def loss(self, selector: str, value: str, shown: int) -> Loss:
        """`selector` is an argument of `forget`. The sample has at most `shown` of each kind."""
        going = forget.predicted(self._graph, SELECTORS[selector](self._graph, value), set())
        ids = []
        for kind in ("fact", "message", "document"):
            ids += [each.id for each in going if each.kind == kind][:shown]
        return Loss(forget.counted(going), list(self.items(ids).values()))
