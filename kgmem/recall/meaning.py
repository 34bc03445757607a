"""The question's vector, and the cosine that its embedder gives unrelated texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgmem.errors import ModelError
from kgmem.protocols import Embedder

ORIGINAL_SHARE = 0.6  # of the vector, when there are rewordings
_CHARACTERS_PER_TOKEN = 2  # low, since a caller's embedder may refuse what it cannot fit

# Unrelated texts have a cosine near 0 under one model and near 0.75 under another. These show which.
_PROBE = "Who won the chess match?"
_UNRELATED = (
    "The glacier retreated two metres.",
    "Bolt the flange to the intake manifold.",
    "My cousin has a sore throat.",
    "Whisk the yolks until they are pale.",
    "Could you move our meeting to the afternoon?",
)
_baselines: dict[tuple[str, int], float] = {}


@dataclass(frozen=True, slots=True)
class Meaning:
    vector: list[float]
    unrelated: float


def meaning_of(embedder: Embedder, text: str, rewordings: Sequence[str]) -> Meaning:
    """Cosine is linear, so one search with a blended vector ranks by the weighted mean of all wordings."""
    fits = None if hasattr(embedder, "count_tokens") else _CHARACTERS_PER_TOKEN * embedder.max_tokens
    vector, *others = _units([embedder.embed_query(each[:fits]) for each in (text, *rewordings)], embedder)
    if others:
        vector = ORIGINAL_SHARE * vector + (1 - ORIGINAL_SHARE) * np.mean(others, axis=0)
        vector /= np.linalg.norm(vector)
    return Meaning(vector.tolist(), _baseline(embedder))


def _baseline(embedder: Embedder) -> float:
    key = (embedder.name, embedder.dimensions)
    if key not in _baselines:
        probe, *texts = _units(
            [embedder.embed_query(_PROBE), *embedder.embed_documents(_UNRELATED)], embedder
        )
        _baselines[key] = float(np.clip(np.median(np.array(texts) @ probe), 0, 0.9))
    return _baselines[key]


def _units(vectors: Sequence[Sequence[float]], embedder: Embedder) -> NDArray[np.float64]:
    matrix = np.asarray(vectors, dtype=np.float64)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if matrix.shape[1] != embedder.dimensions or not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelError(f"{embedder.name} gave no usable vector of {embedder.dimensions} dimensions.")
    return np.asarray(matrix / lengths)
