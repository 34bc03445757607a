"""The hashes by which something forgotten is known again.

None rests on an id alone: files reuse ids, as when a row is deleted and the next one takes its number.
"""

from collections.abc import Sequence

from kgmem.records import Document, Message
from kgmem.store.keys import tombstone, utc
from kgmem.store.sessions import Turn

# A shorter line, such as "thanks", says too little to be known by its words.
DISTINCTIVE_CHARACTERS = 20


def of_id_and_text(message: Message) -> str:
    return tombstone("message", message.id, message.text)


def of_message(message: Message, source: str | None) -> list[str]:
    file = None if source in ("ingest", "stdin") else source
    graves = [of_id_and_text(message)]
    if message.at:
        said = message.role, message.speaker, str(utc(message.at))
        graves += [tombstone("said", *said, message.text), tombstone("said as", *said, message.id)]
    elif file and message.is_speech and len(message.text) >= DISTINCTIVE_CHARACTERS:
        graves.append(tombstone("said in", file, message.text))
    return graves


def of_document(document: Document) -> str:
    return tombstone("document", document.title, document.text)


def of_turn(session_id: str, text: str) -> str:
    """A forgotten session leaves this for its longest turn, which another of that name will not have."""
    return tombstone("session with", session_id, text)


def of_session(session_id: str, turns: Sequence[Turn]) -> list[str]:
    longest = sorted(turns, key=lambda turn: (turn.role == "system", -len(turn.text)))[:1]
    return [tombstone("session", session_id), *(of_turn(session_id, turn.text) for turn in longest)]
