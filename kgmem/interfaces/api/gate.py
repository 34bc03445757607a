"""What every request passes, before its body is read: the key, the rate and the size."""

import math
import time
from contextlib import suppress

import anyio
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kgmem.interfaces.api import metrics
from kgmem.interfaces.api.errors import error_response
from kgmem.service.keys import ApiKey, Keys

OPEN_PATHS = ("/health", "/openapi.json")
MAX_BODY_BYTES = 2**20
MAX_UPLOAD_BYTES = 32 * 2**20
MAX_UNPACKED_BYTES = 512 * 2**20
BURST_SECONDS = 2


class Gate:
    """It is closed by default: a route needs a key unless it is one of `OPEN_PATHS`."""

    def __init__(self, app: ASGIApp, keys: Keys, rate: int) -> None:
        self._app, self._keys, self._rates = app, keys, Rates(rate)
        self._threads = anyio.CapacityLimiter(8)  # its own, so that a refusal never waits behind slow work

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        started, status = time.perf_counter(), 0

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            headers = Headers(scope=scope)
            if scope["path"] not in OPEN_PATHS:
                scope["kgmem.key"] = key = await self._key(headers)
                self._rates.spend(key.id)
            with suppress(ClientDisconnect):
                await self._app(scope, _limited(scope["path"], headers, receive), noting)
        except Exception as error:  # noqa: BLE001 - it becomes a 500, and is logged without its message
            response = error_response(error)
            if not status:
                await response(scope, receive, noting)
        route = getattr(scope.get("route"), "name", "none")
        metrics.count(route, status, time.perf_counter() - started)

    async def _key(self, headers: Headers) -> ApiKey:
        scheme, _, secret = headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            key = await anyio.to_thread.run_sync(self._keys.verified, secret.strip(), limiter=self._threads)
            if key:
                return key
        message = "Send a key that is not revoked, as `Authorization: Bearer KEY`."
        raise HTTPException(401, message, {"WWW-Authenticate": "Bearer"})


class Rates:
    """A token bucket for each key, kept as the time at which it will be full again."""

    def __init__(self, per_second: int) -> None:
        self._per_second = per_second
        self._full_at: dict[str, float] = {}

    def spend(self, key_id: str) -> None:
        now = time.monotonic()
        full_at = max(now, self._full_at.get(key_id, now)) + 1 / self._per_second
        if (wait := full_at - now - BURST_SECONDS) > 0:
            message = f"This key may make {self._per_second} requests a second. Wait, then try again."
            raise HTTPException(429, message, {"Retry-After": str(math.ceil(wait))})
        self._full_at[key_id] = full_at


def _limited(path: str, headers: Headers, receive: Receive) -> Receive:
    """Refuses a body by its stated length, or else as soon as too much of it has come."""
    left = limit = MAX_UPLOAD_BYTES if path.endswith("/ingest") else MAX_BODY_BYTES
    too_large = HTTPException(413, f"The body may have at most {limit:,} bytes; send it in parts.")
    if int(headers.get("content-length", 0)) > limit:
        raise too_large

    async def counting() -> Message:
        nonlocal left
        message = await receive()
        left -= len(message.get("body", b""))
        if left < 0:
            raise too_large
        return message

    return counting
