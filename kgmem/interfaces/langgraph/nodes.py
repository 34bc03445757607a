"""Nodes for a graph whose state has `messages`."""

from collections.abc import Callable
from typing import Any

from langgraph.graph import MessagesState

from kgmem import Memory
from kgmem.interfaces.langgraph.runs import Runs


class MemoryState(MessagesState):
    """A graph's state with a place for the context."""

    memory: str


def context_node(
    memory: Memory, *, namespace: str = "{user_id}", max_tokens: int = 1500
) -> Callable[..., Any]:
    """A node to run before the model. It sets the state's `memory` to the text of `Memory.context`."""
    runs = Runs(memory, namespace)

    def context(state: Any) -> dict[str, str]:
        return {"memory": runs.context(_messages(state), max_tokens)}

    return context


def store_node(memory: Memory, *, namespace: str = "{user_id}", trusted: bool = True) -> Callable[..., Any]:
    """A node to run after the model. It stores the user's latest messages and the replies to them."""
    runs = Runs(memory, namespace)

    def store(state: Any) -> None:
        runs.store(_messages(state), trusted=trusted)

    return store


def _messages(state: Any) -> Any:
    """A state is a dict, a dataclass or a Pydantic model."""
    return state["messages"] if isinstance(state, dict) else state.messages
