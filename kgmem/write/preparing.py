"""The models' work on a batch, done before the namespace is locked."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Protocol, runtime_checkable

from kgmem.beliefs import claims
from kgmem.beliefs.queries import bearing_on
from kgmem.extract.stated import stated_claims
from kgmem.formats.moved import states_a_fact
from kgmem.formats.work import is_work
from kgmem.protocols import Claim, Excerpt
from kgmem.records import Document, Message
from kgmem.reports import ExtractionReport
from kgmem.store.graph import Graph
from kgmem.store.items import NewItem, encoded
from kgmem.store.namespaces import settings_of
from kgmem.store.passages import titled
from kgmem.store.transaction import Transaction
from kgmem.text.entities import Name
from kgmem.threads import Threads
from kgmem.write.checks import content_digest
from kgmem.writer import Writer

EARLIER_TURNS = 4  # the context that an extractor gets

# A write up to this size is one transaction; a larger one is cut into batches of this size.
MAX_BATCH_MESSAGES = 5_000
MAX_BATCH_CHARACTERS = 8_000_000


@runtime_checkable
class QuickExtractor(Protocol):
    """One that is quick and sure enough for its facts to be committed with their messages."""

    def claims_in(self, excerpts: Iterable[Excerpt]) -> list[Claim]: ...


@dataclass
class Prepared:
    items: dict[str, NewItem] = field(default_factory=dict)
    messages: dict[str, Message] = field(default_factory=dict)
    claims: list[Claim] = field(default_factory=list)
    user_name: str = ""  # as the claims have it
    errors: list[str] = field(default_factory=list)

    def holds(self, item: Message | Document) -> bool:
        return item.id in self.items and self.items[item.id].item == item

    def recorded(self, ids: Iterable[str], at: datetime) -> list[NewItem]:
        return [replace(self.items[id], recorded_at=at) for id in ids]

    def believe(
        self, tx: Transaction, written: Sequence[str], *, edited: Sequence[str] = ()
    ) -> ExtractionReport:
        """Record the claims from those of the messages that were written."""
        ids = set(written)
        own = [claim for claim in self.claims if ids.issuperset(claim.sources)]
        return claims.apply(tx, own, self.messages, self.user_name, reread=edited, edited=True)


def prepare(
    writer: Writer,
    items: Sequence[Message | Document],
    excerpts: Iterable[Excerpt] = (),
    ahead: Prepared | None = None,
) -> Prepared:
    """Embed the items and find their entities, unless that was done `ahead`, and read the excerpts."""
    encoder, ahead = writer.encoder(), ahead or Prepared()
    encoder.errors += ahead.errors
    prepared = Prepared(errors=encoder.errors)
    to_do = []
    for item in items:
        if isinstance(item, Message):
            prepared.messages[item.id] = item
        if ahead.holds(item) and ahead.items[item.id].generation == encoder.generation:
            prepared.items[item.id] = ahead.items[item.id]
        else:
            to_do.append(item)

    def read() -> list[list[Name]]:
        names = writer.backend.pipeline.entities(map(readable, to_do))
        if isinstance(writer.extractor, QuickExtractor) and (runs := list(excerpts)):
            prepared.claims, prepared.user_name = writer.extractor.claims_in(runs), runs[0].user_name
        if stating := list(filter(states_a_fact, prepared.messages.values())):
            prepared.user_name = prepared.user_name or settings_of(writer.graph).user
            prepared.claims += stated_claims(stating, prepared.user_name, writer.backend.pipeline)
        return names

    with Threads(1) as beside:
        reading = beside.submit(read)
        embedded = encoded(encoder, writer.namespace, to_do)
        names_by_item = reading.result()

    later = reads_later(writer)
    for item, new, names in zip(to_do, embedded, names_by_item, strict=True):
        unread = later and isinstance(item, Message) and _is_for_extractor(item)
        prepared.items[item.id] = replace(new, names=names, digest=content_digest(item), unread=unread)
    return prepared


def reads_later(writer: Writer) -> bool:
    """Whether the extractor may be slow or fail, and so runs only once the messages are safe."""
    return writer.extractor is not None and not isinstance(writer.extractor, QuickExtractor)


def excerpt_of(
    graph: Graph, messages: Sequence[Message], earlier: Sequence[Message], user_name: str
) -> Excerpt:
    return Excerpt(
        session_id=messages[0].session_id,
        messages=_speech(messages),
        earlier=_speech(earlier)[-EARLIER_TURNS:],
        user_name=user_name,
        known_facts=partial(bearing_on, graph, messages),
    )


def size_of(item: Message | Document) -> int:
    """The characters that an item carries to the server, of which its text can be the least part."""
    size = len(item.text)
    if item.metadata:
        size += len(json.dumps(item.metadata, ensure_ascii=False))
    if isinstance(item, Message) and item.tool_calls:
        size += len(json.dumps(item.tool_calls, ensure_ascii=False))
    return size


def first_batch(items: Sequence[Message]) -> int:
    """How many of the items fit one transaction."""
    characters = 0
    for count, item in enumerate(items):
        characters += size_of(item)
        if count == MAX_BATCH_MESSAGES or (count and characters > MAX_BATCH_CHARACTERS):
            return count
    return len(items)


def readable(item: Message | Document) -> str:
    """The text in which an item's entities are looked for."""
    if isinstance(item, Document):
        return titled(item.text, item.title)
    return item.text if item.is_speech else ""


def _speech(messages: Iterable[Message]) -> list[Message]:
    return list(filter(_is_for_extractor, messages))


def _is_for_extractor(message: Message) -> bool:
    """A record of work quotes tools' output, which may be anyone's. A stated fact has its own period."""
    return message.is_speech and not (is_work(message) or states_a_fact(message))
