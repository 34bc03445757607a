"""The models' work on a batch, done before the namespace is locked."""

from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial

from kgmem.beliefs import claims
from kgmem.beliefs.queries import bearing_on
from kgmem.extract.rules import RuleExtractor
from kgmem.protocols import Claim, Excerpt
from kgmem.records import Document, Message
from kgmem.reports import ExtractionReport
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import entity_id
from kgmem.store.passages import passage_text
from kgmem.text.entities import Name, fold
from kgmem.write.checks import content_digest
from kgmem.writer import Transaction, Writer

EARLIER_TURNS = 4  # the context that an extractor gets

# A write up to this size is one transaction; a larger one is cut into batches of this size.
MAX_BATCH_MESSAGES = 5_000
MAX_BATCH_CHARACTERS = 8_000_000


@dataclass
class Prepared:
    rows: dict[str, Row]
    messages: dict[str, Message]
    claims: list[Claim] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def rows_for(self, ids: Iterable[str], recorded_at: datetime) -> list[Row]:
        rows = [self.rows[id] for id in ids]
        return [row | {"properties": row["properties"] | {"recorded_at": recorded_at}} for row in rows]

    def believe(
        self, tx: Transaction, written: Sequence[str], *, edited: Sequence[str] = ()
    ) -> ExtractionReport:
        """Record the rules' claims from those of the messages that were written."""
        ids = set(written)
        own = [claim for claim in self.claims if ids.issuperset(claim.sources)]
        return claims.apply(tx, own, self.messages, reread=edited)


def prepare(
    writer: Writer,
    items: Sequence[Message | Document],
    excerpts: Iterable[Excerpt] = (),
    ahead: Prepared | None = None,
) -> Prepared:
    """Embed the items and find their entities, unless that was done `ahead`.

    The rules, being quick and sure, read the excerpts now.
    """
    encoder, extractor = writer.encoder(), writer.extractor
    messages = {item.id: item for item in items if isinstance(item, Message)}
    rows: dict[str, Row] = {}
    if ahead:
        encoder.errors += ahead.errors
        same = (id for id, message in messages.items() if ahead.messages.get(id) == message)
        rows = {id: ahead.rows[id] for id in same if ahead.rows[id]["generation"] == encoder.generation}
    items = [item for item in items if item.id not in rows]

    def read() -> tuple[list[list[Name]], list[Claim]]:
        names = writer.backend.pipeline.entities([_readable(item) for item in items])
        return names, extractor.claims_in(excerpts) if isinstance(extractor, RuleExtractor) else []

    with ThreadPoolExecutor(1) as beside:
        reading = beside.submit(read)
        encoded = encoder.rows(writer.namespace, items)
        names, found = reading.result()

    for item, row, own in zip(items, encoded, names, strict=True):
        row["names"] = name_rows(own)
        row["properties"]["digest"] = content_digest(item)
        if reads_later(writer) and isinstance(item, Message) and item.is_speech:
            row["labels"].append("KgmemUnread")
        rows[item.id] = row
    return Prepared(rows, messages, found, encoder.errors)


def reads_later(writer: Writer) -> bool:
    """Whether the extractor may be slow or fail, and so runs only once the messages are safe."""
    return writer.extractor is not None and not isinstance(writer.extractor, RuleExtractor)


def name_rows(names: Iterable[Name]) -> list[Row]:
    rows = {entity_id(fold(name.text)): name for name in reversed(list(names))}
    return [{"id": id, "text": name.text, "type": name.type or None} for id, name in rows.items()]


def excerpt_of(
    graph: Graph, messages: Sequence[Message], earlier: Sequence[Message], user_name: str
) -> Excerpt:
    return Excerpt(
        session_id=messages[0].session_id,
        messages=[message for message in messages if message.is_speech],
        earlier=[message for message in earlier if message.is_speech][-EARLIER_TURNS:],
        user_name=user_name,
        known_facts=partial(bearing_on, graph, messages),
    )


def first_batch(items: Sequence[Message]) -> int:
    """How many of the items fit one transaction."""
    characters = 0
    for count, item in enumerate(items):
        characters += len(item.text)
        if count == MAX_BATCH_MESSAGES or (count and characters > MAX_BATCH_CHARACTERS):
            return count
    return len(items)


def _readable(item: Message | Document) -> str:
    if isinstance(item, Document):
        return passage_text(item.text, item.title)
    return item.text if item.is_speech else ""
