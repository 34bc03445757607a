"""A FileReport in the making."""

from datetime import datetime

from kgmem.formats.decoding import UTF8
from kgmem.formats.source import Source
from kgmem.records import Document, Session
from kgmem.reports import FileReport

FILES_REPORTED = 1_000

_SPEAKERS, _OPENING, _CHARACTERS = 10, 3, 200


class Outline:
    def __init__(self, source: Source) -> None:
        self._source = source
        self._messages = 0
        self._speakers: dict[str, None] = {}
        self._times: list[datetime] = []  # the earliest and the latest
        self._opening: list[str] = []

    def add(self, record: Session | Document) -> None:
        if isinstance(record, Document):
            self._note(record.title or record.id, record.text, record.at)
            return
        self._messages += len(record.messages)
        for message in record.messages:
            if not message.is_speech:
                continue
            speaker = (message.speaker or message.role)[:_CHARACTERS]
            if len(self._speakers) < _SPEAKERS:
                self._speakers[speaker] = None
            self._note(speaker, message.text, message.at)

    def report(self) -> FileReport:
        source = self._source
        return FileReport(
            source=source.name,
            format=source.format,
            encoding=None if source.encoding in ("", UTF8) else source.encoding,
            columns=dict(source.columns),
            sessions=len(source.session_starts),
            messages=self._messages,
            documents=len(source.document_ids),
            speakers=tuple(self._speakers),
            earliest=min(self._times, default=None),
            latest=max(self._times, default=None),
            opening=tuple(self._opening),
        )

    def _note(self, label: str, text: str, at: datetime | None) -> None:
        if at:
            self._times = [min([at, *self._times]), max([at, *self._times])]
        if len(self._opening) < _OPENING:
            self._opening.append(f"{label}: {text[:_CHARACTERS]}"[:_CHARACTERS])
