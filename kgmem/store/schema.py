"""What the database records about itself: its format, its migrations and its embedder."""

import re
import time
from collections.abc import Callable
from dataclasses import asdict, dataclass, fields
from typing import Self

from kgmem.errors import ConflictError, UnavailableError
from kgmem.store.connection import Database
from kgmem.store.graph import Row
from kgmem.store.statements import statement, statements_in

# Append only. The format version is the number of migrations.
MIGRATIONS = ("001_first_format", "002_session_sources")
FORMAT_VERSION = len(MIGRATIONS)

OLDEST_SERVER = (5, 26)
FIRST_FILTERING_SERVER = (2026, 6)  # the first whose vector index can filter with IN
MAX_DIMENSIONS = 4096  # the vector index's limit


@dataclass(frozen=True)
class Server:
    version: str

    @property
    def release(self) -> tuple[int, ...]:
        return tuple(int(number) for number in re.findall(r"\d+", self.version)[:2])

    @property
    def filters_vectors(self) -> bool:
        """Whether its vector index filters; where it cannot, kgmem compares vectors one by one."""
        # Aura runs the newest release under a version number that never changes.
        return self.release >= FIRST_FILTERING_SERVER or "aura" in self.version


@dataclass(frozen=True)
class Generation:
    """An embedder, and the number that its vector property and index carry."""

    generation: int
    embedder: str
    dimensions: int
    max_tokens: int
    loadable: bool  # False for a caller's object, which its name cannot bring back

    @classmethod
    def of(cls, state: Row, prefix: str = "") -> Self:
        return cls(**{field.name: state[prefix + field.name] for field in fields(cls)})


def server_of(database: Database) -> Server:
    server = Server(database.read(statement("schema.server"))[0]["version"])
    if server.release < OLDEST_SERVER:
        raise UnavailableError(
            f"Neo4j {server.version} at {database.uri} is too old: kgmem needs 5.26 or later. "
            "Upgrade it, or unset NEO4J_URI to use kgmem's own server."
        )
    return server


def state_of(database: Database) -> Row:
    """The store's own record; empty for a database that kgmem has not used."""
    rows = database.read(statement("schema.state"))
    state: Row = rows[0]["state"] if rows else {}
    refuse_newer(state.get("format_version", 0))
    return state


def refuse_newer(format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise ConflictError(
            f"This store has format version {format_version}, and this kgmem knows only up to "
            f"{FORMAT_VERSION}. Upgrade kgmem."
        )


def update_state(database: Database, **state: object) -> None:
    database.execute(statement("schema.update"), {"state": state})


def open_store(database: Database, server: Server, first: Callable[[], Generation]) -> Generation:
    """Bring the database to the current format. `first` gives the embedder of a new one."""
    state = state_of(database)
    new = None if state else first()
    for version, name in enumerate(MIGRATIONS, start=1):
        if name not in state.get("migrations", ()):
            for text in statements_in(f"migrations/{name}.cypher").values():
                database.execute(text)
            _await_indexes(database)
            if new:
                database.execute(statement("schema.create"), {"state": asdict(new)})
            database.execute(
                statement("schema.migrated"), {"version": version, "migrations": list(MIGRATIONS[:version])}
            )
            state = state_of(database)
    current = Generation.of(state)
    # Not a migration: a store can move to a server that has the index at any time.
    if server.filters_vectors and state.get("indexed_generation") != current.generation:
        create_vector_index(database, current)
        update_state(database, indexed_generation=current.generation)
    return current


def create_vector_index(database: Database, generation: Generation) -> None:
    parts = {"generation": generation.generation, "dimensions": generation.dimensions}
    database.execute(statement("schema.create_vector_index", **parts))
    _await_indexes(database)


def drop_vector_index(database: Database, generation: int) -> None:
    database.execute(statement("schema.drop_vector_index", generation=generation))


def index_states(database: Database) -> dict[str, str]:
    return {row["name"]: row["state"] for row in database.read(statement("schema.indexes"))}


def expected_indexes(server: Server, generation: int) -> list[str]:
    names = list(_index_statements())
    return [*names, f"kgmem_vector_{generation}"] if server.filters_vectors else names


def create_indexes(database: Database, server: Server, generation: Generation) -> None:
    """Make again any index that was dropped."""
    for text in _index_statements().values():
        database.execute(text)
    if server.filters_vectors:
        create_vector_index(database, generation)
    _await_indexes(database)


def _index_statements() -> dict[str, str]:
    texts = (text for name in MIGRATIONS for text in statements_in(f"migrations/{name}.cypher").values())
    return {found[1]: text for text in texts if (found := re.search(r"(kgmem_\w+) IF NOT EXISTS", text))}


def _await_indexes(database: Database) -> None:
    # Not db.awaitIndexes, which would wait for other tools' indexes too, and fail with them.
    while "POPULATING" in index_states(database).values():
        time.sleep(0.05)
