"""Brings a folder's server up from any state. The caller holds the folder's lock."""

import re
import secrets
import subprocess
import threading
import time
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import replace

import psutil
from rich.console import Console
from rich.live import Live
from rich.spinner import Spinner

from kgmem.errors import InvalidInputError, UnavailableError
from kgmem.server import ports, supervisor
from kgmem.server.distribution import Distribution, environment, machine_mb
from kgmem.server.download import fetch
from kgmem.server.folder import Folder, State, read, write
from kgmem.server.start_cache import StartCache
from kgmem.settings import LEAST_SERVER_MB, server_memory_mb

START_SECONDS = 300
ATTEMPTS = 3


class Startup:
    def __init__(self, folder: Folder, distribution: Distribution, idle_seconds: float) -> None:
        self._folder, self._distribution, self._idle_seconds = folder, distribution, idle_seconds
        self._environment = environment(folder.path)
        self._memory_mb = server_memory_mb()
        if self._memory_mb > max(machine_mb(), LEAST_SERVER_MB):
            raise InvalidInputError(
                f"KGMEM_SERVER_MEMORY must be less than this machine's {machine_mb():,} MB."
            )

    def run(self, meanwhile: Callable[[], None] | None = None) -> State:
        """`meanwhile` is work to do while Java starts."""
        # A server may be there already: its starter was interrupted, or its supervisor or state is gone.
        if server := supervisor.find(supervisor.server_mark(self._folder.path)):
            if not self._folder.configuration.exists():
                supervisor.end(server)  # its folder was deleted, so whatever it stored now would be lost
            elif state := self._wait_until_ready(server):
                return self._supervised(state)
        library = fetch(self._distribution)
        java = self._distribution.java_command(library, self._memory_mb)
        cache = StartCache(self._distribution, library)
        with _spinner():
            cached = cache.options
            state = self._start(java, cached, meanwhile)
            if not state and cached and (state := self._start(java, [])):
                cache.discard()
        if not state:
            raise self._failure("stopped while starting", read(self._folder.log))
        state = self._supervised(state)
        cache.keep_ready()
        return state

    def _start(
        self, java: list[str], options: list[str], meanwhile: Callable[[], None] | None = None
    ) -> State | None:
        for _ in range(ATTEMPTS):
            server = self._launch(java, options)
            if meanwhile:
                meanwhile()
            if server and (state := self._wait_until_ready(server)):
                return state
            # Another program can take a port between our check and Neo4j's use of it.
            if "already in use" not in read(self._folder.log):
                break
        return None

    def _launch(self, java: list[str], options: list[str]) -> psutil.Process | None:
        folder = self._folder
        if stale := supervisor.find(supervisor.supervisor_mark(folder.path)):
            supervisor.end(stale)
        last = folder.read_state()
        bolt_port = ports.choose(last.bolt_port, besides=[last.http_port])
        http_port = ports.choose(last.http_port, besides=[bolt_port])
        write(folder.configuration, self._distribution.configuration(bolt_port, http_port, self._memory_mb))
        folder.write_state(State(bolt_port=bolt_port, http_port=http_port, memory_mb=self._memory_mb))
        self._set_password(java)
        (folder.path / supervisor.KEEP_UP).unlink(missing_ok=True)
        if folder.log.exists():
            folder.log.replace(folder.previous_log)
        command = [
            *java,
            *options,
            self._distribution.main_class,
            supervisor.server_mark(folder.path),
            f"--config-dir={folder.configuration.parent}",
            "--console-mode",
        ]
        return self._start_supervisor(command)

    def _start_supervisor(self, command: list[str]) -> psutil.Process | None:
        folder = self._folder
        return supervisor.launch(folder.path, self._idle_seconds, command, self._environment, folder.log)

    def _set_password(self, java: list[str]) -> None:
        folder = self._folder
        if folder.users.exists():
            return
        if not read(folder.password).strip():
            write(folder.password, secrets.token_hex(16))
        # "@" makes the tool read the file, which keeps the password out of the process list.
        tool = ["org.neo4j.cli.AdminTool", "dbms", "set-initial-password", f"@{folder.password.name}"]
        try:
            result = subprocess.run(
                [java[0], "-XX:TieredStopAtLevel=1", *java[1:], *tool],
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                cwd=folder.path,
                env=self._environment,
                encoding="utf-8",
                errors="replace",
                timeout=START_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError(
                f"Java had not set its password after {START_SECONDS:g} seconds; try again when the "
                "machine is less busy"
            ) from None
        if result.returncode:
            write(folder.log, result.stdout)
            raise self._failure("could not be given a password", result.stdout)

    def _wait_until_ready(self, server: psutil.Process) -> State | None:
        """None if it stopped instead. Its own log is the proof: anything might answer on a port."""
        deadline = time.monotonic() + START_SECONDS
        while not supervisor.has_ended(server, 0.05):
            if state := self._announced(server):
                # One that has closed its port is on its way down.
                if ports.answers(state.bolt_port):
                    return state
                supervisor.end(server)
            elif time.monotonic() > deadline:
                supervisor.end(server)
                raise self._failure(f"was not ready after {START_SECONDS} seconds", read(self._folder.log))
        return None

    def _announced(self, server: psutil.Process) -> State | None:
        if (state := self._folder.read_state()).pid == server.pid:
            return state
        pattern = r"Bolt enabled on \S+:(\d+)\.(?:.*HTTP enabled on \S+:(\d+))?.* Started\."
        if found := re.search(pattern, read(self._folder.log), re.DOTALL):
            return replace(state, bolt_port=int(found[1]), http_port=int(found[2] or 0), pid=server.pid)
        return None

    def _supervised(self, state: State) -> State:
        mark = supervisor.supervisor_mark(self._folder.path)
        if not (watcher := supervisor.find(mark)):
            self._start_supervisor([])
            watcher = supervisor.find(mark)
        state = replace(state, supervisor_pid=watcher.pid if watcher else 0)
        self._folder.write_state(state)
        return state

    def _failure(self, what: str, output: str) -> UnavailableError:
        return UnavailableError(
            f"The local Neo4j in {self._folder.path} {what}: {_cause(output)[:400].rstrip('.')}. "
            "`kgmem server logs` shows more. Mend that, or set NEO4J_URI to a server of your own."
        )


def _cause(output: str) -> str:
    # The frames of a stack trace are indented, and tell a user nothing.
    lines = [line for line in output.splitlines() if line[:1].strip()] or ["it printed nothing"]
    for line in reversed(lines):  # a stack trace names the root cause last
        if line.startswith("Caused by:") or " ERROR " in line:
            return line
    for line in lines:  # Java's launcher names it first
        if line.startswith("Error"):
            return line
    return lines[-1]


def _spinner() -> AbstractContextManager[object]:
    """Shown on a terminal only, and not while Python exits, when its thread may be refused."""
    console = Console(stderr=True)
    if not (console.is_terminal and threading.main_thread().is_alive()):
        return nullcontext()
    spinner = Spinner("dots", "Starting Neo4j")
    return Live(spinner, console=console, transient=True, redirect_stdout=False, redirect_stderr=False)
