"""A text's sketch: for each of its content words, the signs of the vector that the word has in that text.

One vector for a whole message drowns the one word that answers a question. The embedder works out a vector
for every token anyway, and a bit for each dimension ranks as well as the floats do at a 32nd of their size.

A local embedder's vectors carry their words with them, so a wrapper that hands them on loses nothing.
"""

import logging
from bisect import bisect_right
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from typing import Protocol, TypeAlias, cast

import numpy as np
import regex
from numpy.typing import NDArray

from kgmem.errors import ModelError
from kgmem.models.embedders import DEFAULT_EMBEDDER
from kgmem.protocols import Embedder
from kgmem.text.terms import STOP_WORDS

WORD_BITS = 384  # a larger model's further dimensions are left out, and a smaller one's are padded
WORD_BYTES = WORD_BITS // 8

_WORD = regex.compile(
    r"(?P<word>\p{Han}|[\w--\p{Han}_]+)(?:(?P<negation>['’]t\b)|['’](?:s|m|d|re|ve|ll)\b)?", regex.V1
)
_log = logging.getLogger("kgmem")

Words: TypeAlias = Mapping[str, bytes]  # WORD_BYTES for each distinct content word, in the text's order


class WordedVector(list[float]):
    """A text's vector, with the words that were worked out on the way to it."""

    def __init__(self, vector: Iterable[float], words: Words) -> None:
        super().__init__(vector)
        self.words = words


class WordEmbedder(Embedder, Protocol):
    """An embedder that can also give a text's words by themselves."""

    def embed_words(self, text: str, *, is_query: bool) -> Words: ...


def sketched_query(embedder: Embedder, text: str) -> tuple[Sequence[float], Words | None]:
    """A question's vector, and its words if the embedder gives any."""
    vector = embedder.embed_query(text)
    return vector, _words_of(embedder, text, vector, is_query=True)


def sketched_documents(embedder: Embedder, texts: Sequence[str]) -> list[tuple[Sequence[float], bytes]]:
    """Each text's vector and sketch. The sketch is empty if the embedder gives no words."""
    vectors = list(embedder.embed_documents(texts))
    if len(vectors) != len(texts):
        raise ModelError(f"The embedder {embedder.name} gave {len(vectors)} vectors for {len(texts)} texts.")
    sketched = []
    for text, vector in zip(texts, vectors, strict=True):
        sketched.append((vector, sketch_of(_words_of(embedder, text, vector, is_query=False))))
    return sketched


def sketch_of(words: Words | None) -> bytes:
    return b"".join((words or {}).values())


def warn_of_lost_words(embedder: Embedder) -> None:
    """For an embedder that stands in for a local model, but gives no words."""
    _warn_once(
        f"The embedder object {type(embedder).__name__} gives none of the word vectors that {embedder.name} "
        "has, so recall finds less. If it wraps kgmem's embedder, return that one's vectors without copying "
        "them, or forward its other attributes."
    )


def _words_of(embedder: Embedder, text: str, vector: Sequence[float], *, is_query: bool) -> Words | None:
    # From Python 3.12, isinstance with a protocol does not see what a wrapper's __getattr__ forwards.
    words: Words | None = getattr(vector, "words", None)
    if words is None and hasattr(embedder, "embed_words"):
        words = cast(WordEmbedder, embedder).embed_words(text, is_query=is_query)
    if words is None and embedder.name == DEFAULT_EMBEDDER:
        warn_of_lost_words(embedder)
    if words is not None and not hasattr(embedder, "count_tokens"):
        _warn_once(
            f"The embedder object {type(embedder).__name__} has no count_tokens, so long texts are cut into "
            f"shorter chunks than {embedder.name} needs. Forward that method to get the same recall on them."
        )
    return words


@cache
def _warn_once(message: str) -> None:
    _log.warning(message)


def words_in(text: str, token_vectors: NDArray[np.float32], spans: Sequence[tuple[int, int]]) -> Words:
    """A word's vector is the sum of its tokens'. `spans` has the characters that each token covers."""
    ends = [end for _, end in spans]
    tokens: dict[str, list[int]] = {}
    for match in _WORD.finditer(text):
        word = match["word"].lower()
        first, last = bisect_right(ends, match.start("word")), bisect_right(ends, match.end("word"))
        if first < last and not match["negation"] and word not in STOP_WORDS:
            tokens.setdefault(word, []).extend(range(first, last))
    width = min(WORD_BITS, token_vectors.shape[1])
    vectors = np.zeros((len(tokens), WORD_BITS), np.float32)
    for row, own in zip(vectors, tokens.values(), strict=True):
        row[:width] = token_vectors[own, :width].sum(axis=0)
    return dict(zip(tokens, map(bytes, np.packbits(vectors > 0, axis=1)), strict=True))


def best_matches(asked: bytes, sketches: Sequence[bytes]) -> NDArray[np.float64]:
    """For each sketch and each word of `asked`, the most that one of the sketch's words agrees with it.

    That is 1 for the same bits and near 0 for unrelated words. It is NaN where a sketch has no words.
    """
    wanted, held = _unpacked(asked), _unpacked(b"".join(sketches))
    sizes = np.array([len(each) // WORD_BYTES for each in sketches], dtype=np.intp)
    differing = np.zeros((len(wanted), len(held)), np.uint16)
    for part, parts in zip(wanted.T, np.ascontiguousarray(held.T), strict=True):
        differing += np.bitwise_count(part[:, None] ^ parts)
    best = np.full((len(sketches), len(wanted)), np.nan)
    if differing.size:
        starts = (np.cumsum(sizes) - sizes)[sizes > 0]
        best[sizes > 0] = 1 - np.minimum.reduceat(differing, starts, axis=1).T * (2 / WORD_BITS)
    return best


def _unpacked(bits: bytes) -> NDArray[np.uint64]:
    return np.frombuffer(bits, np.uint64).reshape(-1, WORD_BYTES // 8)
