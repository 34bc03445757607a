"""Java's ahead-of-time cache: Neo4j's classes as they were after a rehearsal, for a quicker start.

It is made once, by a process of its own, and a start never waits for it.
"""

import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from kgmem.server import locks, supervisor
from kgmem.server.distribution import Distribution, environment
from kgmem.settings import is_off

REHEARSAL = "kgmem.interfaces.rehearsal"  # run by name, since it uses all the layers above this one
RETRY_SECONDS = 3600  # after a try that made nothing
KEPT = 3  # the last used. Each environment has its own, of over 200 MB
QUIET_PERCENT = 30  # of the machine's processors
LONGEST_WAIT_FOR_QUIET = 600
JAVA_SECONDS = 900


class StartCache:
    def __init__(self, distribution: Distribution, library: Path) -> None:
        self._distribution, self._library = distribution, library
        self._java = distribution.java_command(library)
        # Java refuses a cache that was made by another Java, or with other jars or options.
        stamps = [
            (file, file.stat().st_mtime_ns) for file in (Path(self._java[0]), *sorted(library.iterdir()))
        ]
        name = hashlib.sha256(repr((self._java, stamps)).encode()).hexdigest()[:16]
        self.path = library.with_name("start-cache") / f"{name}.aot"
        self._tried = self.path.with_suffix(".tried")
        self._is_wanted = not (distribution.java or distribution.java_options or is_off("KGMEM_START_CACHE"))

    @property
    def options(self) -> list[str]:
        """Java's options for a start with the cache, if there is one."""
        return _using(self.path) if self._is_wanted and self.path.is_file() else []

    def discard(self) -> None:
        """One that Java refuses again and again is made no more often than one that fails to be made."""
        refused = self.path.with_suffix(".refused")
        with suppress(OSError):
            self.path.unlink()
            if refused.exists():
                self._tried.touch()
            refused.touch()

    def keep_ready(self) -> None:
        """Mark it as in use, or else have it made in the background, unless that was tried lately."""
        if not self._is_wanted:
            return
        with suppress(OSError):  # a cache that cannot be written only costs time
            if self.path.is_file():
                self.path.touch()
            elif not self._tried.exists() or time.time() - self._tried.stat().st_mtime >= RETRY_SECONDS:
                self.path.parent.mkdir(exist_ok=True)
                self._tried.touch()
                command = [sys.executable, "-P", "-m", REHEARSAL, str(self._library)]
                supervisor.orphan(command, self.path.with_name("rehearsal.log"))

    def make(self, rehearse: Callable[[Path, Distribution], None]) -> None:
        """`rehearse` starts a server in a home of its own, uses it as a client would, and stops it."""
        _give_way()
        folder = self.path.parent
        with locks.held(folder / "lock", RETRY_SECONDS, doing="making a start cache"):
            if self.path.is_file():
                return
            for abandoned in folder.glob("scratch-*"):
                shutil.rmtree(abandoned, ignore_errors=True)
            with tempfile.TemporaryDirectory(dir=folder, prefix="scratch-") as scratch:
                self._rehearsed(rehearse, Path(scratch)).replace(self.path)
            self._tried.unlink(missing_ok=True)
            for unused in sorted(folder.glob("*.aot"), key=os.path.getmtime)[:-KEPT]:
                with suppress(OSError):  # Windows keeps one that a server has open
                    unused.unlink()

    def _rehearsed(self, rehearse: Callable[[Path, Distribution], None], home: Path) -> Path:
        recording, draft = f"-XX:AOTConfiguration={home / 'recording'}", home / "draft"
        rehearse(home, replace(self._distribution, java_options=("-XX:AOTMode=record", recording)))
        self._run_java(["-XX:AOTMode=create", recording, f"-XX:AOTCache={draft}"], home)
        self._run_java([*_using(draft), "-version"], home)
        return draft

    def _run_java(self, options: Sequence[str], home: Path) -> None:
        command = [*self._java, *options]
        subprocess.run(command, cwd=home, env=environment(home), timeout=JAVA_SECONDS, check=True)


def _using(cache: Path) -> list[str]:
    """With these, Java does not start at all on a cache that is stale or damaged."""
    return [f"-XX:AOTCache={cache}", "-XX:AOTMode=on", "-XX:+VerifySharedSpaces"]


def _give_way() -> None:
    """Whoever started the server has work for it now."""
    with suppress(psutil.Error):
        psutil.Process().nice(getattr(psutil, "IDLE_PRIORITY_CLASS", 19))  # only Windows has that one
    deadline = time.monotonic() + LONGEST_WAIT_FOR_QUIET
    while psutil.cpu_percent(interval=3) > QUIET_PERCENT and time.monotonic() < deadline:
        pass
