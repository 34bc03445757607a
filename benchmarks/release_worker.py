"""Runs under either release, so it uses only what 0.1.0 and its benchmarks had.

With arguments it is a short-lived script. Without, it does the tasks named on its input, a line each.
"""

import json
import sys
import time
import uuid
from collections.abc import Iterator
from itertools import islice

NAMESPACE = "asked"
QUESTION = "When did Caroline go to the support group?"
QUESTIONS_A_ROUND = 40
ROUNDS = 5
FORGOTTEN = 100_000


def script(said: str) -> dict[str, float]:
    started = time.perf_counter()
    from kgmem import Memory

    with Memory(NAMESPACE) as memory:
        memory.recall(QUESTION).context()
        recalled = time.perf_counter()
        memory.for_namespace(uuid.uuid4().hex).add(said, session_id="chat")
        return {"recall": recalled - started, "add": time.perf_counter() - recalled}


class Tasks:
    def __init__(self) -> None:
        from benchmarks import timing
        from kgmem import Memory

        self._timing, self._memory = timing, Memory(NAMESPACE)
        self._unasked: Iterator[str] = iter(timing.questions(QUESTIONS_A_ROUND * ROUNDS))

    def fill(self) -> None:
        """Java compiles as it goes, so a fresh server is slower than any that has been used."""
        self._memory.ingest(self._timing.talk(1_000))
        for question in 3 * self._timing.questions(900)[QUESTIONS_A_ROUND * ROUNDS :]:
            self._memory.recall(question)

    def recall(self) -> list[float]:
        times = []
        for question in islice(self._unasked, QUESTIONS_A_ROUND):
            times.append(self._timing.seconds(lambda: self._memory.recall(question)))  # noqa: B023
        return times

    def ingest_locomo(self) -> list[float]:
        return self._ingest(self._timing.talk(1_000))

    def ingest_long_chats(self) -> list[float]:
        from benchmarks.common import LONGMEMEVAL
        from kgmem.evaluation.datasets import Dataset

        return self._ingest(next(iter(Dataset(LONGMEMEVAL))).sessions[:25])

    def forget(self) -> list[float]:
        import os

        from benchmarks.blends import Blender
        from kgmem import Memory

        os.environ["KGMEM_SPACY_MODEL"] = "blank"
        blender = Blender()
        with Memory("forgotten", embedder=blender, extractor="none") as memory:
            memory.ingest(blender.sessions(0, FORGOTTEN))
            seconds = self._timing.seconds(lambda: memory.forget(before="2100-01-01"))
            assert not any(memory.status().counts.values())
        return [seconds]

    def _ingest(self, sessions: list) -> list[float]:
        fresh = self._memory.for_namespace(uuid.uuid4().hex)
        return [self._timing.seconds(lambda: fresh.ingest(sessions))]


if __name__ == "__main__":
    if sys.argv[1:]:
        print(json.dumps(script(sys.argv[1])))
    else:
        tasks = Tasks()
        for line in sys.stdin:
            print(json.dumps(getattr(tasks, line.strip())()), flush=True)
