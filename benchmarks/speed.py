"""One recall, one add, bulk ingest, stored links and start-up, each beside what it is compared with."""

import os
import statistics
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any

from benchmarks.common import save, scratch_server
from benchmarks.timing import milliseconds, questions, seconds, talk
from kgmem import Memory, Session
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder
from kgmem.models.spacy_pipeline import Pipeline

MESSAGES = 1_000
LONG_SESSION = 20_000


def ingest(memory: Memory, sessions: list[Session]) -> dict[str, float]:
    texts = [message.text for session in sessions for message in session.messages]
    embedder, pipeline = load_embedder(DEFAULT_EMBEDDER), Pipeline()
    pipeline.entities(texts[:20])

    def models() -> None:
        with ThreadPoolExecutor(1) as beside:
            beside.submit(pipeline.entities, texts)
            embedder.embed_documents(texts)

    alone, first = seconds(models), seconds(lambda: memory.ingest(sessions))
    return {
        "seconds": first,
        "per_second": len(texts) / first,
        "models_per_second": len(texts) / alone,
        "over_models": first / alone,
        "again_percent": 100 * seconds(lambda: memory.ingest(sessions)) / first,
    }


def add(memory: Memory, recall_ms: float) -> dict[str, float]:
    turns = [m.to_dict() | {"id": None} for session in talk(MESSAGES + 150) for m in session.messages][
        MESSAGES:
    ]
    # Tool turns need no model, so the long session is quick to fill.
    filler = [{"role": "tool", "content": str(number)} for number in range(LONG_SESSION)]
    memory.add(filler, session_id="long")
    figures = {}
    for session in ("warm-up", "short", "long"):
        figures[f"{session}_ms"] = milliseconds(partial(memory.add, session_id=session), turns)["p50"]
    del figures["warm-up_ms"]
    return figures | {"over_recall": max(figures.values()) / recall_ms}


def links(memory: Memory, sessions: list[Session], plain_seconds: float) -> dict[str, float]:
    memory.configure(stored_links=True)
    taken = seconds(lambda: memory.ingest(sessions))
    shares = []
    for message in memory.messages()[::10]:
        stored = {
            n.id for n in memory.neighbours(message.id) if n.relationship == "SIMILAR_TO" and n.outgoing
        }
        read = [hit.id for hit in memory.similar(message.id, limit=20) if hit.kind == "message"][:5]
        shares.append(len(stored.intersection(read)) / 5)
    return {"over_plain": taken / plain_seconds, "agree_percent": 100 * statistics.mean(shares)}


def start_up(server: dict[str, Any], namespace: str) -> dict[str, float]:
    environment = dict(os.environ)
    if server:
        environment |= {"NEO4J_URI": server["uri"], "NEO4J_PASSWORD": server["auth"][1]}

    def run(*arguments: str) -> float:
        call = partial(
            subprocess.run, [sys.executable, *arguments], env=environment, check=True, capture_output=True
        )
        return statistics.median(seconds(call) for _ in range(5))

    return {
        "import_seconds": run("-c", "import kgmem"),
        "import_client_seconds": run("-c", "from kgmem import Memory"),
        "recall_command_seconds": run("-m", "kgmem", "recall", questions(1)[0], "--namespace", namespace),
    }


def main() -> None:
    sessions = talk(MESSAGES)
    with scratch_server() as server, Memory("speed-warm-up", **server) as client:
        # The JVM compiles as it goes, so a fresh server is slower than any that has been used.
        for _ in range(3):
            client.forget(everything=True)
            client.ingest(sessions)
        milliseconds(client.recall, questions(600) * 2)
        memory = client.for_namespace("speed")
        figures: dict[str, Any] = {"spacy": "trained" if Pipeline().trained else "blank"}
        figures["ingest"] = ingest(memory, sessions)
        figures["recall"] = milliseconds(memory.recall, questions(300))
        figures["start_up"] = start_up(server, "speed")
        figures["add"] = add(memory, figures["recall"]["p50"])
        figures["links"] = links(client.for_namespace("speed-links"), sessions, figures["ingest"]["seconds"])
        for namespace in ("speed-warm-up", "speed", "speed-links") if not server else ():
            client.for_namespace(namespace).forget(everything=True)
    save("speed", figures)


if __name__ == "__main__":
    main()
