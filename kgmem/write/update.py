"""`update`: a message or a document corrected in its place."""

from dataclasses import replace
from functools import partial

from kgmem.errors import InvalidInputError
from kgmem.records import Document, Message, Metadata
from kgmem.reports import Report
from kgmem.store import archive, corrections, forgetting, reading
from kgmem.store.archive import StoredItem
from kgmem.store.graph import Graph
from kgmem.store.namespaces import settings_of
from kgmem.store.transaction import Transaction
from kgmem.validation import as_metadata, as_text
from kgmem.write import pending, tombstones
from kgmem.write.preparing import EARLIER_TURNS, Prepared, excerpt_of, prepare, reads_later
from kgmem.write.tally import Tally
from kgmem.writer import Writer


def update(writer: Writer, id: str, text: str | None, metadata: Metadata | None) -> Report:
    if text is None and metadata is None:
        raise InvalidInputError("Give text, metadata or both.")
    if text is not None:
        text = as_text(text, "text")
        if not text.strip():
            raise InvalidInputError("text is empty. To erase a message or a document, use forget.")
    if metadata is not None:
        metadata = as_metadata(metadata)

    tally = Tally()
    while not writer.backend.with_current_embedder(partial(_attempt, writer, id, text, metadata, tally)):
        pass
    if text is not None and reads_later(writer):
        for session_id in list(tally.sessions):
            pending.read_session(writer, session_id, tally)
    return tally.report()


def _attempt(writer: Writer, id: str, text: str | None, metadata: Metadata | None, tally: Tally) -> bool:
    """False if another client changed the item while the models worked on it."""
    old = _correctable(writer.graph, id)
    new = replace(old, text=text or old.text, metadata=old.metadata if metadata is None else metadata)
    if new == old:
        tally.skipped = 1
        return True
    prepared = Prepared()
    if new.text != old.text:
        prepared = _prepare(writer, new)

    def work(tx: Transaction) -> bool:
        # After a lost connection it runs again, and may find its own first commit.
        if _correctable(tx, id) not in (old, new):
            return False
        if new.text == old.text:
            corrections.replace_metadata(tx, new)
        else:
            _replace_text(tx, new, prepared, tally)
        return True

    done, tx = writer.commit(work)
    if done:
        tally.ids.append(id)
        tally.count(tx, prepared.errors)
        if isinstance(new, Message):
            tally.sessions[new.session_id] = None
    return done


def _correctable(graph: Graph, id: str) -> Message | Document:
    item = reading.get(graph, id, around=0)
    if not isinstance(item, Message | Document):
        raise InvalidInputError(
            f"{id!r} is a {type(item).__name__}; update takes a message or a document. "
            "To correct a fact, retract it and assert the right one."
        )
    return item


def _prepare(writer: Writer, item: Message | Document) -> Prepared:
    if isinstance(item, Document):
        return prepare(writer, [item])
    placed = reading.get(writer.graph, item.id, around=3 * EARLIER_TURNS)
    assert isinstance(placed, Message)
    excerpt = excerpt_of(writer.graph, [item], placed.before, settings_of(writer.graph).user)
    return prepare(writer, [item], [excerpt])


def _replace_text(tx: Transaction, new: Message | Document, prepared: Prepared, tally: Tally) -> None:
    [stored] = archive.stored_items(tx, [new.id])
    assert isinstance(stored, StoredItem)
    # The source still has the old words. No import may bring them back, even once the item is forgotten.
    if isinstance(stored.item, Message):
        forgetting.add_tombstones(tx, [tombstones.of_id_and_text(stored.item)])
        tx.delete_summaries([stored.item.session_id])
    else:
        forgetting.add_tombstones(tx, [tombstones.of_document(stored.item)])
    corrections.replace_text(tx, prepared.items[new.id])
    tally.extraction = prepared.believe(tx, [new.id], edited=[new.id])
