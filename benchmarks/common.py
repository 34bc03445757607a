"""What the benchmark scripts share: where data and results lie, and a Neo4j to measure on."""

import json
import os
import platform
import re
import subprocess
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import psutil

from kgmem.server import LocalServer
from kgmem.settings import env

ROOT = Path(__file__).resolve().parent.parent
RESULTS = ROOT / "benchmarks" / "results"
SHARED_DATA = ROOT.parent / "shared" / "data"
LOCOMO = SHARED_DATA / "locomo-dev.json"
LONGMEMEVAL = SHARED_DATA / "longmemeval-dev"
FIRST_RELEASE = "9921160"


def save(name: str, figures: Mapping[str, Any]) -> Path:
    """Write results/NAME.json, with the date and the machine. Ids and figures only, no data set's text."""
    path = RESULTS / f"{name}.json"
    stamp = {"date": datetime.now(UTC).date().isoformat(), "hardware": hardware(), "processor": processor()}
    result = stamp | dict(figures) | stamp  # it comes first, and replaces that of figures that were loaded
    RESULTS.mkdir(exist_ok=True)
    path.write_text(json.dumps(_rounded(result), indent=1, allow_nan=False) + "\n", encoding="utf-8")
    print(f"Saved {path.relative_to(ROOT)}")
    return path


def load(name: str) -> dict[str, Any]:
    return dict(json.loads((RESULTS / f"{name}.json").read_text(encoding="utf-8")))


def hardware() -> str:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    memory = round(psutil.virtual_memory().total / 2**30)
    system = f"{platform.system()}, Python {platform.python_version()}"
    return f"{cores} {platform.machine()} cores, {memory} GB, no GPU, {system}"


def processor() -> str:
    cpuinfo = Path("/proc/cpuinfo")  # on Linux, `platform` gives only the architecture
    if cpuinfo.exists() and (model := re.search(r"^model name\s*: (.+)", cpuinfo.read_text(), re.MULTILINE)):
        return model[1]
    return platform.processor() or platform.machine()


@contextmanager
def scratch_server() -> Iterator[dict[str, Any]]:
    """Arguments for `Memory`: the server at NEO4J_URI if set, else a local one that is thrown away after."""
    if env("NEO4J_URI"):
        yield {}
        return
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as home:
        server = LocalServer(Path(home))
        try:
            lease = server.acquire()
            address = lease.address
            yield {"uri": address.uri, "auth": (address.username, address.password)}
            lease.release()
        finally:
            server.stop()


def first_release_in(folder: Path) -> Path:
    """Unpack the source of release 0.1.0, from this clone's history."""
    folder.mkdir()
    command = ["git", "archive", FIRST_RELEASE, "kgmem", "benchmarks"]
    archive = subprocess.run(command, cwd=ROOT, stdout=subprocess.PIPE, check=True)
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    return folder


def _rounded(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {key: _rounded(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_rounded(item) for item in value]
    return round(value, 4) if isinstance(value, float) else value
