"""Makes stored sessions match their source, writing only what differs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import timedelta
from itertools import groupby
from typing import NamedTuple

from kgmem.beliefs import ledger
from kgmem.errors import ConflictError
from kgmem.protocols import Excerpt
from kgmem.records import Message, Session
from kgmem.reports import ExtractionReport
from kgmem.store import items
from kgmem.store.graph import Graph, Row
from kgmem.store.items import Holder
from kgmem.store.keys import digest, tombstone
from kgmem.store.rows import native, properties
from kgmem.store.transaction import Transaction
from kgmem.write import tombstones
from kgmem.write.checks import content_digest, distinct, id_in_use, with_ids
from kgmem.write.preparing import EARLIER_TURNS, Prepared, excerpt_of, first_batch

CALLER = "ingest"  # the source of a Session that names none; what `add` appends has no source


class Stored(NamedTuple):
    position: int
    digest: str
    source: str


class Draft:
    """A session as its source has it, under the id that it is stored with."""

    def __init__(self, session: Session) -> None:
        self.session, self.source, self.id = session, session.source or CALLER, session.id
        self._digests = [content_digest(message) for message in session.messages]
        given_ids = [message.id for message in session.messages]
        self.digest = digest(
            str(session.at), session.title, session.metadata, self.source, given_ids, self._digests
        )
        self.messages: list[Message] = []
        self.digests: dict[str, str] = {}
        self.forgotten: frozenset[str] = frozenset()
        self.seen_before = False  # whether this source has given this session before
        self.may_remove = True
        self.replaces = False  # whether its file now holds another conversation under the same name

    @property
    def other_id(self) -> str:
        """Its id if another file's conversation has the one that it came with."""
        return f"{self.session.id}~{digest(self.source, size=3)}"

    def settle_on(self, id: str) -> None:
        messages, prefix = self.session.messages, f"{self.session.id}:"
        if id != self.session.id:  # readers qualify a file's own ids with the session's
            messages = [
                replace(m, id=id + m.id.removeprefix(self.session.id)) if m.id.startswith(prefix) else m
                for m in messages
            ]
        self.id, self.messages = id, distinct(with_ids(id, messages))[0]
        whole = len(self.messages) == len(self._digests)
        digests = self._digests if whole else map(content_digest, self.messages)
        self.digests = dict(zip((message.id for message in self.messages), digests, strict=True))

    def continues(self, stored: dict[str, Stored]) -> bool:
        """Whether stored messages from another file are this same conversation, as in a later export."""
        same = {id for id, content in self.digests.items() if id in stored and stored[id].digest == content}
        imported = {id for id, row in stored.items() if row.source}
        # The same words at the same instant are proof; a shared greeting is not.
        proven = any(message.at and message.id in same for message in self.messages)
        return proven or same >= imported or len(same) == len(self.digests)


@dataclass
class Plan:
    """One transaction's worth of changes to a session."""

    draft: Draft
    stored: dict[str, Stored]
    writes: list[Message] = field(default_factory=list)
    removals: list[str] = field(default_factory=list)
    last: bool = True

    @property
    def edits(self) -> list[str]:
        return [message.id for message in self.writes if message.id in self.stored]


def changed(graph: Graph, drafts: Sequence[Draft], *, from_file: bool) -> list[Draft]:
    """The drafts that are neither stored as they are nor forgotten, each settled on its id."""
    ids = [id for draft in drafts for id in (draft.id, draft.other_id)]
    known = {row["id"]: row for row in graph.column("sessions.lookup", ids=ids)}
    buried = _buried(graph, [tombstone("session", id) for id in ids])
    found = []
    for draft in drafts:
        if from_file and draft.other_id in known:
            draft.id = draft.other_id
        row = known.get(draft.id, {})
        draft.seen_before = row.get("source") == draft.source
        if row.get("digest") == draft.digest:
            continue
        draft.settle_on(draft.id)
        names = [id for id in (draft.session.id, draft.other_id) if tombstone("session", id) in buried]
        if _buried(graph, [tombstones.of_turn(id, m.text) for id in names for m in draft.messages]):
            draft.forgotten = frozenset(draft.digests)
            continue
        if from_file and row.get("source"):
            if not draft.seen_before and not draft.continues(_listings(graph, [draft])[draft.id]):
                draft.settle_on(draft.other_id)
            elif draft.seen_before and row["at"] and draft.session.at not in (None, native(row["at"])):
                # It starts at another time and shares no message, as a rotated log does: that is no edit.
                draft.replaces = draft.digests.keys().isdisjoint(_listings(graph, [draft])[draft.id])
        found.append(draft)
    return found


def release(tx: Transaction, ids: Sequence[str], source: str) -> None:
    """Keep sessions that a file held before another file took its path, out of that one's reach."""
    tx("sessions.release", ids=ids, source=source, earlier=f"{source}#earlier")


def vet(graph: Graph, drafts: Sequence[Draft]) -> dict[str, ConflictError]:
    """Note which new messages are forgotten, and give the sessions that use an id which is not theirs."""
    listings = _listings(graph, drafts)
    return _vet(graph, [(d, [m for m in d.messages if m.id not in listings[d.id]]) for d in drafts])


