"""The connection to Neo4j: transactions, retries, reconnection and forks."""

import os
import threading
import time
from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from itertools import chain, repeat
from typing import Any, TypeVar

import neo4j
from neo4j import exceptions

from kgmem.errors import InvalidInputError
from kgmem.settings import timeout_seconds
from kgmem.store import failures, leases
from kgmem.store.graph import Row, Run
from kgmem.store.watchdog import Call

T = TypeVar("T")

RETRY_DELAYS = (0.0, 0.1, 0.3, 0.6)  # and from then on, a second
# For an address that has never answered, and so may be wrong, and for a race that keeps being lost.
QUICK_RETRY_SECONDS = 3.0
CONNECT_SECONDS = 4.0

# A child must never close its parent's sockets, not even by collecting garbage.
_inherited: list[object] = []


@dataclass(frozen=True)
class Endpoint:
    uri: str
    auth: Any
    kill: Callable[[], None] | None = None  # for a server of kgmem's own


class Database:
    """Runs Cypher. `locate` is asked again after a lost connection, which restarts a local server."""

    def __init__(self, locate: Callable[[], Endpoint] | neo4j.Driver, name: str | None) -> None:
        self.timeout = timeout_seconds()
        self.uri = "the given driver's server"
        self._locate = locate
        self._name = name
        self._bookmarks = neo4j.GraphDatabase.bookmark_manager()  # a cluster's reads see our writes
        self._session_options: dict[str, Any] = {"database": name, "notifications_min_severity": "OFF"}
        if isinstance(locate, neo4j.Driver):
            # While a session connects, the watchdog has no socket to cut and only this limit holds.
            self._session_options["connection_acquisition_timeout"] = self.timeout / 2
        self._keeper = leases.Keeper(self._session_options, self.timeout)
        self._lock = threading.Lock()
        self._pid = os.getpid()
        self._endpoint: Endpoint | None = None
        self._own_driver: neo4j.Driver | None = None
        self._has_answered = False
        self._lost = False
        self._closed = False

    def read(self, text: str, parameters: Row | None = None) -> list[Row]:
        """Run one statement, routed as a read."""

        def once(call: Call) -> list[Row]:
            query = neo4j.Query(text, leases.metadata_of(call, self._keeper.patience))
            return _rows(lambda: call.session.run(query, parameters))

        return self._retrying(neo4j.READ_ACCESS, once)

    def write(self, work: Callable[[Run], T]) -> T:
        """Run `work` in one transaction. It may be run again, even after its commit went through."""
        return self._retrying(neo4j.WRITE_ACCESS, lambda call: self._write_once(call, work))

    def execute(self, text: str, parameters: Row | None = None) -> list[Row]:
        """Run one statement that writes."""
        return self.write(lambda run: run(text, parameters or {}))

    def close(self) -> None:
        self._leave_parent()
        with self._lock:
            self._closed = True
            self._keeper.close()
            if self._own_driver:
                self._own_driver.close()
                self._own_driver = None

    def _write_once(self, call: Call, work: Callable[[Run], T]) -> T:
        transaction: neo4j.Transaction | None = None

        def send(text: str, parameters: Row) -> neo4j.Result:
            nonlocal transaction
            # Begun only now, since the first statement tells which namespace is being locked.
            if transaction is None:
                metadata = leases.metadata_of(call, self._keeper.patience, parameters.get("ns"))
                transaction = ending.enter_context(call.session.begin_transaction(metadata))
            return transaction.run(text, parameters)

        def run(text: str, parameters: Row) -> list[Row]:
            with call.in_statement(parameters):
                return _rows(lambda: send(text, parameters))

        # Leaving the stack commits, or rolls back after an error.
        with ExitStack() as ending, call.in_callers_code():
            return work(run)

    def _retrying(self, mode: str, work: Callable[[Call], T]) -> T:
        delays = chain(RETRY_DELAYS, repeat(1.0))
        deadline = None
        while True:
            try:
                return self._attempt(mode, work)
            except (exceptions.GqlError, exceptions.DriverError) as error:
                self._note_failure(error)
                is_late = deadline is not None and time.monotonic() >= deadline
                if is_late or not failures.may_pass(error):
                    raise failures.explained(error, self.uri, self._name, self.timeout) from error
                deadline = deadline or time.monotonic() + self._retry_seconds(error)
                time.sleep(next(delays))

    def _attempt(self, mode: str, work: Callable[[Call], T]) -> T:
        driver = self._driver()
        call = Call(driver, self._session(driver, mode))
        try:
            with self._keeper.watchdog.watching(call), call.session:
                result = work(call)
        except (exceptions.GqlError, exceptions.DriverError) as error:
            if call.refusal:
                raise call.refusal from None
            if call.was_cut:
                raise failures.SilenceError from error
            raise
        self._has_answered = True
        return result

    def _note_failure(self, error: Exception) -> None:
        if failures.is_disconnected(error):
            self._lost = True
        elif failures.has_panicked(error) and self._endpoint and self._endpoint.kill:
            # An orderly stop would append a half-written transaction to the log a second time,
            # which Neo4j cannot recover from. The next call starts the server again.
            self._endpoint.kill()
            self._lost = True

    def _retry_seconds(self, first_error: Exception) -> float:
        """How long to go on trying after a call's first failure."""
        if failures.is_lost_race(first_error) or not self._has_answered:
            return min(QUICK_RETRY_SECONDS, self._keeper.patience)
        if failures.is_silence(first_error):
            return self.timeout - self._keeper.patience  # the rest went by in silence
        return self.timeout

    def _session(self, driver: neo4j.Driver, mode: str) -> neo4j.Session:
        return driver.session(
            **self._session_options, default_access_mode=mode, bookmark_manager=self._bookmarks, fetch_size=-1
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
            if self._own_driver and not self._lost:
                return self._own_driver
            endpoint = self._locate()
            if self._own_driver is None or endpoint != self._endpoint:
                if self._own_driver:
                    self._own_driver.close()
                self._own_driver = _open_driver(endpoint, self._keeper.patience)
            self._endpoint, self.uri, self._lost = endpoint, endpoint.uri, False
            return self._own_driver

    def _leave_parent(self) -> None:
        if self._pid == os.getpid():
            return
        _inherited.extend([self._own_driver, self._keeper])
        self._own_driver, self._lock = None, threading.Lock()
        self._keeper = leases.Keeper(self._session_options, self.timeout)
        if not isinstance(self._locate, neo4j.Driver):
            self._pid = os.getpid()
            self._bookmarks = neo4j.GraphDatabase.bookmark_manager(
                neo4j.Bookmarks.from_raw_values(self._bookmarks.get_bookmarks())
            )


def _open_driver(endpoint: Endpoint, patience: float) -> neo4j.Driver:
    connect_seconds = max(CONNECT_SECONDS, patience / 4)
    if endpoint.kill:
        # Our own server is known to be there, and on a busy machine its first log-in can take long.
        connect_seconds = patience
    try:
        return neo4j.GraphDatabase.driver(
            endpoint.uri,
            auth=endpoint.auth,
            connection_timeout=connect_seconds,
            connection_acquisition_timeout=connect_seconds,
            max_connection_pool_size=-1,  # so that the timeout above bounds only the handshake
            telemetry_disabled=True,
        )
    except (exceptions.ConfigurationError, ValueError) as error:
        raise InvalidInputError(
            f"The Neo4j address is not usable: {error}. Write it like neo4j://host:7687."
        ) from None


def _rows(send: Callable[[], neo4j.Result]) -> list[Row]:
    try:
        result = send()
        names = result.keys()
        return [dict(zip(names, record, strict=True)) for record in result]
    except OSError as error:
        # Told apart here from an OSError of a write's own work, such as an export's full disk.
        raise exceptions.ServiceUnavailable(str(error)) from error
