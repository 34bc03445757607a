"""Passages are what the two indexes hold: a short item itself, or each chunk of a long one."""

from typing import NamedTuple

from kgmem.models.encoder import Encoder, Encoding
from kgmem.records import Document, Fact, Item, Message
from kgmem.store import features
from kgmem.store.graph import Row
from kgmem.store.keys import passage_keys
from kgmem.store.rows import caption
from kgmem.text.chunks import split
from kgmem.text.terms import terms


class NewPassage(NamedTuple):
    text: str
    searchable: Row
    encoding: Encoding | None  # None if the embedder failed


def texts_of(item: Item, encoder: Encoder) -> list[str]:
    """The text of each of an item's passages. What is never recalled has none."""
    if isinstance(item, Message):
        return split(item.text, encoder.embedder) if item.is_speech else []
    if isinstance(item, Document):
        text = titled(item.text, item.title)
        return split(text, encoder.embedder) if text.strip() else []
    return [item.text]


def titled(text: str, title: str | None) -> str:
    """A document is found by its title too."""
    return f"{title}\n{text}" if title else text


def searchable(namespace: str, item: Item, chunk: int | None, text: str) -> Row:
    """The properties that a passage is filtered, found and ranked by, but for its vector."""
    encoded = features.encode(namespace, item, chunk, text)
    properties = passage_keys(namespace, item) | {"terms": " ".join(terms(text)), "card": encoded}
    if chunk is not None:
        properties["name"] = caption(text)
    if isinstance(item, Fact) and item.predicate == features.STATEMENT:
        # No other fact has this key, and the vector index can test it.
        properties["session_key"] = features.STATEMENT
    return properties


def encoding_row(encoding: Encoding | None, generation: int) -> Row | None:
    """What the statement `items.encode` takes."""
    if encoding is None:
        return None
    return {"vector": encoding.vector, "properties": {f"sketch_{generation}": encoding.sketch or None}}
