"""Store a conversation, then find the turn that answers a question."""

from kgmem import Memory

with Memory("example-quickstart") as memory:  # starts a local Neo4j, unless NEO4J_URI is set
    memory.forget(everything=True)  # so that each run starts afresh
    memory.add(
        [
            {"role": "user", "content": "I live in Porto. I'm allergic to peanuts."},
            {"role": "assistant", "content": "Noted. Any plans for the weekend?"},
            {"role": "user", "content": "I rented a cello, and my first lesson is on Saturday."},
        ],
        session_id="first-chat",
    )

    hits = memory.recall("Which instrument am I learning?", limit=3)
    print(f"Best hit ({hits[0].score:.2f}): {hits[0].text}")

    for fact in memory.facts():
        print("Believes:", fact.text)

    print(hits.context(max_tokens=200))  # ready to put in a prompt
