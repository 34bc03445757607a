import asyncio
import inspect
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

import kgmem.async_memory
from kgmem import AsyncMemory, Extraction, InvalidInputError, Memory, UnavailableError

PUBLIC = [name for name in vars(Memory) if not name.startswith("_")]


class Gate:
    """Holds a worker thread until the event loop lets it go, which a blocked loop could not."""

    def __init__(self):
        self.reached, self.opened = threading.Event(), threading.Event()

    def hold(self):
        self.reached.set()
        assert self.opened.wait(30)

    def extract(self, excerpt):
        self.hold()
        return Extraction()

    async def until_reached(self):
        assert await asyncio.to_thread(self.reached.wait, 30)


def test_both_clients_have_the_same_names_and_signatures():
    assert {name for name in vars(AsyncMemory) if not name.startswith("_")} == set(PUBLIC)
    for name in ["__init__", *PUBLIC]:
        if callable(method := getattr(Memory, name)):
            twin = getattr(AsyncMemory, name)
            assert inspect.signature(twin) == inspect.signature(method), name
            assert inspect.iscoroutinefunction(twin) == (name not in ("__init__", "for_namespace")), name


@pytest.mark.anyio
async def test_both_clients_give_the_same_results(server, memory):
    async with AsyncMemory(memory.namespace, **server) as twin:
        [first, _] = (await twin.add(["I live in Porto.", "The ferry was late."], session_id="s")).ids
        [fact] = await twin.facts(predicate="lives_in")
        calls = {
            "recall": ["Where do I live?"],
            "get": [first],
            "similar": [first],
            "neighbours": [first],
            "history": [fact.id],
            **{name: [] for name in ("messages", "sessions", "documents", "facts", "profile", "status")},
        }
        for name, arguments in calls.items():
            options = {"now": "2030-01-01"} if name == "recall" else {}
            expected = getattr(memory, name)(*arguments, **options)
            assert await getattr(twin, name)(*arguments, **options) == expected, name
        with pytest.raises(InvalidInputError, match="since"):
            await twin.recall("x", since="never")


@pytest.mark.anyio
async def test_a_handle_keeps_its_namespace_and_never_closes_the_connection(server, memory):
    async with AsyncMemory(memory.namespace, **server) as owner:
        async with owner.for_namespace(memory.namespace + "-other", shared=[memory.namespace]) as other:
            await owner.assert_fact("Ana", "likes", "tea")
            assert [hit.namespace for hit in await other.recall("Does Ana like tea?")] == [memory.namespace]
            assert await other.facts() == []
        assert len(await owner.facts()) == 1
    with pytest.raises(InvalidInputError, match="closed"):
        await other.facts()


@pytest.mark.anyio
async def test_a_cancelled_write_leaves_the_client_usable_and_close_waits_for_it(server, memory):
    gate = Gate()
    twin = AsyncMemory(memory.namespace, extractor=gate, **server)
    write = asyncio.create_task(twin.add("The ferry was late.", session_id="s"))
    await gate.until_reached()
    write.cancel()
    assert len(await twin.messages()) == 1
    closing = asyncio.create_task(twin.close())
    assert not (await asyncio.wait([closing], timeout=0.05))[0]
    gate.opened.set()
    await closing
    assert write.cancelled()
    assert not any(memory.status().pending.values())


@pytest.mark.anyio
async def test_a_connection_made_after_its_caller_was_cancelled_is_closed(server, monkeypatch):
    gate, closed = Gate(), threading.Event()

    class Slow(Memory):
        def __init__(self, **options):
            gate.hold()
            super().__init__(**options)

        def close(self):
            super().close()
            closed.set()

    monkeypatch.setattr(kgmem.async_memory, "Memory", Slow)
    entering = asyncio.create_task(AsyncMemory(**server).__aenter__())
    await gate.until_reached()
    entering.cancel()
    await asyncio.wait([entering])
    gate.opened.set()
    assert await asyncio.to_thread(closed.wait, 30)


@pytest.mark.anyio
async def test_a_failed_connection_is_tried_again(monkeypatch, server_env, memory):
    monkeypatch.setenv("KGMEM_LOCAL_SERVER", "0")
    twin = AsyncMemory(memory.namespace)
    with pytest.raises(UnavailableError):
        await twin.messages()
    for name, value in server_env.items():
        monkeypatch.setenv(name, value)
    assert await twin.messages() == []
    await twin.close()


def test_one_client_serves_successive_loops_a_thread_and_a_running_loop(server, memory):
    twin = AsyncMemory(memory.namespace, **server)

    async def synchronously():
        memory.add("four", session_id="s")

    asyncio.run(twin.add("one", session_id="s"))
    asyncio.run(twin.add("two", session_id="s"))
    with ThreadPoolExecutor() as pool:
        pool.submit(asyncio.run, twin.add("three", session_id="s")).result()
    asyncio.run(synchronously())
    assert [message.text for message in asyncio.run(twin.messages("s"))] == ["one", "two", "three", "four"]
    asyncio.run(twin.close())
