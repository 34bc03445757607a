"""What the database records about itself: its format, its migrations and its embedder."""

import re
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass, fields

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
TIMEOUTS_FOR_AN_INDEX = 4  # how long one that is being built may show no progress

_COMING = "next_"  # the prefix under which the store records the coming embedder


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


@dataclass(frozen=True)
class StoreState:
    """The store's own record."""

    format_version: int
    migrations: Sequence[str]
    current: Generation
    coming: Generation | None  # the embedder that an unfinished move is filling in
    last_generation: int  # the highest number ever given out
    indexed_generation: int | None
    stale_generations: Sequence[int]  # those whose vectors and index are still to be removed


@dataclass(frozen=True)
class Index:
    name: str
    state: str
    percent: float  # how much of it is filled


def server_of(database: Database) -> Server:
    server = Server(database.read(statement("schema.server"))[0]["version"])
    if server.release < OLDEST_SERVER:
        raise UnavailableError(
            f"Neo4j {server.version} at {database.uri} is too old: kgmem needs 5.26 or later. "
            "Upgrade it, or unset NEO4J_URI to use kgmem's own server."
        )
    return server


def state_of(database: Database) -> StoreState:
    state = _find_state(database)
    if state is None:
        raise UnavailableError(
            f"kgmem's own record is gone from Neo4j at {database.uri}: the database was emptied or replaced. "
            "Make a new Memory, which sets it up again."
        )
    return state


def refuse_newer(format_version: int) -> None:
    if format_version > FORMAT_VERSION:
        raise ConflictError(
            f"This store has format version {format_version}, and this kgmem knows only up to "
            f"{FORMAT_VERSION}. Upgrade kgmem."
        )


def begin_move(database: Database, target: Generation, stale: Sequence[int]) -> None:
    """Record the embedder that is being filled in, so that the move can resume."""
    coming = {_COMING + name: value for name, value in asdict(target).items()}
    _update_state(database, **coming, last_generation=target.generation, stale_generations=list(stale))


def switch_embedder(database: Database, server: Server, target: Generation, stale: Sequence[int]) -> None:
    changes = asdict(target) | {_COMING + name: None for name in asdict(target)}
    indexed = target.generation if server.filters_vectors else None
    _update_state(database, **changes, indexed_generation=indexed, stale_generations=list(stale))


def end_move(database: Database) -> None:
    _update_state(database, stale_generations=None)


def open_store(database: Database, server: Server, first: Callable[[], Generation]) -> Generation:
    """Bring the database to the current format. `first` gives the embedder of a new one."""
    state = _find_state(database)
    new = None if state else first()
    for version, name in enumerate(MIGRATIONS, start=1):
        if state is None or name not in state.migrations:
            _migrate(database, version, new)
            state = state_of(database)
    assert state is not None
    # Not a migration: a store can move to a server that has the index at any time.
    if server.filters_vectors and state.indexed_generation != state.current.generation:
        create_vector_index(database, state.current)
        _update_state(database, indexed_generation=state.current.generation)
    return state.current


def create_vector_index(database: Database, generation: Generation) -> None:
    parts = {"generation": generation.generation, "dimensions": generation.dimensions}
    database.execute(statement("schema.create_vector_index", **parts))
    _await_indexes(database)


def drop_vector_index(database: Database, generation: int) -> None:
    database.execute(statement("schema.drop_vector_index", generation=generation))


def index_states(database: Database) -> dict[str, str]:
    return {index.name: index.state for index in _indexes(database)}


def expected_indexes(server: Server, generation: int) -> list[str]:
    names = list(_index_statements())
    if server.filters_vectors:
        names.append(f"kgmem_vector_{generation}")
    return names


def create_indexes(database: Database, server: Server, generation: Generation) -> None:
    """Make again any index that was dropped."""
    for text in _index_statements().values():
        database.execute(text)
    if server.filters_vectors:
        create_vector_index(database, generation)
    _await_indexes(database)


def _find_state(database: Database) -> StoreState | None:
    """None for a database that kgmem has not used."""
    rows = database.read(statement("schema.state"))
    if not rows:
        return None
    stored = rows[0]["state"]
    refuse_newer(stored.get("format_version", 0))
    coming = None
    if _COMING + "generation" in stored:
        coming = _generation(stored, _COMING)
    return StoreState(
        format_version=stored.get("format_version", 0),
        migrations=stored.get("migrations", ()),
        current=_generation(stored),
        coming=coming,
        last_generation=stored.get("last_generation", stored["generation"]),
        indexed_generation=stored.get("indexed_generation"),
        stale_generations=stored.get("stale_generations", ()),
    )


def _generation(stored: Row, prefix: str = "") -> Generation:
    return Generation(**{field.name: stored[prefix + field.name] for field in fields(Generation)})


def _update_state(database: Database, **state: object) -> None:
    database.execute(statement("schema.update"), {"state": state})


def _migrate(database: Database, version: int, new: Generation | None) -> None:
    applied = list(MIGRATIONS[:version])
    for text in statements_in(f"migrations/{applied[-1]}.cypher").values():
        database.execute(text)
    _await_indexes(database)
    if new:
        database.execute(statement("schema.create"), {"state": asdict(new)})
    database.execute(statement("schema.migrated"), {"version": version, "migrations": applied})


def _index_statements() -> dict[str, str]:
    by_name = {}
    for migration in MIGRATIONS:
        for text in statements_in(f"migrations/{migration}.cypher").values():
            if found := re.search(r"(kgmem_\w+) IF NOT EXISTS", text):
                by_name[found[1]] = text
    return by_name


def _indexes(database: Database) -> list[Index]:
    return [Index(**row) for row in database.read(statement("schema.indexes"))]


def _await_indexes(database: Database) -> None:
    """Wait for as long as kgmem's indexes keep filling."""
    # Not db.awaitIndexes, which would wait for other tools' indexes too, and fail with them.
    limit = database.timeout * TIMEOUTS_FOR_AN_INDEX
    last_seen: set[Index] = set()
    progressed_at = time.monotonic()
    while filling := {index for index in _indexes(database) if index.state == "POPULATING"}:
        if filling != last_seen:
            last_seen, progressed_at = filling, time.monotonic()
        elif time.monotonic() - progressed_at > limit:
            index = filling.pop()
            raise UnavailableError(
                f"Neo4j at {database.uri} has had the index {index.name} {index.percent:.0f}% built for "
                f"{limit:g} seconds. It goes on by itself: check the server's load and free disk space, "
                "then try again, or raise KGMEM_TIMEOUT."
            )
        time.sleep(0.05)
