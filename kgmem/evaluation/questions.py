"""Labelled questions, and what they are asked of."""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import datetime

from kgmem.records import Document, Session

FALSE_PREMISE = "false-premise"


@dataclass(frozen=True, kw_only=True, slots=True)
class Question:
    """Only `text` and `now` ever reach the memory. `evidence` holds ids of the corpus's messages."""

    id: str
    text: str
    category: str
    evidence: tuple[str, ...] = ()
    answer: str | None = None
    now: datetime | None = None

    @property
    def unanswerable(self) -> bool:
        return self.category == FALSE_PREMISE

    @property
    def tests_recall(self) -> bool:
        return bool(self.evidence) and not self.unanswerable

    @property
    def tests_answers(self) -> bool:
        return self.answer is not None or self.unanswerable


@dataclass(frozen=True, kw_only=True, slots=True)
class Corpus:
    """What one namespace holds, with no label in it, and the questions about it."""

    name: str
    sessions: Sequence[Session]
    questions: Sequence[Question]
    documents: Sequence[Document] = ()


def last_time(sessions: Iterable[Session]) -> datetime | None:
    """When an undated question is asked: right after the last thing said."""
    times = []
    for session in sessions:
        for message in session.messages:
            if message.at:
                times.append(message.at)
    return max(times, default=None)


def sample(questions: Sequence[Question], limit: int | None, seed: int = 0) -> list[Question]:
    """At most `limit` questions in their own order, each category with its share of them."""
    if limit is None or limit >= len(questions):
        return list(questions)
    groups: dict[str, list[int]] = defaultdict(list)
    for index, question in enumerate(questions):
        groups[question.category].append(index)
    # Seats go one by one as in the Sainte-Laguë method, once every category has had its first.
    seats = []
    for category, indexes in groups.items():
        shuffled = random.Random(f"{seed} {category}").sample(indexes, len(indexes))
        for place, index in enumerate(shuffled):
            seats.append((place > 0, (2 * place + 1) / len(indexes), category, index))
    chosen = sorted(index for *_, index in sorted(seats)[:limit])
    return [questions[index] for index in chosen]
