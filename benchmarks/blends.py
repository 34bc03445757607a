"""Large stores, made quickly: each message joins halves of two LoCoMo turns, and blends their vectors."""

import os
import random
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from unittest import mock

import neo4j
import numpy as np

from benchmarks.timing import milliseconds, questions, talk
from kgmem import Memory, Message, Session
from kgmem.models.embedders import DEFAULT_EMBEDDER, hub
from kgmem.models.embedders.local import Encoded, OnnxEmbedder
from kgmem.server import LocalServer

SIZES = (1_000, 10_000, 100_000)
TURNS_A_SESSION = 25


class Blender(OnnxEmbedder):
    """The default model, but for texts made by `sessions`, whose parts it has encoded before."""

    def __init__(self, source: Sequence[Session] | None = None) -> None:
        super().__init__(DEFAULT_EMBEDDER, hub.fetch(DEFAULT_EMBEDDER))
        source = source or talk(3_000)
        self._speakers = [message.speaker for message in source[0].messages[:2]]
        turns = [message.text.split() for session in source for message in session.messages]
        halves = sorted({" ".join(words[len(words) // 2 :]) for words in turns})
        self._parts = dict(
            zip(halves, self.map_documents(halves, lambda text, encoded: encoded), strict=True)
        )
        self._random = random.Random(0)

    def encode_document(self, text: str) -> Encoded:
        first, _, second = text.partition("\n")
        if not second or first not in self._parts or second not in self._parts:
            return super().encode_document(text)
        a, b, shift = self._parts[first], self._parts[second], len(first) + 1
        vector = a.vector + b.vector
        spans = [*a.spans, *((start + shift, end + shift) for start, end in b.spans)]
        return Encoded(vector / np.linalg.norm(vector), np.vstack([a.token_vectors, b.token_vectors]), spans)

    def sessions(self, start: int, stop: int, turns: int = TURNS_A_SESSION) -> Iterator[Session]:
        halves = list(self._parts)
        for number in range(start // turns, stop // turns):
            messages = [
                Message(
                    text="\n".join(self._random.sample(halves, 2)),
                    speaker=self._speakers[turn % 2],
                    metadata={"channel": "mail" if number % 10 == 0 else "chat"},
                )
                for turn in range(turns)
            ]
            yield Session(
                id=str(number),
                at=datetime(2020, 1, 1, tzinfo=UTC) + timedelta(hours=8 * number),
                messages=messages,
            )


@contextmanager
def lean_client(driver: neo4j.Driver, blender: Blender) -> Iterator[Memory]:
    """For loading: with no extractor and no trained pipeline."""
    with (
        mock.patch.dict(os.environ, KGMEM_SPACY_MODEL="blank"),
        Memory("large", driver=driver, embedder=blender, extractor="none") as client,
    ):
        yield client


@contextmanager
def running(server: LocalServer) -> Iterator[tuple[neo4j.Driver, int]]:
    """A driver for the server and its process id. The server is stopped afterwards."""
    address = server.start()
    try:
        with neo4j.GraphDatabase.driver(address.uri, auth=(address.username, address.password)) as driver:
            yield driver, address.pid
    finally:
        server.stop()


def warm_up(client: Memory, blender: Blender) -> None:
    """Java is slow at first, which would flatter every size measured after the smallest."""
    scratch = client.for_namespace("warm-up")
    scratch.ingest(blender.sessions(0, 2_000))
    milliseconds(scratch.recall, 3 * questions(600))
    scratch.forget(everything=True)
