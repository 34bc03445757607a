"""Records to node properties and back."""

import json
from collections.abc import Callable
from datetime import UTC, datetime, timedelta, timezone
from typing import Any

from kgmem.records import Document, Fact, Item, Message, Session, Summary, implied_kind
from kgmem.store.graph import Row
from kgmem.store.keys import utc

LABELS = {
    Message: ["Message", "KgmemMessage"],
    Document: ["Document", "KgmemDocument"],
    Fact: ["Fact", "KgmemFact"],
    Summary: ["Summary"],
}
CAPTION_CHARACTERS = 60
_FACT_VALUES = ("id", "subject", "predicate", "value", "text", "confidence", "reason")
_FACT_TIMES = ("valid_from", "valid_to", "asserted_at", "retracted_at")


def properties(record: Item | Session) -> Row:
    """The documented properties that come from the record itself."""
    if isinstance(record, Fact):
        return _fact_properties(record)
    row: Row = {"id": record.id, "at": utc(record.at), "utc_offset": _offset(record.at)}
    row["name"] = name_of(record)
    if isinstance(record, Summary):
        return row | {"text": record.text, "session_id": record.session_id}
    row["metadata"] = _json(record.metadata)
    if isinstance(record, Message):
        for name in ("text", "role", "speaker", "session_id", "tool_call_id"):
            row[name] = getattr(record, name)
        return row | {"tool_calls": _json(record.tool_calls)}
    if isinstance(record, Document):
        # Its source is never null, since an index leaves nulls out.
        return row | {"title": record.title, "text": record.text, "source": record.source or ""}
    return row | {"title": record.title, "source": record.source}


def name_of(record: Item | Session) -> str:
    if isinstance(record, Session):
        return record.title or record.id
    if isinstance(record, Document):
        return caption(record.title or record.text)
    return caption(record.text)


def caption(text: str) -> str:
    """A node's `name`. With no style loaded, Neo4j Browser captions all of kgmem's nodes by one property."""
    if len(text) <= CAPTION_CHARACTERS:
        return text
    return text[: CAPTION_CHARACTERS - 1] + "…"


def _fact_properties(fact: Fact) -> Row:
    # A node's `kind` is what the indexes filter on, and is "fact".
    row: Row = {"sources": list(fact.sources), "fact_kind": fact.kind, "lasting": fact.lasting}
    row["name"] = name_of(fact)
    for name in _FACT_VALUES:
        row[name] = getattr(fact, name)
    for name in _FACT_TIMES:
        row[name] = utc(getattr(fact, name))
    return row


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
    given = {name: row[name] for name in _FACT_VALUES}
    for name in _FACT_TIMES:
        given[name] = native(row[name])
    # Facts that 0.1.0 stored have neither of these.
    given["kind"] = row["fact_kind"] or implied_kind(row["predicate"])
    if row["lasting"] is not None:
        given["lasting"] = row["lasting"]
    links = {"superseded_by": row["superseded_by"], "updated_by": row["updated_by"]}
    return Fact(**given, **links, sources=tuple(row["sources"]))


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
