"""The client as the HTTP service uses it."""

import asyncio
import copy
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Self, TypeVar

from kgmem.async_memory import AsyncMemory
from kgmem.memory import Memory
from kgmem.protocols import Turn
from kgmem.records import Message
from kgmem.reports import Report
from kgmem.service.backlog import Backlog
from kgmem.service.keys import Keys
from kgmem.store import reading, schema
from kgmem.validation import as_name
from kgmem.write import append
from kgmem.write.preparing import reads_later
from kgmem.writer import Writer

T = TypeVar("T")


class ServiceMemory(Memory):
    """A `Memory` whose writes leave a slow extractor's work to the `backlog`."""

    _may_rewrite = True
    _retry_key: str | None = None

    @property
    def keys(self) -> Keys:
        return Keys(self._backend.database)

    @property
    def has_llm(self) -> bool:
        return self._chat is not None

    def backlog(self) -> Backlog | None:
        """None if facts are committed with their messages."""
        if reads_later(self._writer):
            return Backlog(lambda namespace: Writer(self._backend, namespace, self._extractor), self._backend)
        return None

    def for_request(self, *, may_rewrite: bool, retry_key: str | None = None) -> Self:
        """A handle for one request. Two with the same `retry_key` give the same ids to what they store."""
        other = copy.copy(self)
        other._owns_backend, other._may_rewrite, other._retry_key = False, may_rewrite, retry_key
        return other

    def add(self, messages: Turn | Sequence[Turn], **options: Any) -> Report:
        report = super().add(messages, **options)
        if self._retry_key is None or not report.skipped or report.forgotten or report.rejected:
            return report
        # Whoever retries never saw the first reply, and still needs the ids.
        return replace(report, ids=self._ids_of(messages))

    def page(self, session_id: str, after: int, limit: int) -> list[tuple[int, Message]]:
        """The messages after a position, with theirs. Unlike an id, a position outlasts its message."""
        return reading.messages_after(self._graph, as_name(session_id, "session_id"), after, limit)

    def ping(self) -> None:
        schema.state_of(self._backend.database)

    def warm_up(self) -> None:
        """Load the models, so that no request waits for them."""
        self.context("hello")
        self._backend.pipeline.entities(["hello"])

    def _ids_of(self, messages: object) -> tuple[str, ...]:
        return tuple(dict.fromkeys(message.id for message in append.identified(self._writer, messages)))

    @property
    def _writer(self) -> Writer:
        return replace(
            super()._writer, defers_reading=True, may_rewrite=self._may_rewrite, retry_key=self._retry_key
        )


class Awaitable(AsyncMemory):
    """An `AsyncMemory` over a handle that is already open."""

    def __init__(self, memory: Memory) -> None:
        self._bind(memory.namespace, memory.shared)
        self._memory, self._owns_connection = memory, False

    async def _run(self, work: Callable[[Memory], T]) -> T:
        return await asyncio.to_thread(work, self._memory.for_namespace(self._namespace, self._shared))
