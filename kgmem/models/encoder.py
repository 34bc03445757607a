"""Texts to vectors for a write, which an embedder's failure must never stop."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from typing import NamedTuple

import numpy as np

from kgmem.errors import ModelError
from kgmem.models.embedders import RefusedTextsError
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
    outage: str | None = None  # the last error that was not about single texts
    refused: int = 0  # texts that a working embedder would not take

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
                self.outage = str(error) or type(error).__name__
                self.errors.append(self.outage)
                encodings += [None] * len(batch)
                failures += 1
                if failures == FAILURES_IN_A_ROW:
                    break
        return encodings + [None] * (len(texts) - len(encodings))

    def _encode(self, texts: Sequence[str]) -> list[Encoding | None]:
        # A passage can be too long still: a fact is never chunked, and chunks outlive their embedder.
        pieces_by_text = [split(text, self.embedder) for text in texts]
        made = iter(self._sketched(list(chain.from_iterable(pieces_by_text))))
        encodings: list[Encoding | None] = []
        for pieces in pieces_by_text:
            own = list(filter(None, islice(made, len(pieces))))
            if len(own) == len(pieces):
                encodings.append(self._joined(own))
            else:
                encodings.append(None)
                self.refused += 1
        return encodings

    def _sketched(self, pieces: Sequence[str]) -> Sequence[tuple[Sequence[float], bytes] | None]:
        try:
            return sketched_documents(self.embedder, pieces)
        except RefusedTextsError as error:
            self.errors.append(str(error))
            return [(vector, b"") if vector else None for vector in error.vectors]

    def _joined(self, pieces: Sequence[tuple[Sequence[float], bytes]]) -> Encoding:
        vectors = np.asarray([vector for vector, _ in pieces], dtype=np.float32)
        # Neo4j stores a vector of the wrong length without complaint, and then never finds it.
        if vectors.shape != (len(pieces), self.embedder.dimensions) or not np.isfinite(vectors).all():
            raise ModelError(
                f"The embedder {self.embedder.name} must give each text "
                f"{self.embedder.dimensions} finite numbers."
            )
        return Encoding(vectors.mean(axis=0).tolist(), b"".join(sketch for _, sketch in pieces))
