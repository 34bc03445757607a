"""Makes the local server's start cache, by using a scratch server as a client would."""

import os
import random
import sys
from collections.abc import Sequence
from pathlib import Path

from kgmem import Memory
from kgmem.server import LocalServer
from kgmem.server.distribution import NEO4J, Distribution
from kgmem.server.local import ABANDONED_SECONDS
from kgmem.server.start_cache import StartCache

SAMPLE = Path(__file__).parent / "cli" / "demo" / "files"
QUESTIONS = (
    "Where does Maya live?",
    "What did I say last week?",
    "Where did we leave off?",
    "Any allergies?",
)
ROUNDS = 10


class RandomEmbedder:
    """Only Neo4j is being trained, so no model need be loaded or fetched."""

    name, dimensions, max_tokens = "rehearsal", 384, 256

    def embed_query(self, text: str) -> list[float]:
        draw = random.Random(text).random
        return [draw() - 0.5 for _ in range(self.dimensions)]

    def embed_documents(self, texts: Sequence[str]) -> list[list[float]]:
        return list(map(self.embed_query, texts))


def rehearse(home: Path, distribution: Distribution) -> None:
    server = LocalServer(home, idle_seconds=ABANDONED_SECONDS, distribution=distribution)
    try:
        lease = server.acquire()
        address = lease.address
        with Memory(
            uri=address.uri, auth=(address.username, address.password), embedder=RandomEmbedder()
        ) as memory:
            _use(memory)
    finally:
        server.stop()


def _use(memory: Memory) -> None:
    memory.configure(user_name="Maya")
    memory.ingest(SAMPLE)
    for number in range(ROUNDS):
        city = ("Lisbon", "Oslo")[number % 2]
        memory.add(f"I moved to {city}. I have been to {number + 2} concerts with Ana.", session_id="chat")
        for question in QUESTIONS:
            memory.recall(question)
        memory.context(QUESTIONS[0], session_id="chat")
    memory.facts()
    memory.status()


if __name__ == "__main__":
    for name in ("KGMEM_LLM", "KGMEM_SERVER_MEMORY", "NEO4J_DATABASE"):
        os.environ.pop(name, None)
    library = Path(sys.argv[1])
    # The cache's own setting may be relative to a folder that this process is not in.
    os.environ |= {
        "KGMEM_CACHE": str(library.parents[1]),
        "KGMEM_SPACY_MODEL": "blank",
        "KGMEM_TIMEOUT": "300",
    }
    StartCache(NEO4J, library).make(rehearse)
