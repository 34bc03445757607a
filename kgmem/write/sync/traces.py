"""What was forgotten of a file when it was read another way.

A tombstone hashes a record as it was stored. The former reading shows which records those were, and whatever
the file has in them alone, and in no record that was kept, stays out of today's reading too.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice

from kgmem.records import Document, Message, Session
from kgmem.store import items
from kgmem.store.graph import Graph
from kgmem.write import tombstones
from kgmem.write.sync import forgotten
from kgmem.write.sync.incoming import Conversation, Provenance
from kgmem.write.sync.stored import Stored
from kgmem.write.sync.wording import Record, Repeats, fragments, phrases, stamp

Reading = Callable[[], Iterable[tuple[Session | Document, Provenance]]]

_TOMBSTONES_A_LOOKUP = 20_000


class Traces:
    def __init__(self, graph: Graph, reading: Reading) -> None:
        self._phrases: set[int] = set()
        self._fragments: set[int] = set()
        self._turn_phrases: set[int] = set()  # those of the phrases that were a message's
        self._stamps: set[int | None] = set()
        self._keys: set[tuple[int, int]] = set()
        self._repeats = Repeats()

        gone: set[int] = set()
        repeats = Repeats()
        for place, (record, is_gone) in enumerate(_judged(graph, reading)):
            key = repeats.key(record, record.at)
            if is_gone:
                gone.add(place)
                self._keys.add(key)
                self._add(record)
        self._is_all_gone = bool(gone)
        if gone:
            for place, record in enumerate(_records(reading)):
                if place not in gone:
                    self._discount(record)

    def __bool__(self) -> bool:
        return bool(self._keys)

    def places_in(self, session: Session) -> frozenset[int]:
        """Which of its messages stay out."""
        return frozenset(place for place, message in enumerate(session.messages) if self._shows(message))

    def rest_of(self, document: Document) -> Document | None:
        """None if it stays out. A note that was taken for a chat loses only the lines that were forgotten."""
        if not self._shows(document):
            return document
        lines = document.text.split("\n")
        rest = [line for line in lines if self._turn_phrases.isdisjoint(fragments([line]))]
        if self._is_all_gone or rest == lines or not phrases(rest):
            return None
        return replace(document, text="\n".join(rest).strip())

    def _shows(self, record: Record) -> bool:
        keys = {self._repeats.key(record, None)}
        if record.at:
            keys.add(self._repeats.key(record, record.at))
        if self._is_all_gone or keys & self._keys or stamp(record.at) in self._stamps:
            return True
        lines = record.text.split("\n")
        return bool(self._phrases & fragments(lines) or self._fragments & phrases(lines))

    def _add(self, record: Record) -> None:
        lines = _lines(record)
        self._phrases |= phrases(lines)
        self._fragments |= fragments(lines)
        if isinstance(record, Message):
            self._turn_phrases |= phrases(lines)
        if record.at:
            self._stamps.add(stamp(record.at))

    def _discount(self, record: Record) -> None:
        label = record.title if isinstance(record, Document) else record.speaker
        kept = fragments([*_lines(record), label or ""])
        self._phrases -= kept
        self._fragments -= kept
        self._turn_phrases -= kept
        self._stamps.discard(stamp(record.at))
        self._is_all_gone = False


def _records(reading: Reading) -> Iterator[Record]:
    for result, _ in reading():
        if isinstance(result, Session):
            yield from result.messages
        else:
            yield result


def _lines(record: Record) -> list[str]:
    """Its metadata went with it, and may be text now, as a table's reply is."""
    lines = record.text.split("\n")
    for value in record.metadata.values():
        if isinstance(value, str):
            lines += value.split("\n")
    return lines


def _judged(graph: Graph, reading: Reading) -> Iterator[tuple[Record, bool]]:
    """Each record, and whether it was forgotten."""
    documents: list[Document] = []
    for result, provenance in reading():
        if isinstance(result, Document):
            documents.append(result)
        if isinstance(result, Session) or len(documents) == 100:
            yield from _judged_documents(graph, documents)
            documents = []
        if isinstance(result, Session):
            yield from _judged_turns(graph, Conversation(result, provenance))
    yield from _judged_documents(graph, documents)


def _judged_documents(graph: Graph, documents: Sequence[Document]) -> Iterator[tuple[Record, bool]]:
    found = _existing(graph, map(tombstones.of_document, documents))
    for document in documents:
        yield document, tombstones.of_document(document) in found


def _judged_turns(graph: Graph, conversation: Conversation) -> Iterator[tuple[Record, bool]]:
    stored, ids = Stored(), [conversation.name, conversation.id_by_source]
    stored.tombstones = _existing(graph, map(tombstones.of_session_id, ids))
    stored.tombstones |= _existing(graph, forgotten.tombstones_to_look_up(conversation, ids[:1], stored))
    # A later release forgets one of the many sessions that it makes of a long chat, and leaves no such mark.
    is_whole = (
        forgotten.has_longest_turn(conversation, stored) and forgotten.of_session(conversation, stored).whole
    )
    for place, message in enumerate(conversation.session.messages):
        is_gone = is_whole
        if stored.tombstones and not is_gone:
            is_gone = stored.any_tombstone(forgotten.message_tombstones(conversation, ids[0], place))
        yield message, is_gone


def _existing(graph: Graph, marks: Iterator[str]) -> set[str]:
    found: set[str] = set()
    while page := set(islice(marks, _TOMBSTONES_A_LOOKUP)):
        found |= items.lookup(graph, (), page).tombstones
    return found
