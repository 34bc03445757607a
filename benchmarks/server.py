"""What the local server costs: the download, a start, a lease, and memory while idle."""

import os
import statistics
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import neo4j
import psutil

from benchmarks.common import save
from kgmem.server import Address, LocalServer
from kgmem.server.distribution import NEO4J
from kgmem.server.download import fetch, read_pins

# Long enough for the collection that hands memory back.
IDLE_SECONDS = 60

WORK = """UNWIND range(1, 5000) AS i
CREATE (:Sample {vector: [j IN range(1, 384) | rand()]})"""


def seconds(action: Callable[[], object]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def megabytes(process: psutil.Process | None) -> float:
    assert process
    return process.memory_info().rss / 1e6


def work(address: Address) -> None:
    with neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
        for _ in range(4):
            driver.execute_query(WORK)


def main() -> None:
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as folder:
        os.environ |= {"KGMEM_CACHE": str(Path(folder, "cache")), "KGMEM_START_CACHE": "0"}
        server = LocalServer(Path(folder, "home"))
        figures = {"download_mb": sum(jar.size for jar in read_pins(NEO4J.jars)) / 1e6}
        try:
            figures["download_seconds"] = seconds(lambda: fetch(NEO4J))
            figures["first_start_seconds"] = seconds(server.acquire)
            figures["stop_seconds"] = seconds(server.stop)
            figures["start_seconds"] = seconds(server.acquire)
            figures["acquire_ms"] = 1000 * statistics.median(seconds(server.acquire) for _ in range(100))
            address = server.start()
            process = psutil.Process(address.pid)
            work(address)
            figures["after_work_mb"] = megabytes(process)
            time.sleep(IDLE_SECONDS)
            figures["idle_mb"] = megabytes(process)
            figures["supervisor_mb"] = megabytes(process.parent())
        finally:
            server.stop()
    save("server", figures)


if __name__ == "__main__":
    main()
