"""`compare`, for one session: which of its turns are written, kept and removed, and in what order."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from math import floor

from kgmem.errors import ConflictError
from kgmem.formats import moved
from kgmem.formats.sessions import is_random
from kgmem.records import Message, Session
from kgmem.reports import Removal
from kgmem.store.items import Holder
from kgmem.store.sessions import Placement, Turn
from kgmem.write import tombstones
from kgmem.write.checks import id_in_use
from kgmem.write.preparing import first_batch
from kgmem.write.sync import forgotten, identity
from kgmem.write.sync.changes import Changes, SessionChange
from kgmem.write.sync.incoming import AbsentSession, Adoption, Conversation, spare_message_id
from kgmem.write.sync.stored import GIST_CHARACTERS, Stored, StoredSession, gist, ids_of


def compare_conversation(
    conversation: Conversation, stored: Stored, holders: dict[str, Holder], changes: Changes
) -> None:
    if unchanged := stored.unchanged(conversation):
        changes.session_ids.append(unchanged.session.id)
        return
    before = identity.session_of(conversation, stored)
    verdict = forgotten.of_session(conversation, stored)
    is_all_gone = verdict.whole or (not before and _has_no_speech_left(conversation))
    if is_all_gone and not (before and _lives_on(conversation, before, verdict)):
        changes.forgotten += ids_of(conversation.messages_in(conversation.name))
        return

    try:
        merge = _Merge(conversation, before or _new_session(conversation, stored), stored, holders)
        merge.take_messages(leaving_out=verdict.texts)
    except ConflictError as conflict:
        changes.conflicts.append((f"{conversation.provenance.source}, session {conversation.name}", conflict))
        changes.refused += len(conversation.session.messages)
        return
    for message in merge.writes:
        holders[message.id] = Holder(message.id, "message", "", message.session_id)
    changes.session_ids.append(merge.id)
    changes.forgotten += merge.forgotten
    if change := merge.change():
        changes.sessions.append(change)
        if len(change.writes) < len(merge.writes):
            changes.unfinished.append(conversation)


def compare_absent_session(absent: AbsentSession, stored: Stored, changes: Changes) -> None:
    before = stored.sessions.get(absent.id)
    if before is None:
        return
    turns, removals = [], []
    for turn in before.turns:
        if not _is_removable(turn, absent.source):
            turns.append(turn)
        elif absent.remove:
            removals.append(_removal(turn))
        else:
            turns.append(turn._replace(pinned=True))
    if turns == list(before.turns):  # none was that source's to remove
        return
    turns, placements = _placed(turns, before.turns)
    after = StoredSession(replace(before.session, message_count=len(turns)), None, turns)
    changes.sessions.append(SessionChange(after, placements, removals=removals))


def compare_adoption(adoption: Adoption, stored: Stored, changes: Changes) -> None:
    before = stored.sessions.get(adoption.id)
    if before is None:
        return
    turns = []
    for turn in before.turns:
        if turn.id in adoption.turn_ids:
            turn = turn._replace(source=adoption.source, pinned=False)
        turns.append(turn)
    turns, placements = _placed(turns, before.turns)
    session = before.session
    if all(turn.source != session.source for turn in turns):
        session = replace(session, source=adoption.source)
    if placements:
        changes.sessions.append(SessionChange(StoredSession(session, None, turns), placements))


class _Merge:
    """A conversation, laid over the session that it belongs in."""

    def __init__(
        self, conversation: Conversation, before: StoredSession, stored: Stored, holders: dict[str, Holder]
    ) -> None:
        self._conversation, self._provenance = conversation, conversation.provenance
        self._before, self._stored, self._holders = before, stored, holders
        self.id = before.session.id
        self._turns = {turn.id: turn for turn in before.turns}
        if identity.is_rotated(conversation, before):
            for turn in filter(self._is_own, before.turns):
                self._turns[turn.id] = turn._replace(pinned=True)
        self._given: dict[str, Turn] = {}  # the conversation's turns, as they are to be stored
        self._messages: list[Message] = []
        self.writes: list[Message] = []
        self.forgotten: list[str] = []

    def take_messages(self, leaving_out: set[str]) -> None:
        conversation = self._conversation
        places = set(forgotten.in_namesakes(conversation, self._stored))
        for index, message in enumerate(conversation.messages_in(self.id)):
            content = conversation.digests[index]
            if (id := self._id_for(message, content)) != message.id:
                message = replace(message, id=id)
            turn = self._turns.get(id)
            # A corrected turn has other text, and still has the digest of what its source gave.
            is_stored = turn is not None and (turn.digest == content or turn.text == gist(message.text))
            if not is_stored and (
                message.text in leaving_out or index in places or self._has_tombstone(index)
            ):
                self.forgotten.append(id)
                continue
            self._messages.append(message)
            if turn and (turn.digest == content or not self._may_replace(turn, message)):
                self._given[id] = self._given_again(turn)
            else:
                self._given[id] = _new_turn(message, content, self._provenance.source)
                self.writes.append(message)

    def change(self) -> SessionChange | None:
        """One transaction's worth."""
        size = first_batch(self.writes)
        writes, given = self.writes[:size], dict(self._given)
        for later in self.writes[size:]:
            if later.id in self._turns:
                given[later.id] = self._turns[later.id]
            else:
                del given[later.id]
        gone, written = self._gone(given), ids_of(writes)
        turns, placements = _placed(self._in_order(given, gone), self._before.turns, written)

        after = self._before._replace(turns=turns)
        if self._speaks_for_session(turns, changes_turns=bool(writes or placements)):
            after = self._described(after, complete=size == len(self.writes))
        after = after._replace(session=replace(after.session, message_count=len(turns)))
        if not (turns or gone) or (after == self._before and not placements):
            return None
        edits = [id for id in written if id in self._turns]
        removals = list(map(_removal, gone.values()))
        return SessionChange(after, placements, self._messages, writes, edits, removals)

    def _gone(self, given: dict[str, Turn]) -> dict[str, Turn]:
        """The turns that this source gave before, and is known to have no longer."""
        gone = {}
        for id, turn in self._turns.items():
            if self._provenance.whole and id not in given and self._is_own(turn):
                gone[id] = turn
        return gone

    def _id_for(self, message: Message, content: str) -> str:
        turn = self._turns.get(message.id)
        if turn and (turn.digest == content or self._may_replace(turn, message)):
            return message.id
        holder = None if turn else self._holders.get(message.id)
        if holder and not (self._is_namesakes_turn(holder) or holder.session_id in self._provenance.reread):
            raise id_in_use(holder)
        spare = spare_message_id(message, content)
        if holder or spare in self._turns:
            return spare
        if turn and (turn.text, turn.instant) != (gist(message.text), _instant(message)):
            return spare
        return message.id

    def _is_namesakes_turn(self, holder: Holder) -> bool:
        """Conversations that branch from one opening repeat its ids, random ones too."""
        is_namesake = tombstones.name_of(holder.session_id or "") == self._conversation.name
        return self._provenance.kind != "caller" and is_namesake and is_random(holder.id)

    def _has_tombstone(self, index: int) -> bool:
        if index in self._conversation.forgotten:
            return True
        if not self._stored.tombstones:
            return False
        return self._stored.any_tombstone(forgotten.message_tombstones(self._conversation, self.id, index))

    def _is_own(self, turn: Turn) -> bool:
        return self._provenance.gave(turn.source) and not turn.pinned

    def _may_replace(self, turn: Turn, message: Message) -> bool:
        if self._provenance.kind == "caller":
            return True
        is_same_text = turn.text == gist(message.text)
        if is_same_text and moved.states_a_fact(message) and moved.ENDS in message.metadata:
            return True  # any later export may tell that a fact has ended
        return self._is_own(turn) and (self._provenance.whole or is_same_text)

    def _given_again(self, turn: Turn) -> Turn:
        provenance = self._provenance
        if provenance.kind == "caller" or provenance.was_called(turn.source):
            return turn._replace(source=provenance.source)
        if turn.source in (None, provenance.source):
            return turn
        return turn._replace(pinned=True)  # two sources hold it now, and neither speaks for the other

    def _in_order(self, given: dict[str, Turn], gone: dict[str, Turn]) -> list[Turn]:
        """The conversation's order. A turn from elsewhere stays behind the one that it followed."""
        is_another_source = not self._provenance.gave(self._before.session.source)
        if is_another_source and given.keys() <= self._turns.keys():
            # A copy that adds nothing must not undo the order that the session's own source gave.
            return [given.get(id, turn) for id, turn in self._turns.items() if id not in gone]
        followers: dict[str | None, list[Turn]] = {None: []}
        anchor = None
        for id, turn in self._turns.items():
            if id in given:
                anchor = id
            elif id not in gone:
                followers.setdefault(anchor, []).append(turn)
        order = followers[None]
        for id, turn in given.items():
            order += [turn, *followers.get(id, ())]
        return order

    def _speaks_for_session(self, turns: Sequence[Turn], *, changes_turns: bool) -> bool:
        """Another source takes a session over only with news, lest two copies take it in turn for ever."""
        source = self._before.session.source
        if self._provenance.kind == "caller" or source is None or self._provenance.gave(source):
            return True
        if source == self._provenance.source and not self._is_older(turns):
            return True  # piped again. Every stream has that name
        is_full_copy = self._given.keys() >= self._before.imported_ids
        return bool(self.writes or (changes_turns and is_full_copy))

    def _is_older(self, turns: Sequence[Turn]) -> bool:
        """Whether the latest of the session's imported turns is one that the conversation lacks."""
        imported = [turn for turn in turns if turn.source]
        latest = max(imported, key=lambda turn: (turn.instant or 0, turn.position), default=None)
        return latest is not None and latest.id not in self._given

    def _described(self, after: StoredSession, *, complete: bool) -> StoredSession:
        """The session with the conversation's title, date, metadata and source."""
        old, new = self._before.session, self._conversation.session
        title, metadata = new.title, new.metadata
        if title and tombstones.of_title(self.id, title) in self._stored.tombstones:
            title = None
        is_edit = self._provenance.kind == "caller" or self._provenance.gave(old.source)
        if not is_edit and self._is_older(after.turns):
            title, metadata = old.title or title, old.metadata or metadata
        elif not (is_edit and self._provenance.whole):
            title, metadata = title or old.title, metadata or old.metadata
        source = self._provenance.source
        session = Session(
            id=self.id, title=title, at=new.at, metadata=metadata, source=source, complete=complete
        )
        # The digest lets the next import skip the session, so it is stored only when nothing is left to do.
        digest = self._conversation.digest if complete and self._provenance.whole else None
        return after._replace(session=session, digest=digest)


