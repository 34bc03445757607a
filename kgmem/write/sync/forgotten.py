"""What of an incoming conversation was forgotten, and so must stay out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from kgmem.formats.reread import formerly
from kgmem.formats.sessions import is_random
from kgmem.records import Message
from kgmem.write import tombstones
from kgmem.write.checks import as_first_stored
from kgmem.write.sync.identity import GREETING_TURNS, counterparts, goes_beyond_greeting, is_personal
from kgmem.write.sync.incoming import Conversation, spare_message_id
from kgmem.write.sync.stored import Stored, StoredSession


class Verdict(NamedTuple):
    whole: bool  # it is a forgotten session, which stays out even if it has grown
    texts: set[str]  # in doubt, the turns that it shares with one stay out, and the rest is stored


def of_session(conversation: Conversation, stored: Stored) -> Verdict:
    if not stored.tombstones:
        return Verdict(False, set())
    name, messages = tombstones.name_of(conversation.name), conversation.session.messages
    shared, texts = [], set()
    for message in messages:
        was_forgotten = tombstones.of_turn(name, message.text) in stored.tombstones
        shared.append(was_forgotten)
        if was_forgotten:
            texts.add(message.text)
    if not texts:
        return _of_session_in_first_release(conversation, stored)

    size = _forgotten_size(name, len(texts), stored)
    same_source = stored.any_tombstone(_source_tombstones(conversation))
    has_grown = size > GREETING_TURNS or (size > 0 and same_source)
    if all(shared) or has_grown or is_random(name) or goes_beyond_greeting(messages, shared):
        return Verdict(True, texts)
    if size or same_source:
        return Verdict(False, texts)
    # It lacks some of what was forgotten and comes from elsewhere: they share no more than a greeting.
    return Verdict(False, set())


def is_sibling(conversation: Conversation, session: StoredSession, verdict: Verdict) -> bool:
    """Whether it shares with a living session a turn that the forgotten one never had."""
    turns = counterparts(conversation, session)
    return any(
        turn and message.text not in verdict.texts
        for message, turn in zip(conversation.session.messages, turns, strict=True)
    )


def in_namesakes(conversation: Conversation, stored: Stored) -> Iterator[int]:
    """The places of the turns that were forgotten in a session with which it agrees up to there.

    An undated turn is known by an id that depends on its session, and a branch gets another session.
    """
    if not stored.tombstones:
        return
    agreeing = _turns_held(conversation, stored)
    spoken = 0
    for place, message in enumerate(conversation.session.messages):
        spoken += message.is_speech
        lacking = [id for id, turns in agreeing.items() if not turns[place]]
        if not any(stored.any_tombstone(message_tombstones(conversation, id, place)) for id in lacking):
            for id in lacking:
                del agreeing[id]
        elif not message.at and (spoken > GREETING_TURNS or is_personal(message) or is_random(message.id)):
            yield place


def _turns_held(conversation: Conversation, stored: Stored) -> dict[str, list[bool]]:
    """For each namesake, which of the conversation's turns it has, or had when it was forgotten whole."""
    name, held = tombstones.name_of(conversation.name), {}
    for id in _forgotten_namesakes(conversation, stored):
        marks = (tombstones.of_turn(name, message.text) for message in conversation.session.messages)
        held[id] = [mark in stored.tombstones for mark in marks]
    for each in stored.candidates(conversation):
        held[each.session.id] = list(map(bool, counterparts(conversation, each)))
    return held


def _forgotten_namesakes(conversation: Conversation, stored: Stored) -> list[str]:
    return [id for id in conversation.possible_ids if tombstones.of_session_id(id) in stored.tombstones]


def _forgotten_size(name: str, at_most: int, stored: Stored) -> int:
    """How many distinct texts the largest forgotten session of that name had; 0 if none had so few."""
    for size in range(at_most, 0, -1):
        if tombstones.of_session_size(name, size) in stored.tombstones:
            return size
    return 0


