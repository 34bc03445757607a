"""Records to node properties and back."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from kgmem.records import Document, Fact, Item, Message, Session, Summary
from kgmem.store.graph import Row
from kgmem.store.keys import utc

LABELS = {
    Message: ["Message", "KgmemMessage"],
    Document: ["Document", "KgmemDocument"],
    Fact: ["Fact", "KgmemFact"],
    Summary: ["Summary"],
}


def properties(record: Item | Session) -> Row:
    """The documented properties that come from the record itself."""
    names: tuple[str, ...]
    if isinstance(record, Fact):
        names = ("id", "subject", "predicate", "value", "text", "confidence", "reason")
        times = ("valid_from", "valid_to", "asserted_at", "retracted_at")
        return (
            {name: getattr(record, name) for name in names}
            | {name: utc(getattr(record, name)) for name in times}
            | {"sources": list(record.sources)}
        )
    row: Row = {"id": record.id, "at": utc(record.at), "utc_offset": _offset(record.at)}
    if isinstance(record, Summary):
        return row | {"text": record.text, "session_id": record.session_id}
    row["metadata"] = _json(record.metadata)
    if isinstance(record, Message):
        names = ("text", "role", "speaker", "session_id", "tool_call_id")
        return (
            row | {name: getattr(record, name) for name in names} | {"tool_calls": _json(record.tool_calls)}
        )
    row |= {"title": record.title, "source": record.source}
    # A document's source is never null, since an index leaves nulls out.
    return row | {"text": record.text, "source": record.source or ""} if isinstance(record, Document) else row


def native(time: Any) -> Any:
    """The driver's datetime as Python's, in UTC; None stays None."""
    return time and time.to_native().astimezone(UTC)


def local_time(row: Row) -> datetime | None:
    """A node's `at`, in the UTC offset that it was given in."""
    return in_offset(native(row.get("at")), row.get("utc_offset"))


def in_offset(at: datetime | None, offset: int | None) -> datetime | None:
    return at.astimezone(timezone(timedelta(seconds=offset))) if at and offset else at


def to_message(row: Row) -> Message:
    return Message(
        id=row["id"],
        text=row["text"],
        role=row["role"],
        speaker=row["speaker"],
        at=local_time(row),
        metadata=json.loads(row["metadata"] or "{}"),
        tool_calls=tuple(json.loads(row["tool_calls"] or "[]")),
        tool_call_id=row["tool_call_id"],
        session_id=row["session_id"],
    )


def to_session(row: Row) -> Session:
    return Session(
        id=row["id"],
        title=row.get("title"),
        at=local_time(row),
        metadata=json.loads(row.get("metadata") or "{}"),
        source=row.get("source"),
        message_count=row["message_count"],
        complete=row["complete"],
    )


def to_document(row: Row) -> Document:
    return Document(
        id=row["id"],
        text=row["text"],
        title=row["title"],
        at=local_time(row),
        metadata=json.loads(row["metadata"] or "{}"),
        source=row["source"] or None,
    )


def to_summary(row: Row) -> Summary:
    return Summary(id=row["id"], text=row["text"], session_id=row["session_id"], at=local_time(row))


def to_fact(row: Row) -> Fact:
    return Fact(
        **{name: row[name] for name in ("id", "subject", "predicate", "value", "text", "confidence")},
        **{name: native(row[name]) for name in ("valid_from", "valid_to", "asserted_at", "retracted_at")},
        sources=tuple(row["sources"]),
        reason=row["reason"],
        superseded_by=row["superseded_by"],
    )


def to_item(row: Row) -> Item:
    """Any item, from the columns of `reading.columns`."""
    readers: dict[str, Callable[[Row], Item]] = {
        "message": to_message,
        "document": to_document,
        "summary": to_summary,
        "fact": to_fact,
    }
    return readers[row["kind"]](row)


def _offset(time: datetime | None) -> int | None:
    return None if time is None else int((time.utcoffset() or timedelta()).total_seconds())


def _json(value: Any) -> str | None:
    return json.dumps(value, ensure_ascii=False) if value else None
