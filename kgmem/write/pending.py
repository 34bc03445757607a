"""Work that follows a commit and may fail: reading messages for facts, and vectors that are still missing."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

from kgmem.beliefs import claims
from kgmem.errors import InvalidInputError
from kgmem.protocols import Excerpt, Extraction, Extractor, Progress
from kgmem.records import Summary
from kgmem.reports import ExtractionReport, Problem, Report
from kgmem.store.graph import Graph, Row
from kgmem.store.keys import digest
from kgmem.store.passages import TEXTS_A_CALL, Encoder, passage_text
from kgmem.store.reading import settings_of
from kgmem.store.rows import to_message
from kgmem.text.entities import Name
from kgmem.validation import MAX_NAME_CHARACTERS, as_text, clean
from kgmem.write.preparing import EARLIER_TURNS, excerpt_of, name_rows, reads_later
from kgmem.write.tally import Tally
from kgmem.writer import Transaction, Writer

EXCERPT_MESSAGES = 500
ITEMS_A_PAGE = 500


def finish(writer: Writer, *, redo: bool, progress: Progress | None) -> Report:
    if redo and writer.extractor is None:
        raise InvalidInputError('redo needs an extractor, and this Memory has extractor="none".')
    tally = Tally()
    for at_once in (TEXTS_A_CALL, 1):  # then singly, lest one text that always fails hold back the others
        ids = writer.graph.column("pending.unembedded")
        for start in range(0, len(ids), ITEMS_A_PAGE):
            page = ids[start : start + ITEMS_A_PAGE]
            if not writer.backend.with_current_embedder(partial(_embed, writer, page, at_once, tally)):
                break
            if progress:
                progress("Embedding", start + len(page), len(ids))
    tally.pending = len(writer.graph.column("pending.unembedded"))
    if writer.graph.column("links.count_waiting")[0]:
        writer.fill_links()

    if redo:
        for page in pages(writer.graph):
            writer.commit(partial(_mark_unread, ids=page))
    waiting = writer.graph("pending.sessions")
    if redo or reads_later(writer):
        for done, row in enumerate(waiting, start=1):
            read_session(writer, row["id"], tally)
            if progress:
                progress("Extracting", done, len(waiting))
    elif waiting:
        tally.pending += sum(row["count"] for row in waiting)
        reason = 'Messages wait for an LLM. Use the "llm" extractor, or redo to let the rules read them.'
        tally.errors[Problem(place="extractor", reason=reason)] = None
    return tally.report()


def read_session(writer: Writer, session_id: str, tally: Tally) -> None:
    """Offer a session's unread messages to the extractor, committing each part that it reads."""
    assert writer.extractor
    graph = writer.graph
    tally.extraction += ExtractionReport(sessions=1)
    while rows := graph.column("pending.unread", session_id=session_id, limit=EXCERPT_MESSAGES):
        excerpt = _excerpt(graph, rows)
        found = _extract(writer.extractor, excerpt)
        unread = set(found.unread)
        read = [row for row in rows if row["id"] not in unread]
        tally.extraction += found.report
        if read or found.claims:
            report, tx = writer.commit(partial(_record, excerpt=excerpt, found=found, read=read))
            tally.extraction += report
            tally.sessions[session_id] = None
            tally.count(tx)
        if found.error or not read:
            tally.pending += graph.column("pending.count_unread", session_id=session_id)[0]
            reason = found.error or "The extractor read none of the messages."
            tally.errors[Problem(place=f"session {session_id}", reason=reason)] = None
            return


def pages(graph: Graph) -> Iterator[list[str]]:
    """The ids of all of a namespace's items."""
    after = ""
    while ids := graph.column("items.page", after=after, limit=ITEMS_A_PAGE):
        yield ids
        after = ids[-1]


