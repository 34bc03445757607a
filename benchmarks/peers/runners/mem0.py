"""mem0 on its default store, an embedded Qdrant, with its keyword search and without an LLM."""

import tempfile
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import spacy
from fastembed import SparseTextEmbedding
from mem0 import Memory
from mem0.utils import spacy_models
from spacy.lang.en.stop_words import STOP_WORDS

from benchmarks.peers.embedder import DIMENSIONS, MiniLM
from benchmarks.peers.job import Conversation, Job, K, Runner

_USER = "peers"
_UNUSED = {"provider": "openai", "config": {"api_key": "none"}}  # mem0 builds them, but neither is called


class Mem0:
    def __init__(self, job: Job) -> None:
        self._folder, self._model = job.folder, MiniLM(job)
        # mem0 would download both. All that the BM25 "model" holds is a list of stop words.
        spacy_models._nlp_full = spacy.load(job.spacy_model)
        spacy_models._nlp_lemma = spacy.load(job.spacy_model, disable=["ner", "parser"])
        self._bm25 = SparseTextEmbedding("Qdrant/bm25", specific_model_path=job.folder, stopwords=STOP_WORDS)
        self._memory = self._open()
        self._turn_ids: dict[str, str] = {}

    def ingest(self, conversation: Conversation) -> None:
        messages = [{"role": "user", "content": turn.line} for turn in conversation.turns]
        added = self._memory.add(messages, user_id=_USER, infer=False)["results"]
        self._turn_ids = {item["id"]: turn.id for item, turn in zip(added, conversation.turns, strict=True)}

    def search(self, question: str) -> list[str]:
        found = self._memory.search(question, top_k=K, threshold=0, filters={"user_id": _USER})
        return [self._turn_ids[item["id"]] for item in found["results"]]

    def clear(self) -> None:
        self.close()
        self._memory = self._open()

    def embed(self, text: str) -> list[float]:
        return list(self._memory.embedding_model.embed(text, "search"))

    def close(self) -> None:
        self._memory.vector_store.client.close()
        self._memory.close()

    def _open(self) -> Memory:
        folder = Path(tempfile.mkdtemp(dir=self._folder))
        store = {"path": str(folder / "qdrant"), "embedding_model_dims": DIMENSIONS}
        memory = Memory.from_config(
            {
                "vector_store": {"provider": "qdrant", "config": store},
                "history_db_path": str(folder / "history.db"),
                "embedder": _UNUSED,
                "llm": _UNUSED,
            }
        )
        memory.embedding_model = SimpleNamespace(
            embed=lambda text, _action: self._model.one(text),
            embed_batch=lambda texts, _action: self._model.many(texts),
        )
        memory.vector_store._bm25_encoder = memory.entity_store._bm25_encoder = self._bm25
        return memory


@contextmanager
def running(job: Job) -> Iterator[Runner]:
    warnings.filterwarnings("ignore", "Payload indexes have no effect")  # of its empty entity store
    runner = Mem0(job)
    try:
        yield runner
    finally:
        runner.close()
