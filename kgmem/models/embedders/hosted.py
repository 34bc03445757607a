"""An embedding model behind an API, called through litellm."""

import functools
from collections.abc import Sequence

from kgmem.errors import ModelError
from kgmem.models.embedders import HOSTED_PREFIX
from kgmem.text.chunks import split

_BATCH = 64  # under every common provider's limit
_TIMEOUT_SECONDS = 60


class HostedEmbedder:
    """Takes its key and address from the provider's usual environment variables."""

    max_tokens = 512  # every common hosted model reads at least this much

    def __init__(self, name: str) -> None:
        self.name = name

    @functools.cached_property
    def dimensions(self) -> int:
        return len(self.embed_query("size"))

    def embed_query(self, text: str) -> list[float]:
        return self._call(split(text, self)[:1])[0]

    def embed_documents(self, texts: Sequence[str]) -> list[list[float]]:
        vectors = []
        for start in range(0, len(texts), _BATCH):
            vectors += self._call(texts[start : start + _BATCH])
        return vectors

    def _call(self, texts: Sequence[str]) -> list[list[float]]:
        from kgmem.models.llm import import_litellm

        litellm = import_litellm()
        try:
            reply = litellm.embedding(
                model=self.name.removeprefix(HOSTED_PREFIX), input=list(texts), timeout=_TIMEOUT_SECONDS
            )
            rows = sorted(reply.data, key=lambda row: row["index"])
            vectors = [list(map(float, row["embedding"])) for row in rows]
        except Exception as error:  # litellm passes on the errors of many providers' libraries
            raise ModelError(
                f"The embedder {self.name!r} failed: {error}. Check its name, its key and the network."
            ) from error
        if len(vectors) != len(texts):
            raise ModelError(
                f"The embedder {self.name!r} returned {len(vectors)} vectors for {len(texts)} texts. "
                "Check that it is an embedding model."
            )
        return vectors
