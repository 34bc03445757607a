"""An embedder that needs no model."""

import math
import re
import zlib


class StubEmbedder:
    """Hashes each word to a dimension, so texts are close when they share words.

    Set `failing` to make every call raise. `calls` counts the calls and `texts` keeps what was embedded.
    """

    def __init__(self, name="stub", dimensions=384, max_tokens=512, *, failing=False):
        self.name = name
        self.dimensions = dimensions
        self.max_tokens = max_tokens
        self.failing = failing
        self.calls = 0
        self.texts = []

    def embed_query(self, text):
        return self.embed_documents([text])[0]

    def embed_documents(self, texts):
        self.calls += 1
        if self.failing:
            raise RuntimeError("the stub embedder was told to fail")
        vectors = [self._vector(text) for text in texts]
        self.texts.extend(texts)
        return vectors

    def _vector(self, text):
        words = re.findall(r"\w+", text.casefold())
        if len(words) > self.max_tokens:
            raise ValueError(f"{len(words)} tokens are more than the limit of {self.max_tokens}")
        vector = [0.0] * self.dimensions
        # A zero vector has no cosine, so text without words counts as one empty word.
        for word in words or [""]:
            vector[zlib.crc32(f"{self.name} {word}".encode()) % self.dimensions] += 1
        length = math.hypot(*vector)
        return [value / length for value in vector]
