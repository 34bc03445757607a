"""Work that follows a commit and may fail: reading messages for facts, and vectors that are still missing."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from kgmem.beliefs import claims
from kgmem.errors import InvalidInputError
from kgmem.models.encoder import TEXTS_A_CALL
from kgmem.protocols import Excerpt, Extraction, Extractor, Progress
from kgmem.records import Document, Message, Summary
from kgmem.reports import ExtractionReport, Problem, Report
from kgmem.store import derived, items, links, pending, reading, sessions
from kgmem.store.graph import Graph
from kgmem.store.keys import digest
from kgmem.store.namespaces import settings_of
from kgmem.store.pending import Unread
from kgmem.store.transaction import Transaction
from kgmem.text.entities import Name
from kgmem.validation import MAX_NAME_CHARACTERS, as_text, clean
from kgmem.write.preparing import EARLIER_TURNS, excerpt_of, readable, reads_later
from kgmem.write.tally import Tally
from kgmem.writer import Writer

EXCERPT_MESSAGES = 500
ITEMS_A_PAGE = 500


def finish(writer: Writer, *, redo: bool, progress: Progress | None) -> Report:
    if redo and writer.extractor is None:
        raise InvalidInputError('redo needs an extractor, and this Memory has extractor="none".')
    tally = Tally()
    _embed_all(writer, tally, progress)
    if links.are_waiting(writer.graph):
        writer.fill_links()

    if redo:
        for page in items.pages(writer.graph):
            _start_again(writer, page)
    waiting = pending.unread_sessions(writer.graph)
    if redo or reads_later(writer):
        for done, session_id in enumerate(waiting, start=1):
            read_session(writer, session_id, tally)
            if progress:
                progress("Extracting", done, len(waiting))
    elif waiting:
        tally.pending += sum(waiting.values())
        reason = 'Messages wait for an LLM. Use the "llm" extractor, or redo to let the rules read them.'
        tally.errors[Problem(place="extractor", reason=reason)] = None
    return tally.report()


def read_session(writer: Writer, session_id: str, tally: Tally) -> None:
    """Offer a session's unread messages to the extractor, committing each part that it reads."""
    assert writer.extractor
    graph = writer.graph
    if writer.defers_reading:
        tally.pending += pending.count_unread(graph, session_id)
        return
    tally.extraction += ExtractionReport(sessions=1)
    while offered := pending.unread(graph, session_id, EXCERPT_MESSAGES):
        excerpt = _excerpt(graph, offered)
        found = _extract(writer.extractor, excerpt)
        left = set(found.unread)
        read = [each for each in offered if each.message.id not in left]
        tally.extraction += found.report
        if read or found.claims:
            report, tx = writer.commit(partial(_record, excerpt=excerpt, found=found, read=read))
            tally.extraction += report
            tally.sessions[session_id] = None
            tally.count(tx)
        if found.error or not read:
            tally.pending += pending.count_unread(graph, session_id)
            reason = found.error or "The extractor read none of the messages."
            tally.errors[Problem(place=f"session {session_id}", reason=reason)] = None
            return


def _start_again(writer: Writer, ids: Sequence[str]) -> None:
    """Find the items' entities afresh, and mark the messages as unread."""
    said = _said(writer.graph, ids)
    names = dict(zip(said, writer.backend.pipeline.entities(said.values()), strict=True))

    def work(tx: Transaction) -> None:
        unchanged = {}
        for id, text in _said(tx, ids).items():
            if said.get(id) == text:
                unchanged[id] = names[id]
        tx.mention(unchanged, replacing=True)
        pending.mark_unread(tx, ids)

    writer.commit(work)


def _said(graph: Graph, ids: Sequence[str]) -> dict[str, str]:
    texts = {}
    for item, _ in derived.searched_items(graph, ids):
        if isinstance(item, Message | Document):
            texts[item.id] = readable(item)
    return texts


def _embed_all(writer: Writer, tally: Tally, progress: Progress | None) -> None:
    for at_once in (TEXTS_A_CALL, 1):  # then singly, lest one text that always fails hold back the others
        ids = pending.unembedded(writer.graph)
        for start in range(0, len(ids), ITEMS_A_PAGE):
            page = ids[start : start + ITEMS_A_PAGE]
            if not writer.backend.with_current_embedder(partial(_embed, writer, page, at_once, tally)):
                break
            if progress:
                progress("Embedding", start + len(page), len(ids))
    tally.pending = len(pending.unembedded(writer.graph))


def _embed(writer: Writer, ids: Sequence[str], at_once: int, tally: Tally) -> bool:
    """Embed a page of items, and say whether the embedder works at all."""
    encoder = writer.encoder()
    vectors = pending.missing_vectors(writer.graph, encoder, ids, at_once)

    def work(tx: Transaction) -> list[str]:
        tx.expect(vectors.generation)
        pending.write_vectors(tx, vectors)
        tx.embedded += pending.mark_embedded(tx, ids)
        return tx.embedded

    done, tx = writer.commit(work)
    tally.ids += done
    tally.count(tx, encoder.errors if at_once == 1 else ())
    return bool(done)


def _excerpt(graph: Graph, offered: Sequence[Unread]) -> Excerpt:
    messages = [each.message for each in offered]
    session_id = messages[0].session_id
    earlier = reading.messages_before(graph, session_id, offered[0].position, 3 * EARLIER_TURNS)
    excerpt = excerpt_of(graph, messages, earlier, settings_of(graph).user)
    for summary in sessions.summaries(graph, [session_id]):
        return replace(excerpt, summary=summary.text)
    return excerpt


def _extract(extractor: Extractor, excerpt: Excerpt) -> Extraction:
    try:
        found = extractor.extract(excerpt)
        if not isinstance(found, Extraction):
            raise TypeError(f"extract() must return an Extraction, not {type(found).__name__}.")
    except Exception as error:  # noqa: BLE001 - a caller's extractor may raise anything; the work stays pending
        unread = [message.id for message in excerpt.messages]
        return Extraction(unread=unread, error=str(error) or type(error).__name__)
    return found


def _record(tx: Transaction, excerpt: Excerpt, found: Extraction, read: Sequence[Unread]) -> ExtractionReport:
    offered = {message.id: message for message in excerpt.messages}
    # Another client may have read, edited or forgotten these messages while the extractor worked.
    newly_read = pending.mark_read(tx, read)
    unchanged = set(newly_read)
    if found.unread:
        for waiting in pending.unread(tx, excerpt.session_id, EXCERPT_MESSAGES):
            if offered.get(waiting.message.id) == waiting.message:
                unchanged.add(waiting.message.id)
    lost = offered.keys() - unchanged

    standing = [claim for claim in found.claims if lost.isdisjoint(claim.sources)]
    report = claims.apply(tx, standing, offered, excerpt.user_name, reread=newly_read)
    mentions = {}
    for id, texts in found.mentions.items():
        if id in unchanged:
            mentions[id] = _names(texts)
    if mentions:
        tx.mention(mentions)
    if newly_read and not lost and found.summary and found.summary.strip():
        session_id, text = excerpt.session_id, as_text(found.summary, "summary")
        at = offered[newly_read[-1]].at
        tx.write_summary(Summary(id="s_" + digest(session_id), text=text, session_id=session_id, at=at))
    return report


def _names(texts: Sequence[str]) -> list[Name]:
    names = []
    for text in texts:
        if 0 < len(text.strip()) <= MAX_NAME_CHARACTERS:
            names.append(Name(clean(text).strip()))
    return names
