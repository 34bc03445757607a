"""The cap on what an extractor may spend."""

import math
import threading

from kgmem.errors import ModelError
from kgmem.models.llm import Reply
from kgmem.validation import as_count

CHARACTERS_PER_TOKEN = 4  # for a prompt not yet sent, and for a model that reports no usage


class Budget:
    """Counts requests, failed ones too, and tokens, across threads."""

    def __init__(self, max_calls: int | None, max_tokens: int | None) -> None:
        self._max_calls = _as_cap(max_calls, "max_calls")
        self._max_tokens = _as_cap(max_tokens, "max_tokens")
        self._calls = self._tokens = 0
        self._lock = threading.Lock()

    def reserve(self, prompt_characters: int) -> None:
        """Take one request's share before it is sent, or raise ModelError."""
        tokens = prompt_characters // CHARACTERS_PER_TOKEN
        with self._lock:
            if self._calls >= self._max_calls:
                raise ModelError(f"The cap of {self._max_calls} LLM calls is reached; raise max_calls.")
            if self._tokens + tokens > self._max_tokens:
                raise ModelError(f"The cap of {self._max_tokens} LLM tokens is reached; raise max_tokens.")
            self._calls += 1
            self._tokens += tokens

    def settle(self, prompt_characters: int, reply: Reply) -> None:
        """Replace the reserved estimate with what the request really cost."""
        reserved = prompt_characters // CHARACTERS_PER_TOKEN
        cost = reply.input_tokens + reply.output_tokens
        if not cost and not reply.failure:
            cost = reserved + len(reply.raw) // CHARACTERS_PER_TOKEN
        with self._lock:
            self._tokens += cost - reserved
            if not reply.sent:
                self._calls -= 1


def _as_cap(cap: int | None, name: str) -> float:
    return math.inf if cap is None else as_count(cap, name)
