"""The one Neo4j that all the processes of a kgmem home share."""

import math
import os
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from kgmem.errors import InvalidInputError, UnavailableError
from kgmem.server import locks, ports, supervisor
from kgmem.server.distribution import HOST, NEO4J, Distribution, machine_mb
from kgmem.server.folder import Folder, State, read
from kgmem.server.replacement import Replacement
from kgmem.settings import LEAST_SERVER_MB, server_idle_seconds

CONTROL_SECONDS = 15 * 60  # the wait for another process that is fetching or starting the server
GLANCE_SECONDS = 30  # the wait for a lock that others only take to see whether it is free
ABANDONED_SECONDS = 10  # how long a rebuild's servers outlive its process


@dataclass(frozen=True, slots=True)
class Address:
    uri: str
    username: str
    password: str = field(repr=False)
    browser: str
    pid: int


class Lease:
    """Keeps the server up until it is released or collected, or its process and that one's forks end."""

    def __init__(self, address: Address, descriptor: int) -> None:
        self.address = address
        self._close = weakref.finalize(self, os.close, descriptor)

    def release(self) -> None:
        self._close()


class LocalServer:
    def __init__(
        self, home: Path, *, idle_seconds: float | None = None, distribution: Distribution = NEO4J
    ) -> None:
        # Not plain "neo4j": in a shared folder that could be the user's own installation.
        self._folder = Folder(home.resolve() / "local-neo4j")
        self._idle_seconds = idle_seconds
        self._distribution = distribution

    def acquire(self, meanwhile: Callable[[], None] | None = None) -> Lease:
        """Opens a client's hold on the server. If that has to be started, `meanwhile` fills the wait."""
        folder = self._folder
        with self._explained():
            folder.create()
            # Join before looking: from here on the supervisor will not stop the server.
            descriptor = supervisor.join_clients(folder.path)
            try:
                (folder.path / supervisor.LAST_USED).touch()
                return Lease(self._address(self._healthy() or self._bring_up(meanwhile)), descriptor)
            except BaseException:
                os.close(descriptor)
                raise

    def start(self) -> Address:
        """Starts the server if need be, and exempts it from stopping when idle."""
        lease = self.acquire()
        with self._explained():
            (self._folder.path / supervisor.KEEP_UP).touch()
        lease.release()
        return lease.address

    def stop(self) -> bool:
        """Stops the server, open clients or not, and says whether it was running."""
        path = self._folder.path
        if not path.is_dir():
            return False
        with self._explained(), self._control():
            was_running = supervisor.stop(path)
            Replacement(self._folder).settle()
        return was_running

    @contextmanager
    def replacing_store(self) -> Iterator[tuple[Address, Address]]:
        """Gives servers on the store and on an empty one, which replaces it if the block ends well.

        Until then no client can reach either. If the process dies, the next start or stop tidies up.
        """
        folder, replacement = self._folder, Replacement(self._folder)
        if not folder.password.exists():
            raise InvalidInputError(f"There is no local store in {folder.path}. Check KGMEM_HOME.")
        if folder.data.is_symlink():
            raise InvalidInputError(
                f"{folder.data} is a link, so it cannot be replaced. Move the store there."
            )
        rebuilding = locks.held(folder.rebuild_lock, GLANCE_SECONDS, doing="checking for a rebuild")
        with self._explained(), self._control(), rebuilding:
            kept_up = (folder.path / supervisor.KEEP_UP).exists() and self._is_serving(folder.read_state())
            supervisor.stop(folder.path)
            replacement.settle()
            try:
                replacement.begin()
                with ExitStack() as leases:
                    yield self._private(replacement.old, leases), self._private(replacement.new, leases)
                    replacement.commit()
            finally:
                replacement.settle()
        if kept_up:
            self.start()

    def kill(self) -> None:
        """Ends a server that is ready, with no chance to write. It recovers when it next starts."""
        folder = self._folder
        if server := supervisor.marked(folder.read_state().pid, supervisor.server_mark(folder.path)):
            supervisor.kill(server)

    def status(self) -> Address | None:
        """The address of the server if it is ready. This starts and writes nothing."""
        with self._explained():
            state = self._folder.read_state()
            return self._address(state) if self._is_serving(state) else None

    def notes(self) -> Iterator[str]:
        """Says so if the store has outgrown the running server's memory."""
        memory_mb = self._folder.read_state().memory_mb or LEAST_SERVER_MB
        store_mb = self._folder.store_bytes() // 2**20
        if store_mb > memory_mb:
            ample = 2 * math.ceil(store_mb / 1024)
            remedy = f"Set KGMEM_SERVER_MEMORY={ample}g, then run `kgmem server stop`."
            if 1024 * ample > machine_mb() / 2:
                remedy = "This machine has little more to give, so consider a server of your own."
            yield f"The store has outgrown its server's {memory_mb:,} MB: it takes {store_mb:,}. {remedy}"

    def logs(self, lines: int = 50) -> str:
        """The last lines that the server printed, in this run and the one before."""
        if lines < 1:
            raise InvalidInputError(f"The number of lines must be at least 1, not {lines}.")
        with self._explained():
            text = read(self._folder.previous_log) + read(self._folder.log)
        return "\n".join(text.splitlines()[-lines:])

    def _is_serving(self, state: State) -> bool:
        mark = supervisor.server_mark(self._folder.path)
        return bool(state.pid and supervisor.marked(state.pid, mark)) and ports.answers(state.bolt_port)

    def _healthy(self) -> State | None:
        state = self._folder.read_state()
        mark = supervisor.supervisor_mark(self._folder.path)
        return state if self._is_serving(state) and supervisor.marked(state.supervisor_pid, mark) else None

    def _bring_up(self, meanwhile: Callable[[], None] | None) -> State:
        from kgmem.server.startup import Startup

        with self._control():
            if state := self._healthy():
                return state
            Replacement(self._folder).settle()
            idle_seconds = self._idle_seconds or server_idle_seconds()
            return Startup(self._folder, self._distribution, idle_seconds).run(meanwhile)

    def _private(self, folder: Folder, leases: ExitStack) -> Address:
        from kgmem.server.startup import Startup

        leases.callback(os.close, supervisor.join_clients(folder.path))
        return self._address(Startup(folder, self._distribution, ABANDONED_SECONDS).run())

    @contextmanager
    def _control(self) -> Iterator[None]:
        """The lock under which the server is started and stopped."""
        from filelock import FileLock, Timeout

        lock, deadline = FileLock(self._folder.lock), time.monotonic() + CONTROL_SECONDS
        while not lock.is_locked:
            try:
                lock.acquire(timeout=0.5)
            except Timeout:
                self._refuse_during_rebuild()
                if time.monotonic() > deadline:
                    raise UnavailableError(
                        f"Another process has been starting or stopping the local Neo4j for "
                        f"{CONTROL_SECONDS} seconds. If it is suspended, resume it or end it."
                    ) from None
        try:
            yield
        finally:
            lock.release()

    def _refuse_during_rebuild(self) -> None:
        from filelock import FileLock, Timeout

        try:
            FileLock(self._folder.rebuild_lock).acquire(timeout=0.5).lock.release()
        except Timeout:
            raise UnavailableError(
                "The local store is being rebuilt by `kgmem server rebuild`. Try again when that has ended."
            ) from None

    def _address(self, state: State) -> Address:
        if not (password := read(self._folder.password).strip()):
            raise UnavailableError(
                f"The local Neo4j's password file is missing from {self._folder.path}. To get a new "
                "password, run `kgmem server stop` and delete that folder's data/databases/system and "
                "data/transactions/system, which hold only the accounts."
            )
        return Address(
            uri=f"bolt://{HOST}:{state.bolt_port}",
            username="neo4j",
            password=password,
            browser=f"http://{HOST}:{state.http_port}/browser/",
            pid=state.pid,
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except TimeoutError as error:
            raise UnavailableError(f"The local Neo4j in {self._folder.path} is held up: {error}.") from error
        except OSError as error:
            raise UnavailableError(
                f"Cannot use {self._folder.path} for the local Neo4j: {error}. "
                "Mend that, or set KGMEM_HOME to another folder or NEO4J_URI to a server of your own."
            ) from error
