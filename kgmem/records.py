"""What kgmem stores, as callers see it. Every record is frozen and keyword-only."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Any, Literal, TypeAlias

Time: TypeAlias = datetime | date | str
Metadata: TypeAlias = Mapping[str, Any]
Kind: TypeAlias = Literal["message", "summary", "fact", "document"]
FactKind: TypeAlias = Literal["state", "preference", "event", "plan", "instruction"]
Undo: TypeAlias = Literal["retraction", "ending"]
Scope: TypeAlias = Literal["all", "session", "knowledge"]


@dataclass(frozen=True, kw_only=True, slots=True)
class Message:
    """One turn of a conversation. With no `id`, kgmem gives it one when it is stored."""

    text: str
    id: str = ""
    role: str = "user"
    speaker: str | None = None
    at: datetime | None = None
    metadata: Metadata = field(default_factory=dict)
    tool_calls: Sequence[Metadata] = ()
    tool_call_id: str | None = None
    session_id: str = ""
    # The turns on either side, filled only by `Memory.get(id, around=n)`.
    before: Sequence["Message"] = field(default=(), compare=False)
    after: Sequence["Message"] = field(default=(), compare=False)

    @property
    def is_speech(self) -> bool:
        """Whether it is recalled and mined for facts; system and tool turns are only kept."""
        return self.role not in ("system", "tool") and bool(self.text.strip())

    def to_dict(self) -> dict[str, Any]:
        """The chat-message form that `Memory.add` takes."""
        optional = {
            "name": self.speaker,
            "at": self.at and self.at.isoformat(),
            "id": self.id,
            "metadata": dict(self.metadata),
            "tool_calls": list(self.tool_calls),
            "tool_call_id": self.tool_call_id,
        }
        return {"role": self.role, "content": self.text} | {k: v for k, v in optional.items() if v}


@dataclass(frozen=True, kw_only=True, slots=True)
class Session:
    """A conversation. `Memory.sessions` leaves `messages` empty and fills `message_count`."""

    id: str
    messages: Sequence[Message] = ()
    title: str | None = None
    at: datetime | None = None
    metadata: Metadata = field(default_factory=dict)
    source: str | None = None
    message_count: int = 0
    complete: bool = True


@dataclass(frozen=True, kw_only=True, slots=True)
class Document:
    """A piece of knowledge, such as one section of a handbook."""

    id: str
    text: str
    title: str | None = None
    at: datetime | None = None
    metadata: Metadata = field(default_factory=dict)
    source: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Summary:
    """An extractor's summary of a session."""

    id: str
    text: str
    session_id: str
    at: datetime | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Entity:
    """A named thing. One name is one entity in a namespace."""

    id: str
    name: str
    type: str | None = None


@dataclass(frozen=True, kw_only=True, slots=True)
class Fact:
    """A belief over one period, with two clocks: when it was true, and when it was believed."""

    id: str
    subject: str
    predicate: str
    value: str
    text: str
    confidence: float
    sources: tuple[str, ...]
    valid_from: datetime | None
    valid_to: datetime | None
    asserted_at: datetime
    retracted_at: datetime | None = None
    reason: str | None = None  # why it was retracted or ended
    superseded_by: str | None = None
    kind: FactKind = "state"
    lasting: float = 1.0  # from 0, for what soon passes, to 1, for what holds for years
    updated_by: str | None = (
        None  # a later fact that seems to give a new value. A guess: this one still holds
    )


def implied_kind(predicate: str) -> FactKind:
    """The kind of a fact that was given none."""
    return "preference" if predicate.casefold() in ("likes", "dislikes") else "state"


Item: TypeAlias = Message | Summary | Fact | Document


@dataclass(frozen=True, kw_only=True, slots=True)
class Neighbour:
    """A node one relationship away. `outgoing` is whether the relationship points at it."""

    id: str
    kind: Kind | Literal["entity", "session"]
    text: str
    relationship: str
    outgoing: bool


@dataclass(frozen=True, kw_only=True, slots=True)
class Hit:
    """One result of a recall, with a score between 0 and 1."""

    id: str
    kind: Kind
    namespace: str
    text: str
    score: float
    speaker: str | None = None
    at: datetime | None = None
    session_id: str | None = None
    metadata: Metadata = field(default_factory=dict)
    signals: Mapping[str, float] = field(default_factory=dict)
    # The belief that replaced this message's claim; with none, the ended or retracted fact itself.
    outdated_by: str | None = None
    role: str | None = None
    position: int | None = None
    title: str | None = None  # a document's
    passage: str | None = None  # the part of a long text that matched
    # With `explain=True`: each signal's share of the score, and the graph path that brought the hit.
    shares: Mapping[str, float] = field(default_factory=dict)
    path: Sequence["Hop"] = ()
    outdated_claims: Sequence[str] = ()  # which of this message's claims no longer hold
    updated_by: str | None = None  # a later fact that seems to give a new value for what this says


@dataclass(frozen=True, kw_only=True, slots=True)
class Hop:
    """One node on the way to a hit, and the index or relationship that led to it."""

    via: str
    id: str
    kind: Kind | Literal["entity", "session"]
    text: str


@dataclass(frozen=True, kw_only=True, slots=True)
class Context:
    """Prompt text within a budget. `ids` maps each short id in the text to the item's own."""

    text: str
    ids: Mapping[str, str]
    items: int
    characters: int
    tokens: int

    def __str__(self) -> str:
        return self.text

    def __bool__(self) -> bool:
        return bool(self.text)


def _on_demand(slot: Any) -> property:
    """A field that may be given as a function, which is called when the field is first read."""

    def read(record: object) -> Any:
        if callable(value := slot.__get__(record)):
            slot.__set__(record, value := value())
        return value

    return property(read, slot.__set__)


# A process's first count of tokens loads the vocabulary, and most callers never read it.
Context.tokens = _on_demand(Context.tokens)  # type: ignore[assignment, misc]
