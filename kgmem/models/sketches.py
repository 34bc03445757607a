"""A text's sketch: for each of its content words, the signs of the vector that the word has in that text.

One vector for a whole message drowns the one word that answers a question. The embedder works out a vector
for every token anyway, and a bit for each dimension ranks as well as the floats do at a 32nd of their size.
"""

from collections.abc import Callable, Sequence

import numpy as np
import regex
from numpy.typing import NDArray

from kgmem.models.embedders.local import Encoded, OnnxEmbedder
from kgmem.protocols import Embedder
from kgmem.text.terms import STOP_WORDS

WORD_BITS = 384  # a larger model's further dimensions are left out, and a smaller one's are padded
WORD_BYTES = WORD_BITS // 8

_WORD = regex.compile(
    r"(?P<word>\p{Han}|[\w--\p{Han}_]+)(?:(?P<negation>['’]t\b)|['’](?:s|m|d|re|ve|ll)\b)?", regex.V1
)


def sketched_query(
    embedder: Embedder, text: str, keep: Callable[[str], bool] = bool
) -> tuple[Sequence[float], bytes]:
    """A question's vector and sketch. Only a local model shows its tokens; others give an empty sketch."""
    if isinstance(embedder, OnnxEmbedder):
        encoded = embedder.encode_query(text)
        return encoded.vector.tolist(), sketch(text, encoded, keep)
    return embedder.embed_query(text), b""


def sketched_documents(embedder: Embedder, texts: Sequence[str]) -> list[tuple[Sequence[float], bytes]]:
    if isinstance(embedder, OnnxEmbedder):
        return embedder.map_documents(texts, lambda text, made: (made.vector.tolist(), sketch(text, made)))
    return [(vector, b"") for vector in embedder.embed_documents(texts)]


def sketch(text: str, encoded: Encoded, keep: Callable[[str], bool] = bool) -> bytes:
    """WORD_BYTES for each distinct content word, whose vector is the sum of its tokens'."""
    words = [match for match in _WORD.finditer(text) if not match["negation"]]
    ends = [end for _, end in encoded.spans]
    ranges = np.searchsorted(ends, [match.span("word") for match in words], side="right").tolist()
    tokens: dict[str, list[int]] = {}
    for match, (first, last) in zip(words, ranges, strict=True):
        if first < last and (word := match["word"].lower()) not in STOP_WORDS and keep(word):
            tokens.setdefault(word, []).extend(range(first, last))
    width = min(WORD_BITS, encoded.token_vectors.shape[1])
    vectors = np.zeros((len(tokens), WORD_BITS), np.float32)
    for row, own in zip(vectors, tokens.values(), strict=True):
        row[:width] = encoded.token_vectors[own, :width].sum(axis=0)
    return np.packbits(vectors > 0).tobytes()


def best_matches(asked: bytes, sketches: Sequence[bytes | None]) -> NDArray[np.float64]:
    """For each sketch and each word of `asked`, the most that one of the sketch's words agrees with it.

    That is 1 for the same bits and near 0 for unrelated words. It is NaN where a sketch has no words.
    """
    wanted, held = _words(asked), _words(b"".join(each or b"" for each in sketches))
    sizes = np.array([len(each or b"") // WORD_BYTES for each in sketches], dtype=np.intp)
    differing = np.zeros((len(wanted), len(held)), np.uint16)
    for part, parts in zip(wanted.T, np.ascontiguousarray(held.T), strict=True):
        differing += np.bitwise_count(part[:, None] ^ parts)
    best = np.full((len(sketches), len(wanted)), np.nan)
    if differing.size:
        starts = (np.cumsum(sizes) - sizes)[sizes > 0]
        best[sizes > 0] = 1 - np.minimum.reduceat(differing, starts, axis=1).T * (2 / WORD_BITS)
    return best


def _words(bits: bytes) -> NDArray[np.uint64]:
    return np.frombuffer(bits, np.uint64).reshape(-1, WORD_BYTES // 8)
