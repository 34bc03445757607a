"""An ONNX embedder that runs in this process."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from kgmem.errors import ModelError
from kgmem.models.embedders.layout import Layout, read_layout
from kgmem.models.embedders.sessions import open_session
from kgmem.models.sketches import WordedVector, Words, words_in
from kgmem.threads import Threads

_MAX_WORKERS = 8
_TEXTS_PER_WORKER = 4  # fewer than this do not repay a thread

T = TypeVar("T")


@dataclass(frozen=True, slots=True)
class Encoded:
    """A text's unit vector, and the vector of each of its tokens with the characters that it covers."""

    vector: NDArray[np.float32]
    token_vectors: NDArray[np.float32]
    spans: Sequence[tuple[int, int]]


class OnnxEmbedder:
    """Runs one text at a time, because int8 models scale by the batch: a vector would depend on its company.

    The session has no threads of its own, so it is safe after a fork. Bulk work starts some for the call.
    """

    def __init__(self, name: str, folder: Path) -> None:
        self.name = name
        self._layout = layout = read_layout(folder)
        try:
            self._tokenizer, self._session = _opened(layout)
        except Exception as error:  # both libraries raise plain Exceptions
            raise ModelError(
                f"Cannot load the embedder in {folder}: {error}. Delete the folder and get the model again."
            ) from error
        self._tokenizer.no_padding()
        self._tokenizer.no_truncation()
        self._tokenizer.encode_special_tokens = True  # "[SEP]" in a message is only text
        self._inputs = [node.name for node in self._session.get_inputs()]
        self._room = layout.max_length - self._tokenizer.num_special_tokens_to_add(False)
        self.max_tokens: int = self._room - self.count_tokens(layout.document_prefix)
        self.dimensions = len(self._encode("", "size").vector)

    def count_tokens(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def embed_query(self, text: str) -> WordedVector:
        return _worded(text, self.encode_query(text))

    def embed_documents(self, texts: Sequence[str]) -> list[WordedVector]:
        return self.map_documents(texts, _worded)

    def embed_words(self, text: str, *, is_query: bool) -> Words:
        """For a wrapper that forwards attributes but copies vectors. The model then runs twice."""
        encode = self.encode_query if is_query else self.encode_document
        return _worded(text, encode(text)).words

    def map_documents(self, texts: Sequence[str], keep: Callable[[str, Encoded], T]) -> list[T]:
        """What `keep` takes from each text's encoding. All their tokens' vectors would fill the memory."""

        def one(text: str) -> T:
            return keep(text, self.encode_document(text))

        workers = min(_MAX_WORKERS, os.cpu_count() or 1, len(texts) // _TEXTS_PER_WORKER)
        if workers < 2:
            return list(map(one, texts))
        with Threads(workers, thread_name_prefix="kgmem-embed") as pool:
            return list(pool.map(one, texts))

    def encode_query(self, text: str) -> Encoded:
        return self._encode(self._layout.query_prefix, text)

    def encode_document(self, text: str) -> Encoded:
        return self._encode(self._layout.document_prefix, text)

    def _encode(self, prefix: str, text: str) -> Encoded:
        tokens = self._tokenizer.encode(prefix + text, add_special_tokens=False)
        tokens.truncate(self._room)
        tokens = self._tokenizer.post_process(tokens)
        states = self._run(tokens.ids)
        if states.ndim == 1:  # the model pools by itself
            return Encoded(_unit(states), np.empty((0, len(states)), np.float32), [])
        pooled = {"mean": states.mean(axis=0), "first": states[0], "last": states[-1]}[self._layout.pooling]
        own, spans = [], []  # of the text's tokens, without the prefix and the special ones
        for index, (start, end) in enumerate(tokens.offsets):
            if end > len(prefix):
                own.append(index)
                spans.append((max(start - len(prefix), 0), end - len(prefix)))
        return Encoded(_unit(pooled), states[own], spans)

    def _run(self, ids: Sequence[int]) -> NDArray[np.float32]:
        row = np.array([ids], dtype=np.int64)
        known = {
            "input_ids": row,
            "attention_mask": np.ones_like(row),
            "token_type_ids": np.zeros_like(row),
            "position_ids": np.arange(len(ids), dtype=np.int64)[None],
        }
        try:
            outputs = self._session.run(None, {name: known[name] for name in self._inputs})
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise ModelError(
                f"The embedder {self.name!r} failed: {error}. It must be a text encoder exported to ONNX."
            ) from error
        return np.asarray(outputs[0][0], dtype=np.float32)


def _opened(layout: Layout) -> tuple[Any, Any]:
    """The tokenizer and the session. Python is free while a session opens, so the two load together."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime  # noqa: F401 (in the other thread, importing it would take turns with the tokenizer)

    with Threads(1) as beside:
        opening = beside.submit(open_session, layout.weights)
        from tokenizers import Tokenizer

        return Tokenizer.from_file(str(layout.tokenizer)), opening.result()


def _worded(text: str, encoded: Encoded) -> WordedVector:
    return WordedVector(encoded.vector.tolist(), words_in(text, encoded.token_vectors, encoded.spans))


def _unit(vector: NDArray[np.float32]) -> NDArray[np.float32]:
    return vector / max(float(np.linalg.norm(vector)), 1e-12)
