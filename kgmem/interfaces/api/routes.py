"""The routes of a namespace. Each is one call of the client, and its docstring goes into the description.

A namespace may hold slashes, so a path has exactly one segment after it, and ids go in the query or the body.
"""

import base64
import json
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, TypeVar

from fastapi import APIRouter, Form, Query
from pydantic import Field, TypeAdapter
from starlette.responses import Response, StreamingResponse

from kgmem import (
    Answer,
    Context,
    Fact,
    Forgotten,
    InvalidInputError,
    KgmemError,
    Report,
    Session,
    UnavailableError,
)
from kgmem.formats.archives import unpacked_bytes_allowed
from kgmem.interfaces.api import shapes
from kgmem.interfaces.api.access import Eraser, IdempotencyKey, Reader, Writer, retry_key
from kgmem.interfaces.api.errors import json_response
from kgmem.interfaces.api.gate import MAX_UNPACKED_BYTES
from kgmem.interfaces.serialiser import to_json

T = TypeVar("T")

JSON_LINES = "application/x-ndjson"
_POSITION: TypeAdapter[int] = TypeAdapter(Annotated[int, Field(ge=0, lt=2**31)])
_SESSION = TypeAdapter(tuple[str, datetime | None])

router = APIRouter(prefix="/v1/namespaces/{namespace:path}")


@router.post("/messages", response_model=Report)
def add(access: Writer, body: shapes.AddRequest, idempotency_key: IdempotencyKey = None) -> Response:
    """Append messages to a session. An LLM extractor reads them afterwards."""
    report = access.memory(retry_key=retry_key(idempotency_key, body)).add(**body.given())
    access.stored("add", report)
    return _reply(report)


@router.post("/update", response_model=Report)
def update(access: Eraser, body: shapes.UpdateRequest) -> Response:
    """Correct a message or a document in its place. It needs erase permission."""
    report = access.memory().update(**body.given())
    access.stored("update", report)
    return _reply(report)


@router.post("/ingest", response_model=Report)
def ingest(
    access: Writer, form: Annotated[shapes.IngestRequest, Form(media_type="multipart/form-data")]
) -> Response:
    """Import an uploaded file. One that would replace stored text needs the erase permission."""
    options = form.given()
    unpacked_bytes_allowed.set(MAX_UNPACKED_BYTES)  # each request has its own context
    try:
        report = access.memory().ingest(options.pop("file").file, **options)
    except KgmemError:
        access.changed("ingest failed")  # its earlier batches may have been stored
        raise
    if not form.dry_run:
        # Counts, since a document's id is made from its heading.
        access.changed("ingest", stored=len(report.ids), skipped=report.skipped, removed=report.removed)
    return _reply(report)


@router.post("/recall", response_model=shapes.Hits)
def recall(access: Reader, body: shapes.RecallRequest) -> Response:
    """The evidence for a question, best first."""
    memory = access.memory(body.shared)
    if body.expand:
        access.require_llm()
    hits = memory.recall(**body.given())
    return _reply(shapes.Hits(hits, hits.explanation))


@router.post("/context", response_model=Context)
def context(access: Reader, body: shapes.ContextRequest) -> Response:
    """Prompt text for the next reply, given the turn to answer or the last few. It stores nothing."""
    return _reply(access.memory(body.shared).context(**body.given()))


@router.get("/profile", response_model=Context)
def profile(access: Reader, query: Annotated[shapes.ProfileQuery, Query()]) -> Response:
    """What is believed of a person, as prompt text; by default of the user."""
    return _reply(access.memory().profile(**query.given()))


@router.post("/answer", response_model=Answer)
def answer(access: Writer, body: shapes.AnswerRequest) -> Response:
    """A short answer with citations, from the server's LLM. It is not for a read-only key."""
    memory = access.memory(body.shared)
    access.require_llm()
    return _reply(memory.answer(**body.given()))


@router.get("/facts", response_model=shapes.Facts)
def facts(access: Reader, query: Annotated[shapes.FactsQuery, Query()]) -> Response:
    """What was true at `as_of`, as believed at `known_at`; both default to now."""
    return _reply(shapes.Facts(access.memory().facts(**query.given())))


