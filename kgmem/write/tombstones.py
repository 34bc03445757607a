"""The hashes by which something forgotten is known again.

None rests on an id alone: files reuse ids, as when a row is deleted and the next one takes its number.
"""

import re
from collections.abc import Sequence

from kgmem.formats.files import STREAM
from kgmem.records import Document, Message
from kgmem.store.keys import tombstone, utc
from kgmem.store.sessions import Turn

CALLER = "ingest"  # the source of a Session that names none; what `add` appends has no source
# A shorter line, such as "thanks", says too little to be known by its words.
DISTINCTIVE_CHARACTERS = 20


def name_of(session_id: str) -> str:
    """The id that a session came with, before any suffix that tells it from its namesakes."""
    return re.sub(r"~[0-9a-f]{6}$", "", session_id)


def of_message(message: Message, source: str | None) -> list[str]:
    return [of_id_and_text(message), *of_saying(message, source)]


def of_id_and_text(message: Message) -> str:
    return tombstone("message", message.id, message.text)


def of_saying(message: Message, source: str | None) -> list[str]:
    """What a message is known by when its id or its text has changed."""
    if message.at:
        said = message.role, message.speaker, str(utc(message.at))
        return [tombstone("said", *said, message.text), tombstone("said as", *said, message.id)]
    in_file = source and source != CALLER and source.partition("/")[0] != STREAM
    if in_file and message.is_speech and len(message.text) >= DISTINCTIVE_CHARACTERS:
        return [tombstone("said in", source, message.text)]
    return []


def of_document(document: Document) -> str:
    return tombstone("document", document.title, document.text)


def of_title(session_id: str, title: str) -> str:
    return tombstone("title", session_id, title)


def of_session(session_id: str, turns: Sequence[Turn]) -> list[str]:
    """A forgotten session leaves enough to tell it, even grown, from another with its name and greeting."""
    name = name_of(session_id)
    found = {of_session_id(session_id)}
    imported_texts = set()
    for turn in turns:
        found.add(of_turn(name, turn.text))
        if turn.source:
            found.add(of_session_source(name, turn.source))
            imported_texts.add(turn.text)
    if turns:
        # What was added to an imported session is in no file.
        texts = imported_texts or {turn.text for turn in turns}
        found.add(of_session_size(name, len(texts)))
    return list(found)


def of_session_id(session_id: str) -> str:
    return tombstone("session", session_id)


def of_turn(name: str, text: str) -> str:
    return tombstone("turn of", name, text)


def of_session_source(name: str, source: str) -> str:
    return tombstone("session from", name, source)


def of_session_size(name: str, distinct_texts: int) -> str:
    return tombstone("session of", name, distinct_texts)


def of_longest_turn(session_id: str, text: str) -> str:
    """All that release 0.1.0 left of a forgotten session, beside its id and its messages' own tombstones."""
    return tombstone("session with", session_id, text)
