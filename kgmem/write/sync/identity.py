"""Which stored session, if any, an incoming conversation is. A name and a greeting prove nothing."""

from collections.abc import Sequence
from datetime import time
from functools import partial

from kgmem.formats.moved import is_moved
from kgmem.formats.sessions import is_random
from kgmem.records import Message
from kgmem.store.sessions import Turn
from kgmem.write import tombstones
from kgmem.write.sync.incoming import Conversation, spare_message_id
from kgmem.write.sync.stored import Stored, StoredSession, gist

GREETING_TURNS = 2
ENOUGH_TURNS = 3  # this many in common, after the greeting, are no coincidence


def session_of(conversation: Conversation, stored: Stored) -> StoredSession | None:
    candidates = stored.candidates(conversation)
    provenance = conversation.provenance
    if provenance.kind == "caller":  # a caller's id says which session is meant
        return next(iter(candidates), None)

    own = [candidate for candidate in candidates if provenance.gave(candidate.session.source)]
    if own:
        return max(own, key=partial(_turns_in_common, conversation))
    for candidate in candidates:
        # Its name is made of the other system's, the user's and the thread's or the day's.
        if is_moved(conversation.session) and is_moved(candidate.session):
            return candidate
        if _holds_all(candidate, conversation, stored):
            return candidate
    # A session that was cut back to its opening is continued by every branch, so the first fit will not do.
    continued = [candidate for candidate in candidates if _is_continued(candidate, conversation)]
    return max(continued, key=partial(_last_place_in_common, conversation), default=None)


def counterparts(conversation: Conversation, session: StoredSession) -> list[Turn | None]:
    """For each incoming message, the stored turn that is the same in every way."""
    turns = {turn.id: turn for turn in session.turns}
    found: list[Turn | None] = []
    for message, content in zip(
        conversation.messages_in(session.session.id), conversation.digests, strict=True
    ):
        turn = turns.get(message.id)
        if turn is None or turn.digest != content:
            turn = turns.get(spare_message_id(message, content))
        found.append(turn)
    return found


def is_rotated(conversation: Conversation, session: StoredSession) -> bool:
    """Whether the path now holds another conversation, as a rotated log's does. That is no edit."""
    starts = conversation.session.at, session.session.at
    if conversation.provenance.kind == "caller" or None in starts or starts[0] == starts[1]:
        return False
    if is_random(conversation.name) or session.session.id in conversation.provenance.reread:
        return False
    old_digests, old_texts = set(), set()
    for turn in session.turns:
        if turn.source == conversation.provenance.source and not turn.pinned:
            old_digests.add(turn.digest)
            old_texts.add(turn.text)
    if not old_digests.isdisjoint(conversation.digests):
        return False
    # The same words at other times are a file whose times were put right.
    texts = {gist(message.text) for message in conversation.session.messages}
    return not texts.issuperset(old_texts)


def goes_beyond_greeting(messages: Sequence[Message], shared: Sequence[bool]) -> bool:
    """Whether the messages that are `shared` with another conversation show it to be the same one."""
    spoken = [flag for message, flag in zip(messages, shared, strict=True) if message.is_speech]
    opening, later = spoken[:GREETING_TURNS], spoken[GREETING_TURNS:]
    return sum(later) >= ENOUGH_TURNS or (all(opening) and 2 * sum(later) > len(later))


def is_personal(message: Message) -> bool:
    return message.role == "user" and len(message.text) >= tombstones.DISTINCTIVE_CHARACTERS


def _turns_in_common(conversation: Conversation, session: StoredSession) -> int:
    return sum(map(bool, counterparts(conversation, session)))


def _last_place_in_common(conversation: Conversation, session: StoredSession) -> int:
    return max((place for place, turn in enumerate(counterparts(conversation, session)) if turn), default=-1)


def _holds_all(session: StoredSession, conversation: Conversation, stored: Stored) -> bool:
    """Whether the conversation is a copy of the session, or of a part of it."""
    turns = counterparts(conversation, session)
    for message, turn in zip(conversation.messages_in(session.session.id), turns, strict=True):
        if turn is None and tombstones.of_id_and_text(message) not in stored.tombstones:
            return False
    return True


def _is_continued(session: StoredSession, conversation: Conversation) -> bool:
    """Whether the conversation is a later export of the session."""
    messages, turns = conversation.session.messages, counterparts(conversation, session)
    shared, shared_and_dated = set(), []
    for message, turn in zip(messages, turns, strict=True):
        shared_and_dated.append(bool(turn and message.at))
        if turn:
            shared.add(turn.id)
    if shared >= session.imported_ids:
        return True
    if shared and is_random(conversation.name):
        return True
    return goes_beyond_greeting(messages, shared_and_dated) or _share_an_instant(messages, turns)


def _share_an_instant(messages: Sequence[Message], turns: Sequence[Turn | None]) -> bool:
    """The same words at the same time of day are proof, unless a script may have put them in that place."""
    for position, (message, turn) in enumerate(zip(messages, turns, strict=True)):
        if not (turn and message.is_speech and message.at and message.at.time() != time.min):
            continue
        if is_personal(message) or turn.position != position:
            return True
    return False
