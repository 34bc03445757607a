"""Texts to vectors for a write, which an embedder's failure must never stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from typing import NamedTuple

import numpy as np

from kgmem.errors import ModelError
from kgmem.models.sketches import sketched_documents
from kgmem.protocols import Embedder
from kgmem.text.chunks import split

TEXTS_A_CALL = 256
FAILURES_IN_A_ROW = 3  # then the embedder is taken to be down, and the rest is left pending


class Encoding(NamedTuple):
    vector: list[float]
    sketch: bytes


@dataclass
class Encoder:
    """One embedder generation, pinned for the length of a write."""

    generation: int
    load: Callable[[], Embedder]  # on first use, since many writes embed nothing
    errors: list[str] = field(default_factory=list)

    @cached_property
    def embedder(self) -> Embedder:
        return self.load()

    def encode(self, texts: Sequence[str], *, at_once: int = TEXTS_A_CALL) -> list[Encoding | None]:
        """An encoding for each text; None where the embedder failed."""
        encodings: list[Encoding | None] = []
        failures = 0
        for start in range(0, len(texts), at_once):
            batch = texts[start : start + at_once]
            try:
                encodings += self._encode(batch)
                failures = 0
            except Exception as error:  # noqa: BLE001 - a caller's embedder may raise anything; no text is lost
                self.errors.append(str(error) or type(error).__name__)
                encodings += [None] * len(batch)
                failures += 1
                if failures == FAILURES_IN_A_ROW:
                    break
        return encodings + [None] * (len(texts) - len(encodings))

    def _encode(self, texts: Sequence[str]) -> list[Encoding]:
        # A passage can be too long still: a fact is never chunked, and chunks outlive their embedder.
        pieces_by_text = [split(text, self.embedder) for text in texts]
        pieces = list(chain.from_iterable(pieces_by_text))
        made = sketched_documents(self.embedder, pieces)
        vectors = np.asarray([vector for vector, _ in made], dtype=np.float32)
        # Neo4j stores a vector of the wrong length without complaint, and then never finds it.
        if vectors.shape != (len(pieces), self.embedder.dimensions) or not np.isfinite(vectors).all():
            raise ModelError(
                f"The embedder {self.embedder.name} must give each text "
                f"{self.embedder.dimensions} finite numbers."
            )
        encodings = []
        end = 0
        for own in pieces_by_text:
            start, end = end, end + len(own)
            sketch = b"".join(sketch for _, sketch in made[start:end])
            encodings.append(Encoding(vectors[start:end].mean(axis=0).tolist(), sketch))
        return encodings