def missing_vectors(
    graph: Graph, encoder: Encoder, ids: Sequence[str], at_once: int = TEXTS_A_CALL
) -> list[Row]:
    """Rows for `pending.encode`: what the items' passages lack of the encoder's generation."""
    rows = graph.of_generation(encoder.generation)("pending.passages", ids=ids)
    encodings = encoder.encode([passage_text(row["text"], row["title"]) for row in rows], at_once=at_once)
    return [row | {"encoding": encoding} for row, encoding in zip(rows, encodings, strict=True) if encoding]


def _embed(writer: Writer, ids: Sequence[str], at_once: int, tally: Tally) -> bool:
    """Embed a page of items, and say whether the embedder works at all."""
    encoder = writer.encoder()
    rows = missing_vectors(writer.graph, encoder, ids, at_once)

    def work(tx: Transaction) -> list[str]:
        tx.expect(encoder.generation)
        tx("pending.encode", rows=rows)
        tx.embedded += tx.column("pending.mark_embedded", ids=ids)
        return tx.embedded

    done, tx = writer.commit(work)
    tally.ids += done
    tally.count(tx, encoder.errors if at_once == 1 else ())
    return bool(done)


def _mark_unread(tx: Transaction, ids: Sequence[str]) -> None:
    tx("pending.mark_unread", ids=ids)


def _excerpt(graph: Graph, rows: Sequence[Row]) -> Excerpt:
    messages, session_id = [to_message(row) for row in rows], rows[0]["session_id"]
    before = graph.column(
        "reading.before", session_id=session_id, position=rows[0]["position"], limit=3 * EARLIER_TURNS
    )
    summaries = graph("sessions.summaries", ids=[session_id])
    return replace(
        excerpt_of(graph, messages, [to_message(row) for row in reversed(before)], settings_of(graph).user),
        summary=summaries[0]["text"] if summaries else None,
    )


def _extract(extractor: Extractor, excerpt: Excerpt) -> Extraction:
    try:
        found = extractor.extract(excerpt)
        if not isinstance(found, Extraction):
            raise TypeError(f"extract() must return an Extraction, not {type(found).__name__}.")
    except Exception as error:  # noqa: BLE001 - a caller's extractor may raise anything; the work stays pending
        unread = [message.id for message in excerpt.messages]
        return Extraction(unread=unread, error=str(error) or type(error).__name__)
    return found


def _record(tx: Transaction, excerpt: Excerpt, found: Extraction, read: Sequence[Row]) -> ExtractionReport:
    # Another client may have read, edited or forgotten these messages while the extractor worked.
    ids = tx.column("pending.mark_read", messages=[{"id": r["id"], "digest": r["digest"]} for r in read])
    offered = {message.id: message for message in excerpt.messages}
    waiting = (
        tx.column("pending.unread", session_id=excerpt.session_id, limit=EXCERPT_MESSAGES)
        if found.unread
        else []
    )
    ours = {*ids, *(row["id"] for row in waiting if offered.get(row["id"]) == to_message(row))}
    lost = offered.keys() - ours
    report = claims.apply(tx, [c for c in found.claims if lost.isdisjoint(c.sources)], offered, reread=ids)

    mentions = [
        {
            "id": id,
            "names": name_rows(
                Name(clean(n).strip(), None) for n in names if 0 < len(n.strip()) <= MAX_NAME_CHARACTERS
            ),
        }
        for id, names in found.mentions.items()
        if id in ours
    ]
    if mentions:
        tx("items.mention", rows=mentions)
    if ids and not lost and found.summary and found.summary.strip():
        text, at = as_text(found.summary, "summary"), offered[ids[-1]].at
        summary = Summary(
            id="s_" + digest(excerpt.session_id), text=text, session_id=excerpt.session_id, at=at
        )
        write_summary(tx, summary)
    return report


def write_summary(tx: Transaction, summary: Summary) -> None:
    tx.write(tx.encoder.rows(tx.namespace, [summary]), replacing=[summary.id])
    tx("sessions.summarize", id=summary.id, session_id=summary.session_id)
