"""The explorer as an ASGI app. Its page uses relative links only, so it can be mounted anywhere."""

import re
import secrets
from collections.abc import Callable, Iterable
from importlib.metadata import distribution
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, JSONResponse, Response
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import Scope

from kgmem import (
    ConflictError,
    InvalidInputError,
    KgmemError,
    Memory,
    ModelError,
    NotFoundError,
    UnavailableError,
)
from kgmem.interfaces.web import asked, asking, changing, reading
from kgmem.interfaces.web.guards import SameOrigin, has_token, refusal
from kgmem.interfaces.web.views import Json
from kgmem.validation import as_names

LOOPBACK = ("127.0.0.1", "localhost", "[::1]")
MAX_REQUEST_BYTES = 1_000_000

_STATIC = Path(__file__).with_name("static")
_DAGRE = str(distribution("XStatic-Dagre").locate_file("xstatic/pkg/dagre/data/dagre.min.js"))
_TOKEN = re.compile(r"[A-Za-z0-9_-]{16,}")
_STATUS = {NotFoundError: 404, ConflictError: 409, ModelError: 502, UnavailableError: 503}
# Not left to `mimetypes`: Windows' registry may call a script plain text, and a browser will not run that.
_MEDIA_TYPES = {".html": "text/html", ".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}

Asked = TypeVar("Asked", bound=asked.InNamespace)


class _TypedFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if media_type := _MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = f"{media_type}; charset=utf-8"
        return response


def create_app(
    memory: Memory,
    *,
    token: str | None = None,
    hosts: Iterable[str] = LOOPBACK,
    allow_edit: bool = False,
    allow_forget: bool = False,
) -> Starlette:
    """The explorer of `memory`'s database, which the caller goes on owning.

    Open it as `/#token=TOKEN`. With no `token` one is made, and kept in `app.state.token`.
    `hosts` are the names, without a port, that it answers to. It can always retract and reinstate.
    With `allow_edit` it can add, correct and end beliefs, merge entities and rewrite messages and documents.
    With `allow_forget` it can erase.
    """
    secret = secrets.token_urlsafe(24) if token is None else token
    if not (isinstance(secret, str) and _TOKEN.fullmatch(secret)):
        raise InvalidInputError(
            "token must be 16 or more letters, digits, - or _; try secrets.token_urlsafe()."
        )
    if not (isinstance(allow_edit, bool) and isinstance(allow_forget, bool)):
        raise InvalidInputError("allow_edit and allow_forget must be True or False.")

    def call(model: type[Asked], action: Callable[[Memory, Asked], Json], allowed: bool = True) -> Route:
        async def endpoint(request: Request) -> Response:
            if not has_token(request, secret):
                return refusal(401, "This page needs its token. Open the whole link that kgmem printed.")
            if not allowed:
                return refusal(403, "This explorer was started without the power to do that.")
            return await _reply(memory, model, action, await request.body())

        return Route(f"/api/{action.__name__}", endpoint, methods=["POST"])

    def overview(memory: Memory, body: asked.InNamespace) -> Json:
        return reading.overview(memory, body) | {"may": {"edit": allow_edit, "forget": allow_forget}}

    def health(_: Request) -> Response:
        """It needs no token, so it says only whether the database answers."""
        try:
            memory.namespaces()
        except KgmemError:
            return JSONResponse({"ok": False}, 503)
        return JSONResponse({"ok": True})

    app = Starlette(
        routes=[
            Route("/", lambda _: FileResponse(_STATIC / "index.html", media_type=_MEDIA_TYPES[".html"])),
            Route("/dagre.js", lambda _: FileResponse(_DAGRE, media_type=_MEDIA_TYPES[".js"])),
            Mount("/static", _TypedFiles(directory=_STATIC)),
            Route("/health", health),
            call(asked.InNamespace, overview),
            call(asked.Person, reading.profile),
            call(asked.BeliefListing, reading.beliefs),
            call(asked.DatedListing, reading.sessions),
            call(asked.Listing, reading.documents),
            call(asked.Listing, reading.entities),
            call(asked.EntityListing, reading.entity_beliefs),
            call(asked.EntityListing, reading.entity_mentions),
            call(asked.Passage, reading.item),
            call(asked.Passage, reading.text),
            call(asked.ById, reading.session),
            call(asked.Query, asking.recall),
            call(asked.Question, asking.answer),
            call(asked.Around, asking.neighbourhood),
            call(asked.Turn, asking.context),
            call(asked.Retraction, changing.retract),
            call(asked.Reinstatement, changing.reinstate),
            call(asked.NewBelief, changing.believe, allow_edit),
            call(asked.Correction, changing.correct, allow_edit),
            call(asked.Ending, changing.end, allow_edit),
            call(asked.Correction, changing.edit, allow_edit),
            call(asked.Merger, changing.merge, allow_edit),
            call(asked.Target, changing.loss, allow_forget),
            call(asked.Erasure, changing.forget, allow_forget),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=as_names(hosts, "hosts"), www_redirect=False),
            Middleware(SameOrigin),
        ],
        max_body_size=MAX_REQUEST_BYTES,
    )
    app.state.token = secret
    return app


async def _reply(
    memory: Memory, model: type[Asked], action: Callable[[Memory, Asked], Json], body: bytes
) -> Response:
    try:
        given = model.model_validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        return refusal(400, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.")
    try:
        return JSONResponse(await run_in_threadpool(action, asked.handle(memory, given.namespace), given))
    except KgmemError as error:
        status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 400)
        return refusal(status, str(error))
