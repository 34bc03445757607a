"""Serve several users at once. The database and the models work in threads, off the event loop."""

import asyncio

from kgmem import AsyncMemory

DRINKS = {"ana": "I start every day with green tea.", "bo": "Nothing wakes me but a double espresso."}


async def serve(memory: AsyncMemory, text: str) -> str:
    await memory.add({"id": "drink", "role": "user", "content": text}, session_id="chat")
    hits = await memory.recall("What do I drink in the morning?", scope="session")
    return f"{memory.namespace}: {hits[0].text}"


async def main() -> None:
    async with AsyncMemory() as memory:
        work = [serve(memory.for_namespace(f"example-async-{user}"), text) for user, text in DRINKS.items()]
        print(*await asyncio.gather(*work), sep="\n")


asyncio.run(main())
