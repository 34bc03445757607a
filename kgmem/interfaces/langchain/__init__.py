"""kgmem as a LangChain retriever."""

import asyncio
from typing import Any

from kgmem import Hit, Memory
from kgmem.interfaces.extras import needs

with needs("langchain"):
    from langchain_core.callbacks import AsyncCallbackManagerForRetrieverRun, CallbackManagerForRetrieverRun
    from langchain_core.documents import Document
    from langchain_core.retrievers import BaseRetriever
    from pydantic import ConfigDict, Field

__all__ = ["KgmemRetriever"]


class KgmemRetriever(BaseRetriever):
    """Gives the best `k` hits of `Memory.recall` as documents.

    `search_kwargs` holds recall's other options. `invoke` takes them too, and `k`, for one call.
    """

    # LangChain's default drops a misspelt option, and a dropped filter widens the search.
    model_config = ConfigDict(extra="forbid")

    memory: Memory
    k: int = 4
    search_kwargs: dict[str, Any] = Field(default_factory=dict)

    def _get_relevant_documents(
        self, query: str, *, run_manager: CallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return self._recall(query, options)

    async def _aget_relevant_documents(
        self, query: str, *, run_manager: AsyncCallbackManagerForRetrieverRun, **options: Any
    ) -> list[Document]:
        return await asyncio.to_thread(self._recall, query, options)

    def _recall(self, query: str, options: dict[str, Any]) -> list[Document]:
        options = self.search_kwargs | options
        options.pop("verbose", None)  # LangChain's own, which it has already used
        limit = options.pop("k", self.k)
        return [_document(hit) for hit in self.memory.recall(query, limit=limit, **options)]


def _document(hit: Hit) -> Document:
    metadata = {
        "kind": hit.kind,
        "namespace": hit.namespace,
        "title": hit.title,
        "score": hit.score,
        "speaker": hit.speaker or hit.role,
        "at": hit.at and hit.at.isoformat(),
        "session_id": hit.session_id,
        "outdated_by": hit.outdated_by,
        "metadata": dict(hit.metadata),
    }
    return Document(id=hit.id, page_content=hit.passage or hit.text, metadata=metadata)
