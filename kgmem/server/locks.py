"""Locks between processes, none of which is waited for without end."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from kgmem.errors import UnavailableError

DOWNLOAD_SECONDS = 15 * 60  # the wait for another process that is fetching the same thing


@contextmanager
def held(path: Path, seconds: float, *, doing: str) -> Iterator[None]:
    """Holds the lock file. `doing` says what another holder would be busy with."""
    from filelock import FileLock, Timeout

    lock = FileLock(path)
    try:
        lock.acquire(timeout=seconds)
    except Timeout:
        raise UnavailableError(
            f"Another process has been {doing} for over {seconds:g} seconds, and holds {path}. "
            "Let it finish or, if it is suspended, resume it or end it."
        ) from None
    try:
        yield
    finally:
        lock.release()
