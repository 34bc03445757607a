"""Ends the calls that Neo4j has fallen silent on. The driver has no time limit on a reply.

Time is counted in ticks of the watchdog's own thread, so that a client which was itself suspended or
starved does not blame the server.
"""

import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cached_property

import neo4j

from kgmem.errors import KgmemError

SILENT_TICKS = 10  # a call is cut after this many
UPLOAD_BYTES_A_TICK = 30_000  # the slowest that counts as progress
_NUMBER_BYTES = 9


@dataclass
class Upload:
    """A statement's parameters on their way. Until they have arrived, the server shows no work on them."""

    parameters: object
    ticks: int = 0

    def may_take_another_tick(self) -> bool:
        self.ticks += 1
        return self.ticks * UPLOAD_BYTES_A_TICK < self._bytes

    @cached_property
    def _bytes(self) -> int:
        return _size(self.parameters)


@dataclass(eq=False)
class Call:
    """One attempt at a read or a write, on a session of its own."""

    driver: neo4j.Driver
    session: neo4j.Session
    id: str = field(default_factory=lambda: uuid.uuid4().hex)
    ticks: int = 0
    silent_ticks: int = 0
    awaits_server: bool = True  # False while a write runs the caller's code
    upload: Upload | None = None  # of the statement that a write is waiting on
    was_cut: bool = False
    refusal: KgmemError | None = None  # why its transaction was ended, if this client ended it

    @contextmanager
    def in_callers_code(self) -> Iterator[None]:
        self.awaits_server = False
        try:
            yield
        finally:
            self.silent_ticks, self.awaits_server = 0, True

    @contextmanager
    def in_statement(self, parameters: object) -> Iterator[None]:
        self.silent_ticks, self.awaits_server, self.upload = 0, True, Upload(parameters)
        try:
            yield
        finally:
            self.silent_ticks, self.awaits_server, self.upload = 0, False, None

    def cut(self) -> None:
        """Close its socket, which makes the thread that waits on it raise."""
        # The synchronous driver has no public way to interrupt a session. While it is still connecting
        # there is no socket here, and its own limit applies.
        connection = getattr(self.session, "_connection", None)
        if open_socket := getattr(connection, "socket", None):
            self.was_cut = True
            open_socket.close()


class Watchdog:
    """Watches the calls under way. Its thread runs only while there are any.

    At each tick `check` gets those that have lasted a whole tick, on another thread, since it may itself
    hang. After the last of them it is called once with none.
    """

    def __init__(self, patience: float, check: Callable[[list[Call]], None]) -> None:
        self._tick_seconds = patience / SILENT_TICKS
        self._check = check
        self._calls: set[Call] = set()
        self._lock = threading.Lock()
        self.is_stopped = False
        self._is_ticking = False
        self._checker: threading.Thread | None = None
        self._has_checked_calls = False

    @contextmanager
    def watching(self, call: Call) -> Iterator[None]:
        with self._lock:
            self._calls.add(call)
            if not self._is_ticking:
                self._is_ticking = _start(self._run) is not None
        try:
            yield
        finally:
            with self._lock:
                self._calls.remove(call)

    def stop_checks(self) -> None:
        """Start no more checks, and wait a little for one that is under way."""
        with self._lock:
            self.is_stopped, self._has_checked_calls = True, False
        if self._checker:
            self._checker.join(self._tick_seconds)

    def _run(self) -> None:
        while True:
            time.sleep(self._tick_seconds)
            with self._lock:
                if not (self._calls or self._has_checked_calls):
                    self._is_ticking = False
                    return
                self._tick()

    def _tick(self) -> None:
        lasting = []
        for call in self._calls:
            call.ticks += 1
            if call.ticks > 1:
                lasting.append(call)
            if call.awaits_server:
                call.silent_ticks += 1
            if call.silent_ticks > SILENT_TICKS:
                call.cut()

        is_checking = self._checker is not None and self._checker.is_alive()
        if not (is_checking or self.is_stopped) and (lasting or self._has_checked_calls):
            self._has_checked_calls = bool(lasting)
            self._checker = _start(lambda: self._check(lasting))


def _size(value: object) -> int:
    """Roughly how many bytes a parameter takes."""
    if isinstance(value, str | bytes):
        return len(value)
    if isinstance(value, dict):
        return sum(map(_size, value.values()))
    if not isinstance(value, list | tuple):
        return _NUMBER_BYTES
    if value and isinstance(value[0], float):
        return _NUMBER_BYTES * len(value)
    return sum(map(_size, value))


def _start(target: Callable[[], None]) -> threading.Thread | None:
    thread = threading.Thread(target=target, name="kgmem-watchdog", daemon=True)
    with suppress(RuntimeError):  # no thread can start in an atexit handler, whose calls must still work
        thread.start()
        return thread
    return None
