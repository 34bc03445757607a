"""Whose memory a run uses, and which of its messages are the turn under way."""

import json
import uuid
from collections.abc import Mapping, Sequence
from string import Formatter
from typing import Any

from langchain_core.messages import BaseMessage, HumanMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.runtime import get_runtime

from kgmem import InvalidInputError, Memory
from kgmem.interfaces.extras import synchronous


class Runs:
    """A client, and the template that names a namespace for the run in which a method is called."""

    def __init__(self, memory: Memory, namespace: str) -> None:
        self._memory = synchronous(memory)
        self._template = namespace

    def memory(self) -> Memory:
        values = {}
        for _, name, _, _ in Formatter().parse(self._template):
            if name is not None:
                values[name] = _required(name)
        namespace = self._template.format_map(values)
        if values and namespace in self._memory.shared:
            # Else whoever signs up as "handbook" would write into every user's context.
            raise InvalidInputError(
                f"The run names the shared namespace {namespace!r}. "
                'Keep users apart from it with a prefix, as in namespace="users/{user_id}".'
            )
        return self._memory.for_namespace(namespace, self._memory.shared)

    def context(self, state: Sequence[Any], max_tokens: int) -> str:
        messages = convert_to_messages(state)
        if not messages:
            return ""
        session_id = session_of(messages)
        turns = _with_stored_ids(messages, session_id)
        return self.memory().context(turns, max_tokens=max_tokens, session_id=session_id).text

    def store(self, state: Sequence[Any], *, trusted: bool, with_replies: bool = True) -> None:
        """Store the turn under way. What an earlier call stored of it is skipped."""
        messages = convert_to_messages(state)
        session_id = session_of(messages)
        start, replies = _latest_turn(messages)
        turn = _with_stored_ids(messages, session_id)[start:]
        if not with_replies:
            turn = turn[: replies - start]
        if turn:
            self.memory().add(turn, session_id=session_id, trusted=trusted)


def session_of(messages: Sequence[BaseMessage]) -> str:
    """The thread. A run with none is a session of its own, unless its first message has been seen."""
    if (thread_id := _setting("thread_id")) is not None:
        return str(thread_id)
    first_id = messages[0].id if messages else None
    return f"run-{first_id or uuid.uuid4()}"


def _setting(name: str) -> object:
    """A value from the run's `configurable`, or else from its `context`."""
    if (value := get_config().get("configurable", {}).get(name)) is not None:
        return value
    context = getattr(get_runtime(), "context", None)
    if isinstance(context, Mapping):
        return context.get(name)
    return getattr(context, name, None)


def _required(name: str) -> object:
    # A default would put every user whose id went missing into one memory.
    value = _setting(name)
    if value is None or not str(value).strip():
        raise InvalidInputError(
            f'The run does not say whose memory to use. Pass config={{"configurable": {{"{name}": ...}}}}, '
            'or give kgmem a fixed namespace="...".'
        )
    return value


def _latest_turn(messages: Sequence[BaseMessage]) -> tuple[int, int]:
    """Where the user's latest messages start, and where the replies to them do."""
    replies = len(messages)
    while replies and not isinstance(messages[replies - 1], HumanMessage):
        replies -= 1
    start = replies
    while start and _is_users(messages[start - 1]):
        start -= 1
    return start, replies


def _is_users(message: BaseMessage) -> bool:
    # LangChain marks what it writes in the user's role, such as a summary of earlier turns.
    return isinstance(message, HumanMessage) and "lc_source" not in message.additional_kwargs


def _with_stored_ids(messages: Sequence[BaseMessage], session_id: str) -> list[BaseMessage]:
    """LangGraph's ids are unique only in a thread, and an edited message keeps its own."""
    renamed = []
    for position, message in enumerate(messages):
        identity = json.dumps([session_id, message.id or position, message.text])
        renamed.append(
            message.model_copy(update={"id": f"lg_{uuid.uuid5(uuid.NAMESPACE_OID, identity).hex}"})
        )
    return renamed
