"""neo4j-graphrag's hybrid retriever. It has no way of its own to store chat turns, so one statement does."""

import re
from collections.abc import Iterator
from contextlib import contextmanager

import neo4j
from neo4j_graphrag.indexes import create_vector_index, drop_index_if_exists
from neo4j_graphrag.retrievers import HybridRetriever

from benchmarks.peers.embedder import DIMENSIONS, MiniLM
from benchmarks.peers.job import Conversation, Job, K, Runner

FETCHED = 50
VECTOR_WEIGHT = 0.85  # the best of those tried on the default conversations

_VECTORS, _WORDS = "graphrag_peer_vectors", "graphrag_peer_words"
# The library's own helper cannot choose an analyzer, and the default one does not stem.
_CREATE_WORDS = (
    f"CREATE FULLTEXT INDEX {_WORDS} IF NOT EXISTS FOR (n:GraphragPeerTurn) ON EACH [n.text] "
    "OPTIONS {indexConfig: {`fulltext.analyzer`: 'english'}}"
)
_WRITE = """
UNWIND $rows AS row
CREATE (n:GraphragPeerTurn {id: row.id, text: row.text})
WITH n, row CALL db.create.setNodeVectorProperty(n, 'embedding', row.vector)
"""


class Graphrag:
    def __init__(self, driver: neo4j.Driver, model: MiniLM) -> None:
        self._driver, self._model = driver, model
        create_vector_index(driver, _VECTORS, "GraphragPeerTurn", "embedding", DIMENSIONS, "cosine")
        driver.execute_query(_CREATE_WORDS)
        driver.execute_query("CALL db.awaitIndexes()")
        self._retriever = HybridRetriever(
            driver, _VECTORS, _WORDS, return_properties=["id", "text"], neo4j_database="neo4j"
        )

    def ingest(self, conversation: Conversation) -> None:
        turns = conversation.turns
        vectors = self._model.many([turn.line for turn in turns])
        rows = [{"id": t.id, "text": t.line, "vector": v} for t, v in zip(turns, vectors, strict=True)]
        self._driver.execute_query(_WRITE, rows=rows)

    def search(self, question: str) -> list[str]:
        # The retriever hands its text to Lucene as it is, where "?" is a wildcard and "/" an error.
        words = re.sub(r"[^\w']+", " ", question.lower())
        result = self._retriever.get_search_results(
            words, self.embed(question), top_k=FETCHED, ranker="linear", alpha=VECTOR_WEIGHT
        )
        return [record["node"]["id"] for record in result.records[:K]]

    def clear(self) -> None:
        _delete_turns(self._driver)

    def embed(self, text: str) -> list[float]:
        return self._model.one(text)


@contextmanager
def running(job: Job) -> Iterator[Runner]:
    with neo4j.GraphDatabase.driver(job.uri, auth=job.auth, telemetry_disabled=True) as driver:
        try:
            yield Graphrag(driver, MiniLM(job))
        finally:
            _delete_turns(driver)
            drop_index_if_exists(driver, _VECTORS)
            drop_index_if_exists(driver, _WORDS)


def _delete_turns(driver: neo4j.Driver) -> None:
    driver.execute_query("MATCH (n:GraphragPeerTurn) DELETE n")
