"""What the tools return: kgmem's records, cut down to what is worth a model's tokens."""

from datetime import datetime
from typing import Self

from pydantic import BaseModel, Field

from kgmem import Context, Document, Entity, Fact, Message, Summary
from kgmem.interfaces.serialiser import to_json
from kgmem.store.short_ids import shortened


class Belief(BaseModel):
    id: str
    subject: str
    predicate: str
    value: str
    confidence: float
    valid_from: datetime | None
    valid_to: datetime | None = Field(description="When it stopped being true; null while it holds.")
    retracted_at: datetime | None
    reason: str | None
    sources: list[str] = Field(description="Ids of the messages that say so.")
    kind: str = Field("state", description="state, preference, event, plan or instruction.")

    @classmethod
    def of(cls, fact: Fact) -> Self:
        return cls.model_validate(to_json(fact))


class Item(BaseModel):
    id: str
    kind: str
    text: str
    speaker: str | None
    at: datetime | None
    session_id: str | None
    next_offset: int | None = Field(description="If the text was cut: the offset at which read goes on.")

    @classmethod
    def of(cls, item: Message | Summary | Fact | Document | Entity, characters: int, offset: int = 0) -> Self:
        text = item.name if isinstance(item, Entity) else item.text
        end, speaker = offset + characters, None
        if isinstance(item, Message):
            speaker = item.speaker or item.role
        return cls(
            id=item.id,
            kind=type(item).__name__.lower(),
            text=text[offset:end],
            speaker=speaker,
            at=getattr(item, "at", None),
            session_id=getattr(item, "session_id", None),
            next_offset=end if end < len(text) else None,
        )


class Remembered(BaseModel):
    id: str
    session_id: str
    facts: list[Belief] = Field(description="The beliefs that this made or changed.")
    warnings: list[str] = Field(description="Work left for later. The text itself is stored.")


class Recalled(BaseModel):
    context: str = Field(description="The evidence, with labels such as [m1]. Empty if nothing is relevant.")
    ids: dict[str, str] = Field(description="Each label's id, for the other tools.")

    @classmethod
    def of(cls, context: Context) -> Self:
        return cls(context=context.text, ids={label: shortened(id) for label, id in context.ids.items()})


class Reading(BaseModel):
    item: Item
    before: list[Item]
    after: list[Item]
    history: list[Belief] = Field(description="For a fact: it, and those before and after it, oldest first.")


class Messages(BaseModel):
    messages: list[Item]


class Beliefs(BaseModel):
    facts: list[Belief]
    total: int = Field(description="How many there are, which may be more than were returned.")


class Erased(BaseModel):
    messages: int
    sessions: int
    documents: int
    summaries: int
    facts: int
    entities: int
