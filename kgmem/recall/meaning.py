"""The question's vector and sketch, and the cosine that its embedder gives unrelated texts."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kgmem.errors import ModelError
from kgmem.models.sketches import best_matches, sketch_of, sketched_documents, sketched_query
from kgmem.protocols import Embedder
from kgmem.recall.question import Question

MAX_SKETCHED_WORDS = 32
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
_baselines: dict[tuple[str, int, bool], tuple[float, float]] = {}


@dataclass(frozen=True, kw_only=True, slots=True)
class Meaning:
    vector: list[float]
    sketch: bytes
    lacks_words: bool  # the embedder gives no vectors for words, so the sketch is empty
    unrelated: float  # the cosine of a text about something else
    unrelated_words: float  # how well the closest word of such a text agrees with one of the question's


def meaning_of(embedder: Embedder, question: Question, rewordings: Sequence[str]) -> Meaning:
    """Cosine is linear, so one search with a blended vector ranks by the weighted mean of all wordings."""
    fits = None if hasattr(embedder, "count_tokens") else _CHARACTERS_PER_TOKEN * embedder.max_tokens
    own, words = sketched_query(embedder, question.topic[:fits])
    reworded = [embedder.embed_query(text[:fits]) for text in rewordings]
    vector, *others = _units([own, *reworded], embedder)
    if others:
        vector = ORIGINAL_SHARE * vector + (1 - ORIGINAL_SHARE) * np.mean(others, axis=0)
        vector /= np.linalg.norm(vector)
    topical = [bits for word, bits in (words or {}).items() if question.is_topical(word)]
    unrelated, unrelated_words = _baseline(embedder, bool(topical))
    return Meaning(
        vector=vector.tolist(),
        sketch=b"".join(topical[:MAX_SKETCHED_WORDS]),
        lacks_words=words is None,
        unrelated=unrelated,
        unrelated_words=unrelated_words,
    )


def _baseline(embedder: Embedder, has_sketches: bool) -> tuple[float, float]:
    key = (embedder.name, embedder.dimensions, has_sketches)
    if key not in _baselines:
        probe, words = sketched_query(embedder, _PROBE)
        vectors, sketches = zip(*sketched_documents(embedder, _UNRELATED), strict=True)
        cosine = _median(_units(vectors, embedder) @ _units([probe], embedder)[0])
        agreement = 0.0
        if has_sketches:
            agreement = _median(best_matches(sketch_of(words), sketches))
        _baselines[key] = float(np.clip(cosine, 0, 0.9)), float(np.clip(agreement, 0, 0.9))
    return _baselines[key]


def _units(vectors: Sequence[Sequence[float]], embedder: Embedder) -> NDArray[np.float64]:
    matrix = np.asarray(vectors, dtype=np.float64)
    lengths = np.linalg.norm(matrix, axis=1, keepdims=True)
    if matrix.shape[1] != embedder.dimensions or not (np.isfinite(lengths).all() and lengths.all()):
        raise ModelError(f"{embedder.name} gave no usable vector of {embedder.dimensions} dimensions.")
    return np.asarray(matrix / lengths)


def _median(values: np.ndarray) -> float:
    """As `np.median`, whose first call imports all of numpy.ma: a cost that a short process notices."""
    ordered: np.ndarray = np.sort(values, axis=None)
    return float(np.mean(ordered[(len(ordered) - 1) // 2 : len(ordered) // 2 + 1]))
