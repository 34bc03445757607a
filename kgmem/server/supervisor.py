"""A small process that runs Neo4j and stops it once no client has been open for a while.

It is run by its path and imports nothing of kgmem, which keeps it to a few megabytes.

Each client holds a shared lock on one file. The system drops that lock when the client dies and
shares it with a forked child, so there is no list of clients to go stale.
"""

import os
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

CLIENTS = "clients.lock"
LAST_USED = "last-used"
KEEP_UP = "keep-up"
STOP_SECONDS = 60
JOIN_SECONDS = 2 * STOP_SECONDS + 10  # a stop may wait that long for the server twice
LAUNCH_SECONDS = 60
COMPILER_NICENESS = 15  # on a busy core it then gets a thirtieth

if sys.platform == "win32":
    # Windows will not open a file for deletion beside an ordinary handle, nor the other way round.
    DETACHED = subprocess.CREATE_NO_WINDOW | subprocess.CREATE_NEW_PROCESS_GROUP
    OUT_OF_JOB = subprocess.CREATE_BREAKAWAY_FROM_JOB

    def join_clients(folder: Path) -> int:
        deadline = time.monotonic() + JOIN_SECONDS
        while True:
            try:
                return os.open(folder / CLIENTS, os.O_CREAT | os.O_RDWR)
            except PermissionError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.05)

    @contextmanager
    def shut_out_clients(folder: Path) -> Iterator[bool]:
        try:
            descriptor = os.open(folder / CLIENTS, os.O_CREAT | os.O_RDWR | os.O_TEMPORARY)
        except PermissionError:
            yield False
        else:
            with os.fdopen(descriptor):
                yield True

else:
    import fcntl

    DETACHED = OUT_OF_JOB = 0

    def join_clients(folder: Path) -> int:
        """A descriptor that counts as an open client. It waits for a stop in progress to end."""
        descriptor = os.open(folder / CLIENTS, os.O_CREAT | os.O_RDWR, 0o600)
        deadline = time.monotonic() + JOIN_SECONDS
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_SH | fcntl.LOCK_NB)
                return descriptor
            time.sleep(0.02)
        os.close(descriptor)
        raise TimeoutError(
            f"its supervisor has kept clients out for {JOIN_SECONDS:g} seconds; if that process "
            f"({supervisor_mark(folder)}) is suspended, resume it or end it"
        )

    @contextmanager
    def shut_out_clients(folder: Path) -> Iterator[bool]:
        """Whether no client is open. If so, none can open until the block ends."""
        with (folder / CLIENTS).open("ab") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                yield False
            else:
                yield True


def server_mark(folder: Path) -> str:
    """The argument by which the folder's Neo4j is known. A pid alone may have been reused."""
    return f"--home-dir={folder}"


def supervisor_mark(folder: Path) -> str:
    return f"--supervise={folder}"


def marked(pid: int, mark: str) -> psutil.Process | None:
    """The live process with that pid, if its command line holds the mark."""
    # On macOS psutil raises SystemError for some processes' command lines.
    with suppress(psutil.Error, ValueError, OverflowError, SystemError):
        process = psutil.Process(pid)
        if mark in process.cmdline():
            return process
    return None


def find(mark: str) -> psutil.Process | None:
    for pid in psutil.pids():
        if process := marked(pid, mark):
            return process
    return None


def has_ended(process: psutil.Process, seconds: float = 0) -> bool:
    """Waits that long for the process to end. One that only awaits its parent has ended."""
    deadline = time.monotonic() + seconds
    with suppress(psutil.NoSuchProcess):
        # A dying process shows as a zombie while its last threads still hold its ports and files.
        while process.is_running() and (
            process.status() != psutil.STATUS_ZOMBIE or process.num_threads() > 1
        ):
            if time.monotonic() >= deadline:
                return False
            time.sleep(0.02)
    return True


