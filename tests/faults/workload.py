"""One long operation in a process of its own, for the tests to kill. It prints a line for each step done.

Run as `python -m tests.faults.workload OPERATION NAMESPACE [ARGUMENT]`; the environment names the server.
"""

import sys

from kgmem import Claim, Extraction, Memory, Message, Session
from kgmem.lifecycle import forget, restore
from kgmem.write import pending
from kgmem.write.sync import importing
from tests.support.embedders import StubEmbedder

SESSIONS, TURNS = 12, 6


def sessions():
    return [
        Session(
            id=f"s{session}",
            at=f"2024-01-{session + 1:02}",
            messages=[
                Message(id=f"{session}-{turn}", text=f"Ilse met Tavi{session} {turn}")
                for turn in range(TURNS)
            ],
        )
        for session in range(SESSIONS)
    ]


class OneFactAMessage:
    def extract(self, excerpt):
        claims = [
            Claim(subject="Ilse", predicate="said", value=m.text, sources=[m.id]) for m in excerpt.messages
        ]
        return Extraction(claims=claims)


def run(memory, operation, argument, step):
    """`step` is called with each acknowledgement."""

    def progress(label, done, total):
        step(done)

    if operation == "ingest":
        memory.ingest(sessions(), progress=progress)
    elif operation == "extract":
        memory.extract(progress=progress)
    elif operation == "forget":
        memory.forget(before="2030-01-01", progress=progress)
    elif operation == "restore":
        memory.restore(argument, progress=progress)
    elif operation == "reembed":
        memory.reembed(StubEmbedder(argument), progress=progress)
    elif operation == "add":
        for number in range(20):
            session_id = "common" if number % 2 else f"own-{argument}"
            turn = {"role": "user", "content": "Ana met Bo", "id": f"{argument}-{number}"}
            step(*memory.add(turn, session_id=session_id).ids)
    elif operation == "recall":
        for _ in range(20):
            step(len(memory.recall("Who met Ana?")))


def main(operation, namespace, argument="", embedder="stub"):
    # Small batches give a short operation many commits to be killed between.
    importing.BATCH_ITEMS = restore.BATCH_ITEMS = forget.ITEMS_A_BATCH = pending.ITEMS_A_PAGE = TURNS
    extractor = OneFactAMessage() if operation == "extract" else "none"
    with Memory(
        namespace, embedder=StubEmbedder(embedder) if embedder else None, extractor=extractor
    ) as memory:
        print("ready", flush=True)
        run(memory, operation, argument, lambda done: print(done, flush=True))


if __name__ == "__main__":
    main(*sys.argv[1:])