@router.get("/history", response_model=shapes.Facts)
def history(access: Reader, query: Annotated[shapes.HistoryQuery, Query()]) -> Response:
    """A fact with those that came before and after it, oldest first."""
    return _reply(shapes.Facts(access.memory().history(query.fact_id)))


@router.post("/facts", response_model=Fact)
def assert_fact(
    access: Writer, body: shapes.AssertRequest, idempotency_key: IdempotencyKey = None
) -> Response:
    """Believe something, from now unless `valid_from` says otherwise."""
    fact = access.memory(retry_key=retry_key(idempotency_key, body)).assert_fact(**body.given())
    access.changed("assert_fact", facts=[fact.id])
    return _reply(fact)


@router.post("/retract", response_model=Fact)
def retract(access: Writer, body: shapes.RetractRequest) -> Response:
    """Say that a fact never was true. It is kept as history, and what it had superseded is reopened."""
    fact = access.memory().retract(**body.given())
    access.changed("retract", facts=[fact.id])
    return _reply(fact)


@router.get("/sessions", response_model=shapes.Sessions)
def sessions(access: Reader, query: Annotated[shapes.PageQuery, Query()]) -> Response:
    """A page of the sessions, newest first."""
    before = following = None
    if query.cursor:
        id, at = _place(query.cursor, _SESSION)
        before = Session(id=id, at=at)
    found = access.memory().sessions(limit=query.limit + 1, before=before)
    page = found[: query.limit]
    if len(found) > len(page):
        following = _cursor((page[-1].id, page[-1].at))
    return _reply(shapes.Sessions(page, following))


@router.get("/messages", response_model=shapes.Messages)
def messages(access: Reader, query: Annotated[shapes.MessagesQuery, Query()]) -> Response:
    """A page of a session's messages, in order."""
    after, following = -1, None
    if query.cursor:
        after = _place(query.cursor, _POSITION)
    found = access.memory().page(query.session_id, after, query.limit + 1)
    page = dict(found[: query.limit])
    if len(found) > len(page):
        following = _cursor(max(page))
    return _reply(shapes.Messages(list(page.values()), following))


@router.post("/forget", response_model=Forgotten)
def forget(access: Eraser, body: shapes.ForgetRequest) -> Response:
    """Erase what exactly one selector names, with all that rested only on it. It needs erase permission."""
    try:
        gone = access.memory().forget(**body.given())
    except UnavailableError:
        access.forgot(body.given(), None)  # a part may be gone
        raise
    access.forgot(body.given(), asdict(gone))
    return _reply(gone)


@router.get(
    "/export",
    response_class=StreamingResponse,
    responses={200: {"content": {JSON_LINES: {"schema": {"type": "string"}}}}},
)
def export(access: Reader) -> Response:
    """The whole namespace as JSON Lines, which `kgmem restore` reads."""
    # Through a file, so that a slow client does not hold the namespace's lock.
    with ExitStack() as on_failure:
        file = on_failure.enter_context(tempfile.TemporaryFile(prefix="kgmem-"))
        access.memory().export(file)
        on_failure.pop_all()

    def blocks() -> Iterator[bytes]:
        with file:
            file.seek(0)
            while block := file.read(2**18):
                yield block

    length = {"Content-Length": str(file.tell())}
    return StreamingResponse(blocks(), headers=length, media_type=JSON_LINES)


@router.get("/status", response_model=shapes.NamespaceStatus)
def status(access: Reader) -> Response:
    """What the namespace holds, and the work that is pending in it."""
    found = access.memory().status()
    own = (found.settings, found.counts, found.pending, found.notes)
    return _reply(shapes.NamespaceStatus(found.ok, found.namespace, *own))


def _reply(record: object) -> Response:
    return json_response(to_json(record))


def _cursor(place: object) -> str:
    return base64.urlsafe_b64encode(json.dumps(to_json(place)).encode()).decode().rstrip("=")


def _place(cursor: str, form: TypeAdapter[T]) -> T:
    try:
        return form.validate_json(base64.urlsafe_b64decode(cursor + "=="))
    except ValueError:
        raise InvalidInputError("cursor is not one of this route's; pass a page's `next` as it is.") from None
