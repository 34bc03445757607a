"""kgmem as a session of the OpenAI Agents SDK. It fits the SDK's protocol, and imports nothing of it."""

import asyncio
import copy
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from kgmem import Memory, Message, NotFoundError
from kgmem.interfaces.extras import synchronous

__all__ = ["KgmemSession"]

# The metadata that holds an item as the SDK gave it, with a length in place of each text.
ITEM = "openai_item"
_ROLES = {"user": "user", "assistant": "assistant", "system": "system", "developer": "system"}


class KgmemSession:
    """A conversation's history, kept as a session of `memory`'s namespace.

    Pass `with_context` as the run's `call_model_input_filter` to bring in what other sessions hold.
    `trusted` is as for `Memory.add`.
    """

    session_settings: Any = None

    def __init__(
        self, session_id: str, memory: Memory, *, max_tokens: int = 1500, trusted: bool = True
    ) -> None:
        self.session_id = session_id
        self._memory = synchronous(memory)
        self._max_tokens = max_tokens
        self._trusted = trusted

    async def get_items(self, limit: int | None = None) -> list[Any]:
        """The session's items in order, or the last `limit` of them."""
        if limit is None and self.session_settings is not None:
            limit = self.session_settings.limit
        if limit is not None and limit <= 0:
            return []
        return list(map(_item, await asyncio.to_thread(self._messages, limit)))

    async def add_items(self, items: list[Any]) -> None:
        if items:
            messages = list(map(_message, items))
            await asyncio.to_thread(
                self._memory.add, messages, session_id=self.session_id, trusted=self._trusted
            )

    async def pop_item(self) -> Any:
        """Forget the newest item, with the facts that rest only on it, and return it."""
        for message in await asyncio.to_thread(self._messages, 1):
            await asyncio.to_thread(self._memory.forget, message_id=message.id)
            return _item(message)
        return None

    async def clear_session(self) -> None:
        """Forget the session, with the facts that rest only on it."""
        with suppress(NotFoundError):
            await asyncio.to_thread(self._memory.forget, session_id=self.session_id)

    async def with_context(self, call: Any) -> Any:
        """A model call's input, with `Memory.context` after the agent's instructions."""
        given = call.model_data
        turns = [_message(item) for item in given.input if item.get("role") in _ROLES]
        if not turns:  # a tool's results alone, where the provider keeps the history
            turns = await asyncio.to_thread(self._messages, None)
        context = await asyncio.to_thread(
            self._memory.context,
            [replace(turn, metadata={}) for turn in turns],
            max_tokens=self._max_tokens,
            session_id=self.session_id,
        )
        if not context:
            return given
        return replace(given, instructions=f"{given.instructions or ''}\n\n{context}".lstrip("\n"))

    def _messages(self, last: int | None) -> list[Message]:
        with suppress(NotFoundError):
            return self._memory.messages(self.session_id, last=last)
        return []


def _message(given: Mapping[str, Any]) -> Message:
    """One message for each item. Its words are stored once, so that `update` leaves no old copy."""
    item = copy.deepcopy(dict(given))
    texts = []
    for holder, key in _places_of_text(item, str):
        texts.append(holder[key])
        holder[key] = len(holder[key])
    message = Message(text="\n".join(texts), metadata={ITEM: item})
    if item.get("role") in _ROLES:
        return replace(message, role=_ROLES[item["role"]])
    if item.get("type") == "function_call":
        function = {"name": item.get("name"), "arguments": item.get("arguments")}
        call = {"id": item.get("call_id"), "type": "function", "function": function}
        return replace(message, role="assistant", tool_calls=[call])
    return replace(message, role="tool", tool_call_id=item.get("call_id"))


def _item(message: Message) -> Any:
    if ITEM not in message.metadata:  # it was stored some other way, and a tool's turn has no call here
        return {"role": _ROLES.get(message.role, "assistant"), "content": message.text}
    item, rest = copy.deepcopy(message.metadata[ITEM]), message.text
    places = list(_places_of_text(item, int))
    for number, (holder, key) in enumerate(places, start=1):
        length = holder[key] if number < len(places) else len(rest)
        holder[key], rest = rest[:length], rest[length:].removeprefix("\n")
    return item


def _places_of_text(item: dict[str, Any], kind: type) -> Iterator[tuple[dict[str, Any], str]]:
    """Where a message has its words, or a tool's result its text. Reasoning is not among them."""
    if item.get("role") in _ROLES:
        key = "content"
    elif item.get("type") == "function_call_output":
        key = "output"
    else:
        return
    if isinstance(item.get(key), kind):
        yield item, key
    elif isinstance(item.get(key), list):
        for part in item[key]:
            for name in ("text", "refusal"):
                if isinstance(part, dict) and isinstance(part.get(name), kind):
                    yield part, name
