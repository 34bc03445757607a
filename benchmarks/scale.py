"""Growth to 100,000 messages in a namespace and 2,000 namespaces in a database, on a local server.

Each message joins halves of two LoCoMo turns, and its vector is a blend of theirs, so the model's time is
left out of the write rates. Questions are embedded for real, and everything goes through the public client.
"""

import random
import resource
import statistics
import tempfile
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

import neo4j
import numpy as np
import psutil

from benchmarks.common import save
from benchmarks.timing import milliseconds, questions, seconds, talk
from kgmem import Memory, Message, Session
from kgmem.language.embeddings import DEFAULT_EMBEDDER, hub
from kgmem.language.embeddings.local import Encoded, OnnxEmbedder
from kgmem.server import LocalServer
from kgmem.store.keys import namespace_key

SIZES = (1_000, 10_000, 100_000)
NAMESPACES = 2_000
TURNS_A_SESSION = 25
DEPTHS = (20, 60, 200)

INDEX = """CYPHER 25 MATCH (p:KgmemPassage)
SEARCH p IN (VECTOR INDEX {index} FOR $vector WHERE p.ns_key = $key LIMIT $k) RETURN collect(p.id)"""
SCAN = """MATCH (p:KgmemItem {namespace: $ns}) WHERE p.id IS NOT NULL AND p.vector_1 IS NOT NULL
WITH p ORDER BY vector.similarity.cosine(p.vector_1, $vector) DESC LIMIT 10 RETURN collect(p.id)"""
QUANTIZED = """CYPHER 25 CREATE VECTOR INDEX {kind} FOR (p:KgmemPassage) ON p.vector_1 WITH [p.ns_key{more}]
OPTIONS {{indexConfig: {{`vector.dimensions`: 384, `vector.quantization.type`: '{kind}'}}}}"""


class Blender(OnnxEmbedder):
    """The default model, but for texts made by `sessions`, whose parts it has encoded before."""

    def __init__(self) -> None:
        super().__init__(DEFAULT_EMBEDDER, hub.fetch(DEFAULT_EMBEDDER))
        turns = [message.text.split() for session in talk(3_000) for message in session.messages]
        halves = sorted({" ".join(words[len(words) // 2 :]) for words in turns})
        self._parts = dict(
            zip(halves, self.map_documents(halves, lambda text, encoded: encoded), strict=True)
        )
        self._random = random.Random(0)

    def encode_document(self, text: str) -> Encoded:
        first, _, second = text.partition("\n")
        if not second or first not in self._parts or second not in self._parts:
            return super().encode_document(text)
        a, b, shift = self._parts[first], self._parts[second], len(first) + 1
        vector = a.vector + b.vector
        spans = [*a.spans, *((start + shift, end + shift) for start, end in b.spans)]
        return Encoded(vector / np.linalg.norm(vector), np.vstack([a.token_vectors, b.token_vectors]), spans)

    def sessions(self, start: int, stop: int, turns: int = TURNS_A_SESSION) -> Iterator[Session]:
        halves = list(self._parts)
        for number in range(start // turns, stop // turns):
            messages = [
                Message(
                    text="\n".join(self._random.sample(halves, 2)), speaker=("Caroline", "Melanie")[turn % 2]
                )
                for turn in range(turns)
            ]
            yield Session(
                id=str(number),
                at=datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=8 * number),
                messages=messages,
            )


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
    vectors = [blender.embed_query(question) for question in asked[:12]]
    small.ingest(blender.sessions(0, 400))
    figures, stored = {}, 0
    for size in SIZES:
        large.ingest(blender.sessions(stored, size - 1_000))
        rate = 1_000 / seconds(lambda: large.ingest(blender.sessions(size - 1_000, size)))  # noqa: B023
        milliseconds(large.recall, asked[:40])
        figures[str(size)] = {
            "write_per_second": rate,
            "recall": milliseconds(large.recall, asked),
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


def main() -> None:
    blender = Blender()
    with tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as home:
        server = LocalServer(Path(home))
        address = server.start()
        try:
            with (
                neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver,
                Memory("warm-up", driver=driver, embedder=blender) as client,
            ):
                client.ingest(blender.sessions(0, 2_000))
                milliseconds(client.recall, questions(600))
                client.forget(everything=True)

                figures = grow(client, driver, blender)
                files = next(Path(home).rglob("databases/neo4j")).rglob("*")
                disk = sum(file.stat().st_size for file in files if file.is_file())
                figures |= {"kb_per_message": disk / 1e3 / SIZES[-1]}
                figures["server_mb"] = psutil.Process(address.pid).memory_info().rss / 1e6
                figures["namespaces"] = many_namespaces(client, blender)
                large = client.for_namespace("large")
                figures["forget_seconds"] = seconds(lambda: large.forget(before="2100-01-01"))
                assert not any(large.status().counts.values())
                figures["server_mb"] = max(
                    figures["server_mb"], psutil.Process(address.pid).memory_info().rss / 1e6
                )
                figures["client_mb"] = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
        finally:
            server.stop()
    save("scale", figures)


if __name__ == "__main__":
    main()