def plans_for(graph: Graph, drafts: Sequence[Draft], *, whole: bool = False) -> list[Plan]:
    listings = _listings(graph, drafts)
    plans = []
    for draft in drafts:
        stored = listings[draft.id]
        writes = [
            m
            for m in draft.messages
            if (stored[m.id].digest != draft.digests[m.id] if m.id in stored else m.id not in draft.forgotten)
        ]
        own = [id for id, row in stored.items() if row.source == draft.source and draft.may_remove]
        removals = [id for id in own if id not in draft.digests]
        size = len(writes) if whole else first_batch(writes)
        plans.append(Plan(draft, stored, writes[:size], removals, last=size == len(writes)))
    return plans


def excerpts(graph: Graph, plan: Plan, user_name: str) -> Iterator[Excerpt]:
    """Each run of messages to be written, with the turns before it."""
    ids = {message.id for message in plan.writes}
    messages = [message for message in plan.draft.messages if message.id not in plan.draft.forgotten]
    start = 0
    for written, run in groupby(messages, key=lambda message: message.id in ids):
        own = list(run)
        if written:
            yield excerpt_of(graph, own, messages[max(0, start - 3 * EARLIER_TURNS) : start], user_name)
        start += len(own)


def apply(tx: Transaction, plans: Sequence[Plan], prepared: Prepared) -> ExtractionReport:
    new = [(plan.draft, [m for m in plan.writes if m.id not in plan.stored]) for plan in plans]
    for conflict in _vet(tx, new).values():
        raise conflict
    for plan in plans:
        plan.writes = [m for m in plan.writes if m.id in plan.stored or m.id not in plan.draft.forgotten]
    plans = [plan for plan in plans if plan.stored or plan.writes]
    edits = [id for plan in plans for id in plan.edits]
    removals = [id for plan in plans for id in plan.removals]

    ledger.withdraw(tx, ledger.stated_in(tx, removals))
    tx.delete(removals)
    tx.delete_summaries(plan.draft.id for plan in plans if plan.removals or plan.edits)
    rows, arrangements = [], []
    for number, plan in enumerate(plans):
        # Undated sessions keep their file's order by when they were recorded.
        recorded_at = tx.now - timedelta(microseconds=len(plans) - number)
        rows += prepared.recorded((message.id for message in plan.writes), recorded_at)
        arrangements.append(_arrangement(plan) | {"on_create": {"recorded_at": recorded_at}})
    tx.write(rows, replacing=edits)
    tx("sessions.arrange", sessions=arrangements)
    tx.delete_empty_sessions(plan.draft.id for plan in plans if plan.removals)
    return prepared.believe(tx, [message.id for plan in plans for message in plan.writes], edited=edits)


def _buried(graph: Graph, graves: Sequence[str]) -> set[str]:
    return items.lookup(graph, (), graves).tombstones


def _listings(graph: Graph, drafts: Sequence[Draft]) -> dict[str, dict[str, Stored]]:
    listings: dict[str, dict[str, Stored]] = {draft.id: {} for draft in drafts}
    for row in graph("sessions.listing", ids=list(listings)):
        rows = map(Stored, row["positions"], row["digests"], row["sources"])
        listings[row["id"]] = dict(zip(row["ids"], rows, strict=True))
    return listings


def _vet(graph: Graph, new: Sequence[tuple[Draft, Sequence[Message]]]) -> dict[str, ConflictError]:
    graves = {m.id: tombstones.of_message(m, d.source) for d, messages in new for m in messages}
    holders, buried = items.lookup(graph, graves, [g for own in graves.values() for g in own])
    conflicts = {}
    for draft, messages in new:
        draft.forgotten |= {message.id for message in messages if buried.intersection(graves[message.id])}
        holder = next((holders[message.id] for message in messages if message.id in holders), None)
        if holder and holder.session_id != draft.id:
            conflicts[draft.id] = id_in_use(holder)
        else:
            holders |= {m.id: Holder(m.id, "message", m.text, draft.id) for m in messages}
    return conflicts


def _arrangement(plan: Plan) -> Row:
    draft, stored = plan.draft, plan.stored
    written, removed = {message.id for message in plan.writes}, set(plan.removals)
    # A message from elsewhere stays behind the one that it followed.
    followers: dict[str | None, list[str]] = {}
    anchor = None
    for id in stored:
        if id in draft.digests:
            anchor = id
        elif id not in removed:
            followers.setdefault(anchor, []).append(id)
    order = followers.get(None, [])
    for id in draft.digests:
        if id in stored or id in written:
            order += [id, *followers.get(id, ())]

    was_after = dict(zip(stored, [None, *stored], strict=False))
    moves = []
    for position, (previous, id) in enumerate(zip([None, *order], order, strict=False)):
        source = draft.source if id in draft.digests else stored[id].source
        place = position, previous, source
        if id in written or place != (stored[id].position, was_after[id], stored[id].source):
            moves.append({"id": id, "position": position, "previous": previous, "source": source or None})
    # The digest lets the next import skip the session, so it is stored only when nothing is left to do.
    done = draft.digest if plan.last and draft.may_remove else None
    state = {"id": draft.id, "source": draft.source, "complete": plan.last, "digest": done}
    return {
        "id": draft.id,
        "properties": properties(draft.session) | state,
        "growth": len(order) - len(stored),
        "placements": moves,
    }