def _lives_on(conversation: Conversation, session: StoredSession, verdict: forgotten.Verdict) -> bool:
    """Whether it belongs to a session that is still there, though it looks like a forgotten one."""
    if conversation.provenance.gave(session.session.source):
        return True
    return forgotten.is_sibling(conversation, session, verdict)


def _has_no_speech_left(conversation: Conversation) -> bool:
    had_speech = False
    for place, message in enumerate(conversation.session.messages):
        if message.is_speech and place not in conversation.forgotten:
            return False
        had_speech |= message.is_speech
    return had_speech


def _new_session(conversation: Conversation, stored: Stored) -> StoredSession:
    id = stored.free_id(conversation)
    if id is None:
        raise ConflictError("Every id that it could have belongs to another conversation; rename its file.")
    return StoredSession(Session(id=id), None, [])


def _placed(
    turns: Sequence[Turn], before: Sequence[Turn], written: Iterable[str] = ()
) -> tuple[list[Turn], list[Placement]]:
    """The turns with their positions, and the placements that differ from what is stored."""
    same_order = ids_of(turns) == ids_of(before)
    placed = []
    for index, turn in enumerate(turns):
        position = before[index].position if same_order else index  # gaps may stay
        placed.append(turn._replace(position=position))

    stored, written = set(_placements(before)), set(written)
    changed = []
    for placement in _placements(placed):
        if placement.id in written or placement not in stored:
            changed.append(placement)
    return placed, changed


def _placements(turns: Sequence[Turn]) -> list[Placement]:
    placements, previous = [], None
    for turn in turns:
        placements.append(Placement(turn.id, turn.position, previous, turn.source, turn.pinned))
        previous = turn.id
    return placements


def _new_turn(message: Message, content: str, source: str) -> Turn:
    return Turn(message.id, 0, message.role, gist(message.text), content, source, False, _instant(message))


def _instant(message: Message) -> int | None:
    return floor(message.at.timestamp()) if message.at else None


def _is_removable(turn: Turn, source: str) -> bool:
    return turn.source == source and not turn.pinned


def _removal(turn: Turn) -> Removal:
    return Removal(id=turn.id, source=turn.source or "", text=turn.text[:GIST_CHARACTERS])
