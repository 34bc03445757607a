"""kgmem's default embedder for the peers' environments, which cannot import kgmem."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnxruntime
from tokenizers import Tokenizer

from benchmarks.peers.job import Job

DIMENSIONS = 384

_MAX_TOKENS = 256
_MAX_WORKERS = 8
_TEXTS_PER_WORKER = 4


class MiniLM:
    """Like kgmem's, it spreads a batch over the cores text by text: padding would change int8 vectors."""

    def __init__(self, job: Job) -> None:
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(job.weights, options, ["CPUExecutionProvider"])
        self._tokenizer = Tokenizer.from_file(str(job.tokenizer))
        self._tokenizer.no_padding()
        self._tokenizer.enable_truncation(_MAX_TOKENS)

    def one(self, text: str) -> list[float]:
        ids = np.array([self._tokenizer.encode(text).ids], dtype=np.int64)
        inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = self._session.run(None, inputs)[0][0].mean(axis=0)
        return list((mean / np.linalg.norm(mean)).tolist())

    def many(self, texts: Sequence[str]) -> list[list[float]]:
        workers = min(_MAX_WORKERS, os.cpu_count() or 1, len(texts) // _TEXTS_PER_WORKER)
        if workers < 2:
            return [self.one(text) for text in texts]
        with ThreadPoolExecutor(workers) as pool:
            return list(pool.map(self.one, texts))
