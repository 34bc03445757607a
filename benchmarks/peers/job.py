"""What a worker is given. It runs in the peers' environments, so it imports nothing of kgmem."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Protocol

K = 10


@dataclass(frozen=True, slots=True)
class Turn:
    id: str
    speaker: str
    text: str
    at: datetime

    @property
    def line(self) -> str:
        """The turn for a system that searches only text. Questions ask by name and by date."""
        return f"{self.speaker} ({self.at.day} {self.at:%B %Y}): {self.text}"


@dataclass(frozen=True, slots=True)
class Conversation:
    """Sessions and questions, with no label."""

    sessions: Sequence[Sequence[Turn]]
    questions: Sequence[str]
    ranking: str = "fitted"  # for kgmem: the file of weights that were fitted without it

    @property
    def turns(self) -> list[Turn]:
        return [turn for session in self.sessions for turn in session]


@dataclass(frozen=True, kw_only=True, slots=True)
class Job:
    system: str
    package: str
    warm_up: Conversation
    conversations: Sequence[Conversation]
    weights: Path
    tokenizer: Path
    spacy_model: str
    uri: str
    auth: tuple[str, str]
    folder: Path  # thrown away afterwards


class Runner(Protocol):
    """A system that holds one conversation at a time. Only `ingest` and `search` are timed."""

    def ingest(self, conversation: Conversation) -> None:
        """Store it, and return once it can be searched."""

    def search(self, question: str) -> list[str]:
        """The ids of the best K turns."""

    def clear(self) -> None:
        """Be empty, and ready for the next conversation."""

    def embed(self, text: str) -> list[float]:
        """The vector that it would search with."""
