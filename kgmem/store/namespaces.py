"""A namespace's own node: its lock, its settings and its state."""

import json
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Literal, NamedTuple, Self

from kgmem.store import derived
from kgmem.store.graph import Graph, Row
from kgmem.text.entities import fold


@dataclass(frozen=True)
class Settings:
    user_name: str | None = None
    stored_links: bool | None = None
    aliases: Mapping[str, str] | None = None  # each name that was merged into another, and that other

    @classmethod
    def of(cls, row: Row | None) -> Self:
        given = dict(row or {})
        if given.get("aliases"):
            given["aliases"] = json.loads(given["aliases"])
        return cls(**given)

    @property
    def user(self) -> str:
        return self.user_name or "user"

    def main_name(self, name: str) -> str:
        """The name that this one was merged into, or else itself."""
        if not self.aliases:
            return name
        return self._main_names.get(fold(name), name)

    def aliases_of(self, name: str) -> list[str]:
        """Every name that was merged into the entity that this one names."""
        key = fold(self.main_name(name))
        return [alias for alias, main in (self.aliases or {}).items() if fold(main) == key]

    @cached_property
    def _main_names(self) -> dict[str, str]:
        return {fold(alias): main for alias, main in (self.aliases or {}).items()}


class State(NamedTuple):
    epoch: str | None = None  # changes when everything is forgotten, and when a restore begins
    unfinished: Literal["forget", "restore"] | None = None
    restoring: str | None = None  # the checksum of the export that is being restored
    restored: str | None = None  # of the one that the namespace still equals


class Lock(NamedTuple):
    """What a write learns as it takes the lock."""

    writes: int
    settings: Settings
    generation: int
    format_version: int
    state: State


def lock(graph: Graph) -> Lock:
    [row] = graph("namespaces.lock", derived=list(derived.CURRENT))
    if row["writes"] is None:  # the node was deleted while this waited for it
        return lock(graph)
    settings, state = Settings.of(row["settings"]), State(**row["state"])
    return Lock(row["writes"], settings, row["generation"], row["format_version"], state)


def hold(graph: Graph) -> State | None:
    """Keep writers out for as long as the transaction lasts. None if there is no such namespace."""
    for row in graph.column("namespaces.hold"):
        if row is None:  # the node was deleted while this waited for it
            return hold(graph)
        return State(**row)
    return None


def state_of(graph: Graph) -> State:
    for row in graph.column("namespaces.state"):
        return State(**row or {})  # null if the node was deleted as it was read
    return State()


def change_state(graph: Graph, state: State) -> None:
    graph("namespaces.update", properties=state._asdict())


def reset(graph: Graph) -> None:
    """Make the namespace's own node as a new one is."""
    graph("namespaces.reset", derived=list(derived.CURRENT))


def delete_if_unused(graph: Graph) -> None:
    graph("namespaces.delete_unused")


def settings_of(graph: Graph) -> Settings:
    for row in graph.column("namespaces.settings"):
        return Settings.of(row)
    return Settings()


def change_settings(graph: Graph, settings: Settings) -> None:
    """Set those that are not None."""
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    if settings.aliases is not None:
        given["aliases"] = json.dumps(settings.aliases, ensure_ascii=False)
    graph("namespaces.update", properties=given)


def names(graph: Graph) -> list[str]:
    """Every namespace in the database."""
    return graph.column("namespaces.all")
