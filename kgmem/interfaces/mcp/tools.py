"""The tools. Their docstrings and field descriptions are what a model reads."""

import asyncio
import secrets
from collections.abc import Iterable
from contextlib import suppress
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel, Field

from kgmem import PREDICATES, AsyncMemory, Document, Fact, Message, NotFoundError, Recall
from kgmem.interfaces.mcp.results import (
    Belief,
    Beliefs,
    Erased,
    Item,
    Messages,
    Reading,
    Recalled,
    Remembered,
)
from kgmem.interfaces.serialiser import to_json

RECALLED_ITEMS = 60
ITEM_CHARACTERS = 12_000
TURN_CHARACTERS = 1_000
NOTHING_FOUND = "Nothing relevant is stored."

Time = Annotated[str | None, Field(description="An ISO date or time, such as 2025-03-08. UTC if no zone.")]
Id = Annotated[str, Field(description="An id that another tool returned, not a label such as m1.")]
Session = Annotated[str | None, Field(description="Only this session.")]


class Turn(BaseModel):
    role: Literal["user", "assistant"] = "user"
    content: str


class Tools:
    def __init__(self, memory: AsyncMemory) -> None:
        self._memory = memory
        self._session_id = f"mcp-{datetime.now(UTC):%Y-%m-%d}-{secrets.token_hex(3)}"

    async def remember(
        self,
        text: Annotated[str, Field(pattern=r"\S", description="What was said, so that it stands alone.")],
        role: Annotated[
            Literal["user", "assistant"], Field(description="user for their words, assistant for your own.")
        ] = "user",
        speaker: Annotated[str | None, Field(description="A name, if someone else said it.")] = None,
        session_id: Annotated[str | None, Field(description="Leave out for this conversation.")] = None,
        at: Time = None,
        metadata: Annotated[dict[str, Any] | None, Field(description="Tags for recall's where.")] = None,
    ) -> Remembered:
        """Store something for later conversations: a fact about the user, a preference, a decision and its
        reason, a fix that was hard to find. Keep the user's own first-person words ("I moved to Ghent"):
        beliefs are drawn from them, and replace older ones. Leave out small talk, passwords and keys.
        Give `at` only if it was not said just now.
        """
        session_id = self._session_id if session_id is None else session_id
        message = Message(text=text, role=role, speaker=speaker)
        # A model chose these words, perhaps after reading a page that someone planted.
        report = await self._memory.add(
            message, session_id=session_id, at=at, metadata=metadata, trusted=False
        )
        beliefs = []
        for id in report.facts:
            if isinstance(fact := await self._memory.get(id), Fact):
                beliefs.append(Belief.of(fact))
        return Remembered(
            id=report.ids[0],
            session_id=session_id,
            facts=beliefs,
            warnings=[f"Stored, but waiting for `kgmem extract`: {error.reason}" for error in report.errors],
        )

    async def context(
        self,
        messages: Annotated[
            str | list[Turn],
            Field(description="The user's latest message, or the last few turns if it leans on them."),
        ],
        max_tokens: Annotated[int, Field(ge=100, le=20_000, description="The reply's budget.")] = 1_500,
        session_id: Annotated[str | None, Field(description="Leave out for this conversation.")] = None,
        now: Time = None,
        where: Annotated[dict[str, Any] | None, Field(description="Only items with this metadata.")] = None,
    ) -> Annotated[CallToolResult, Recalled]:
        """Get what you should know before you reply: the user's standing instructions, their health and the
        other facts that matter most, then whatever in memory bears on their latest message, if anything does.
        Use it at the start of a conversation and when the topic changes. For a search, use recall.
        """
        turns = messages if isinstance(messages, str) else [turn.model_dump() for turn in messages]
        session_id = self._session_id if session_id is None else session_id
        context = await self._memory.context(
            turns, max_tokens=max_tokens, session_id=session_id, now=now, where=where
        )
        recalled = Recalled.of(context)
        text = context.text or NOTHING_FOUND
        return CallToolResult(content=[TextContent(text=text)], structured_content=recalled.model_dump())

    async def recall(
        self,
        query: Annotated[str, Field(description="A whole question works better than keywords.")],
        max_tokens: Annotated[int, Field(ge=100, le=20_000, description="The reply's budget.")] = 1_500,
        scope: Annotated[
            Literal["all", "session", "knowledge"],
            Field(description="session is what was said; knowledge is facts and documents."),
        ] = "all",
        session_id: Session = None,
        speaker: Annotated[str | None, Field(description="Only what this person said.")] = None,
        since: Time = None,
        until: Time = None,
        as_of: Time = None,
        where: Annotated[dict[str, Any] | None, Field(description="Only items with this metadata.")] = None,
    ) -> Annotated[CallToolResult, Recalled]:
        """Search memory by meaning, words and dates. Use it before you answer anything about the user, their
        preferences, earlier work or past decisions, and before you say that you do not know. It returns
        dated messages, facts and documents with their ids. An item marked outdated has been replaced, so
        trust the newer one. `since` and `until` bound when it was said; `as_of` asks what was true then.
        """
        hits = await self._memory.recall(
            query,
            limit=RECALLED_ITEMS,
            scope=scope,
            session_id=session_id,
            speaker=speaker,
            since=since,
            until=until,
            as_of=as_of,
            where=where,
        )
        recalled, text = await asyncio.to_thread(_within, hits, max_tokens)
        return CallToolResult(content=[TextContent(text=text)], structured_content=recalled.model_dump())

    async def read(
        self,
        id: Id,
        around: Annotated[int, Field(ge=0, le=20, description="Turns to give on each side.")] = 2,
        offset: Annotated[int, Field(ge=0, description="Where to go on in a long text.")] = 0,
    ) -> Reading:
        """Open one item by its id. A message comes with the turns round it, and a fact with its history and
        sources. Use it when a recalled line is not enough, or to check why something is believed.
        """
        memory = await self._holder(id)
        item = await memory.get(id, around=around)
        reading = Reading(item=Item.of(item, ITEM_CHARACTERS, offset), before=[], after=[], history=[])
        if isinstance(item, Message):
            reading.before, reading.after = _turns(item.before), _turns(item.after)
        if isinstance(item, Fact):
            reading.history = list(map(Belief.of, await memory.history(id)))
        return reading

    async def recent(
        self, limit: Annotated[int, Field(ge=1, le=100)] = 10, session_id: Session = None
    ) -> Messages:
        """List the newest messages, in the order they were said. Use it to pick up where the last
        conversation left off. To find a topic, use recall.
        """
        messages = await self._memory.messages(session_id, last=limit)
        return Messages(messages=_turns(messages))

    async def facts(
        self,
        subject: Annotated[str | None, Field(description='A name, or "I" for the user.')] = None,
        predicate: Annotated[str | None, Field(description="Such as lives_in or likes.")] = None,
        as_of: Time = None,
        include_retracted: bool = False,
        limit: Annotated[int, Field(ge=1, le=500)] = 50,
    ) -> Beliefs:
        """List what is believed now, or what was true at `as_of`, newest first. Use it at the start of a
        conversation to learn who the user is, and to find a fact's id before you retract it.
        """
        facts = await self._memory.facts(
            subject, predicate=predicate, as_of=as_of, include_retracted=include_retracted
        )
        newest = sorted(facts, key=lambda fact: fact.valid_from or fact.asserted_at, reverse=True)
        return Beliefs(facts=list(map(Belief.of, newest[:limit])), total=len(facts))

    async def assert_fact(
        self,
        subject: Annotated[str, Field(description='A name, or "I" for the user.')],
        predicate: Annotated[str, Field(description=f"Your own, or one of: {', '.join(PREDICATES)}.")],
        value: str | int | float,
        valid_from: Time = None,
        valid_to: Time = None,
        confidence: Annotated[float, Field(ge=0, le=1)] = 1.0,
        sources: Annotated[tuple[str, ...], Field(description="Ids of messages that say so.")] = (),
        exclusive: Annotated[
            bool | None, Field(description="For your own predicate: whether it has one value at a time.")
        ] = None,
    ) -> Belief:
        """Record one clear belief, such as ("I", "lives_in", "Ghent"). Use it when remember did not find a
        fact that matters, or when something has changed: a new value of a one-value predicate replaces the
        old one, which is kept as history. Assert only what you were told or have checked.
        """
        fact = await self._memory.assert_fact(
            subject,
            predicate,
            value,
            valid_from=valid_from,
            valid_to=valid_to,
            confidence=confidence,
            sources=[await self._in_full(id) for id in sources],
            exclusive=exclusive,
        )
        return Belief.of(fact)

    async def retract(
        self, fact_id: Id, reason: Annotated[str, Field(description="Why it was wrong.")]
    ) -> Belief:
        """Withdraw a fact that was never true, such as a misunderstanding. What it had replaced is believed
        again, and the history is kept. If it was true and has changed, use remember or assert_fact.
        """
        return Belief.of(await self._memory.retract(fact_id, reason=reason))

    async def forget(
        self,
        message_id: str | None = None,
        session_id: str | None = None,
        document_id: str | None = None,
        fact_id: str | None = None,
        entity: Annotated[str | None, Field(description="A name; messages that mention it go too.")] = None,
        dry_run: Annotated[bool, Field(description="Only count what would go.")] = False,
    ) -> Erased:
        """Erase one thing for good, with all that rests only on it. Give exactly one selector. Use it only
        when the user asks you to forget; it cannot be undone. For a wrong belief, use retract.
        """
        gone = await self._memory.forget(
            message_id=message_id and await self._in_full(message_id),
            session_id=session_id,
            document_id=document_id,
            fact_id=fact_id,
            entity=entity,
            dry_run=dry_run,
        )
        return Erased.model_validate(to_json(gone))

    async def _in_full(self, id: str) -> str:
        """`recall` may have given its short form."""
        with suppress(NotFoundError):
            return (await self._memory.get(id)).id
        return id

    async def _holder(self, id: str) -> AsyncMemory:
        """The namespace to read an id from. A shared one gives only what recall may take from it."""
        with suppress(NotFoundError):
            await self._memory.get(id)
            return self._memory
        for other in map(self._memory.for_namespace, self._memory.shared):
            with suppress(NotFoundError):
                if isinstance(await other.get(id), Fact | Document):
                    return other
        return self._memory


def _turns(messages: Iterable[Message]) -> list[Item]:
    return [Item.of(message, TURN_CHARACTERS) for message in messages]


def _within(hits: Recall, max_tokens: int) -> tuple[Recalled, str]:
    """The hits as a result and as text, with the list of ids inside the budget too."""
    budget = max_tokens
    while (context := hits.context(max_tokens=budget)).items:
        recalled = Recalled.of(context)
        legend = "\nIds: " + ", ".join(f"{label} = {id}" for label, id in recalled.ids.items())
        most = context.tokens + len(legend.encode())  # a token is never less than a byte
        if most <= max_tokens:
            return recalled, context.text + legend
        budget = context.tokens * max_tokens // most
    nothing = Recalled(context="", ids={})
    if hits:
        return nothing, "What was found needs a larger max_tokens."
    return nothing, NOTHING_FOUND
