"""Items to the rows that `items.write` stores: their chunks, terms, traits, vectors and sketches."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import accumulate, pairwise

import numpy as np

from kgmem.errors import ModelError
from kgmem.models.sketches import sketched_documents
from kgmem.protocols import Embedder
from kgmem.records import Document, Fact, Item, Message
from kgmem.store.graph import Row
from kgmem.store.keys import passage_card, passage_keys
from kgmem.store.rows import LABELS, properties
from kgmem.text.chunks import split
from kgmem.text.terms import terms
from kgmem.text.traits import traits_of

TEXTS_A_CALL = 256
FAILURES_IN_A_ROW = 3  # then the embedder is taken to be down, and the rest is left pending


@dataclass
class Encoder:
    """One embedder generation, pinned for the length of a write."""

    generation: int
    load: Callable[[], Embedder]  # on first use, since many writes embed nothing
    errors: list[str] = field(default_factory=list)

    @cached_property
    def embedder(self) -> Embedder:
        return self.load()

    def rows(self, namespace: str, items: Sequence[Item]) -> list[Row]:
        parts = [self._parts(item) for item in items]
        encodings = iter(self.encode([text for texts in parts for text in texts]))
        return [
            _row(
                namespace, item, {"generation": self.generation}, [(text, next(encodings)) for text in texts]
            )
            for item, texts in zip(items, parts, strict=True)
        ]

    def encode(self, texts: Sequence[str], *, at_once: int = TEXTS_A_CALL) -> list[Row | None]:
        """What `items.encode` stores for each text; None where the embedder failed."""
        encodings: list[Row | None] = []
        failures = 0
        for start in range(0, len(texts), at_once):
            batch = texts[start : start + at_once]
            try:
                encodings += self._encode(batch)
                failures = 0
            except Exception as error:  # noqa: BLE001 - a caller's embedder may raise anything; no text is lost
                self.errors.append(str(error) or type(error).__name__)
                encodings += [None] * len(batch)
                if (failures := failures + 1) == FAILURES_IN_A_ROW:
                    break
        return encodings + [None] * (len(texts) - len(encodings))

    def _encode(self, texts: Sequence[str]) -> list[Row]:
        # A passage can be too long still: a fact is never chunked, and chunks outlive their embedder.
        pieces = [split(text, self.embedder) for text in texts]
        flat = [piece for own in pieces for piece in own]
        made = sketched_documents(self.embedder, flat)
        vectors = np.asarray([vector for vector, _ in made], dtype=np.float32)
        # Neo4j stores a vector of the wrong length without complaint, and then never finds it.
        if vectors.shape != (len(flat), self.embedder.dimensions) or not np.isfinite(vectors).all():
            raise ModelError(
                f"The embedder {self.embedder.name} must give each text "
                f"{self.embedder.dimensions} finite numbers."
            )
        return [
            {
                "vector": vectors[start:end].mean(axis=0).tolist(),
                "properties": {f"sketch_{self.generation}": b"".join(s for _, s in made[start:end]) or None},
            }
            for start, end in pairwise(accumulate(map(len, pieces), initial=0))
        ]

    def _parts(self, item: Item) -> list[str]:
        if isinstance(item, Message):
            return split(item.text, self.embedder) if item.is_speech else []
        if isinstance(item, Document):
            text = passage_text(item.text, item.title)
            return split(text, self.embedder) if text.strip() else []
        return [item.text]


def passage_text(text: str, title: str | None) -> str:
    """A document is found by its title too."""
    return f"{title}\n{text}" if title else text


def _row(namespace: str, item: Item, row: Row, passages: Sequence[tuple[str, Row | None]]) -> Row:
    own = properties(item) | {"namespace": namespace}
    row |= {"properties": own, "labels": ["Kgmem", *LABELS[type(item)]], "names": [], "chunks": []}
    if any(encoding is None for _, encoding in passages):
        row["labels"].append("KgmemUnembedded")
    if len(passages) == 1:
        text, row["encoding"] = passages[0]
        own |= _searchable(namespace, item, text, None)
        row["labels"].append("KgmemPassage")
        return row
    for position, (text, encoding) in enumerate(passages):
        chunk = {"namespace": namespace, "id": f"{item.id}#{position}", "position": position, "text": text}
        chunk |= _searchable(namespace, item, text, position)
        row["chunks"].append({"properties": chunk, "encoding": encoding})
    return row


def _searchable(namespace: str, item: Item, text: str, chunk: int | None) -> Row:
    traits = traits_of(text, None if isinstance(item, Fact) else item.at)
    card = passage_card(namespace, item, chunk, traits)
    return passage_keys(namespace, item) | {"terms": " ".join(terms(text)), "card": card}
