"""A namespace's own node: its lock and its settings."""

from dataclasses import asdict, dataclass
from typing import NamedTuple

from kgmem.store.graph import Graph


@dataclass(frozen=True)
class Settings:
    user_name: str | None = None
    stored_links: bool | None = None

    @property
    def user(self) -> str:
        return self.user_name or "user"


class Lock(NamedTuple):
    """What a write learns as it takes the lock."""

    writes: int
    settings: Settings
    generation: int
    format_version: int


def lock(graph: Graph) -> Lock:
    [row] = graph("namespaces.lock")
    return Lock(row["writes"], Settings(**row["settings"]), row["generation"], row["format_version"])


def settings_of(graph: Graph) -> Settings:
    for row in graph.column("namespaces.settings"):
        return Settings(**row)
    return Settings()


def change_settings(graph: Graph, settings: Settings) -> None:
    """Set those that are not None."""
    given = {name: value for name, value in asdict(settings).items() if value is not None}
    graph("namespaces.update", properties=given)


def names(graph: Graph) -> list[str]:
    """Every namespace in the database."""
    return graph.column("namespaces.all")
