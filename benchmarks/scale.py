"""Growth to 100,000 messages in a namespace and 2,000 namespaces in a database, on a local server.

The messages' vectors are blends, so the write rates leave out the embedder. Questions are embedded for real,
and everything goes through the public client. --half-million then goes on to 500,000.
"""

import argparse
import os
import statistics
import tempfile
from functools import partial
from pathlib import Path
from typing import Any
from unittest import mock

import neo4j

from benchmarks.blends import SIZES, Blender, lean_client, running, warm_up
from benchmarks.common import save
from benchmarks.timing import milliseconds, questions, seconds
from kgmem import Memory
from kgmem.server import LocalServer
from kgmem.store.keys import namespace_key

NAMESPACES = 2_000
HALF_MILLION = 500_000
MOST_PASS, A_TENTH_PASS = {"channel": "chat"}, {"channel": "mail"}
DEPTHS = (20, 60, 200)

INDEX = """CYPHER 25 MATCH (p:KgmemPassage)
SEARCH p IN (VECTOR INDEX {index} FOR $vector WHERE p.ns_key = $key LIMIT $k) RETURN collect(p.id)"""
SCAN = """MATCH (p:KgmemItem {namespace: $ns}) WHERE p.id IS NOT NULL AND p.vector_1 IS NOT NULL
WITH p ORDER BY vector.similarity.cosine(p.vector_1, $vector) DESC LIMIT 10 RETURN collect(p.id)"""
QUANTIZED = """CYPHER 25 CREATE VECTOR INDEX {kind} FOR (p:KgmemPassage) ON p.vector_1 WITH [p.ns_key{more}]
OPTIONS {{indexConfig: {{`vector.dimensions`: 384, `vector.quantization.type`: '{kind}'}}}}"""


def vector_search(
    driver: neo4j.Driver, vectors: list[list[float]], indexes: dict[str, str]
) -> dict[str, Any]:
    """The time of the exact scan and of each index, and how many of the true ten nearest an index finds."""
    found: list[set[str]] = []
    with driver.session() as session:

        def timed(query: str, **parameters: object) -> float:
            def ask(vector: list[float]) -> None:
                found.append(set(session.run(query, parameters, vector=vector).single(strict=True)[0]))

            ask(vectors[0])
            found.clear()
            return milliseconds(ask, vectors)["p50"]

        figures: dict[str, Any] = {"scan_ms": timed(SCAN, ns="large")}
        truth = list(found)
        for name, index in indexes.items():
            for k in DEPTHS:
                ms = timed(INDEX.format(index=index), key=namespace_key("large"), k=k)
                share = statistics.mean(len(a & b) / 10 for a, b in zip(truth, found, strict=True))
                figures[f"{name}_{k}"] = {"ms": ms, "found_percent": 100 * share}
    return figures


def quantized(driver: neo4j.Driver, vectors: list[list[float]]) -> dict[str, Any]:
    # Two indexes may not have the same properties, so one filters on another.
    kinds = {"scalar": "", "binary": ", p.kind"}
    for kind, more in kinds.items():
        driver.execute_query(QUANTIZED.format(kind=kind, more=more))
    driver.execute_query("CALL db.awaitIndexes(600)")
    figures = vector_search(driver, vectors, {"none": "kgmem_vector_1"} | {kind: kind for kind in kinds})
    for kind in kinds:
        driver.execute_query(f"DROP INDEX {kind}")
    return figures


def grow(client: Memory, driver: neo4j.Driver, blender: Blender) -> dict[str, Any]:
    large, small, asked = client.for_namespace("large"), client.for_namespace("small"), questions(150)
    vectors = [blender.embed_query(question) for question in asked[:30]]
    small.ingest(blender.sessions(0, 400))
    figures, stored = {}, 0
    for size in SIZES:
        large.ingest(blender.sessions(stored, size - 1_000))
        rate = 1_000 / seconds(lambda: large.ingest(blender.sessions(size - 1_000, size)))  # noqa: B023
        milliseconds(partial(large.recall, where=MOST_PASS), questions(450)[150:])
        figures[str(size)] = {
            "write_per_second": rate,
            "recall": milliseconds(large.recall, asked),
            "where_recall": milliseconds(partial(large.recall, where=MOST_PASS), asked),
            "narrow_recall": milliseconds(partial(large.recall, where=A_TENTH_PASS), asked),
            "small_recall": milliseconds(small.recall, asked),
            "vectors": quantized(driver, vectors)
            if size == SIZES[1]
            else vector_search(driver, vectors, {"none": "kgmem_vector_1"}),
        }
        stored = size
        print(size, figures[str(size)], flush=True)
    first, last = figures[str(SIZES[0])], figures[str(SIZES[-1])]
    return figures | {
        "recall_growth": last["recall"]["p50"] / first["recall"]["p50"],
        "where_over_plain": last["where_recall"]["p50"] / last["recall"]["p50"],
        "small_growth": last["small_recall"]["p50"] / first["small_recall"]["p50"],
        "write_rate_kept": last["write_per_second"] / first["write_per_second"],
    }


def many_namespaces(client: Memory, blender: Blender) -> dict[str, Any]:
    def write(number: int) -> None:
        client.for_namespace(f"tenant-{number}").ingest(blender.sessions(0, 5, turns=5))

    first, last = milliseconds(write, range(100)), milliseconds(write, range(100, NAMESPACES))
    return {
        "first_write_ms": first["p50"],
        "later_write_ms": last["p50"],
        "small_recall": milliseconds(client.for_namespace("small").recall, questions(150)),
    }


def peak_mb(pid: int | str) -> float:
    """Linux's record of the most memory that a process has held."""
    _, _, rest = Path(f"/proc/{pid}/status").read_text().partition("VmHWM:")
    return int(rest.split()[0]) * 1024 / 1e6


def half_million(server: LocalServer, blender: Blender, at_ten_thousand: float) -> dict[str, Any]:
    asked, figures = questions(900), {}
    for memory in ("4g", "1280m"):
        with (
            mock.patch.dict(os.environ, KGMEM_SERVER_MEMORY=memory),
            running(server) as (driver, _),
            lean_client(driver, blender) as large,
        ):
            if not figures:
                large.ingest(blender.sessions(SIZES[-1], HALF_MILLION))
                assert large.status().counts["messages"] == HALF_MILLION
            milliseconds(large.recall, 2 * asked[150:])
            recall = milliseconds(large.recall, asked[:150])
            figures[memory] = recall | {"over_ten_thousand": recall["p50"] / at_ten_thousand}
            print(memory, figures[memory], *server.notes(), flush=True)
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--half-million", action="store_true")
    options, blender = parser.parse_args(), Blender()
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as home:
        server = LocalServer(Path(home))
        with running(server) as (driver, pid), lean_client(driver, blender) as client:
            warm_up(client, blender)
            figures = grow(client, driver, blender) | {"namespaces": many_namespaces(client, blender)}
            (messages,) = driver.execute_query("MATCH (m:Message) RETURN count(m)").records[0]
            figures |= {"server_mb": peak_mb(pid), "client_mb": peak_mb("self")}

        # Only a stopped server has written everything out.
        files = next(Path(home).rglob("databases/neo4j")).rglob("*")
        figures["kb_per_message"] = sum(f.stat().st_size for f in files if f.is_file()) / 1e3 / messages
        save("scale", figures)
        if options.half_million:
            save("half_million", half_million(server, blender, figures[str(SIZES[1])]["recall"]["p50"]))


if __name__ == "__main__":
    main()
