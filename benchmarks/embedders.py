"""Recall on LoCoMo, speed and size of the default embedder and of the folders or names given.

Every conversation is ranked by weights fitted on the other five: with the default embedder, which is what
a user who only changes the embedder gets, and with the embedder itself. `--speed` measures only the speeds
again, and needs no database. The recall part changes the store's embedder, so it never uses NEO4J_URI.
"""

import argparse
import os
import time
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, median
from typing import Any
from unittest import mock

from benchmarks.common import LOCOMO, load, save, scratch_server
from benchmarks.ranking import Folds, folds_of, held_out, ingest, recall_of
from kgmem import Memory
from kgmem.evaluation.datasets import Dataset
from kgmem.models.embedders import DEFAULT_EMBEDDER, canonical_name, load_embedder
from kgmem.models.embedders.hub import fetch
from kgmem.models.embedders.layout import read_layout
from kgmem.models.sketches import sketched_documents, sketched_query
from kgmem.recall import Ranking, load_ranking


class VectorsOnly:
    """The default embedder as a hosted one would be: with no vectors for words."""

    def __init__(self) -> None:
        model = load_embedder(DEFAULT_EMBEDDER)
        self.name, self.dimensions, self.max_tokens = model.name, model.dimensions, model.max_tokens
        self._model = model

    def embed_query(self, text: str) -> list[float]:
        return list(self._model.embed_query(text))  # a copy has no words

    def embed_documents(self, texts: Sequence[str]) -> list[list[float]]:
        return list(map(list, self._model.embed_documents(texts)))


def key_of(name: str) -> str:
    return Path(name).name.replace(".", "_")


def recalls(names: Sequence[str]) -> dict[str, dict[str, float]]:
    start, folds = load_ranking("fitted"), {}
    with (
        mock.patch.dict(os.environ, NEO4J_URI="", KGMEM_SPACY_MODEL="blank"),
        scratch_server() as server,
        Memory(**server, embedder=DEFAULT_EMBEDDER, extractor="none") as memory,
    ):
        corpora = ingest(memory, Dataset(LOCOMO))
        with Memory(**server, embedder=VectorsOnly()) as plain:
            folds["vectors_only"] = folds_of(plain, [corpora], start.weights)
        for name in names:
            memory.reembed(name)
            folds[key_of(name)] = folds_of(memory, [corpora], start.weights)
    usual = _rankings(folds[key_of(DEFAULT_EMBEDDER)], start)
    figures = {}
    for key, own in folds.items():
        figures[key] = {"recall": _mean(own, usual), "refitted": _mean(own, _rankings(own, start))}
    return figures


def speed_and_size(name: str) -> dict[str, float]:
    corpus, embedder = next(iter(Dataset(LOCOMO))), load_embedder(name)
    texts = [message.text for session in corpus.sessions for message in session.messages]
    query_seconds = []
    for question in corpus.questions:
        started = time.perf_counter()
        sketched_query(embedder, question.text)
        query_seconds.append(time.perf_counter() - started)
    started = time.perf_counter()
    sketched_documents(embedder, texts)
    seconds = time.perf_counter() - started
    layout = read_layout(Path(name) if Path(name).is_absolute() else fetch(name))
    return {
        "messages_a_second": len(texts) / seconds,
        "query_ms": 1000 * median(query_seconds),
        "megabytes": (layout.weights.stat().st_size + layout.tokenizer.stat().st_size) / 1e6,
        "max_tokens": embedder.max_tokens,
    }


def _rankings(folds: Folds, start: Ranking) -> list[Ranking]:
    return [ranking for _, ranking in held_out(folds, start)]


def _mean(folds: Folds, rankings: Sequence[Ranking]) -> float:
    found = []
    for fold, ranking in zip(folds, rankings, strict=True):
        found += [recall_of(example, ranking) for example in fold]
    return 100 * fmean(found)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("embedders", nargs="*", help="folders or hub names of ONNX models")
    parser.add_argument("--speed", action="store_true", help="keep the saved recall")
    arguments = parser.parse_args()
    names = [DEFAULT_EMBEDDER, *map(canonical_name, arguments.embedders)]
    models: dict[str, Any] = load("embedders")["models"] if arguments.speed else recalls(names)
    for name in names:
        models[key_of(name)] = models.get(key_of(name), {}) | speed_and_size(name)
    save("embedders", {"models": models})


if __name__ == "__main__":
    main()
