"""kgmem, through its public client and with its defaults."""

import uuid
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from datetime import datetime

from benchmarks.peers.job import Conversation, Job, K, Runner
from kgmem import Memory, Message, Session
from kgmem.models.embedders import DEFAULT_EMBEDDER, load_embedder


class Kgmem:
    def __init__(self, job: Job, stack: ExitStack) -> None:
        self._clients = {}
        for conversation in (job.warm_up, *job.conversations):
            client = Memory(
                uri=job.uri, auth=job.auth, embedder=DEFAULT_EMBEDDER, ranking=conversation.ranking
            )
            self._clients[conversation.ranking] = stack.enter_context(client)
        self._memory = self._fresh(client)
        self._now: datetime | None = None

    def ingest(self, conversation: Conversation) -> None:
        self._memory = self._fresh(self._clients[conversation.ranking])
        report = self._memory.ingest(
            Session(
                id=f"session_{number}",
                messages=[Message(id=t.id, speaker=t.speaker, text=t.text, at=t.at) for t in turns],
            )
            for number, turns in enumerate(conversation.sessions, 1)
        )
        if report.rejected or report.pending:
            raise SystemExit(f"kgmem left work undone, so its rate would flatter: {report}")
        self._now = max(turn.at for turn in conversation.turns)

    def search(self, question: str) -> list[str]:
        return [hit.id for hit in self._memory.recall(question, limit=K, scope="session", now=self._now)]

    def clear(self) -> None:
        self._memory.forget(everything=True)

    def embed(self, text: str) -> list[float]:
        return list(load_embedder(DEFAULT_EMBEDDER).embed_query(text))

    @staticmethod
    def _fresh(client: Memory) -> Memory:
        return client.for_namespace(f"kgmem-peers-{uuid.uuid4().hex}")


@contextmanager
def running(job: Job) -> Iterator[Runner]:
    with ExitStack() as stack:
        runner = Kgmem(job, stack)
        try:
            yield runner
        finally:
            runner.clear()
