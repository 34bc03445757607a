"""Reads from the store all that `compare` will ask of it."""

from collections.abc import Iterator, Sequence

from kgmem.store import items, sessions
from kgmem.store.graph import Graph
from kgmem.write import tombstones
from kgmem.write.sync import forgotten
from kgmem.write.sync.incoming import (
    AbsentSession,
    Adoption,
    Conversation,
    Incoming,
    Section,
    spare_document_id,
)
from kgmem.write.sync.stored import Stored, StoredSession, gist, ids_of


def load(graph: Graph, batch: Sequence[Incoming], pretended: Stored | None = None) -> Stored:
    """`pretended` is what a dry run's earlier batches would have stored."""
    stored, pretended = Stored(), pretended or Stored()
    conversations: list[Conversation] = []
    absent: list[str] = []  # the ids of sessions
    ids: list[str] = []  # of messages and documents
    marks: list[str] = []  # tombstones
    for incoming in batch:
        if isinstance(incoming, Conversation):
            conversations.append(incoming)
        elif isinstance(incoming, AbsentSession | Adoption):
            absent.append(incoming.id)
        elif isinstance(incoming, Section):
            ids += [incoming.document.id, spare_document_id(incoming.document)]
            marks.append(tombstones.of_document(incoming.document))
        else:
            ids.append(incoming.id)

    _load_heads(graph, conversations, absent, stored, pretended)
    changed = [conversation for conversation in conversations if not stored.unchanged(conversation)]
    _load_turns(graph, changed, absent, stored)
    any_forgotten = bool(changed) and items.has_tombstones(graph)
    if any_forgotten:
        stored.tombstones = _forgotten_session_ids(graph, changed)
    for conversation in changed:
        session_ids = list(_ids_in_play(conversation, stored))
        ids += _new_message_ids(conversation, session_ids, stored)
        if any_forgotten:
            marks += forgotten.tombstones_to_look_up(conversation, session_ids, stored)

    found = items.lookup(graph, set(ids), set(marks))
    stored.tombstones |= found.tombstones
    for id in ids:
        if id in pretended.holders:
            stored.holders[id] = pretended.holders[id]
        elif holder := found.holders.get(id):
            stored.holders[id] = holder._replace(text=gist(holder.text))
    return stored


def _load_heads(
    graph: Graph,
    conversations: Sequence[Conversation],
    absent: Sequence[str],
    stored: Stored,
    pretended: Stored,
) -> None:
    ids, by_source = list(absent), []
    for conversation in conversations:
        ids += conversation.possible_ids
        if conversation.provenance.kind == "file":
            by_source.append((conversation.provenance.source, f"{conversation.name}~"))
    if not ids:
        return
    for head in sessions.heads(graph, ids, by_source):
        stored.put(StoredSession(head.session, head.digest))
    for id in [*ids, *stored.sessions]:
        if id in pretended.sessions:
            stored.put(pretended.sessions[id])


def _load_turns(graph: Graph, changed: Sequence[Conversation], absent: Sequence[str], stored: Stored) -> None:
    wanted = list(map(stored.sessions.get, absent))
    for conversation in changed:
        wanted += stored.candidates(conversation)
    unread = set()
    for held in wanted:
        if held and held.session.message_count and not held.turns:
            unread.add(held.session.id)
    if not unread:
        return
    for id, turns in sessions.turns(graph, list(unread)).items():
        gists = [turn._replace(text=gist(turn.text)) for turn in turns]
        stored.put(stored.sessions[id]._replace(turns=gists))


def _forgotten_session_ids(graph: Graph, conversations: Sequence[Conversation]) -> set[str]:
    """The tombstones of those ids that the conversations might be stored under."""
    marks: list[str] = []
    for conversation in conversations:
        marks += map(tombstones.of_session_id, conversation.possible_ids)
    return items.lookup(graph, (), marks).tombstones


def _ids_in_play(conversation: Conversation, stored: Stored) -> Iterator[str]:
    """The sessions that the conversation may end up in."""
    for candidate in stored.candidates(conversation):
        yield candidate.session.id
    if free := stored.free_id(conversation):
        yield free


def _new_message_ids(conversation: Conversation, session_ids: Sequence[str], stored: Stored) -> set[str]:
    ids: set[str] = set()
    for session_id in session_ids:
        own = set(ids_of(conversation.messages_in(session_id)))
        if session := stored.sessions.get(session_id):
            own.difference_update(ids_of(session.turns))
        ids |= own
    return ids
