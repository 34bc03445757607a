"""The service, put together."""

import asyncio
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Any

from fastapi import APIRouter, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4
from starlette.exceptions import HTTPException
from starlette.responses import PlainTextResponse, Response

from kgmem.interfaces.api import gate, mcp, metrics, routes, shapes
from kgmem.interfaces.api.errors import CODES, Error, error_response, json_response, unavailable
from kgmem.service.client import ServiceMemory

HEALTH_SECONDS = 3

_own = APIRouter()


def create_app(client: ServiceMemory, rate: int) -> FastAPI:
    """The app closes `client` when it stops."""
    tools, backlog = mcp.Endpoint(), client.backlog()
    # One thread, so that requests with no key cannot pile up on a database that is down.
    prober = ThreadPoolExecutor(1)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        if backlog:
            backlog.start()
        async with tools.running():
            yield
        if backlog:
            backlog.stop()
        prober.shutdown(wait=False, cancel_futures=True)
        client.close()

    app = _Described(
        title="kgmem",
        summary="Long-term memory for AI agents.",
        version=version("kgmem"),
        lifespan=lifespan,
        docs_url=None,  # both pages load their scripts from other hosts
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
        responses={status: {"model": Error} for status in CODES},
        exception_handlers={HTTPException: _refuse, RequestValidationError: _refuse},
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.state.client, app.state.backlog, app.state.prober = client, backlog, prober
    app.include_router(routes.router)
    app.include_router(_own)
    app.add_route("/mcp", tools, methods=["POST"], name="mcp")  # type: ignore[arg-type]
    app.add_middleware(gate.Gate, keys=client.keys, rate=rate)
    return app


@_own.get("/health", response_model=shapes.Health, openapi_extra={"security": []})
async def health(request: Request) -> Response:
    """Whether this worker reaches its store. It needs no key."""
    state = request.app.state
    try:
        async with asyncio.timeout(HEALTH_SECONDS):
            await asyncio.wrap_future(state.prober.submit(state.client.ping))
    except TimeoutError:
        raise unavailable() from None
    return json_response({"ok": True})


@_own.get("/metrics", name="metrics", response_class=PlainTextResponse)
def exposition() -> Response:
    """Counts and times of requests, for Prometheus. Any key may read them."""
    return Response(metrics.exposition(), media_type=CONTENT_TYPE_PLAIN_0_0_4)


async def _refuse(_: Request, error: Exception) -> Response:
    return error_response(error)


class _Described(FastAPI):
    def openapi(self) -> dict[str, Any]:
        """With what FastAPI cannot see: the gate's key, and that a reply has all its fields."""
        description = super().openapi()
        description["security"] = [{"key": []}]
        components = description["components"]
        components["securitySchemes"] = {"key": {"type": "http", "scheme": "bearer"}}
        for name, schema in components["schemas"].items():
            if not name.endswith("Request") and "properties" in schema:
                schema["required"] = list(schema["properties"])
        error = {"application/json": {"schema": {"$ref": "#/components/schemas/Error"}}}
        for operations in description["paths"].values():
            for operation in operations.values():
                for status in CODES:
                    operation["responses"][str(status)]["content"] = error
        return description
