"""The connection to Neo4j: retries, reconnection, forks, and the driver's errors turned into kgmem's."""

import os
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from kgmem.errors import InvalidInputError, KgmemError, UnavailableError
from kgmem.store.graph import Row

T = TypeVar("T")

# The driver's own retries take up to a minute to report a dead server.
RETRY_DELAYS = (0.0, 0.1, 0.3, 0.6, 1.0, 2.0)
RETRY_SECONDS = 4.0
CONNECT_SECONDS = 4.0

_DISCONNECTED = (exceptions.ServiceUnavailable, exceptions.SessionExpired, OSError)
# Lost races: clients that create the schema together, or that waited on a node which was then deleted.
_RACES = ("EquivalentSchemaRuleAlreadyExists", "AlreadyExists", "EntityNotFound")

# A child must never close its parent's sockets, not even by collecting garbage.
_inherited_drivers: list[neo4j.Driver] = []


@dataclass(frozen=True)
class Endpoint:
    uri: str
    auth: Any
    connect_seconds: float = CONNECT_SECONDS
    kill: Callable[[], None] | None = None  # for a server of kgmem's own


class Database:
    """Runs Cypher. `locate` is asked again after a lost connection, which restarts a local server."""

    def __init__(self, locate: Callable[[], Endpoint] | neo4j.Driver, name: str | None) -> None:
        self._locate = locate
        self._name = name
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # a cluster's reads see our writes
        self._lock = threading.Lock()
        self._pid = os.getpid()
        self._own: tuple[Endpoint, neo4j.Driver] | None = None
        self._lost = False
        self._closed = False
        self.uri = "the given driver's server"

    def read(self, text: str, parameters: Row | None = None) -> list[Row]:
        """Run one statement, routed as a read."""

        def once() -> list[Row]:
            with self._session(neo4j.READ_ACCESS) as session:
                return _rows(session.run(text, parameters))

        return self._retrying(once)

    def write(self, work: Callable[[Callable[[str, Row], list[Row]]], T]) -> T:
        """Run `work` in one transaction. It may be run again, even after its commit went through."""

        def once() -> T:
            with self._session(neo4j.WRITE_ACCESS) as session, session.begin_transaction() as transaction:
                return work(lambda text, parameters: _rows(transaction.run(text, parameters)))

        return self._retrying(once)

    def execute(self, text: str, parameters: Row | None = None) -> list[Row]:
        """Run one statement that writes."""
        return self.write(lambda run: run(text, parameters or {}))

    def close(self) -> None:
        self._leave_parent()
        with self._lock:
            self._closed = True
            if self._own:
                self._own[1].close()
                self._own = None

    def _session(self, mode: str) -> neo4j.Session:
        return self._driver().session(
            database=self._name,
            default_access_mode=mode,
            bookmark_manager=self._bookmarks,
            fetch_size=-1,
            notifications_min_severity="OFF",
        )

    def _driver(self) -> neo4j.Driver:
        if self._closed:
            raise InvalidInputError("This Memory is closed; make a new one.")
        if isinstance(self._locate, neo4j.Driver):
            if self._pid != os.getpid():
                raise InvalidInputError("A driver cannot be shared across a fork; pass uri= instead.")
            return self._locate
        self._leave_parent()
        with self._lock:
            if self._own is None or self._lost:
                endpoint = self._locate()
                if self._own is None or self._own[0] != endpoint:
                    if self._own:
                        self._own[1].close()
                    self._own = endpoint, _open_driver(endpoint)
                self.uri, self._lost = endpoint.uri, False
            return self._own[1]

    def _leave_parent(self) -> None:
        if self._pid != os.getpid() and not isinstance(self._locate, neo4j.Driver):
            if self._own:
                _inherited_drivers.append(self._own[1])
            self._own, self._lock, self._pid = None, threading.Lock(), os.getpid()
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager(
                neo4j.Bookmarks.from_raw_values(self._bookmarks.get_bookmarks())
            )

    def _retrying(self, attempt: Callable[[], T]) -> T:
        delays, deadline = iter(RETRY_DELAYS), None
        while True:
            try:
                return attempt()
            except (exceptions.GqlError, exceptions.DriverError, OSError) as error:
                self._lost |= isinstance(error, _DISCONNECTED)
                if _has_panicked(error) and (own := self._own) and own[0].kill:
                    # An orderly stop would append a half-written transaction to the log a second time,
                    # which Neo4j cannot recover from. The next call starts the server again.
                    own[0].kill()
                    self._lost = True
                deadline = deadline or time.monotonic() + RETRY_SECONDS
                delay = next(delays, None)
                if delay is None or time.monotonic() > deadline or not _passes(error):
                    raise self._explained(error) from error
                time.sleep(delay)

    def _explained(self, error: Exception) -> KgmemError:
        code = _code(error)
        if isinstance(error, exceptions.AuthError) or code.endswith("AuthenticationRateLimit"):
            return UnavailableError(
                f"Neo4j at {self.uri} refused the user name or password. "
                "Check NEO4J_USERNAME and NEO4J_PASSWORD, or auth=."
            )
        if code.endswith("DatabaseNotFound"):
            return UnavailableError(
                f"Neo4j at {self.uri} has no database {self._name!r}. Check NEO4J_DATABASE, or database=."
            )
        if isinstance(error, _DISCONNECTED):
            return UnavailableError(
                f"Cannot reach Neo4j at {self.uri}. Start it, or check NEO4J_URI; "
                "with no NEO4J_URI, kgmem runs a server of its own."
            )
        cause = error.message if isinstance(error, exceptions.Neo4jError) else error
        return UnavailableError(
            f"Neo4j at {self.uri} could not do the work: {cause} Check the server's free disk space, "
            "its memory and its log (`kgmem server logs` for the local one), then try again."
        )


def _open_driver(endpoint: Endpoint) -> neo4j.Driver:
    try:
        return neo4j.GraphDatabase.driver(
            endpoint.uri,
            auth=endpoint.auth,
            connection_timeout=endpoint.connect_seconds,
            connection_acquisition_timeout=endpoint.connect_seconds,
            max_connection_pool_size=-1,  # so that the timeout above bounds only the handshake
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise InvalidInputError(
            f"The Neo4j address is not usable: {error}. Write it like neo4j://host:7687."
        ) from None


def _rows(result: neo4j.Result) -> list[Row]:
    names = result.keys()
    return [dict(zip(names, record, strict=True)) for record in result]


def _code(error: Exception) -> str:
    return (error.code or "") if isinstance(error, exceptions.Neo4jError) else ""


def _has_panicked(error: Exception) -> bool:
    """Whether Neo4j failed to write, as on a full disk. It then serves nothing until it is restarted."""
    return _code(error).endswith("TransactionLogError") or (
        isinstance(error, exceptions.DatabaseError) and "needs to be restarted" in (error.message or "")
    )


def _passes(error: Exception) -> bool:
    """Whether the same work may succeed a moment later."""
    if isinstance(error, exceptions.Neo4jError):
        return _code(error).endswith(_RACES) or (error.is_retryable() and "Memory" not in _code(error))
    return isinstance(error, _DISCONNECTED)