def end(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        if not has_ended(process, STOP_SECONDS):
            kill(process)


def kill(process: psutil.Process) -> None:
    with suppress(psutil.NoSuchProcess):
        process.kill()
        has_ended(process, STOP_SECONDS)


def stop(folder: Path) -> bool:
    """Stops a folder's server and its supervisor, and says whether the server was running."""
    server = find(server_mark(folder))
    if server:
        end(server)
    # Left a moment, the supervisor collects its child and leaves by itself.
    watcher = find(supervisor_mark(folder))
    if watcher and not has_ended(watcher, 2):
        end(watcher)
    return server is not None


def launch(
    folder: Path, idle_seconds: float, command: Sequence[str], env: Mapping[str, str], log: Path
) -> psutil.Process | None:
    """Starts a supervisor, which runs the command or, given none, adopts the running server.

    Gives that server, unless it is gone already. A new process is briefly without a command line,
    so `find` could miss it.
    """
    # The command travels on standard input so that only Neo4j's own command line has its mark.
    with log.open("ab") as output:
        try:
            result = subprocess.run(
                [sys.executable, "-P", __file__, "--detach", str(folder), str(idle_seconds)],
                input=os.fsencode("\0".join(command)),
                stdout=subprocess.PIPE,
                stderr=output,
                cwd=folder,
                env=env,
                timeout=LAUNCH_SECONDS,
            )
        except subprocess.TimeoutExpired:
            raise TimeoutError(
                f"its supervisor had not started after {LAUNCH_SECONDS:g} seconds; try again when the "
                "machine is less busy"
            ) from None
    with suppress(ValueError, psutil.NoSuchProcess):
        return psutil.Process(int(result.stdout))
    return None


def orphan(command: Sequence[str], log: Path) -> None:
    """Starts a program that is nobody's child, and that nothing waits for."""
    with log.open("wb") as output, suppress(subprocess.TimeoutExpired):
        subprocess.run(
            [sys.executable, "-P", __file__, "--orphan", *command],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            cwd=log.parent,
            timeout=LAUNCH_SECONDS,
        )


def start_apart(command: Sequence[str], stdout: int | None = subprocess.PIPE) -> "subprocess.Popen[bytes]":
    """On Windows, an MCP client puts its server in a job, and ends every process in that job on leaving."""

    def start(flags: int) -> "subprocess.Popen[bytes]":
        return subprocess.Popen(command, stdout=stdout, start_new_session=True, creationflags=flags)

    try:
        return start(DETACHED | OUT_OF_JOB)
    except PermissionError:
        print("kgmem: this server will end with the program that started it.", file=sys.stderr, flush=True)
        return start(DETACHED)  # the job lets nothing leave; the other clients will start the server again


def _detach(folder: str, idle_seconds: str) -> None:
    """Leaves the supervisor an orphan in its own session, out of reach of whatever ends the client."""
    command = [
        sys.executable,
        "-P",
        "-W",
        "ignore",
        __file__,
        supervisor_mark(Path(folder)),
        folder,
        idle_seconds,
    ]
    child = start_apart(command)
    assert child.stdout
    os.write(sys.stdout.fileno(), child.stdout.readline())
    os._exit(0)


def _supervise(folder: Path, idle_seconds: float) -> None:
    child = None
    if command := os.fsdecode(sys.stdin.buffer.read()):
        child = subprocess.Popen(
            command.split("\0"), stdin=subprocess.DEVNULL, stdout=sys.stderr, creationflags=DETACHED
        )
    server = psutil.Process(child.pid) if child else find(server_mark(folder))
    if server is None:
        return
    with suppress(BrokenPipeError):  # the client was interrupted, and the server still needs watching
        os.write(sys.stdout.fileno(), f"{server.pid}\n".encode())
    # An error here means that the folder was deleted, which leaves the server nothing to serve.
    with suppress(FileNotFoundError):
        _wait_for_idleness(folder, server, idle_seconds)
    end(server)
    if child:
        child.wait()


def _wait_for_idleness(folder: Path, server: psutil.Process, idle_seconds: float) -> None:
    idle_since, last_used, is_lowered = time.monotonic(), 0, False
    while not has_ended(server):
        is_lowered = is_lowered or _lower_compiler(server)
        with shut_out_clients(folder) as nobody:
            # A client that came and went between two looks has left a new time on this file.
            used = (folder / LAST_USED).stat().st_mtime_ns if (folder / LAST_USED).exists() else 0
            if not nobody or used != last_used or (folder / KEEP_UP).exists():
                idle_since, last_used = time.monotonic(), used
            elif time.monotonic() - idle_since >= idle_seconds:
                print(
                    f"kgmem: no client for {idle_seconds:g} seconds; stopping.", file=sys.stderr, flush=True
                )
                end(server)
                return
        time.sleep(min(0.5, idle_seconds / 4))


def _lower_compiler(server: psutil.Process) -> bool:
    """Java's optimising compiler takes a core for minutes, which on a small machine holds up the first calls.

    Says whether its thread was there yet. Only Linux lists threads here, and gives each a priority.
    """
    with suppress(OSError, psutil.Error):
        for name in Path(f"/proc/{server.pid}/task").glob("*/comm"):
            if name.read_bytes().startswith(b"C2 Compiler"):
                psutil.Process(int(name.parent.name)).nice(COMPILER_NICENESS)
                return True
    return False


if __name__ == "__main__":
    if sys.argv[1] == "--detach":
        _detach(*sys.argv[2:])
    elif sys.argv[1] == "--orphan":
        start_apart(sys.argv[2:], stdout=None)
        os._exit(0)
    else:
        _supervise(Path(sys.argv[2]), float(sys.argv[3]))
