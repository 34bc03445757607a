"""A fact that a person retracted or forgot stays so when its turn is stored again under another id."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

from kgmem.beliefs import ledger
from kgmem.beliefs.claims import event_id
from kgmem.records import Message
from kgmem.store import archive, forgetting
from kgmem.store import events as log
from kgmem.store.events import Event
from kgmem.store.graph import Graph
from kgmem.store.keys import tombstone
from kgmem.store.transaction import Transaction
from kgmem.text.entities import fold
from kgmem.write.sync.wording import fragments, stamp, words
from kgmem.writer import Writer

_PAGE = 500
_MOST_ALIKE = 20  # of the removed turns that open alike, so many are tried


class Decisions:
    def __init__(self) -> None:
        # The id and the speaker of each removed turn, by its time and by its first words.
        self._by_stamp: defaultdict[int | None, list[tuple[str, str | None]]] = defaultdict(list)
        self._by_opening: defaultdict[int, list[str]] = defaultdict(list)

    def note(self, graph: Graph, ids: Sequence[str]) -> None:
        """Of turns that are about to be removed."""
        for message in _messages(graph, ids):
            self._by_opening[hash(words(message.text[:200])[:3])].append(message.id)
            if message.at:
                self._by_stamp[stamp(message.at)].append((message.id, message.speaker))

    def carry_over(self, writer: Writer, written: Sequence[str]) -> None:
        if self._by_opening:
            for start in range(0, len(written), _PAGE):
                writer.commit(partial(self._carry_over, ids=written[start : start + _PAGE]))

    def _carry_over(self, tx: Transaction, ids: Sequence[str]) -> None:
        messages = {message.id: message for message in _messages(tx, ids)}
        successors: defaultdict[str, list[Event]] = defaultdict(list)
        for event in ledger.stated_in(tx, ids):
            if event.action == "assert" and event.origin == "extractor" and event.source in messages:
                for former_id in self._former_ids(event, messages[event.source], tx.settings.user):
                    successors[former_id].append(event)
        stored, forgotten = log.lookup(tx, successors)

        erased = {event.id: event for id in forgotten for event in successors[id]}
        forgetting.add_tombstones(tx, {tombstone("event", id) for id in erased})
        ledger.erase(tx, list(erased.values()))

        verdicts = []
        for period in ledger.periods_around(tx, {event.key for event in stored.values()})[1]:
            if not (period.retraction and period.retraction.origin == "person"):
                continue
            for former in period.assertions:
                for event in successors.get(former.id, ()):
                    if event.id not in erased:
                        verdicts.append(
                            ledger.verdict(tx, "retract", [event], reason=period.retraction.reason)
                        )
        ledger.record(tx, verdicts)

    def _former_ids(self, event: Event, message: Message, user: str) -> Iterator[str]:
        """The ids that the event would have had, were it made of a removed turn like this one."""
        subject: str | None = fold(event.subject)
        is_speaker = subject == fold(message.speaker or user)
        if is_speaker and not message.speaker:
            subject = None
        for opening in fragments(message.text.split("\n")) & self._by_opening.keys():
            for id in self._by_opening[opening][:_MOST_ALIKE]:
                yield event_id(id, event, subject)
        for id, speaker in self._by_stamp.get(stamp(message.at), [])[:_MOST_ALIKE]:
            yield event_id(id, event, subject)
            # A name that was misspelled is the same person. The user, given another's words, is not.
            if is_speaker and speaker and message.speaker:
                yield event_id(id, event, fold(speaker))


def _messages(graph: Graph, ids: Sequence[str]) -> Iterator[Message]:
    for start in range(0, len(ids), _PAGE):
        for stored in archive.stored_items(graph, ids[start : start + _PAGE]):
            if isinstance(stored, archive.StoredItem) and isinstance(stored.item, Message):
                yield stored.item
