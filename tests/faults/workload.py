"""Operations for the tests to kill, each in a process of its own that reports every step done."""

import os
import signal
from itertools import count

from kgmem import Claim, ConflictError, Extraction, Memory, Message, Session
from kgmem import writer as writing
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
        memory.forget(before="2024-06-01", progress=progress)
    elif operation == "forget everything":
        memory.forget(everything=True, progress=progress)
    elif operation == "write":
        keep_adding(memory, argument, step)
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


def keep_adding(memory, name, step):
    for number in count():
        turns = [Message(id=f"w{name}-{number}-{half}", text="Ana met Bo") for half in "ab"]
        try:
            step(memory.add(turns, session_id="common").ids)
        except ConflictError:  # during a restore, or after the embedder has changed
            step(())


def main(pipe, address, embedder, namespace, operation, argument, *, stay):
    """With `stay`, it waits for its kill even when the work is done."""
    os.environ["KGMEM_SPACY_MODEL"] = "blank"
    # Small batches give a short operation many commits to be killed between.
    importing.BATCH_ITEMS = restore.BATCH_ITEMS = forget.ITEMS_A_BATCH = pending.ITEMS_A_PAGE = TURNS
    writing.NODES_A_BATCH = TURNS
    extractor = OneFactAMessage() if operation == "extract" else "none"
    with Memory(namespace, embedder=StubEmbedder(embedder), extractor=extractor, **address) as memory:
        run(memory, operation, argument, pipe.send)
        if stay:
            signal.pause()
