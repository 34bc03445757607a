"""Fetches a pinned list of jars. Only a file with the right checksum ever enters the library."""

import hashlib
import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from queue import Empty, SimpleQueue
from threading import Event, Thread
from typing import TYPE_CHECKING

from rich.console import Console
from rich.progress import BarColumn, DownloadColumn, Progress, TimeRemainingColumn

from kgmem.errors import UnavailableError
from kgmem.server import locks
from kgmem.server.distribution import Distribution
from kgmem.settings import cache_dir

if TYPE_CHECKING:
    from requests import Session

THREADS = 8
ATTEMPTS = 3
PAUSE_SECONDS = 0.5
REQUEST_SECONDS = 10
SILENCE_SECONDS = 15.0


@dataclass(frozen=True, slots=True)
class Jar:
    sha256: str
    size: int
    group: str
    artifact: str
    version: str
    classifier: str = ""

    @property
    def name(self) -> str:
        return "-".join(filter(None, [self.artifact, self.version, self.classifier])) + ".jar"

    @property
    def repository_path(self) -> str:
        return "/".join([*self.group.split("."), self.artifact, self.version, self.name])

    def matches(self, path: Path) -> bool:
        if not path.is_file():
            return False
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest() == self.sha256


def read_pins(path: Path) -> list[Jar]:
    rows = [line.split() for line in path.read_text("utf-8").splitlines() if not line.startswith("#")]
    return [Jar(sha256, int(size), *coordinates.split(":")) for sha256, size, coordinates in rows]


def fetch(distribution: Distribution, repository: str | None = None) -> Path:
    """The folder of the distribution's jars, after fetching those that are missing or damaged."""
    jars = read_pins(distribution.jars)
    # Every jar in the folder is on the class path, so another list must get another folder.
    edition = hashlib.sha256("".join(jar.sha256 for jar in jars).encode()).hexdigest()[:8]
    folder = cache_dir() / f"neo4j-{distribution.version}-{edition}"
    library, partial = folder / "lib", folder / "partial"
    try:
        if all(jar.matches(library / jar.name) for jar in jars):
            return library
        library.mkdir(parents=True, exist_ok=True)
        with locks.held(folder / "lock", locks.DOWNLOAD_SECONDS, doing="downloading Neo4j"):
            if missing := [jar for jar in jars if not jar.matches(library / jar.name)]:
                partial.mkdir(exist_ok=True)
                try:
                    _Download(missing, library, partial, repository).run(f"Neo4j {distribution.version}")
                finally:
                    shutil.rmtree(partial, ignore_errors=True)
    except OSError as error:
        raise UnavailableError(
            f"Could not download Neo4j {distribution.version} into {folder}: {error}. "
            "Check the network (HTTPS_PROXY is honoured) and that folder (KGMEM_CACHE moves it), then run "
            "again to fetch what is missing. Or set NEO4J_URI to a server of your own."
        ) from error
    return library


class _Download:
    """Its threads are daemons, unlike an executor's: one stuck on the network must not delay an exit."""

    def __init__(self, jars: Sequence[Jar], library: Path, partial: Path, repository: str | None) -> None:
        self._jars, self._library, self._partial = jars, library, partial
        self._repository = repository or _maven_central()
        self._waiting = sorted(jars, key=lambda jar: jar.size)  # taken from the end: largest first
        self._outcomes: SimpleQueue[OSError | None] = SimpleQueue()
        self._received = dict.fromkeys(jars, 0)
        self._last_heard = time.monotonic()
        self._abandoned = Event()

    def run(self, title: str) -> None:
        total = sum(jar.size for jar in self._jars)
        console = Console(stderr=True)
        console.print(f"Downloading {title} ({total / 1e6:.0f} MB, once)", highlight=False)
        columns = BarColumn(), DownloadColumn(), TimeRemainingColumn()
        hidden = not console.is_terminal
        # Standard output may be a protocol's channel, so rich must leave it alone.
        with Progress(
            *columns, console=console, transient=True, redirect_stdout=False, disable=hidden
        ) as bar:
            task = bar.add_task(title, total=total)
            for _ in range(THREADS):
                Thread(target=self._work, daemon=True).start()
            try:
                self._wait(lambda: bar.update(task, completed=sum(self._received.values())))
            finally:
                self._abandoned.set()

    def _wait(self, show: Callable[[], None]) -> None:
        remaining = len(self._jars)
        while remaining:
            show()
            try:
                error = self._outcomes.get(timeout=0.1)
            except Empty:
                if time.monotonic() - self._last_heard > SILENCE_SECONDS:
                    raise TimeoutError(f"nothing arrived for {SILENCE_SECONDS:g} seconds") from None
                continue
            if error:
                raise error
            remaining -= 1

    def _work(self) -> None:
        import requests

        # jgo's own download shakes hands twice for each jar, which costs more than the transfer.
        with requests.Session() as session:
            while not self._abandoned.is_set():
                try:
                    jar = self._waiting.pop()
                except IndexError:
                    return
                self._outcomes.put(self._fetch_with_retries(session, jar))

    def _fetch_with_retries(self, session: "Session", jar: Jar) -> OSError | None:
        failure = None
        for attempt in range(ATTEMPTS):
            if self._abandoned.wait(attempt * PAUSE_SECONDS):
                break
            try:
                self._fetch(session, jar)
            except OSError as error:  # the errors of requests are among these
                failure = error
            else:
                return None
        return failure

    def _fetch(self, session: "Session", jar: Jar) -> None:
        url = f"{self._repository}/{jar.repository_path}"
        draft = self._partial / f"{uuid.uuid4().hex}.part"
        self._received[jar] = 0
        with session.get(url, stream=True, timeout=REQUEST_SECONDS) as response, draft.open("wb") as file:
            response.raise_for_status()
            for block in response.iter_content(16_384):
                if self._abandoned.is_set() or self._received[jar] > jar.size:
                    break
                self._received[jar] += file.write(block)
                self._last_heard = time.monotonic()
        if not jar.matches(draft):
            raise OSError(f"{jar.name} does not match its pinned checksum")
        draft.replace(self._library / jar.name)


def _maven_central() -> str:
    from jgo.maven import MavenContext

    return MavenContext().remote_repos["central"]
