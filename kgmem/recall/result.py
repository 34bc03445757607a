"""What a recall gives back."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import overload

from kgmem.recall.prompt import hits_context
from kgmem.records import Context, Hit


@dataclass(frozen=True, kw_only=True, slots=True)
class Explanation:
    """How a recall went. Each hit's own part is in its `shares` and `path`."""

    # How the question was read.
    terms: Sequence[str] = ()
    speakers: Sequence[str] = ()
    periods: Sequence[tuple[datetime, datetime]] = ()
    intents: Sequence[str] = ()  # such as "when" or "latest"
    rewordings: Sequence[str] = ()
    # What each stage gave, and how long it took.
    candidates: Mapping[str, int] = field(default_factory=dict)
    milliseconds: Mapping[str, float] = field(default_factory=dict)
    notes: Sequence[str] = ()  # anything that fell short, such as a failing embedder
    why_empty: str | None = None


class Recall(Sequence[Hit]):
    """The hits, best first. `explanation` is None unless the recall had `explain=True`."""

    __slots__ = ("_hits", "explanation")

    def __init__(self, hits: Iterable[Hit] = (), explanation: Explanation | None = None) -> None:
        self._hits = tuple(hits)
        self.explanation = explanation

    def context(self, *, max_tokens: int | None = None, max_chars: int | None = None) -> Context:
        """The hits as prompt text: as many whole ones as fit. The default is 12,000 characters."""
        return hits_context(self._hits, max_tokens=max_tokens, max_chars=max_chars)

    @overload
    def __getitem__(self, index: int) -> Hit: ...
    @overload
    def __getitem__(self, index: slice) -> "Recall": ...
    def __getitem__(self, index: int | slice) -> "Hit | Recall":
        if isinstance(index, slice):
            return Recall(self._hits[index], self.explanation)
        return self._hits[index]

    def __len__(self) -> int:
        return len(self._hits)

    def __eq__(self, other: object) -> bool:
        if isinstance(other, Recall | list | tuple):
            return self._hits == tuple(other)
        return NotImplemented

    def __repr__(self) -> str:
        return f"Recall({list(self._hits)!r})"
