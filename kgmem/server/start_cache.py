"""Java's ahead-of-time cache: Neo4j's classes as they were after a rehearsal, which halves a start.

It is made once, by a process of its own, and a start never waits for it.
"""

import hashlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import psutil

from kgmem.server import supervisor
from kgmem.server.distribution import Distribution, environment
from kgmem.settings import is_off

REHEARSAL = "kgmem.interfaces.rehearsal"  # run by name, since it uses all the layers above this one
RETRY_SECONDS = 3600  # after a try that made nothing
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
        with suppress(OSError):
            self.path.unlink()

    def order(self) -> None:
        """Have it made in the background, unless it is there or was tried lately."""
        if not self._is_wanted or self.path.is_file():
            return
        with suppress(OSError):  # a cache that cannot be written only costs time
            if self._tried.exists() and time.time() - self._tried.stat().st_mtime < RETRY_SECONDS:
                return
            self.path.parent.mkdir(exist_ok=True)
            self._tried.touch()
            supervisor.orphan([sys.executable, "-P", "-m", REHEARSAL], self.path.with_name("rehearsal.log"))

    def make(self, rehearse: Callable[[Path, Distribution], None]) -> None:
        """`rehearse` starts a server in a home of its own, uses it as a client would, and stops it."""
        _give_way()
        if self.path.is_file():
            return
        with tempfile.TemporaryDirectory(dir=self.path.parent, prefix="scratch-") as scratch:
            home = Path(scratch)
            recording, draft = f"-XX:AOTConfiguration={home / 'recording'}", home / "draft"
            rehearse(home, replace(self._distribution, java_options=("-XX:AOTMode=record", recording)))
            self._run_java(["-XX:AOTMode=create", recording, f"-XX:AOTCache={draft}"], home)
            self._run_java([*_using(draft), "-version"], home)
            draft.replace(self.path)
        self._tried.unlink(missing_ok=True)
        self._remove_others()

    def _run_java(self, options: Sequence[str], home: Path) -> None:
        command = [*self._java, *options]
        subprocess.run(command, cwd=home, env=environment(home), timeout=JAVA_SECONDS, check=True)

    def _remove_others(self) -> None:
        """Each takes over 200 MB. One other stays, for a second environment that is in use too."""
        others = sorted(set(self.path.parent.glob("*.aot")) - {self.path}, key=os.path.getmtime)
        for stale in others[:-1]:
            with suppress(OSError):
                stale.unlink()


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
