"""The client for asyncio: every call is the same call of `Memory`, in a worker thread."""

import asyncio
import copy
import functools
import threading
from collections.abc import Callable, Coroutine, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, Self, TypeVar

import neo4j

from kgmem.errors import InvalidInputError
from kgmem.memory import Memory
from kgmem.protocols import LLM, Embedder, Extractor, Path
from kgmem.validation import as_name, as_names

P = ParamSpec("P")
T = TypeVar("T")


class _Connection:
    """A `Memory` made on first use. It holds nothing of an event loop, so any loop may use it."""

    def __init__(self, connect: Callable[[], Memory]) -> None:
        self._connect = connect
        self._memory: Memory | None = None
        self._connecting = threading.Lock()
        self._changed = threading.Condition()
        self._calls = 0
        self._closed = False

    @contextmanager
    def use(self) -> Iterator[Memory]:
        with self._changed:
            if self._closed:
                raise InvalidInputError("This AsyncMemory is closed; make a new one.")
            self._calls += 1
        try:
            with self._connecting:
                self._memory = self._memory or self._connect()
            yield self._memory
        finally:
            with self._changed:
                self._calls -= 1
                self._changed.notify_all()

    def close(self) -> None:
        with self._changed:
            self._closed = True
            # A cancelled call runs on in its thread, and must not lose the connection half way.
            self._changed.wait_for(lambda: not self._calls)
            memory, self._memory = self._memory, None
        if memory:
            memory.close()


def _in_thread(
    method: Callable[Concatenate[Memory, P], T],
) -> Callable[Concatenate["AsyncMemory", P], Coroutine[Any, Any, T]]:
    @functools.wraps(method, assigned=("__name__", "__doc__", "__annotations__"))
    async def call(self: "AsyncMemory", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await self._run(lambda memory: method(memory, *args, **kwargs))

    call.__qualname__ = f"AsyncMemory.{method.__name__}"
    return call


class AsyncMemory:
    """`Memory`, with methods to await. It connects on first use, or on entering `async with`.

    Cancelling a call stops the wait and not the work, so a cancelled write may still complete.
    Callbacks, such as `progress` or an `llm` function, are plain functions and run in the worker thread.
    """

    def __init__(
        self,
        namespace: str = "default",
        *,
        shared: Iterable[str] = (),
        uri: str | None = None,
        auth: tuple[str, str] | neo4j.Auth | None = None,
        database: str | None = None,
        driver: neo4j.Driver | None = None,
        home: Path | None = None,
        embedder: str | Embedder | None = None,
        llm: str | Sequence[str] | LLM | None = None,
        extractor: str | Extractor = "rules",
        ranking: Path = "fitted",
    ) -> None:
        self._bind(namespace, shared)
        self._owns_connection = True
        self._connection = _Connection(
            lambda: Memory(
                uri=uri,
                auth=auth,
                database=database,
                driver=driver,
                home=home,
                embedder=embedder,
                llm=llm,
                extractor=extractor,
                ranking=ranking,
            )
        )

    @property
    def namespace(self) -> str:
        return self._namespace

    @property
    def shared(self) -> tuple[str, ...]:
        return self._shared

    def for_namespace(self, namespace: str, shared: Iterable[str] = ()) -> Self:
        """A handle on another namespace. It shares the connection and the models, and never closes them."""
        other = copy.copy(self)
        other._bind(namespace, shared)
        other._owns_connection = False
        return other

    async def close(self) -> None:
        """Wait for the calls under way, then disconnect. Once begun, it finishes even if cancelled."""
        await asyncio.shield(self._start_closing())

    async def __aenter__(self) -> Self:
        try:
            await self._run(lambda memory: None)
        except asyncio.CancelledError:
            self._start_closing()  # the thread goes on to connect, and no `__aexit__` will follow
            raise
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    configure = _in_thread(Memory.configure)

    add = _in_thread(Memory.add)
    ingest = _in_thread(Memory.ingest)
    update = _in_thread(Memory.update)
    merge_entities = _in_thread(Memory.merge_entities)
    extract = _in_thread(Memory.extract)

    context = _in_thread(Memory.context)
    recall = _in_thread(Memory.recall)
    answer = _in_thread(Memory.answer)
    profile = _in_thread(Memory.profile)
    similar = _in_thread(Memory.similar)
    neighbours = _in_thread(Memory.neighbours)
    get = _in_thread(Memory.get)
    messages = _in_thread(Memory.messages)
    sessions = _in_thread(Memory.sessions)
    documents = _in_thread(Memory.documents)
    namespaces = _in_thread(Memory.namespaces)

    assert_fact = _in_thread(Memory.assert_fact)
    end_fact = _in_thread(Memory.end_fact)
    retract = _in_thread(Memory.retract)
    reinstate = _in_thread(Memory.reinstate)
    facts = _in_thread(Memory.facts)
    history = _in_thread(Memory.history)

    forget = _in_thread(Memory.forget)
    export = _in_thread(Memory.export)
    restore = _in_thread(Memory.restore)
    reembed = _in_thread(Memory.reembed)
    status = _in_thread(Memory.status)

    async def _run(self, work: Callable[[Memory], T]) -> T:
        def run() -> T:
            with self._connection.use() as memory:
                return work(memory.for_namespace(self._namespace, self._shared))

        return await asyncio.to_thread(run)

    def _start_closing(self) -> "asyncio.Future[None]":
        close = self._connection.close if self._owns_connection else lambda: None
        return asyncio.get_running_loop().run_in_executor(None, close)

    def _bind(self, namespace: str, shared: Iterable[str]) -> None:
        self._namespace = as_name(namespace, "namespace")
        self._shared = tuple(name for name in as_names(shared, "shared") if name != self._namespace)
