"""What a caller's own messages, embedder, LLM or extractor must fit."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal, Protocol, TypeAlias, runtime_checkable

from kgmem.records import Fact, FactKind, Message
from kgmem.reports import ExtractionReport

# Called as long work advances, with what is being done, how much is done, and the total if known.
Progress: TypeAlias = Callable[[str, int, int | None], None]
Path: TypeAlias = str | os.PathLike[str]


class Dumpable(Protocol):
    """A message or a reply as an SDK or a framework gives it."""

    def model_dump(self) -> Any: ...


Turn: TypeAlias = str | Mapping[str, Any] | Message | Dumpable


@runtime_checkable
class Embedder(Protocol):
    """Turns text into vectors. The store knows it by `name` and `dimensions`."""

    @property
    def name(self) -> str: ...
    @property
    def dimensions(self) -> int: ...
    @property
    def max_tokens(self) -> int: ...
    def embed_query(self, text: str) -> Sequence[float]: ...
    def embed_documents(self, texts: Sequence[str]) -> Sequence[Sequence[float]]: ...


@dataclass(frozen=True, kw_only=True, slots=True)
class Completion:
    """A model's reply. A `finish_reason` of "length" means that it was cut off."""

    text: str
    input_tokens: int = 0
    output_tokens: int = 0
    finish_reason: str | None = None
    model: str | None = None


class LLM(Protocol):
    """A callable from chat messages to the reply."""

    def __call__(self, messages: list[dict[str, str]], /) -> str | Completion: ...


@dataclass(frozen=True, kw_only=True, slots=True)
class Excerpt:
    """The part of a session that an extractor is to read. It holds no system or tool turn."""

    session_id: str
    messages: Sequence[Message]
    earlier: Sequence[Message] = ()  # the few turns before, as context only
    user_name: str = "user"  # who "I" is in a user's turn that has no speaker
    summary: str | None = None  # the session's summary so far
    # Gives at most that many live facts: those that bear on the messages first, then the newest.
    known_facts: Callable[[int], Sequence[Fact]] = lambda limit: ()


@dataclass(frozen=True, kw_only=True, slots=True)
class Claim:
    """An extractor's proposal: a fact is true, stopped being true, or never was."""

    action: Literal["assert", "end", "retract"] = "assert"
    subject: str
    predicate: str
    value: str  # empty ends or retracts whatever a one-value predicate holds
    sources: Sequence[str]  # ids of the excerpt's messages that say so
    at: datetime | None = None  # when it happened, if not when it was said
    confidence: float = 1.0
    exclusive: bool | None = None  # whether a predicate that is not built in holds one value
    reason: str | None = None  # needed to retract
    kind: FactKind | None = None  # by default, what its predicate implies
    lasting: float | None = None  # from 0, for what soon passes, to 1, for what holds for years


@dataclass(frozen=True, kw_only=True, slots=True)
class Extraction:
    """What an extractor found in an excerpt.

    Messages in `unread` stay pending. They are offered again at once if others were read and
    there is no `error`, which lets an extractor take a long session in windows.
    """

    claims: Sequence[Claim] = ()
    mentions: Mapping[str, Sequence[str]] = field(default_factory=dict)  # message id: entity names
    summary: str | None = None  # replaces the session's summary
    unread: Sequence[str] = ()
    error: str | None = None
    # What never became a claim, and the cost. kgmem counts the sessions and the claims itself.
    report: ExtractionReport = field(default_factory=ExtractionReport)


@runtime_checkable
class Extractor(Protocol):
    """Proposes facts. It runs after the messages are committed, and can erase nothing."""

    def extract(self, excerpt: Excerpt, /) -> Extraction: ...
