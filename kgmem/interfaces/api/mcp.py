"""`/mcp`: the MCP tools over streamable HTTP. It keeps no MCP session, so any worker can take any request."""

import functools
import inspect
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from contextvars import ContextVar
from typing import Any, get_args

from mcp.server.mcpserver import Context
from mcp.server.mcpserver.exceptions import ToolError
from mcp.server.transport_security import TransportSecuritySettings
from mcp.types import CallToolResult, InputRequiredResult
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from kgmem import AsyncMemory, KgmemError
from kgmem.interfaces.api.access import Access
from kgmem.interfaces.api.errors import as_refusal
from kgmem.interfaces.api.shapes import MAX_SHARED
from kgmem.interfaces.mcp.server import Server, offered
from kgmem.interfaces.mcp.tools import Tools
from kgmem.service.client import Awaitable
from kgmem.service.keys import Permission

_caller: ContextVar[tuple[Access, Tools]] = ContextVar("caller")


class Endpoint:
    """A server for each permission, so that a key is shown only the tools that it may call."""

    def __init__(self) -> None:
        self._managers = {}
        # The SDK's check of the Host guards servers that have no keys. A web page has none to send here.
        any_host = TransportSecuritySettings(enable_dns_rebinding_protection=False)
        for permission in get_args(Permission):
            server = _server(permission)
            server.streamable_http_app(stateless_http=True, json_response=True, transport_security=any_host)
            self._managers[permission] = server.session_manager

    @asynccontextmanager
    async def running(self) -> AsyncIterator[None]:
        async with AsyncExitStack() as stack:
            for manager in self._managers.values():
                await stack.enter_async_context(manager.run())
            yield

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        access = Access.of(request, _namespace(request))
        shared = request.query_params.getlist("shared")
        if len(shared) > MAX_SHARED:
            raise HTTPException(422, f"shared may name at most {MAX_SHARED} namespaces.")
        scope["kgmem.caller"] = access, Tools(Awaitable(access.memory(shared)))
        await self._managers[access.key.permission].handle_request(scope, receive, send)


def _namespace(request: Request) -> str:
    scope: str = request.scope["kgmem.key"].scope
    if (named := request.query_params.get("namespace")) is not None:
        return named
    if scope.endswith("*"):
        raise HTTPException(422, "This key is for several namespaces; name one, as in /mcp?namespace=NAME.")
    return scope


class _ForEachCaller(Server):
    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[None, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        assert context and context.request_context.request
        token = _caller.set(context.request_context.request.scope["kgmem.caller"])
        try:
            return await super().call_tool(name, arguments, context)
        finally:
            _caller.reset(token)


def _server(permission: Permission) -> Server:
    server = _ForEachCaller()
    described = Tools(AsyncMemory())  # it gives the signatures, and is never called or connected
    for tool, annotations in offered(described, allow_forget=permission == "erase"):
        writes = not annotations.read_only_hint
        if permission != "read" or not writes:
            server.add_tool(_relayed(tool, writes), description=inspect.getdoc(tool), annotations=annotations)
    return server


def _relayed(tool: Any, writes: bool) -> Any:
    """The same tool, on the namespace of whoever calls it."""

    @functools.wraps(tool)
    async def call(**arguments: Any) -> Any:
        access, tools = _caller.get()
        try:
            result = await getattr(tools, tool.__name__)(**arguments)
        except KgmemError as error:
            raise ToolError(as_refusal(error).detail) from None
        if tool.__name__ == "forget":
            access.forgot(arguments, result.model_dump())
        elif writes:
            access.changed(tool.__name__, ids=[result.id])
        return result

    return call
