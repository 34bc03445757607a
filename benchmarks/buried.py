"""Recall's quality at 100,000 messages, by the vector index and by an exact search.

One LoCoMo conversation lies among all the other development talk, with real vectors, and blends of the other
conversations' turns fill the rest. With --home the store is kept, and a second run only asks.
"""

import argparse
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from unittest import mock

from benchmarks.blends import TURNS_A_SESSION, Blender, lean_client, running
from benchmarks.common import LONGMEMEVAL, save
from benchmarks.timing import corpora, talk
from kgmem import Memory, Session
from kgmem.evaluation import metrics
from kgmem.evaluation.datasets import Dataset
from kgmem.evaluation.questions import Corpus
from kgmem.server import LocalServer
from kgmem.store.schema import Server

MESSAGES = 100_000


def chats() -> Iterator[Session]:
    """LongMemEval's sessions. Its questions share some, which come once."""
    seen = set()
    for corpus in Dataset(LONGMEMEVAL):
        for session in corpus.sessions:
            texts = tuple(message.text for message in session.messages)
            if texts and texts not in seen:
                seen.add(texts)
                messages = [replace(message, id="") for message in session.messages]
                yield replace(session, id=f"chat-{len(seen)}", messages=messages)


def bury(client: Memory, lean: Memory, blender: Blender, own: Corpus, others: list[Session]) -> int:
    """Gives how many of the messages are real."""
    client.for_namespace("alone").ingest(own.sessions)
    client.ingest([*own.sessions, *others])
    real = sum(len(session.messages) for session in (*own.sessions, *others, *chats()))
    lean.ingest(chats())
    lean.ingest(blender.sessions(0, MESSAGES - real + TURNS_A_SESSION - 1))
    return real


def recall_at_ten(memory: Memory, corpus: Corpus) -> float:
    found = []
    for question in corpus.questions:
        hits = memory.recall(question.text, scope="session", now=question.now)
        found.append(100 * metrics.recall(question.evidence, [hit.id for hit in hits]))
    return fmean(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", type=Path)
    home = parser.parse_args().home
    first = corpora()[0]
    own = replace(first, questions=[question for question in first.questions if question.tests_recall])
    others = [session for session in talk(MESSAGES) if not session.id.startswith(f"{own.name}/")]
    blender = Blender(others)
    with (
        tempfile.TemporaryDirectory(prefix="kgmem-benchmark-") as scratch,
        running(LocalServer(home or Path(scratch))) as (driver, _),
        Memory("large", driver=driver, embedder=blender) as client,
        lean_client(driver, blender) as lean,
    ):
        real = bury(client, lean, blender, own, others)
        figures = {
            "messages": client.status().counts["messages"],
            "real": real,
            "questions": len(own.questions),
        }
        figures["alone"] = recall_at_ten(client.for_namespace("alone"), own)
        figures["indexed"] = recall_at_ten(client, own)
        print(figures, flush=True)
        with mock.patch.object(Server, "filters_vectors", False):
            figures["exact"] = recall_at_ten(client, own)
    save("buried", figures | {"lost": figures["exact"] - figures["indexed"]})


if __name__ == "__main__":
    main()
