"""The person's own notes for all projects. Only `kgmem agent remember` writes them."""

from datetime import UTC, datetime

from kgmem import Document, InvalidInputError, Memory
from kgmem.interfaces.agent import state
from kgmem.interfaces.agent.projects import SHARED_NAMESPACE

LONGEST_NOTE = 500  # characters

_MARK = {"note": "for all projects"}


def checked(text: str) -> str:
    text = " ".join(text.split())
    if not 0 < len(text) <= LONGEST_NOTE:
        raise InvalidInputError(
            f"A note has 1 to {LONGEST_NOTE} characters. For more, put it in a file and run "
            f"`kgmem ingest FILE --namespace {SHARED_NAMESPACE}`."
        )
    return text


def add(memory: Memory, text: str) -> None:
    if any(note.text == text for note in of(memory)):
        return
    now = datetime.now(UTC)
    note = Document(id=f"note-{state.name_for(text, now)[:8]}", text=text, at=now, metadata=_MARK)
    if not memory.for_namespace(SHARED_NAMESPACE).ingest(note).ids:
        raise InvalidInputError("That very note was forgotten before, so it was not stored. Reword it.")


def of(memory: Memory) -> list[Document]:
    """Oldest first."""
    documents = memory.for_namespace(SHARED_NAMESPACE).documents()
    notes = [document for document in documents if document.metadata == _MARK]
    return sorted(notes, key=lambda note: note.at.timestamp() if note.at else 0)
