"""Batches that count all that they carry: a turn's text can be the least of it."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

CHARACTERS_A_BATCH = 8_000_000


class Sized(NamedTuple):
    """A node's id, and the characters that reading or deleting it would move."""

    id: str
    size: int


def batches(nodes: Iterable[Sized], limit: int) -> Iterator[list[str]]:
    """The ids in order, at most `limit` at a time."""
    batch: list[str] = []
    characters = 0
    for id, size in nodes:
        if batch and (len(batch) >= limit or characters + size > CHARACTERS_A_BATCH):
            yield batch
            batch, characters = [], 0
        batch.append(id)
        characters += size
    if batch:
        yield batch
