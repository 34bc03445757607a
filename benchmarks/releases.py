"""This checkout's speed against release 0.1.0's, in turns, each on a local server of its own."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks import release_worker
from benchmarks.common import ROOT, SHARED_DATA, first_release_in, save
from kgmem.server import LocalServer
from kgmem.server.distribution import NEO4J
from kgmem.server.download import fetch
from kgmem.server.start_cache import StartCache
from kgmem.settings import env

SAID = {"add": "I moved to Lisbon last week with Priya.", "plain_add": "I prefer short answers."}
STARTS, SCRIPTS = 3, 7
CACHE_SECONDS = 900

Times = dict[str, dict[str, list[float]]]  # by what was timed, then by release


@dataclass(frozen=True)
class Release:
    name: str
    source: Path
    home: Path

    def run(self, *arguments: str) -> "subprocess.Popen[str]":
        variables = os.environ | {"PYTHONPATH": str(self.source), "KGMEM_HOME": str(self.home)}
        variables.pop("PYTHONDONTWRITEBYTECODE", None)
        command = [sys.executable, "-P", release_worker.__file__, *arguments]
        return subprocess.Popen(
            command, env=variables, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
        )

    def script(self, said: str) -> dict[str, float]:
        return dict(json.loads(self.run(said).communicate()[0]))


@contextmanager
def both_releases() -> Iterator[list[Release]]:
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as scratch:
        folder = Path(scratch)
        (folder / "shared").symlink_to(SHARED_DATA.parent)
        releases = [
            Release("first", first_release_in(folder / "source"), folder / "first"),
            Release("now", ROOT, folder / "now"),
        ]
        try:
            yield releases
        finally:
            for release in releases:
                LocalServer(release.home).stop()


def long_lived(releases: Sequence[Release], tasks: Sequence[str], times: Times) -> None:
    with ExitStack() as stack:
        workers = {release.name: stack.enter_context(release.run()) for release in releases}
        for task in tasks:
            for name, worker in workers.items():
                assert worker.stdin and worker.stdout
                print(task, file=worker.stdin, flush=True)
                if seconds := json.loads(worker.stdout.readline()):
                    times[task][name] += seconds
            if task == "fill":
                await_start_cache()


def await_start_cache() -> None:
    """Making it would disturb the timing, and a start is to be measured with it."""
    cache, deadline = StartCache(NEO4J, fetch(NEO4J)), time.monotonic() + CACHE_SECONDS
    while not cache.options:
        if time.monotonic() > deadline:
            sys.exit(f"No start cache was made. See the log in {cache.path.parent}.")
        time.sleep(1)


def short_lived(releases: Sequence[Release], times: Times) -> None:
    for number in range(SCRIPTS + 1):
        for what, said in SAID.items():
            for release in releases:
                seconds = release.script(said)
                if number:  # the first compiles the modules
                    times["script_recall"][release.name].append(seconds["recall"])
                    times[f"script_{what}"][release.name].append(seconds["add"])


def from_stopped(releases: Sequence[Release], times: Times) -> None:
    for release in STARTS * list(releases):
        for each in releases:
            LocalServer(each.home).stop()
        for what, seconds in release.script(SAID["add"]).items():
            times[f"first_{what}"][release.name].append(seconds)


def main() -> None:
    if env("NEO4J_URI"):
        sys.exit("Unset NEO4J_URI: this needs two stores.")
    times: Times = defaultdict(lambda: defaultdict(list))
    with both_releases() as releases:
        recalls = release_worker.ROUNDS * ["recall"]
        long_lived(releases, ["fill", *recalls, *(3 * ["ingest_locomo", "ingest_long_chats"])], times)
        short_lived(releases, times)
        from_stopped(releases, times)
        long_lived(releases, ["forget"], times)
    figures = {}
    for what, by_release in times.items():
        scale = 1000 if what == "recall" else 1
        medians = {name: scale * statistics.median(each) for name, each in by_release.items()}
        figures[what] = medians | {"times_as_fast": medians["first"] / medians["now"]}
        print(what, figures[what])
    save("releases", figures)


if __name__ == "__main__":
    main()