def has_longest_turn(conversation: Conversation, stored: Stored) -> bool:
    """Whether it holds the longest turn of a namesake that release 0.1.0 forgot."""
    for session_id in _forgotten_ids(conversation, stored):
        for message in conversation.session.messages:
            if stored.any_tombstone(_longest_turn_tombstones(session_id, message)):
                return True
    return False


def message_tombstones(conversation: Conversation, session_id: str, index: int) -> list[str]:
    """Those by which one of its messages may be known, if the conversation goes into that session."""
    provenance = conversation.provenance
    message = conversation.messages_in(session_id)[index]
    found = tombstones.of_message(message, provenance.source)
    for former in as_first_stored(session_id, conversation.session.messages[index]):
        found += tombstones.of_message(former, provenance.outer or provenance.source)
    if provenance.kind == "caller":
        return found
    spare = replace(message, id=spare_message_id(message, conversation.digests[index]))
    found.append(tombstones.of_id_and_text(spare))
    if provenance.kind == "file":
        found.append(tombstones.of_id_and_text(conversation.messages_in(conversation.id_by_source)[index]))
    if provenance.outer != provenance.source:
        found += tombstones.of_saying(message, provenance.outer)
    return found


def tombstones_to_look_up(
    conversation: Conversation, session_ids: Sequence[str], stored: Stored
) -> Iterator[str]:
    """All that this module may ask about, once the tombstones of the possible session ids are known."""
    name, session = tombstones.name_of(conversation.name), conversation.session
    yield from _source_tombstones(conversation)
    for size, message in enumerate(session.messages, 1):
        yield tombstones.of_turn(name, message.text)
        yield tombstones.of_session_size(name, size)
    forgotten_ids = _forgotten_ids(conversation, stored)
    for session_id in {*session_ids, *forgotten_ids, *_forgotten_namesakes(conversation, stored)}:
        yield tombstones.of_title(session_id, session.title or "")
        for index, message in enumerate(session.messages):
            yield from message_tombstones(conversation, session_id, index)
            if session_id in forgotten_ids:
                yield from _longest_turn_tombstones(session_id, message)


def _of_session_in_first_release(conversation: Conversation, stored: Stored) -> Verdict:
    """Release 0.1.0 left less, so a session that has grown cannot always be told from a namesake."""
    provenance, texts = conversation.provenance, set()
    for session_id in _forgotten_ids(conversation, stored):
        messages = conversation.messages_in(session_id)
        shared, is_proven = [], False
        for message, as_read in zip(messages, conversation.session.messages, strict=True):
            spellings = [message, *as_first_stored(session_id, as_read)]
            is_longest = stored.any_tombstone(_longest_turn_tombstones(session_id, as_read))
            shared.append(is_longest or stored.any_tombstone(map(tombstones.of_id_and_text, spellings)))
            if shared[-1]:
                texts.add(message.text)
                is_proven |= is_random(session_id)  # its longest turn may be one that is left out now
            if is_longest:
                is_proven |= provenance.kind == "caller"
                for spelling in spellings:
                    is_proven |= stored.any_tombstone(tombstones.of_saying(spelling, provenance.outer))
        if is_proven or (any(shared) and (all(shared) or goes_beyond_greeting(messages, shared))):
            return Verdict(True, texts)
    return Verdict(False, texts)


def _longest_turn_tombstones(session_id: str, message: Message) -> list[str]:
    return [tombstones.of_longest_turn(session_id, each.text) for each in (message, *formerly(message))]


def _forgotten_ids(conversation: Conversation, stored: Stored) -> list[str]:
    ids = (conversation.name, conversation.id_by_source)
    return [id for id in ids if tombstones.of_session_id(id) in stored.tombstones]


def _source_tombstones(conversation: Conversation) -> list[str]:
    provenance, name = conversation.provenance, tombstones.name_of(conversation.name)
    if provenance.kind == "stream":
        return []
    return [
        tombstones.of_session_source(name, provenance.source),
        tombstones.of_session_source(name, provenance.outer),
    ]
