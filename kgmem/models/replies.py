"""A model's reply, and whether it can be used."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_TAG = "(?:think|thinking|thought|reasoning)"
# A block that was cut off has no end, and some chat templates open the block themselves.
_THINK_BLOCK = re.compile(rf"<{_TAG}>.*?(?:</{_TAG}>|\Z)", re.DOTALL | re.IGNORECASE)
_THINK_END = re.compile(rf"</{_TAG}>", re.IGNORECASE)

# Finish reasons. litellm turns one that it does not know, and some that it does, into "stop".
_CUT_OFF = re.compile(r"length|max_\w*tokens|token_limit|context_window", re.IGNORECASE)
_FILTERED = re.compile(r"filter|refusal|guardrail|safety", re.IGNORECASE)
_BROKEN_OFF = re.compile(r"error|abort|cancel|malformed|insufficient|time_?(out|limit)", re.IGNORECASE)


def without_reasoning(raw: str) -> str:
    return _THINK_END.split(_THINK_BLOCK.sub("", raw))[-1].strip()


@dataclass(frozen=True, kw_only=True, slots=True)
class Reply:
    """What one request brought: `raw` as the model wrote it, or a `failure`."""

    model: str
    raw: str = ""
    finish_reason: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    failure: str | None = None
    sent: bool = True  # false if no request left, so that it counts as no call

    @property
    def text(self) -> str:
        """The reply without its reasoning. One that a filter or a fault stopped has none."""
        if self._ended(_FILTERED) or self._ended(_BROKEN_OFF):
            return ""
        return without_reasoning(self.raw)

    @property
    def cut_off(self) -> bool:
        return self._ended(_CUT_OFF)

    @property
    def problem(self) -> str | None:
        """Why it cannot be used, with the remedy."""
        if self.failure:
            return f"{self.model} {self.failure}"
        if self._ended(_FILTERED):
            return f"{self.model} refused, or was stopped by a content filter; use another model"
        if self._ended(_BROKEN_OFF):
            return f"{self.model} broke off its reply ({self.finish_reason}); try again, or use another model"
        if self.cut_off and self.text:
            return f"{self.model} was cut off; raise max_tokens"
        if self.cut_off:
            return f"{self.model} used up its tokens before it wrote a reply; raise max_tokens"
        if not self.text:
            return f"{self.model} returned an empty reply; try again, or use another model"
        return None

    def crowded_out(self, limit: int) -> bool:
        """Whether it was cut off because thinking, shown or hidden, took a share of the limit."""
        if not self.cut_off:
            return False
        if not self.text or self.text != self.raw.strip():
            return True
        unseen_tokens = self.output_tokens - len(self.text.encode())  # no token is shorter than a byte
        return unseen_tokens > limit / 2

    def _ended(self, reasons: re.Pattern[str]) -> bool:
        return bool(reasons.search(str(self.finish_reason)))


def explain(replies: Sequence[Reply]) -> str:
    """What went wrong last with each model."""
    last = {reply.model: reply.problem for reply in replies if reply.problem}
    return f"The LLM gave no reply: {'. '.join(last.values())}."
