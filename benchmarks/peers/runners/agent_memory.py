"""neo4j-agent-memory's short-term memory. Its search reads vectors only, so no entities are extracted."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager

import neo4j
from neo4j_agent_memory import BoltSettings, MemoryClient

from benchmarks.peers.embedder import DIMENSIONS, MiniLM
from benchmarks.peers.job import Conversation, Job, K, Runner

_OTHERS_DATA = "MATCH (n) WHERE NOT n:Kgmem OR n:Message OR n:Entity OR n:Fact RETURN 1 LIMIT 1"


class Embedder:
    dimensions = DIMENSIONS

    def __init__(self, model: MiniLM) -> None:
        self._model = model

    async def embed(self, text: str) -> list[float]:
        return self._model.one(text)

    async def embed_batch(self, texts: list[str]) -> list[list[float]]:
        return self._model.many(texts)


class AgentMemory:
    def __init__(
        self, client: MemoryClient, loop: asyncio.AbstractEventLoop, driver: neo4j.Driver, model: MiniLM
    ) -> None:
        self._messages, self._driver, self._model = client.short_term, driver, model
        self._run = loop.run_until_complete

    def ingest(self, conversation: Conversation) -> None:
        # As one session in one batch: its search ignores sessions, and this is its fastest way in.
        messages = [
            {"role": "user", "content": t.line, "timestamp": t.at.isoformat(), "metadata": {"turn": t.id}}
            for t in conversation.turns
        ]
        self._run(self._messages.add_messages_batch("peers", messages, batch_size=len(messages)))

    def search(self, question: str) -> list[str]:
        found = self._run(self._messages.search_messages(question, limit=K, threshold=0))
        return [message.metadata["turn"] for message in found]

    def clear(self) -> None:
        _delete_nodes(self._driver)

    def embed(self, text: str) -> list[float]:
        return self._model.one(text)


@contextmanager
def running(job: Job) -> Iterator[Runner]:
    logging.getLogger("neo4j.notifications").setLevel(logging.ERROR)  # a deprecation notice with each search
    settings = BoltSettings(
        neo4j={"uri": job.uri, "username": job.auth[0], "password": job.auth[1]},
        extraction={"extractor_type": "none", "enable_llm_fallback": False},
    )
    model = MiniLM(job)
    with ExitStack() as stack:
        driver = stack.enter_context(neo4j.GraphDatabase.driver(job.uri, auth=job.auth))
        if driver.execute_query(_OTHERS_DATA).records:
            raise SystemExit(
                "neo4j-agent-memory constrains and rewrites every Message, Entity and Fact node, "
                "so it needs an empty database. Unset NEO4J_URI to get one."
            )
        stack.enter_context(_restoring(driver))
        loop = stack.enter_context(closing(asyncio.new_event_loop()))
        client = MemoryClient(settings, embedder=Embedder(model))
        stack.callback(lambda: loop.run_until_complete(client.close()))
        loop.run_until_complete(client.connect())
        driver.execute_query("CALL db.awaitIndexes()")
        yield AgentMemory(client, loop, driver, model)


@contextmanager
def _restoring(driver: neo4j.Driver) -> Iterator[None]:
    """Afterwards removes the peer's nodes, and the constraints and indexes that were not there before."""

    def names(kind: str) -> set[str]:
        return {record["name"] for record in driver.execute_query(f"SHOW {kind} YIELD name").records}

    before = {kind: names(kind) for kind in ("CONSTRAINT", "INDEX")}
    try:
        yield
    finally:
        _delete_nodes(driver)
        for kind, kept in before.items():
            for name in names(kind) - kept:
                driver.execute_query(f"DROP {kind} $name", name=name)


def _delete_nodes(driver: neo4j.Driver) -> None:
    driver.execute_query("MATCH (n:(Conversation|Message|SchemaMigration)&!Kgmem) DETACH DELETE n")
