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
from kgmem.interfaces.web import api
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

Asked = TypeVar("Asked", bound=api.InNamespace)


class _TypedFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        response = await super().get_response(path, scope)
        if media_type := _MEDIA_TYPES.get(Path(path).suffix):
            response.headers["Content-Type"] = f"{media_type}; charset=utf-8"
        return response


def create_app(memory: Memory, *, token: str | None = None, hosts: Iterable[str] = LOOPBACK) -> Starlette:
    """The explorer of `memory`'s database, which the caller goes on owning.

    Open it as `/#token=TOKEN`. With no `token` one is made, and kept in `app.state.token`.
    `hosts` are the names, without a port, that it answers to.
    """
    secret = secrets.token_urlsafe(24) if token is None else token
    if not (isinstance(secret, str) and _TOKEN.fullmatch(secret)):
        raise InvalidInputError(
            "token must be 16 or more letters, digits, - or _; try secrets.token_urlsafe()."
        )

    def call(model: type[Asked], action: Callable[[Memory, Asked], Json]) -> Route:
        async def endpoint(request: Request) -> Response:
            if not has_token(request, secret):
                return refusal(401, "This page needs its token. Open the whole link that kgmem printed.")
            try:
                asked = model.model_validate_json(await request.body())
            except ValidationError as error:
                first = error.errors()[0]
                return refusal(400, f"{'.'.join(map(str, first['loc'])) or 'The request'}: {first['msg']}.")
            try:
                return JSONResponse(await run_in_threadpool(action, asked.handle(memory), asked))
            except KgmemError as error:
                status = next((code for kind, code in _STATUS.items() if isinstance(error, kind)), 400)
                return refusal(status, str(error))

        return Route(f"/api/{action.__name__}", endpoint, methods=["POST"])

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
            call(api.InNamespace, api.overview),
            call(api.Query, api.recall),
            call(api.Question, api.answer),
            call(api.ById, api.item),
            call(api.ById, api.session),
            call(api.ById, api.neighbourhood),
            call(api.Page, api.beliefs),
            call(api.Retraction, api.retract),
            call(api.Reinstatement, api.reinstate),
        ],
        middleware=[
            Middleware(TrustedHostMiddleware, allowed_hosts=as_names(hosts, "hosts"), www_redirect=False),
            Middleware(SameOrigin),
        ],
        max_body_size=MAX_REQUEST_BYTES,
    )
    app.state.token = secret
    return app
