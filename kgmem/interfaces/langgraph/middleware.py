"""Middleware for LangChain's `create_agent`."""

import asyncio
from collections.abc import Awaitable, Callable
from typing import Any

from langchain.agents.middleware import AgentMiddleware, ModelRequest, ModelResponse
from langchain_core.messages import SystemMessage

from kgmem import Memory
from kgmem.interfaces.langgraph.runs import Runs


class KgmemMiddleware(AgentMiddleware[Any, Any]):
    """Adds `Memory.context` to the system prompt of each model call, and stores the turn afterwards.

    `namespace` is filled from the run's configuration. `trusted` is as for `Memory.add`.
    """

    def __init__(
        self, memory: Memory, *, namespace: str = "{user_id}", max_tokens: int = 1500, trusted: bool = True
    ) -> None:
        self._runs = Runs(memory, namespace)
        self._max_tokens = max_tokens
        self._trusted = trusted

    def wrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], ModelResponse]
    ) -> ModelResponse:
        return handler(self._with_context(request))

    async def awrap_model_call(
        self, request: ModelRequest, handler: Callable[[ModelRequest], Awaitable[ModelResponse]]
    ) -> ModelResponse:
        return await handler(await asyncio.to_thread(self._with_context, request))

    def after_model(self, state: Any, runtime: Any) -> None:
        # The run may yet fail, or summarise the user's words away. Replies wait, for others may redact them.
        self._runs.store(state["messages"], trusted=self._trusted, with_replies=False)

    async def aafter_model(self, state: Any, runtime: Any) -> None:
        await asyncio.to_thread(self.after_model, state, runtime)

    def after_agent(self, state: Any, runtime: Any) -> None:
        self._runs.store(state["messages"], trusted=self._trusted)

    async def aafter_agent(self, state: Any, runtime: Any) -> None:
        await asyncio.to_thread(self.after_agent, state, runtime)

    def _with_context(self, request: ModelRequest) -> ModelRequest:
        context = self._runs.context(request.messages, self._max_tokens)
        if not context:
            return request
        system = request.system_message or SystemMessage("")
        content: str | list[Any]
        if isinstance(system.content, str):
            content = f"{system.content}\n\n{context}".lstrip("\n")
        else:
            content = [*system.content, {"type": "text", "text": context}]  # blocks may hold cache marks
        return request.override(system_message=system.model_copy(update={"content": content}))
