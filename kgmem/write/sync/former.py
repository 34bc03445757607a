"""A file as release 0.1.0 read it, and which of the stored turns that reading gave."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import floor

from kgmem.formats import first_release
from kgmem.formats.files import File
from kgmem.formats.reader import Read
from kgmem.formats.reread import formerly
from kgmem.formats.secrets import mask_keys
from kgmem.formats.sessions import is_random
from kgmem.records import Document, Message, Session
from kgmem.store.sessions import Turn
from kgmem.write.checks import Masker


class FormerReading:
    """It is made afresh on each use, and only while its file is open."""

    def __init__(self, read: Read, format: str | None, *, mask_secrets: bool, by_first_release: bool) -> None:
        """`by_first_release` says whether release 0.1.0 wrote to the namespace."""
        self._read, self._format = read, format
        self._masker = Masker(mask_secrets, mask=mask_keys)
        # Elsewhere it only serves for a table or a text that is read anew, as with other `columns`.
        # A chat app's file is spared it, since that reading holds the whole chat in memory.
        self.differs = read.source.format in first_release.TEXT_READERS
        if by_first_release:
            self.differs = read.source.format not in first_release.UNCHANGED or read.source.holds_nothing

    def __iter__(self) -> Iterator[Session | Document]:
        if self.differs and self._read.file:
            yield from self.of(self._read.file)
            return
        for result in self._read.results:
            if isinstance(result, Session):
                messages: list[Message] = []
                for message in result.messages:
                    messages += formerly(message) or [message]
                yield self._masked(replace(result, messages=messages))

    def of(self, file: File) -> Iterator[Session | Document]:
        return map(self._masked, first_release.read(file, self._format))

    def _masked(self, record: Session | Document) -> Session | Document:
        if isinstance(record, Document):
            return replace(record, text=self._masker(record.text), title=self._masker(record.title))
        messages = []
        for message in record.messages:
            messages.append(replace(message, text=self._masker(message.text)))
        return replace(record, messages=messages)


def turns_given_by(former: Session, held: Session, turns: Sequence[Turn]) -> list[Turn]:
    """Those of a stored session's turns that the former one gave. A name and a greeting prove nothing."""
    if is_random(former.id):
        return list(turns)
    texts = {message.text for message in former.messages}
    shared = [turn for turn in turns if turn.text in texts]
    if len(shared) == len(turns) or (former.at and former.at == held.at):
        return shared
    return turns_said_in(former, shared)  # files of one name in a zip were stored as one session


def turns_said_in(former: Session, turns: Sequence[Turn]) -> list[Turn]:
    """Those that it has word for word, and at the same instant."""
    sayings = set()
    for message in former.messages:
        if message.at:
            sayings.add((message.text, floor(message.at.timestamp())))
    return [turn for turn in turns if (turn.text, turn.instant) in sayings]
